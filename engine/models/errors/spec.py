"""The option of errors that are not normal."""

from dataclasses import dataclass, replace
from typing import Self

from engine.models.censored.spec import CensorableModel
from engine.models.options import Option, marked
from engine.models.spec import X_POWERS, Model

ERRORS = ("normal", "laplace", "student-t", "generalized-normal")


@dataclass(frozen=True, kw_only=True)
class AdditiveErrorsModel(CensorableModel):
    """A model of a mean, to which errors of a chosen distribution are added."""

    errors: str = marked(
        "normal", Option("error distribution of a linear model or curve", choices=ERRORS, neutral="normal")
    )

    weighting: str = marked("relative", Option("weights by the predictor", choices=("relative", *X_POWERS)))

    @classmethod
    def like(cls, other: Model) -> Self:
        model = super().like(other)
        return model if isinstance(other, cls) else replace(model, weighting=other.x_weighting or "relative")

    @property
    def x_weighting(self) -> str | None:
        return self.weighting if self.weighting in X_POWERS else None

    @property
    def can_be_robust(self) -> bool:
        return self.errors == "normal"

    def with_normal_errors(self) -> Self:
        return replace(self, errors="normal")
