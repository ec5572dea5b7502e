"""The mean (1 - π)μ at any rows, and the distribution of a new count there."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, expit, log_expit, ndtr

from engine.arrays import Floats
from engine.models.families import POISSON, negative_binomial
from engine.models.fitted import Surface
from engine.models.outcomes.surface import CombinedSurface
from engine.numerics.roots import least_whole
from engine.table.table import Table

NO_CHANCE = 1e-9  # below it, π is only where the search for a boundary stopped
LARGEST_LOG_VARIANCE = 10.0  # beyond it, log(μ) is unknown


@dataclass(frozen=True, eq=False)
class InflatedCount:
    count: Surface  # log(μ)
    zeros: Surface  # logit(π)
    theta: float

    @property
    def log_mean(self) -> Surface:
        return CombinedSurface(
            (self.count, self.zeros),
            lambda at: (at[0] + log_expit(-at[1]), (np.ones_like(at[0]), -expit(at[1]))),
        )

    def chance_of_extra_zero(self, table: Table) -> Floats:
        chances = expit(self.zeros.predictor(table))
        return np.where(chances < NO_CHANCE, 0.0, chances)

    def chance_of_zero(self, table: Table) -> Floats:
        return self.cdf(table, np.zeros(table.n_rows))

    def count_means(self, table: Table) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(self.count.predictor(table))

    def count_cdf(self, y: Floats, means: Floats) -> Floats:
        cdf = (POISSON if np.isinf(self.theta) else negative_binomial(self.theta)).cdf
        assert cdf is not None
        return cdf(y, means, np.ones(1))

    def cdf(self, table: Table, y: Floats) -> Floats:
        extra = self.chance_of_extra_zero(table)
        return np.where(y < 0, 0.0, extra + (1 - extra) * self.count_cdf(y.clip(0), self.count_means(table)))

    @np.errstate(all="ignore")
    def limit(self, table: Table, z: float, widening: float) -> Floats:
        """The error of μ is taken as gamma, which leaves a negative binomial count with a smaller theta."""
        extra, mean = self.chance_of_extra_zero(table), self.count_means(table)
        p = ((ndtr(z * widening) - extra) / (1 - extra)).clip(0.0)
        variance = self.count.predictor_variance(table).clip(1e-14, LARGEST_LOG_VARIANCE)
        size = 1 / (np.expm1(variance) + np.exp(variance) / self.theta)
        highest = mean + np.sqrt((mean + mean**2 / size) * p / (1 - p))  # Cantelli's inequality
        return least_whole(lambda y: betainc(size, y + 1, size / (size + mean)) >= p, highest)

    def draw(self, table: Table, random: np.random.Generator) -> Floats:
        means = self.count_means(table) * (random.random(table.n_rows) >= self.chance_of_extra_zero(table))
        if np.isfinite(self.theta):
            means = random.gamma(self.theta, means / self.theta)
        return 1.0 * random.poisson(means)
