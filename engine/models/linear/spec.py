"""The spec of a linear model."""

from dataclasses import dataclass, replace
from typing import Self

from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.options import Option, marked
from engine.models.spec import TermModel

METHODS = ("ols", "reml", "ml")  # without random terms REML is least squares, so the first two are one method


@dataclass(frozen=True, kw_only=True)
class LinearModel(AdditiveErrorsModel, TermModel):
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

    def with_mixed_options(self) -> Self:
        return replace(super().with_mixed_options(), errors="normal", weighting="relative")


SPEC = LinearModel
