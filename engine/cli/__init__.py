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
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console or pipe may lack some of the data's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(text, flush=True)
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit
    return 0
