"""Where parameters trade off exactly, a whole ridge of values fits equally well. Pick a readable point."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.curves.identifiability import exact_trade_offs, identify
from engine.models.curves.problem import CurveProblem
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.search import search, with_fixed_weights
from engine.numerics.least_squares import CLOSE, levenberg_marquardt
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult

_MOST_ANCHORED = 6  # each costs a few fits


def choose_on_ridge(
    problem: CurveProblem, solution: OptimizeResult[Linearized], given: Floats, slack: float
) -> OptimizeResult[Linearized]:
    """A solution within `slack` of this one, with parameters that trade off at plain values.

    Nothing holds the search in place along a ridge, so it can end where a value is about to overflow.
    """
    if solution.local.well_conditioned or not solution.converged:
        return solution
    confounded, held = identify(problem, solution.local).confounded, problem
    exact = exact_trade_offs(problem, solution.values, confounded)
    for index in np.flatnonzero(confounded & ~problem.linear & np.isnan(given))[::-1][:_MOST_ANCHORED]:
        free = held.free.copy()
        free[index] = False
        anchored = replace(held, free=free)
        trials = (_fit_at(anchored, solution.values, int(index), anchor) for anchor in _anchors(problem))
        equals = [each for each in trials if each.converged and each.deviance <= solution.deviance + slack]
        if not equals and exact[index] and held is problem:  # too far along the ridge to walk back
            equals = _searched_at_anchors(anchored, solution, int(index), slack)
        best = min([solution, *equals], key=lambda each: _decades_from_one(each.values[confounded]))
        if best is not solution:
            solution, held = best, anchored
    return solution


def _anchors(problem: CurveProblem) -> list[float]:
    """What leaves a sum or a product as it is, and what shifts a column to its first row."""
    return [0.0, 1.0, *(float(x.min()) for x in problem.groups[0].columns.values())]


def _fit_at(problem: CurveProblem, values: Floats, index: int, anchor: float) -> OptimizeResult[Linearized]:
    start = values.copy()
    start[index] = np.clip(anchor, problem.lower[index], problem.upper[index])
    projection = Projection(problem, with_fixed_weights(problem), linear_among(problem, problem.free))
    return levenberg_marquardt(problem, projection.score(start[None])[0][0], CLOSE, 40)


def _searched_at_anchors(
    problem: CurveProblem, solution: OptimizeResult[Linearized], index: int, slack: float
) -> list[OptimizeResult[Linearized]]:
    for anchor in _anchors(problem):
        given = np.where(problem.free, np.nan, solution.values)
        given[index] = np.clip(anchor, problem.lower[index], problem.upper[index])
        for start in search(problem, given)[:1]:
            found = levenberg_marquardt(problem, start, CLOSE, 40)
            if found.converged and found.deviance <= solution.deviance + slack:
                return [found]
    return []


def _decades_from_one(values: Floats) -> float:
    """How many powers of ten the values are from one, in all."""
    return float(np.abs(np.log10(np.abs(values[values != 0]))).sum())
