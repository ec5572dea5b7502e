"""The command line: a second door to the engine, for batch work."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import numpy as np

from engine.problems import Refusal

# Each is a module here, with a function of the same name that returns the text to print.
COMMANDS = ("fit", "inspect", "distribution")


def run(argv: Sequence[str]) -> int:
    """Run a subcommand. The status is 0 with a result and 2 for a refusal."""
    from engine.cli.arguments import parse_arguments  # the window starts without these

    _set_encodings()
    arguments = parse_arguments(argv)
    command = getattr(import_module(f"engine.cli.{arguments.command}"), arguments.command)

    try:
        with np.errstate(all="ignore"):  # results show what is undefined
            text = command(arguments)
    except Refusal as refusal:
        print(refusal.message, file=sys.stderr)
        return 2
    except MemoryError:
        print("There is not enough memory for this model and these data.", file=sys.stderr)
        return 2
    try:
        print(text, flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit
    return 0


def _set_encodings() -> None:
    """Files and pipes get UTF-8, since Windows' code pages lack σ. A terminal keeps its own."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            chosen = stream.isatty() or "PYTHONIOENCODING" in os.environ
            stream.reconfigure(encoding=None if chosen else "utf-8", errors="backslashreplace")
