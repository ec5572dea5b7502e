"""A frozen fit, put together from its capabilities."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.lazy import lazy
from engine.models.calibration import Calibration
from engine.models.fitted.estimates import Estimates
from engine.models.fitted.groups import GroupScatter, Part
from engine.models.fitted.likelihood import Likelihood
from engine.models.fitted.mean import ErrorDistribution, Mean
from engine.models.fitted.outcome import Categories, Outcome
from engine.models.random_effects import RandomEffects
from engine.models.sample import Sample
from engine.models.spec import Model
from engine.models.units import Units
from engine.numerics.scaling import scaled
from engine.problems import Notice, Refusal

if TYPE_CHECKING:
    from engine.models.design.design import Design
    from engine.models.design.layout import ColumnLayout

# Residuals this small beside the responses are rounding errors.
ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class TermBlock:
    """The coefficients of one linear predictor, among the estimates."""

    title: str
    layout: ColumnLayout
    start: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    model: Model
    sample: Sample
    estimates: Estimates
    likelihood: Likelihood
    mean: Mean | None  # None where the model states a likelihood but no mean
    design: Design | None = None  # where the model has the terms of a ~ formula
    notices: tuple[Notice, ...] = ()
    # Without a mean: whether the likelihood is of counts. None if it is not known to add up to 1.
    discrete: bool | None = None
    outcome: Outcome | None = None
    blocks: Sequence[TermBlock] = ()  # where there can be linear predictors besides that of `design`
    scatter: GroupScatter | None = None  # None where all rows have one
    parts: Sequence[Part] = ()  # where its groups share nothing
    random: Sequence[RandomEffects] = ()  # of a mixed model, in the order of its random terms
    sigma_limits: Callable[[float], Floats] | None = None  # of a level, where chi-squared's do not hold
    joint: bool = True  # False for so many parts that nothing is known beyond each one's own fit

    @property
    def stated_weights(self) -> Floats | None:
        return self.scatter.stated_weights if self.scatter else self.sample.weights

    @property
    def errors(self) -> ErrorDistribution | None:
        return self.mean.errors if self.mean else None

    @property
    def categories(self) -> Categories | None:
        return self.outcome.categories if self.outcome else None

    @property
    def formula_starts(self) -> list[int]:
        """Where the coefficients of the formula's terms begin, in each linear predictor that has them."""
        return [block.start for block in self.blocks if block.layout is design_of(self).layout] or [0]

    @property
    def relative(self) -> bool:
        return self.outcome is not None and self.outcome.relative

    @property
    def separated(self) -> bool:
        """Whether some rows are predicted with certainty, so that some estimates are infinite."""
        return any(notice.code == "separation" for notice in self.notices)

    @property
    def model_as_fitted(self) -> Model:
        """The model, rewritten where the estimates would mean something else in it as typed."""
        return self.model

    @property
    def model_for_refits(self) -> Model:
        """What is fitted to resampled rows."""
        return self.model_as_fitted

    @property
    def units(self) -> Units:
        return self.mean.units if self.mean else Units()

    def in_user_units(self, squares: float) -> float:
        """A deviance, dispersion or sum of squares; NaN if no double can hold it."""
        return float(scaled(squares, self.units.squares))

    @lazy
    def calibration(self) -> Calibration:
        calibrate = self.likelihood.calibration
        found = calibrate() if calibrate else Calibration(self.estimates.df)
        return replace(
            found, parameters={**dict.fromkeys(self.likelihood.positive, found.shape), **found.parameters}
        )

    @property
    def df_residual(self) -> int:
        return self.sample.n - self.estimates.rank


def is_exact(fit: Fit) -> bool:
    """Whether the fit passes through every point, so that the estimated scatter is only rounding."""
    if fit.mean is None or not fit.mean.dispersion_estimated:
        return False
    y, fitted = fit.sample.y, fit.mean.fitted
    ceiling = ROUNDING * max(y.max(), -y.min())
    return bool(all(np.abs(y[rows] - fitted[rows]).max() <= ceiling for rows in (slice(100), slice(None))))


def mean_of(fit: Fit) -> Mean:
    if fit.mean is None:
        raise Refusal("This model states a likelihood but no mean, so it has no fitted values or residuals.")
    return fit.mean


def population_predictor(fit: Fit) -> Floats:
    """Of the rows used, with any random effects at zero."""
    surface = mean_of(fit).surface
    return surface.predictor(fit.sample.table.select(surface.columns))


def design_of(fit: Fit) -> Design:
    if fit.design is None:
        raise Refusal("This model has no terms.")
    return fit.design


def categories_in(fit: Fit) -> Categories:
    if fit.categories is None:
        raise Refusal("This model's response is not in categories.")
    return fit.categories
