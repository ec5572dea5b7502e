"""The negative binomial's theta, by maximum likelihood for given means."""

import numpy as np
from scipy.special import digamma, zeta

from engine.arrays import Floats
from engine.models.families import TINY
from engine.numerics.blocks import sum_blocks
from engine.numerics.roots import newton_root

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
        ceiling = LARGEST_RATIO * max(float(means.max()), 1.0)
        first = float(np.log(np.fmax(theta, SMALLEST)))

        def score(log_theta: float) -> tuple[float, float]:
            """In log(theta), with its slope, both less a factor of theta. Zero ends the search at a limit."""
            theta = np.exp(log_theta)
            slope, curvature = self._derivatives(theta, means)
            at_limit = theta > ceiling if slope > 0 else theta < SMALLEST
            # Where the likelihood is not concave, a slope of almost nothing asks for the longest step.
            return 0.0 if at_limit else slope, min(-TINY, slope + theta * curvature)

        theta = float(np.fmax(np.exp(newton_root(score, first, 1e-6, max_step=2.0)), SMALLEST))
        return np.inf if theta > ceiling else theta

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
