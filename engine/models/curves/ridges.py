"""Where parameters trade off exactly, a whole ridge of values fits equally well. Pick a readable point."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.curves.identifiability import determine
from engine.models.curves.problem import Problem
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.search import steady_rows
from engine.models.curves.solver import CLOSE, Solution, solve

_MOST_ANCHORED = 6  # each costs a few fits


def moderate(problem: Problem, solution: Solution, given: Floats, slack: float) -> Solution:
    """A solution within `slack` of this one, with parameters that trade off at plain values.

    Nothing holds the search in place along a ridge, so it can end where a value is about to overflow.
    """
    if solution.point.sound or not solution.converged:
        return solution
    tangled, held = determine(problem, solution.point).tangled, problem
    for index in np.flatnonzero(tangled & ~problem.linear & np.isnan(given))[::-1][:_MOST_ANCHORED]:
        free = held.free.copy()
        free[index] = False
        anchored = replace(held, free=free)
        trials = (_fit_at(anchored, solution.values, int(index), anchor) for anchor in _anchors(problem))
        equals = [each for each in trials if each.converged and each.deviance <= solution.deviance + slack]
        best = min([solution, *equals], key=lambda each: _wildness(each.values[tangled]))
        if best is not solution:
            solution, held = best, anchored
    return solution


def _anchors(problem: Problem) -> list[float]:
    """What leaves a sum or a product as it is, and what shifts a column to its first row."""
    return [0.0, 1.0, *(float(x.min()) for x in problem.groups[0].columns.values())]


def _fit_at(problem: Problem, values: Floats, index: int, anchor: float) -> Solution:
    start = values.copy()
    start[index] = np.clip(anchor, problem.lower[index], problem.upper[index])
    projection = Projection(problem, steady_rows(problem), linear_among(problem, problem.free))
    return solve(problem, projection.score(start[None])[0][0], CLOSE, 40)


def _wildness(values: Floats) -> float:
    """How many powers of ten the values are from one, in all."""
    return float(np.abs(np.log10(np.abs(values[values != 0]))).sum())
