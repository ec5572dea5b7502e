"""The negative binomial's theta, by maximum likelihood for given means."""

import numpy as np
from scipy.special import digamma, zeta

from engine.arrays import Floats
from engine.numerics.blocks import sum_blocks

# Beyond this multiple of the largest mean, the extra variance is below rounding in the score.
LARGEST_RATIO = 1e6
SMALLEST = 1e-12  # reached only where the means are absurd, as with a count for an offset


class ThetaSolver:
    def __init__(self, counts: Floats, weights: Floats | None) -> None:
        self._counts = counts
        self._weights = np.ones(len(counts)) if weights is None else weights
        # The gamma functions depend on the counts alone, of which few differ.
        self._distinct = np.unique(counts)
        self._frequencies = np.bincount(np.searchsorted(self._distinct, counts), self._weights)

    def solve(self, means: Floats, start: float) -> float:
        """Infinite where the counts vary no more than Poisson counts do."""
        excess = float(self._weights @ ((self._counts - means) ** 2 - self._counts))
        if excess <= 0:
            return np.inf
        theta = start if np.isfinite(start) else float(self._weights @ means**2) / excess
        theta = float(np.fmax(theta, SMALLEST))
        lower, upper, ceiling = SMALLEST / 2, np.inf, LARGEST_RATIO * max(float(means.max()), 1.0)
        for _ in range(100):
            slope, curvature = self._derivatives(theta, means)
            lower, upper = (theta, upper) if slope > 0 else (lower, theta)
            bend = slope + theta * curvature  # in log(theta), less a factor of theta
            step = float(np.clip(-slope / bend, -2, 2)) if bend < 0 else np.sign(slope) * 2
            theta = float(np.fmax(theta * np.exp(step), SMALLEST))
            if abs(step) < 1e-6 or upper < lower * (1 + 1e-10):
                break
            if not lower < theta < upper:
                theta = np.sqrt(lower * upper)
            if theta > ceiling:
                return np.inf
        return float(theta)

    def _derivatives(self, theta: float, means: Floats) -> tuple[float, float]:
        def sums(rows: slice) -> Floats:
            mu, y, weights = means[rows], self._counts[rows], self._weights[rows]
            total = mu + theta
            gap = (mu - y) / total
            return np.array([(gap - np.log1p(mu / theta)) @ weights, ((mu / theta - gap) / total) @ weights])

        slope, curvature = sum_blocks(sums, len(means), 8)
        slope += self._frequencies @ (digamma(self._distinct + theta) - digamma(theta))
        curvature += self._frequencies @ (zeta(2, self._distinct + theta) - zeta(2, theta))
        return float(slope), float(curvature)
