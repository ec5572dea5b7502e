"""The subcommands and their options."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

from engine.models.families import FAMILY_BY_NAME
from engine.models.links import LINK_BY_NAME
from engine.models.specs import COVARIANCES, ERRORS, INTERVALS, METHODS, WEIGHTINGS

# These go to `parse_model` under the same names.
MODEL_OPTIONS: dict[str, dict[str, Any]] = {
    "family": {"choices": list(FAMILY_BY_NAME), "help": "fit a GLM of this family"},
    "link": {
        "choices": list(LINK_BY_NAME),
        "help": "default: canonical, but log for gamma and negative binomial",
    },
    "method": {"choices": METHODS, "help": "least squares with t intervals, or maximum likelihood with z"},
    "errors": {"choices": ERRORS, "help": "error distribution of a linear model or curve"},
    "log_density": {"action": "store_const", "const": True, "help": "MODEL is the log-density of one row"},
    "weights": {"metavar": "COLUMN", "help": "precision weights"},
    "weighting": {"choices": WEIGHTINGS, "help": "curves: sd reads --weights as known standard deviations"},
    "trials": {"metavar": "COLUMN", "help": "the binomial response counts successes out of this many"},
    "event": {"metavar": "LABEL", "help": "the modelled label of a yes/no response"},
    "offset": {"metavar": "EXPRESSION", "help": "for example log(exposure)"},
    "reference": {"metavar": "COLUMN=LEVEL", "action": "append", "help": "a category's reference level"},
    "start": {"metavar": "a=1,b=2", "action": "append", "help": "start values; the rest are found"},
    "bound": {"metavar": "b=0:1", "action": "append", "help": "either side may be empty"},
    "fix": {"metavar": "b=1", "action": "append", "help": "hold parameters at these values"},
    "group": {"metavar": "COLUMN", "help": "fit a curve to each level of this column"},
    "share": {"metavar": "a,b", "action": "append", "help": "parameters that all groups share"},
    "derive": {
        "metavar": "NAME=EXPRESSION",
        "action": "append",
        "help": "a function of a curve's parameters",
    },
    "level": {"type": float, "help": "of every interval (default 0.95)"},
    "intervals": {"choices": INTERVALS, "help": "default: profile for small GLMs and curves, else wald"},
    "covariance": {"choices": COVARIANCES, "help": "hc0 to hc3 are robust to unequal variances"},
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def parse_arguments(argv: Sequence[str]) -> Namespace:
    parser = _Parser(prog="fitwright")
    subcommands = parser.add_subparsers(dest="command", required=True)

    def subcommand(name: str, purpose: str) -> ArgumentParser:
        command = subcommands.add_parser(name, help=purpose, description=purpose.capitalize() + ".")
        command.add_argument("file", metavar="FILE", help="a spreadsheet, a text file or a saved project")
        command.add_argument("--sheet", metavar="NAME", help="of a workbook; default: the first with a table")
        command.add_argument("--json", action="store_true", help="print JSON")
        return command

    subcommand("inspect", "show what the importer made of a file")

    fit = subcommand("fit", "fit a model and print its report")
    fit.add_argument("formula", metavar="MODEL", nargs="?", help="such as 'y ~ x + g' or 'y = a*x^b'")
    fit.add_argument("--model", metavar="NAME", help="refit this model of a saved project")
    for name, settings in MODEL_OPTIONS.items():
        fit.add_argument(f"--{name.replace('_', '-')}", **settings)
    fit.add_argument("--against", metavar="MODEL", help="likelihood ratio test against this reduced model")
    fit.add_argument("--predict", metavar="FILE", help="predict the rows of this file")
    fit.add_argument("--rows", action="store_true", help="include each row's diagnostics")

    distribution = subcommand("distribution", "fit distributions to one column")
    distribution.add_argument("column", metavar="COLUMN")
    distribution.add_argument(
        "--distribution", metavar="NAME", action="append", help="default: all that suit"
    )
    distribution.add_argument("--level", default=0.95, **MODEL_OPTIONS["level"])
    distribution.add_argument("--intervals", choices=INTERVALS, help="default: profile up to 10,000 rows")
    return parser.parse_args(argv)
