"""A binomial response as events and non-events, and shares of them with their intervals."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.cluster_robust import cluster_codes
from engine.inference.outcomes import count_events
from engine.inference.tails import critical_value, wilson_limits
from engine.models.fitted import Fit, mean_of


@dataclass(frozen=True, eq=False)
class Trials:
    """By row of the sample."""

    events: Floats
    non_events: Floats
    clusters: Integers | None  # None where all trials are independent
    level: float

    @staticmethod
    def of(fit: Fit) -> "Trials":
        weights = fit.sample.row_weights
        events = weights * fit.sample.y
        return Trials(events, weights - events, _clusters(fit), fit.model.level)

    def share(self, hits: Floats, totals: Floats) -> Floats:
        """The share and Wilson's limits. Clusters lower the sample size (Korn and Graubard)."""
        if not (total := float(totals.sum())):
            return np.full(3, np.nan)
        share = min(float(hits.sum()) / total, 1.0)
        effect, df = self.design_effect((hits - share * totals) / total, totals, share * (1 - share) / total)
        return np.array([share, *wilson_limits(share, total / effect, critical_value(self.level, df))])

    def share_among(self, rows: Integers) -> Floats:
        """Of events, in these rows."""
        among = replace(self, clusters=None if self.clusters is None else self.clusters[rows])
        return among.share(self.events[rows], self.events[rows] + self.non_events[rows])

    def design_effect(self, influence: Floats, totals: Floats, variance: float) -> tuple[float, float]:
        """How many times the clusters raise a variance for independent trials, and the df of that."""
        if self.clusters is None:
            return 1.0, np.inf
        sizes = np.bincount(self.clusters, totals)
        n_clusters = int(np.count_nonzero(sizes))
        if n_clusters < 2 or variance <= 0:  # nothing shows how alike a cluster's trials are
            return max(float(sizes @ sizes / sizes.sum()), 1.0), np.inf
        sums = np.bincount(self.clusters, influence)
        return max(float(sums @ sums) * n_clusters / (n_clusters - 1) / variance, 1.0), n_clusters - 1


def has_both_outcomes(fit: Fit) -> bool:
    """Whether the response counts events out of trials, and there are some of each outcome."""
    if not (fit.joint and fit.mean and fit.mean.family.proportions):
        return False
    return bool(fit.sample.y.max() > 0 and fit.sample.y.min() < 1 and count_events(fit))


def _clusters(fit: Fit) -> Integers | None:
    if fit.random:
        return min(fit.random, key=lambda effects: len(effects.levels)).codes
    if fit.model.cluster:
        return cluster_codes(fit)
    overdispersed = mean_of(fit).dispersion_estimated and fit.sample.weights is not None
    return np.arange(fit.sample.n) if overdispersed else None
