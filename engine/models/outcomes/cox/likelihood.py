"""Cox's partial likelihood, with Efron's approximation for tied events.

Of d tied events, the k-th (from 0) meets a risk set in which each of the d counts for 1 - k/d. All sums over
risk sets are running sums of the ordered rows, so that a point costs a few passes over them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers
from engine.lazy import lazy
from engine.models.outcomes.risk_sets import RiskSets
from engine.numerics.blocks import sum_blocks
from engine.numerics.maximize import Derivatives

LEAST_RISK = 1e-290  # of a risk set, beside the largest of a row; its reciprocal must still be summed


@dataclass(frozen=True, eq=False)
class PartialLikelihood:
    sets: RiskSets
    x: Floats  # a row for each coefficient, and a column for each of the ordered rows
    offset: Floats | None

    @lazy
    def event_rows(self) -> Integers:
        return np.flatnonzero(self.sets.events)

    @lazy
    def tied(self) -> bool:
        return len(self.event_rows) > len(self.sets.ends)

    @lazy
    def shares(self) -> Floats:
        """Efron's k/d, for each event."""
        sets = self.sets
        return (self.by_event(sets.ends) - self.event_rows) / self.by_event(sets.n_events)

    def by_event(self, of_sets: NDArray[Any]) -> Floats:
        return np.repeat(of_sets, self.sets.n_events, axis=-1) if self.tied else of_sets

    def by_set(self, of_events: Floats) -> Floats:
        """The sums over each time's events."""
        counts = self.sets.n_events
        return np.add.reduceat(of_events, np.cumsum(counts) - counts, axis=-1) if self.tied else of_events

    def over_risk_sets(self, values: Floats) -> Floats:
        """For each event, the sum of the values of the rows that it met."""
        sets = self.sets
        sums = self.by_event(sets.accumulate(values).take(sets.ends, axis=-1))
        if self.tied:
            sums -= self.shares * self.by_event(self.by_set(values.take(self.event_rows, axis=-1)))
        return sums

    def over_events(self, values: Floats) -> Floats:
        """For each row, the sum of the values of the events that met it: the transpose of the above."""
        steps = np.zeros(len(self.sets.order))
        steps[self.sets.ends] = self.by_set(values)
        sums = self.sets.accumulate(steps, backwards=True)
        if self.tied:
            sums[self.event_rows] -= self.by_event(self.by_set(self.shares * values))
        return sums


class Point:
    """The partial likelihood at some coefficients. Arrays by row are in the order of the risk sets."""

    def __init__(self, likelihood: PartialLikelihood, coefficients: Floats) -> None:
        self.likelihood = likelihood
        predictor = coefficients @ likelihood.x
        if likelihood.offset is not None:
            predictor += likelihood.offset
        self.shift = float(predictor.max())
        predictor -= self.shift
        self.risks = np.exp(predictor)  # as shares of the largest
        self.totals = likelihood.over_risk_sets(self.risks)
        self.log_likelihood = -np.inf
        if self.totals.min() > LEAST_RISK:
            self.log_likelihood = float(np.sum(predictor[likelihood.event_rows] - np.log(self.totals)))

    @lazy
    def expected(self) -> Floats:
        """Each row's cumulative hazard at its own time."""
        return self.risks * self.likelihood.over_events(1 / self.totals)

    @lazy
    def means(self) -> Floats:
        """Of x over the rows that each event met, weighted by their risks."""
        likelihood = self.likelihood
        means = np.empty((len(likelihood.x), len(self.totals)))
        for column, out in zip(likelihood.x, means, strict=True):
            np.divide(likelihood.over_risk_sets(column * self.risks), self.totals, out=out)
        return means

    @lazy
    def martingale(self) -> Floats:
        return self.likelihood.sets.events - self.expected

    @property
    def deviance(self) -> Floats:
        """The residuals."""
        logs = np.log(np.where(self.likelihood.sets.events, self.expected, 1.0))
        return np.copysign(np.sqrt(2 * np.abs(self.martingale + logs)), self.martingale)

    @property
    def score(self) -> Floats:
        return np.dot(self.likelihood.x, self.martingale)

    @lazy
    def information(self) -> Floats:
        return _gram(self.likelihood.x, self.expected) - np.dot(self.means, self.means.T)

    def weighted_information(self, weights: Floats) -> Floats:
        """The sum over the events of a weight times the covariance of x in the risk set."""
        by_row = self.risks * self.likelihood.over_events(weights / self.totals)
        return _gram(self.likelihood.x, by_row) - _gram(self.means, weights)

    @lazy
    def schoenfeld(self) -> Floats:
        """By event: its x less the mean of its risk set. Tied events share the average of their means."""
        likelihood = self.likelihood
        means = likelihood.by_event(likelihood.by_set(self.means) / likelihood.sets.n_events)
        return likelihood.x[:, likelihood.event_rows] - means

    @lazy
    def hazard_steps(self) -> Floats:
        """By risk set, as rows: the baseline's cumulative hazard's step, its variance, and the step times
        the mean of each x."""
        return self.likelihood.by_set(
            np.vstack([np.ones(len(self.totals)), 1 / self.totals, self.means]) / self.totals
        )

    def score_residuals(self) -> Floats:
        """Each row's part of the score."""
        likelihood = self.likelihood
        residuals = likelihood.x * -self.expected
        for out, means in zip(residuals, self.means, strict=True):
            out += self.risks * likelihood.over_events(means / self.totals)
        residuals[:, likelihood.event_rows] += self.schoenfeld
        return residuals

    def leverage(self, root: Floats) -> Floats:
        """Each row's share of the information, given the root of the covariance."""
        over_events, x, means = self.likelihood.over_events, root.T @ self.likelihood.x, root.T @ self.means
        squares = over_events(np.sum(means**2, axis=0) / self.totals)
        for column, mean in zip(x, means, strict=True):
            squares -= 2 * column * over_events(mean / self.totals)
        return np.maximum(self.expected * np.sum(x**2, axis=0) + self.risks * squares, 0.0)


class Search:
    """As an `Objective`. It keeps its latest point, since the first and the last are needed elsewhere too."""

    def __init__(self, likelihood: PartialLikelihood) -> None:
        self._at = lru_cache(1)(lambda key: Point(likelihood, np.frombuffer(key)))

    def at(self, coefficients: Floats) -> Point:
        return self._at(coefficients.tobytes())

    def __call__(self, coefficients: Floats) -> tuple[float, Callable[[], Derivatives]]:
        point = self.at(coefficients)
        return point.log_likelihood, lambda: (point.score, -point.information)


def _gram(x: Floats, weights: Floats) -> Floats:
    def products(rows: slice) -> Floats:
        return np.dot(x[:, rows] * weights[rows], x[:, rows].T)

    return sum_blocks(products, len(weights), 8 * len(x))
