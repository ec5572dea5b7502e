"""The table of estimates."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.inference.profile import profile_interval
from engine.inference.tails import two_sided_p
from engine.inference.uncertainty import Uncertainty
from engine.models.fitted import Fit, Remark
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
    values, se = fit.estimates.values.copy(), uncertainty.se
    values[[index for index, remark in fit.estimates.remarks.items() if remark == Remark.INFINITE]] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = values / se
    margin = uncertainty.critical * se
    p = two_sided_p(statistic, uncertainty.df)
    return Parameters(fit.estimates.names, values, se, statistic, p, values - margin, values + margin)


def with_profile_limits(fit: Fit, wald: Parameters, uncertainty: Uncertainty, exact: bool) -> Parameters:
    if exact:  # the profile would only trace rounding errors
        return wald
    limits = []
    for index in range(len(wald.name)):
        checkpoint(index / len(wald.name))
        limits.append(profile_interval(fit, index, uncertainty.critical))
    lower, upper = np.array(limits).T
    return replace(wald, lower=lower, upper=upper)
