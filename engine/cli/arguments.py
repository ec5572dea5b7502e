"""The subcommands and their options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import NoReturn

from engine.models.options import Option
from engine.models.parsing import OPTIONS


class _CommandParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def parse_arguments(argv: Sequence[str]) -> Namespace:
    parser = _CommandParser(prog="fitwright")
    subcommands = parser.add_subparsers(dest="command", required=True)

    def subcommand(name: str, purpose: str) -> ArgumentParser:
        command = subcommands.add_parser(name, help=purpose, description=purpose.capitalize() + ".")
        command.add_argument("file", metavar="FILE", help="a spreadsheet, a text file or a saved project")
        command.add_argument("--sheet", metavar="NAME", help="of a workbook; default: the first with a table")
        command.add_argument("--table", metavar="NAME", help="by its title or number; default: the largest")
        command.add_argument("--json", action="store_true", help="print JSON")
        return command

    subcommand("inspect", "show what the importer made of a file")

    fit = subcommand("fit", "fit a model and print its report")
    fit.add_argument("formula", metavar="MODEL", nargs="?", help="such as 'y ~ x + g' or 'y = a*x^b'")
    fit.add_argument("--model", metavar="NAME", help="refit this model of a saved project")
    for name, option in OPTIONS.items():
        _add_option(fit, name, option)
    fit.add_argument("--against", metavar="MODEL", help="likelihood ratio test against this reduced model")
    fit.add_argument("--predict", metavar="FILE", help="predict the rows of this file")
    fit.add_argument("--terms", action="store_true", help="test each term (Types II and III)")
    fit.add_argument("--rows", action="store_true", help="include each row's diagnostics")
    means = fit.add_argument_group("means and contrasts")
    means.add_argument("--means", metavar="BY", help="adjusted means by a category, 'g', or by two, 'g | h'")
    means.add_argument("--slope", metavar="COLUMN", help="its slopes in place of the means")
    means.add_argument("--contrasts", metavar="WHICH", help="pairwise, reference, or such as '(b + c)/2 - a'")
    means.add_argument("--welch", action="store_true", help="give each group its own variance")
    means.add_argument(
        "--marginal-effects", action="store_true", help="of each predictor, averaged over rows"
    )
    other = fit.add_argument_group("applying a saved project to other data")
    other.add_argument("--data", metavar="PATH", help="another file, or a folder of files")
    other.add_argument("--map", metavar="OLD=NEW", action="append", help="a column that has another name")
    other.add_argument("--stack", metavar="COLUMN", action="append", help="a new column to stack too")
    other.add_argument("--no-stack", metavar="COLUMN", action="append", help="a new column not to stack")
    other.add_argument("--project-sheet", metavar="NAME", help="to apply; --sheet is then that of the data")
    other.add_argument("--output", metavar="FILE", help="save a folder's results as .csv or .xlsx")

    distribution = subcommand("distribution", "fit distributions to one column")
    distribution.add_argument("column", metavar="COLUMN")
    distribution.add_argument(
        "--distribution", metavar="NAME", action="append", help="default: all that suit"
    )
    for name in ("frequencies", "status", "event", "level", "intervals"):
        _add_option(distribution, name, OPTIONS[name])
    distribution.set_defaults(level=0.95)
    return parser.parse_args(argv)


def _add_option(command: ArgumentParser, name: str, option: Option) -> None:
    spelling = f"--{name.replace('_', '-')}"
    if option.type is bool:
        command.add_argument(spelling, action="store_const", const=True, help=option.help)
        return
    command.add_argument(
        spelling,
        action="append" if option.repeatable else "store",
        type=option.type,
        choices=list(option.choices) or None,
        metavar=option.metavar,
        help=option.help,
    )
