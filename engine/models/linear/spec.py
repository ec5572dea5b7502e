"""The spec of a linear model."""

from dataclasses import dataclass

from engine.models.errors_in_x.spec import ErrorsInXModel
from engine.models.options import Option, marked
from engine.models.spec import TermModel

METHODS = ("ols", "reml", "ml")  # without random terms REML is least squares, so the first two are one method


@dataclass(frozen=True, kw_only=True)
class LinearModel(ErrorsInXModel, TermModel):
    kind = "linear"
    noun = "a linear model"

    method: str = marked(
        "ols",
        Option(
            "least squares (REML in a mixed model), or maximum likelihood", choices=METHODS, neutral="ols"
        ),
    )

    @property
    def kind_folder(self) -> str:
        return "engine.models.mixed.linear" if self.random_terms else super().kind_folder

    @property
    def fits_censored(self) -> bool:
        return super().fits_censored and not self.random_terms

    @property
    def can_be_robust(self) -> bool:
        return super().can_be_robust and not self.random_terms

    @property
    def interval_kinds(self) -> tuple[str, ...]:
        return ("wald", "z") if self.random_terms else super().interval_kinds

    def with_mixed_options(self) -> TermModel:
        return super().with_mixed_options().with_normal_errors()


SPEC = LinearModel
