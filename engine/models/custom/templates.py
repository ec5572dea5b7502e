"""Log-densities to begin from. A new one is one more record in TEMPLATES."""

from dataclasses import dataclass, replace

from engine.formula.derivative import at_zero
from engine.formula.parser import parse_expression
from engine.formula.spelling import spell, unused_name
from engine.formula.tree import Name, Node, names_in, substitute
from engine.models.custom.spec import CustomModel
from engine.models.parameters import ParameterSetting
from engine.problems import Refusal
from engine.table.table import Table


@dataclass(frozen=True)
class Template:
    title: str
    meaning: str
    expression: str  # in y and x
    bounds: tuple[ParameterSetting, ...] = ()

    def applied(self, model: CustomModel, table: Table, y: str, x: str | None) -> CustomModel:
        """The model with this log-density of these columns."""
        names = self._names(table)
        settings = tuple(replace(setting, name=names[setting.name]) for setting in self.bounds)
        return replace(model, formula=spell(self.written(table, y, x)), parameters=settings)

    def written(self, table: Table, y: str, x: str | None) -> Node:
        """Without an x, the slopes go too."""
        nodes: dict[str, Node] = {old: Name(new) for old, new in self._names(table).items()}
        node = parse_expression(self.expression)
        return substitute(node if x else at_zero(node, ["x"]), nodes | {"y": Name(y), "x": Name(x or "")})

    def _names(self, table: Table) -> dict[str, str]:
        """A parameter that is named like a column is renamed."""
        own = [name for name in names_in(parse_expression(self.expression)) if name not in ("x", "y", "pi")]
        return {name: unused_name(name, [*table.names, *own]) if name in table else name for name in own}


NORMAL_SAMPLE = Template(
    "Normal sample",
    "One mean and one standard deviation.",
    "-(y - mu)^2/(2*sigma^2) - log(sigma) - log(2*pi)/2",
)
NORMAL_LINE = Template(
    "Normal, straight line",
    "The mean is a + b*x, with the standard deviation sigma.",
    "-(y - a - b*x)^2/(2*sigma^2) - log(sigma) - log(2*pi)/2",
)
GROWING_SPREAD = Template(
    "Normal, spread grows with x",
    "The mean is a + b*x, and the standard deviation exp(c + d*x).",
    "-((y - a - b*x)/exp(c + d*x))^2/2 - (c + d*x) - log(2*pi)/2",
)
POISSON_COUNT = Template(
    "Poisson count",
    "The mean count is exp(a + b*x).",
    "y*(a + b*x) - exp(a + b*x) - lgamma(y + 1)",
)
ZERO_INFLATED = Template(
    "Zero-inflated count",
    "A share p of the rows is always zero; the rest are Poisson with the mean exp(a + b*x).",
    "log(p*(y == 0) + (1 - p)*exp(y*(a + b*x) - exp(a + b*x) - lgamma(y + 1)))",
    (ParameterSetting("p", lower=0.0, upper=1.0),),
)
YES_OR_NO = Template(
    "Yes or no",
    "The response is 0 or 1, with the log-odds a + b*x.",
    "y*(a + b*x) - log(1 + exp(a + b*x))",
)
TEMPLATES = (
    NORMAL_SAMPLE,
    NORMAL_LINE,
    GROWING_SPREAD,
    Template(
        "Mixture of two normals",
        "A share p of the rows has the mean m1, and the rest m2.",
        "log(p*exp(-((y - m1)/s1)^2/2)/s1 + (1 - p)*exp(-((y - m2)/s2)^2/2)/s2) - log(2*pi)/2",
        (
            ParameterSetting("p", lower=0.0, upper=1.0),
            ParameterSetting("s1", lower=0.0),
            ParameterSetting("s2", lower=0.0),
        ),
    ),
    POISSON_COUNT,
    ZERO_INFLATED,
    YES_OR_NO,
)
BY_FAMILY = {"poisson": POISSON_COUNT, "negative-binomial": POISSON_COUNT, "binomial": YES_OR_NO}


def recognise(formula: str, table: Table) -> tuple[Template, str, str | None] | None:
    """The template that a log-density is, with its response and x."""
    try:
        node = parse_expression(formula)
    except Refusal:
        return None
    columns = [name for name in names_in(node) if name in table]
    if len(columns) not in (1, 2):
        return None
    roles = [(columns[0], None)] if len(columns) == 1 else [(y, x) for y, x in (columns, columns[::-1])]
    matches = ((each, y, x) for each in TEMPLATES for y, x in roles if each.written(table, y, x) == node)
    return next(matches, None)
