"""The options that give x errors too."""

from dataclasses import dataclass, replace
from typing import Self

from engine.models.errors.spec import AdditiveErrorsModel
from engine.models.options import Option, column, marked
from engine.problems import Refusal, Remedy
from engine.wording import number

FOLDER = __name__.rpartition(".")[0]
LARGEST_RATIO = 1e100


@dataclass(frozen=True, kw_only=True)
class ErrorsInXModel(AdditiveErrorsModel):
    sd_ratio: float | None = marked(
        None, Option("Deming regression: the SD of y's errors over that of x's", metavar="R", type=float)
    )
    proportional: bool = marked(
        False, Option("with --sd-ratio: errors grow with the size, and R is a ratio of CVs", type=bool)
    )
    x_sd: str | None = column("with --y-sd: each row's known SD of x")
    y_sd: str | None = column("with --x-sd: each row's known SD of y")

    @property
    def has_errors_in_x(self) -> bool:
        return self.sd_ratio is not None or bool(self.x_sd or self.y_sd)

    @property
    def kind_folder(self) -> str:
        return FOLDER if self.has_errors_in_x else super().kind_folder

    @property
    def fits_censored(self) -> bool:
        return super().fits_censored and not self.has_errors_in_x

    @property
    def can_be_robust(self) -> bool:
        return super().can_be_robust and not self.has_errors_in_x

    @property
    def interval_kinds(self) -> tuple[str, ...]:
        return ("wald", "z", "profile") if self.has_errors_in_x else super().interval_kinds

    @property
    def exact_x(self) -> Remedy:
        return Remedy("Take x as exact", self.with_exact_x())

    def with_exact_x(self) -> Self:
        return replace(self, sd_ratio=None, proportional=False, x_sd=None, y_sd=None)

    def with_options_for_errors_in_x(self) -> Self:
        """The options that do not go with errors in x are reset."""
        model = replace(self, weights=None, weighting="relative", covariance="model", cluster=None)
        return model.with_normal_errors().with_own_intervals()

    def check(self) -> None:
        if self.proportional and self.sd_ratio is None:
            raise Refusal("Proportional errors need the ratio of y's CV to x's, as --sd-ratio.")
        if self.has_errors_in_x:
            self._check_errors_in_x()
        super().check()

    def _check_errors_in_x(self) -> None:
        if self.sd_ratio is None:
            if not (self.x_sd and self.y_sd):
                raise Refusal("Each row needs the SDs of both x and y. Name a column for each.", self.exact_x)
        elif self.x_sd or self.y_sd:
            raise Refusal("Give either a ratio of SDs or each row's own SDs, not both.", self.exact_x)
        elif not 1 / LARGEST_RATIO <= self.sd_ratio <= LARGEST_RATIO:
            limits = f"from {number(1 / LARGEST_RATIO, 1)} to {number(LARGEST_RATIO, 1)}"
            raise Refusal(f"The ratio of SDs must be a positive number, {limits}.", self.exact_x)
        if self.kind_folder != FOLDER or self.group_columns:
            message = "Errors in x are for one line or explicit curve, without groups or subjects."
            raise Refusal(message, self.exact_x)
        if (suited := self.with_options_for_errors_in_x()) != self:
            raise Refusal(
                "Errors in x are normal and set each row's weight. They do not go with other weights or "
                "errors, robust standard errors or the bootstrap.",
                Remedy("Reset those options", suited),
                self.exact_x,
            )
