"""Start Fitwright: open the window, or hand a subcommand to the engine."""

import argparse
import gc
import sys
from pathlib import Path

import engine
from engine import cli


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if arguments and arguments[0] in cli.COMMANDS:
        return _run_command(arguments)
    if len(arguments) == 3 and arguments[0] == "--readstat":  # the standalone application, started by itself
        from engine.table.importing.readstat_process import serve

        return serve(*arguments[1:])
    file = _parser().parse_args(arguments).file

    gc.disable()  # it would only slow the imports, and the window collects by itself
    from gui.requirements import what_is_missing  # subcommands never import the window

    if missing := what_is_missing():
        print(missing, file=sys.stderr)
        return 1

    from gui.application import run

    return run(file)


def _run_command(arguments: list[str]) -> int:
    """On a small file, a fifth of the time would go to searching the imported modules for garbage."""
    gc.set_threshold(200_000)
    status = cli.run(arguments)
    gc.freeze()  # so that the interpreter does not search them on its way out either
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="fitwright",
        usage=f"%(prog)s [FILE]\n       %(prog)s {{{','.join(cli.COMMANDS)}}} ...",
        description="Linear, generalized linear and nonlinear regression. With no command, the window opens.",
        epilog="Each command has its own help, as in: fitwright fit --help",
    )
    parser.add_argument("file", metavar="FILE", nargs="?", type=Path, help="a data file or a saved project")
    parser.add_argument("--version", action="version", version=f"Fitwright {engine.__version__}")
    return parser


if __name__ == "__main__":
    sys.exit(main())
