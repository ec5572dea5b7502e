"""Curves that go to infinity between two rows. Such a pole can fit an outlier, but is seldom meant."""

from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.models.curves.problem import CurveData, CurveProblem
from engine.numerics.roots import first_root

# How many residual variances a curve with a pole must gain, to be preferred to one without.
POLE_PENALTY = 12


def pole_penalties(problem: CurveProblem, rows: CurveData, candidates: Floats) -> Floats:
    """A factor on each candidate's residual sum of squares: above one if a divisor changes sign."""
    crossing = np.zeros(len(candidates), bool)
    for divisor in problem.function.divisors(problem.inputs(rows, candidates.T[:, :, None])):
        if np.ndim(divisor) == 2:
            crossing |= (divisor.min(axis=1) < 0) & (divisor.max(axis=1) > 0)
    return 1.0 + crossing * POLE_PENALTY / max(rows.n - candidates.shape[1], 1)


def is_other_branch(problem: CurveProblem, values: Floats, others: Floats) -> bool:
    """Whether a pole must sweep over all the rows of a group on the way from one curve to the other."""
    for rows, slots in zip(problem.groups, problem.slots, strict=True):
        with np.errstate(all="ignore"):
            ours, theirs = (
                problem.function.divisors(problem.inputs(rows, each[slots])) for each in (values, others)
            )
            if any(np.all(one * other < 0) for one, other in zip(ours, theirs, strict=True)):
                return True
    return False


def find_pole(problem: CurveProblem, rows: CurveData, values: Floats) -> float | None:
    """Where a curve of one column is infinite within the rows' range. sin(u)/u is not."""
    if len(rows.columns) != 1:
        return None
    ((name, x),) = rows.columns.items()
    inputs, ends = problem.inputs(rows, values), np.array([x.min(), x.max()])

    def divisor(index: int, at: Floats) -> Floats:
        return np.asarray(problem.function.divisors({**inputs, name: at})[index])

    for index, at_ends in enumerate(problem.function.divisors({**inputs, name: ends})):
        if np.ndim(at_ends) and np.sign(at_ends).prod() < 0:
            place = first_root(partial(divisor, index), *ends)
            beside = place - 3e-10 * np.ptp(ends)
            if np.abs(problem.function.value({**inputs, name: beside})) > 100 * np.abs(rows.y).max():
                return place
    return None
