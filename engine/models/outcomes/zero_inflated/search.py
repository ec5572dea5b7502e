"""Find the highest of the likelihood's maxima, which may lie on a boundary."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy.special import logit

from engine.arrays import Floats
from engine.models.fitted import Refit
from engine.models.outcomes.coordinates import Coordinates
from engine.models.outcomes.rows import RowLikelihood
from engine.models.outcomes.solution import Solution, solve

MOST_ROWS_FOR_ALL_STARTS = 5_000
MOST_TILTED_AXES = 3


@dataclass(frozen=True, eq=False)
class InflatedSolution(Solution):
    def hold(self, held: Mapping[int, float], near: Floats) -> Refit:
        """A search cannot leave a boundary, where the likelihood is flat, so it also begins from inside."""
        refit = super().hold(held, near)
        if not self.divergent:
            return refit
        inside = Solution.hold(replace(self, point=self.start), held, near)
        return min(refit, inside, key=lambda each: each.deviance)


def highest_maximum(likelihood: RowLikelihood) -> InflatedSolution:
    """With many rows, a second start is tried only where the first finds no finite maximum."""
    coordinates = likelihood.coordinates
    many_rows = coordinates.predictors[0].design.sample.n > MOST_ROWS_FOR_ALL_STARTS
    starts = _starts(coordinates)
    best = solve(coordinates, likelihood, next(starts))
    n_more = int(bool(best.divergent) or not best.converged) if many_rows else None
    for start in islice(starts, n_more):
        found = solve(coordinates, likelihood, start)
        if found.log_likelihood > best.log_likelihood + 1e-6:
            best = found
    return InflatedSolution(**vars(best))


def _starts(coordinates: Coordinates) -> Iterator[Floats]:
    """The zeros' design must have been posed for a target of ones, so that its solution is the constant."""
    count, zeros = (each.design for each in coordinates.predictors)
    y, offset, constant = (
        count.sample.y,
        0.0 if count.offset is None else count.offset,
        zeros.conditioned.solution,
    )
    positive, logs = y > 0, np.log(np.maximum(y, 1.0)) - offset
    # Least squares for the counts above zero. The zeros only settle what those leave open.
    target = np.where(positive, logs, logs[positive].mean())
    gram, moments = count.conditioned.basis.cross_products(positive + 1e-3, target)
    coefficients = np.linalg.lstsq(gram, moments)[0]
    log_theta = np.ones(len(coordinates.further))
    first = np.concatenate(
        [coefficients, constant * logit(np.clip(1 - positive.mean(), 0.1, 0.9) * 0.8), log_theta]
    )
    yield first.copy()

    places = coordinates.places[1]
    first[places] = -2 * constant
    if len(log_theta):  # the zeros may come of much scatter instead
        yield np.concatenate([first[:-1], -log_theta])
    for place in places[1 : 1 + MOST_TILTED_AXES]:  # or lie at either end of a term
        yield first + 2 * coordinates.axes[:, place]
        yield first - 2 * coordinates.axes[:, place]
