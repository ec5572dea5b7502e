"""The table of estimates."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.inference.bootstrap import bootstrap_cutoff, bootstrap_p, bootstrap_roots
from engine.inference.profile import parameter_interval, profile_root
from engine.inference.tails import critical_values, two_sided_p
from engine.inference.uncertainty import Uncertainty
from engine.models.fitted import Fit
from engine.models.region import Region
from engine.models.registry import kind_of
from engine.progress import checkpoint

# In half-widths of the interval. So far out a refit among many local maxima is slow and ends anywhere, and
# p is minute in any case, so the profile is extrapolated as a quadratic.
FAR_FROM_ZERO = 10.0
NO_FIT = 1e100  # a root that stands for a refit past a pole


@dataclass(frozen=True, eq=False)
class Parameters:
    """NaN stands for what cannot be computed, and an infinite limit for an open end."""

    name: tuple[str, ...]
    estimate: Floats
    se: Floats
    statistic: Floats
    p: Floats
    lower: Floats
    upper: Floats

    @property
    def with_limits(self) -> Floats:
        """A row for each parameter: its estimate, lower limit and upper limit."""
        return np.array([self.estimate, self.lower, self.upper]).T


def wald_parameters(fit: Fit, uncertainty: Uncertainty) -> Parameters:
    values, se, calibration = fit.estimates.finite_values, uncertainty.se, uncertainty.calibration
    slopes = np.full(len(values), calibration.wald)
    for index, correction in calibration.parameters.items():
        slopes[index] = correction.slope if correction else np.nan
    unit = se / np.sqrt(slopes)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where(tests_zero(fit, uncertainty), values / unit, np.nan)
    if calibration.withheld:
        statistic = unit = np.full(len(values), np.nan)
    df = uncertainty.parameter_df
    margin, p = critical_values(uncertainty.level, df) * unit, two_sided_p(statistic, df)
    return Parameters(fit.estimates.names, values, se, statistic, p, values - margin, values + margin)


def tests_zero(fit: Fit, uncertainty: Uncertainty) -> Mask:
    """The parameters for which zero is a null hypothesis. The textbook's table tests them all."""
    tested = np.ones(len(fit.estimates.names), bool)
    if uncertainty.calibrated:
        tested &= kind_of(fit.model).tests_zero(fit)
        tested[list(fit.likelihood.positive)] = False
        tested[[i for i, (low, high) in fit.likelihood.limits.items() if not low < 0 < high]] = False
    return tested


@dataclass(frozen=True)
class _Reference:
    """What one parameter's root of the likelihood ratio statistic is held against."""

    cutoff: float  # NaN if there is none
    test: Callable[[float], tuple[float, float]]  # gives the statistic to show, and p


def with_profiles(
    fit: Fit, wald: Parameters, uncertainty: Uncertainty, exact: bool, region: Region | None
) -> Parameters:
    """With profile limits, and with the likelihood ratio tests that those limits invert."""
    if exact or uncertainty.calibration.withheld:  # an exact fit's profile would only trace rounding errors
        return wald
    references = _bootstrapped(fit) if uncertainty.intervals == "bootstrap" else _calibrated(fit, uncertainty)
    lower, upper, statistic, p = np.full((4, len(wald.name)), np.nan)
    for index, reference in enumerate(references):
        checkpoint(index / len(references))
        if np.isnan(reference.cutoff):
            continue
        lower[index], upper[index] = parameter_interval(fit, index, reference.cutoff, region)
        root = _root_at_zero(fit, wald, index, (lower[index], upper[index]), reference.cutoff)
        # They can disagree only where the refit at zero ends at another local maximum.
        if np.isfinite(root) and (root <= reference.cutoff) == (lower[index] <= 0 <= upper[index]):
            statistic[index], p[index] = reference.test(root)
    return replace(wald, statistic=np.copysign(statistic, wald.estimate), p=p, lower=lower, upper=upper)


def _root_at_zero(
    fit: Fit, wald: Parameters, index: int, limits: tuple[float, float], cutoff: float
) -> float:
    """Infinite where there is no test."""
    if not np.isfinite(wald.statistic[index]):
        return np.inf
    estimate = wald.estimate[index]
    half_width = abs(estimate - limits[int(estimate < 0)])
    if fit.likelihood.multimodal and abs(estimate) > FAR_FROM_ZERO * half_width > 0:
        return cutoff * abs(estimate) / half_width
    root = profile_root(fit, index, 0.0)
    return root if root < NO_FIT else np.inf


def _calibrated(fit: Fit, uncertainty: Uncertainty) -> list[_Reference]:
    def test(index: int, root: float) -> tuple[float, float]:
        correction = uncertainty.calibration.of_profile(index)
        statistic = np.sqrt(correction.apply(root**2)) if correction else np.nan
        return statistic, two_sided_p(statistic, uncertainty.df)

    return [_Reference(uncertainty.cutoff(i), partial(test, i)) for i in range(len(fit.estimates.names))]


def _bootstrapped(fit: Fit) -> list[_Reference]:
    def reference(roots: Floats) -> _Reference:
        cutoff = bootstrap_cutoff(roots, fit.model.level)
        return _Reference(cutoff, lambda root: (root, bootstrap_p(roots, root)))

    return [reference(roots) for roots in bootstrap_roots(fit)]
