"""What to fit: one small frozen record for each kind of model. They hold only what JSON can."""

from dataclasses import dataclass, fields
from typing import ClassVar, Self

INTERVALS = ("wald", "z", "profile")
COVARIANCES = ("model", "hc0", "hc1", "hc2", "hc3")
METHODS = ("ols", "ml")
ERRORS = ("normal", "laplace", "student-t", "generalized-normal")
WEIGHTINGS = ("relative", "sd", "1/y", "1/y^2")


@dataclass(frozen=True, kw_only=True)
class Model:
    kind: ClassVar[str]

    formula: str
    weights: str | None = None  # a column
    level: float = 0.95
    intervals: str | None = None  # one of INTERVALS; None leaves it to the kind and size of the fit
    covariance: str = "model"

    @property
    def can_be_robust(self) -> bool:
        """Whether there are robust covariances: for least squares and GLMs."""
        has_mean = not isinstance(self, DistributionModel | LikelihoodModel)
        return has_mean and getattr(self, "errors", "normal") == "normal"

    @classmethod
    def like(cls, other: "Model") -> Self:
        """A model of this kind, with all the fields that it has in common with another."""
        return cls(**{f.name: getattr(other, f.name) for f in fields(cls) if hasattr(other, f.name)})


@dataclass(frozen=True, kw_only=True)
class TermModel(Model):
    """A model with a `~` formula."""

    offset: str | None = None  # an expression
    references: tuple[tuple[str, str], ...] = ()  # (column, level) where it is not the first level


@dataclass(frozen=True, kw_only=True)
class LinearModel(TermModel):
    kind = "linear"

    method: str = "ols"
    errors: str = "normal"


@dataclass(frozen=True, kw_only=True)
class GeneralizedModel(TermModel):
    kind = "glm"

    family: str = "gaussian"
    link: str | None = None  # None is the family's default
    trials: str | None = None  # a column
    event: str | None = None  # the modelled label of a two-valued response; None is the later one


@dataclass(frozen=True)
class ParameterSetting:
    """What the user said about one parameter of an equation. All of it is optional."""

    name: str
    start: float | None = None
    lower: float | None = None
    upper: float | None = None
    fixed: bool = False  # held at `start`
    shared: bool = False  # one value for all groups


@dataclass(frozen=True, kw_only=True)
class ParameterModel(Model):
    """A model whose formula names its own parameters."""

    parameters: tuple[ParameterSetting, ...] = ()


@dataclass(frozen=True, kw_only=True)
class CurveModel(ParameterModel):
    """`formula` is an equation such as `y = a*x^b`."""

    kind = "curve"

    # "relative" and "sd" say what the weights column holds; the others weight by the fitted values.
    weighting: str = "relative"
    group: str | None = None  # a column; each of its levels gets its own curve
    derived: tuple[tuple[str, str], ...] = ()  # (name, expression of the parameters)
    errors: str = "normal"


@dataclass(frozen=True, kw_only=True)
class DistributionModel(Model):
    """`formula` is a column, or an expression of columns."""

    kind = "distribution"

    distribution: str | None = None  # None is the best by AIC


@dataclass(frozen=True, kw_only=True)
class LikelihoodModel(ParameterModel):
    """`formula` is the log-density of one row, as an expression of columns and parameters."""

    kind = "likelihood"


MODEL_KINDS: tuple[type[Model], ...] = (
    LinearModel,
    GeneralizedModel,
    CurveModel,
    DistributionModel,
    LikelihoodModel,
)
