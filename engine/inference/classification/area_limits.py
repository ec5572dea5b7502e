"""Limits for the area under an ROC curve: Newcombe's score interval, rescaled towards DeLong's variance.

DeLong's is too small when few rows are misranked, and zero at an area of 1. So it always widens the interval,
but narrows it only as far as there are many such rows.
"""

from dataclasses import dataclass

import numpy as np

from engine.numerics.roots import find_root

PRIOR_DF = 10  # the weight of Hanley and McNeil's variance against DeLong's


@dataclass(frozen=True)
class AreaPrecision:
    auc: float
    variance: float  # DeLong's
    events: float
    non_events: float
    design_effect: float
    quantile: float

    @property
    def se(self) -> float:
        known = min(self.events, self.non_events) > 1
        return float(np.sqrt(self.variance * self.design_effect)) if known else np.nan

    def limits(self, auc: float) -> tuple[float, float]:
        """About the observed area, or a corrected one."""
        scale = self.quantile**2 * self.design_effect * self._variance_ratio()

        def excess(at: float) -> float:
            return (auc - at) ** 2 - scale * self._expected_variance(at)

        inside = float(np.clip(auc, 1e-15, 1 - 1e-15))
        lower = find_root(excess, 0, inside) if auc > 0 else 0.0
        return lower, find_root(excess, inside, 1) if auc < 1 else 1.0

    def _expected_variance(self, at: float) -> float:
        """Hanley and McNeil's, made symmetric in the two outcomes."""
        m, n = self.events, self.non_events
        return at * (1 - at) * (1 + max((m + n) / 2 - 1, 0) * ((1 - at) / (2 - at) + at / (1 + at))) / (m * n)

    def _variance_ratio(self) -> float:
        df = 4 * self.auc * (1 - self.auc) * max(min(self.events, self.non_events) - 1, 0)
        observed = self.variance / self._expected_variance(self.auc) if df else 1.0
        return max(observed, (PRIOR_DF + df * observed) / (PRIOR_DF + df))
