"""The spec of a linear model."""

from dataclasses import dataclass

from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.options import Option, marked
from engine.models.spec import TermModel

METHODS = ("ols", "ml")


@dataclass(frozen=True, kw_only=True)
class LinearModel(AdditiveErrorsModel, TermModel):
    kind = "linear"
    noun = "a linear model"

    method: str = marked(
        "ols",
        Option(
            "least squares with t intervals, or maximum likelihood with z", choices=METHODS, neutral="ols"
        ),
    )

    @property
    def kind_folder(self) -> str:
        return "engine.models.mixed.linear" if self.random_terms else super().kind_folder


SPEC = LinearModel
