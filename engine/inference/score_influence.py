"""Residuals and influence from each row's distribution and score, for fits that have an `Outcome`."""

import numpy as np
from scipy.special import ndtri

from engine.arrays import Floats, Integers
from engine.inference.influence import Influence
from engine.lazy import lazy
from engine.models.fitted import Fit, Outcome
from engine.numerics.blocks import fill_blocks

SMALLEST_TAIL = 1e-15


class ScoreInfluence(Influence):
    """Every scaled residual is the quantile residual (Dunn and Smyth), which is normal if the model holds."""

    def __init__(self, fit: Fit, outcome: Outcome) -> None:
        super().__init__(fit)
        self._outcome = outcome

    @lazy
    def residual(self) -> Floats:
        return self.pearson

    @lazy
    def pearson(self) -> Floats:
        below, through = self._outcome.cdf()
        place = below + (through - below) * np.random.default_rng(0).random(len(below))
        return np.asarray(ndtri(place.clip(SMALLEST_TAIL, 1 - SMALLEST_TAIL)))

    @lazy
    def deviance(self) -> Floats:
        return self.pearson

    @lazy
    def standardized(self) -> Floats:
        return self.pearson

    @lazy
    def studentized(self) -> Floats:
        return self.pearson

    @lazy
    def leverage(self) -> Floats:
        return self._outcome.leverage()

    @lazy
    def cooks(self) -> Floats:
        rank = max(self._fit.estimates.rank, 1)
        return fill_blocks(
            lambda rows: (self._outcome.scores(rows) ** 2).sum(axis=1) / rank, self._sample.n, 8 * rank
        )

    @lazy
    def dffits(self) -> Floats:
        def shifts(rows: slice) -> Floats:
            gradient = self._mean.surface.gradient(self._sample.table.take(rows))
            return (gradient * self._outcome.scores(rows)).sum(axis=1) / np.linalg.norm(gradient, axis=1)

        with np.errstate(all="ignore"):
            return fill_blocks(shifts, self._sample.n, 8 * self._fit.estimates.rank)

    def changes(self, places: Integers) -> Floats:
        return self._outcome.scores(places) @ self._fit.estimates.root.T
