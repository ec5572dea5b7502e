"""Small-sample calibration: how a fit's statistics are turned into ones that follow t and F.

Chi-squared and z hold only for many rows. For a normal linear model, F = (exp(Λ/n) - 1) df/q is exact, and
it is close for other smooth likelihoods with an estimated scale. All default intervals, bands and tests go
through one such map, so they agree with each other.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Correction:
    """Maps a likelihood ratio statistic Λ on q df to qF = slope * rows * (exp(Λ/rows) - 1)."""

    slope: float = 1.0
    rows: float = np.inf

    @staticmethod
    def for_estimated_scale(n: int, df: float, bartlett: float = 1.0) -> "Correction":
        """Λ is first divided by the Bartlett factor."""
        return Correction(df / (n * bartlett), n * bartlett)

    def apply(self, statistic: float) -> float:
        if np.isinf(self.rows):
            return self.slope * statistic
        with np.errstate(over="ignore"):
            return float(self.slope * self.rows * np.expm1(statistic / self.rows))

    def undo(self, corrected: float) -> float:
        if np.isinf(self.rows):
            return corrected / self.slope
        return float(self.rows * np.log1p(corrected / (self.slope * self.rows)))


@dataclass(frozen=True)
class Calibration:
    """The defaults correct nothing."""

    df: float  # of t, and of F's denominator
    variance: float = 1.0  # multiplies the covariance, where the information matrix is not to be trusted
    wald: float = 1.0  # multiplies a Wald statistic's square, and leaves the standard errors as they are
    profile: Correction = Correction()  # of the refits that `Likelihood.hold` makes
    comparison: Correction = Correction()  # of the test against a smaller model
    shape: Correction = Correction()  # of the test against another distribution
    # In place of `profile`, for scales and shapes. None withholds a parameter's interval.
    parameters: Mapping[int, Correction | None] = field(default_factory=dict)
    # Of a level and its t quantile: the size within which a new error of weight 1 falls. None leaves that
    # to the fitted distribution.
    error_margin: Callable[[float, float], float] | None = None
    constant_p: float = np.nan  # of the test against a constant, where that needs more than F
    withheld: str = ""  # why no interval or test of a parameter holds, if none does

    def of_profile(self, index: int | None) -> Correction | None:
        return self.profile if index is None else self.parameters.get(index, self.profile)


def for_estimated_scale(n: int, rank: int, bartlett: float = 1.0, shape_bartlett: float = 1.0) -> Calibration:
    """For a maximum-likelihood fit of a scale beside `rank` parameters of the mean."""
    df = max(n - rank, 1)
    correction = Correction.for_estimated_scale(n, df, bartlett)
    # The scale's estimate is too small by rank/n, so its Λ is noncentral. The power fits the 95% point.
    noncentrality = rank * (rank - 1) / (2 * n)
    shape = Correction.for_estimated_scale(n, df, shape_bartlett * (1 + noncentrality) ** 0.8)
    return Calibration(df, wald=correction.slope, profile=correction, comparison=correction, shape=shape)
