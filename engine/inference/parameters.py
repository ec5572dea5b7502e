"""The table of estimates."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.inference.profile import profile_interval, profile_root
from engine.inference.tails import two_sided_p
from engine.inference.uncertainty import Uncertainty
from engine.models.fitted import Fit, Remark
from engine.models.registry import kind_of
from engine.progress import checkpoint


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


def wald_parameters(fit: Fit, uncertainty: Uncertainty) -> Parameters:
    values, se, calibration = fit.estimates.values.copy(), uncertainty.se, uncertainty.calibration
    values[[index for index, remark in fit.estimates.remarks.items() if remark == Remark.INFINITE]] = np.nan
    slopes = np.full(len(values), calibration.wald)
    slopes[list(fit.likelihood.positive)] = calibration.shape.slope
    unit = se / np.sqrt(slopes)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = np.where(tests_zero(fit, uncertainty), values / unit, np.nan)
    margin, p = uncertainty.quantile * unit, two_sided_p(statistic, uncertainty.df)
    return Parameters(fit.estimates.names, values, se, statistic, p, values - margin, values + margin)


def tests_zero(fit: Fit, uncertainty: Uncertainty) -> Mask:
    """The parameters for which zero is a null hypothesis. The textbook's table tests them all."""
    tested = np.ones(len(fit.estimates.names), bool)
    if uncertainty.calibrated:
        tested &= kind_of(fit.model).tests_zero(fit)
        tested[list(fit.likelihood.positive)] = False
        tested[[i for i, (low, high) in fit.likelihood.limits.items() if not low < 0 < high]] = False
    return tested


def with_profiles(fit: Fit, wald: Parameters, uncertainty: Uncertainty, exact: bool) -> Parameters:
    """With profile limits, and with the likelihood ratio tests that those limits invert."""
    if exact:  # the profile would only trace rounding errors
        return wald
    lower, upper, statistic = np.full((3, len(wald.name)), np.nan)
    for index in range(len(wald.name)):
        checkpoint(index / len(wald.name))
        cutoff = uncertainty.cutoff(shape=index in fit.likelihood.positive)
        lower[index], upper[index] = profile_interval(fit, index, cutoff)
        if np.isfinite(wald.statistic[index]):
            statistic[index] = _signed_root(fit, index, uncertainty)
    # They can differ only where a refit at zero ends at another local maximum, and then there is no test.
    statistic[(np.abs(statistic) > uncertainty.quantile) == ((lower <= 0) & (upper >= 0))] = np.nan
    p = two_sided_p(statistic, uncertainty.df)
    return replace(wald, statistic=statistic, p=p, lower=lower, upper=upper)


def _signed_root(fit: Fit, index: int, uncertainty: Uncertainty) -> float:
    root = profile_root(fit, index, 0.0)
    size = np.sqrt(uncertainty.calibration.profile.apply(root**2)) if np.isfinite(root) else np.nan
    return float(np.copysign(size, fit.estimates.values[index]))
