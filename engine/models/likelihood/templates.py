"""Log-densities to begin from. A new one is one more record in TEMPLATES."""

from dataclasses import dataclass, replace

from engine.formula.parser import parse_expression
from engine.formula.spelling import spell
from engine.formula.tree import Name, Node, Number, names_in, substitute
from engine.models.curves.records import unused_name
from engine.models.specs import LikelihoodModel, ParameterSetting
from engine.table.table import Table


@dataclass(frozen=True)
class Template:
    title: str
    meaning: str
    expression: str  # in y and x
    bounds: tuple[ParameterSetting, ...] = ()

    def applied(self, model: LikelihoodModel, table: Table, y: str, x: str | None) -> LikelihoodModel:
        """The model with this log-density of these columns. A parameter named like a column is renamed."""
        node = parse_expression(self.expression)
        own = [name for name in names_in(node) if name not in ("x", "y", "pi")]
        names = {name: unused_name(name, [*table.names, *own]) if name in table else name for name in own}
        nodes: dict[str, Node] = {old: Name(new) for old, new in names.items()}
        nodes |= {"y": Name(y), "x": Number(0.0) if x is None else Name(x)}
        settings = tuple(replace(setting, name=names[setting.name]) for setting in self.bounds)
        return replace(model, formula=spell(substitute(node, nodes)), parameters=settings)

    @property
    def needs_x(self) -> bool:
        return "x" in names_in(parse_expression(self.expression))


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
