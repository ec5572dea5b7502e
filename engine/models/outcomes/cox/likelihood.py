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
from engine.models.families import TINY
from engine.models.outcomes.risk_sets import RiskSets
from engine.numerics.blocks import sum_blocks
from engine.numerics.maximize import Derivatives

WIDEST = 200.0  # the range of the predictor within which all risks, and their squares, share one unit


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


class Point:
    """The partial likelihood at some coefficients. Arrays by row are in the order of the risk sets."""

    def __init__(self, likelihood: PartialLikelihood, coefficients: Floats) -> None:
        self.likelihood, sets, events = likelihood, likelihood.sets, likelihood.event_rows
        predictor = coefficients @ likelihood.x
        if likelihood.offset is not None:
            predictor += likelihood.offset
        # Risks are in units of exp(shift): the largest of all or, if others would vanish, of the risk set.
        self.shifts = np.broadcast_to(largest := predictor.max(), len(predictor))
        self._decays: Floats | None = None
        if largest - predictor.min() > WIDEST:
            self.shifts = sets.accumulate(predictor, np.maximum)
            self.shifts[events] = likelihood.by_event(self.shifts[sets.ends])
            self._decays = np.exp(-np.abs(np.diff(self.shifts)))
            self._decays[sets.accumulate(np.ones(len(predictor)))[1:] == 1] = 0.0  # where a stratum starts
        predictor -= self.shifts
        self.risks = np.exp(predictor)
        self.totals = self.over_risk_sets(self.risks)
        self.log_likelihood = float(np.sum(predictor[events] - np.log(self.totals)))

    def accumulate(self, values: Floats, backwards: bool = False) -> Floats:
        """Running sums within the strata, each in the unit of its own row."""
        if self._decays is None:
            return self.likelihood.sets.accumulate(values, backwards=backwards)
        step = -1 if backwards else 1
        return _decaying_sums(values[::step], self._decays[::step])[::step]

    def over_risk_sets(self, values: Floats) -> Floats:
        """For each event, the sum of the values of the rows that it met."""
        likelihood = self.likelihood
        sums = likelihood.by_event(self.accumulate(values).take(likelihood.sets.ends))
        if likelihood.tied:
            own = likelihood.by_set(values.take(likelihood.event_rows))
            sums -= likelihood.shares * likelihood.by_event(own)
        return sums

    def spread(self, values: Floats) -> Floats:
        """For each row, the sum over the events that met it of their values, times its share of the risk."""
        likelihood, values, steps = self.likelihood, values / self.totals, np.zeros(len(self.risks))
        steps[likelihood.sets.ends] = likelihood.by_set(values)
        sums = self.accumulate(steps, backwards=True)
        if likelihood.tied:
            sums[likelihood.event_rows] -= likelihood.by_event(likelihood.by_set(likelihood.shares * values))
        return self.risks * sums

    @lazy
    def expected(self) -> Floats:
        """Each row's cumulative hazard at its own time."""
        return self.spread(np.ones(len(self.totals)))

    @lazy
    def means(self) -> Floats:
        """Of x over the rows that each event met, weighted by their risks."""
        likelihood = self.likelihood
        means = np.empty((len(likelihood.x), len(self.totals)))
        for column, out in zip(likelihood.x, means, strict=True):
            np.divide(self.over_risk_sets(column * self.risks), self.totals, out=out)
        return means

    @lazy
    def martingale(self) -> Floats:
        return self.likelihood.sets.events - self.expected

    @property
    def deviance(self) -> Floats:
        """The residuals."""
        logs = np.log(np.where(self.likelihood.sets.events, np.maximum(self.expected, TINY), 1.0))
        return np.copysign(np.sqrt(2 * np.abs(self.martingale + logs)), self.martingale)

    @property
    def score(self) -> Floats:
        return np.dot(self.likelihood.x, self.martingale)

    @lazy
    def information(self) -> Floats:
        return _gram(self.likelihood.x, self.expected) - np.dot(self.means, self.means.T)

    def weighted_information(self, weights: Floats) -> Floats:
        """The sum over the events of a weight times the covariance of x in the risk set."""
        return _gram(self.likelihood.x, self.spread(weights)) - _gram(self.means, weights)

    @lazy
    def schoenfeld(self) -> Floats:
        """By event: its x less the mean of its risk set. Tied events share the average of their means."""
        likelihood = self.likelihood
        means = likelihood.by_event(likelihood.by_set(self.means) / likelihood.sets.n_events)
        return likelihood.x[:, likelihood.event_rows] - means

    def score_residuals(self) -> Floats:
        """Each row's part of the score."""
        likelihood = self.likelihood
        residuals = likelihood.x * -self.expected
        for out, means in zip(residuals, self.means, strict=True):
            out += self.spread(means)
        residuals[:, likelihood.event_rows] += self.schoenfeld
        return residuals

    def leverage(self, root: Floats) -> Floats:
        """Each row's share of the information, given the root of the covariance."""
        x, means = root.T @ self.likelihood.x, root.T @ self.means
        squares = self.spread(np.sum(means**2, axis=0))
        for column, mean in zip(x, means, strict=True):
            squares -= 2 * column * self.spread(mean)
        return np.maximum(self.expected * np.sum(x**2, axis=0) + squares, 0.0)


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


def _decaying_sums(values: Floats, decays: Floats) -> Floats:
    """Each sum is its value plus the sum before it times its decay, by Hillis and Steele's scan."""
    sums, gap = values.copy(), 1
    while decays.any():
        sums[gap:] += decays * sums[:-gap]
        decays, gap = decays[gap:] * decays[:-gap], 2 * gap
    return sums
