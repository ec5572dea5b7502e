"""The search for a system's best fit."""

import numpy as np

from engine.arrays import Floats
from engine.models.curves.problem import CurveProblem
from engine.models.curves.systems.function import SystemFunction
from engine.numerics.least_squares import COARSE, levenberg_marquardt
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult


def search_system(problem: CurveProblem, given: Floats) -> OptimizeResult[Linearized] | None:
    """A multistart over sizes made of the span of time and the size of the responses.

    `given` holds the fixed values and any starts, and NaN for the rest.
    """
    assert isinstance(problem.function, SystemFunction)
    random, rows = np.random.default_rng(0), problem.groups[0]
    span, size = np.abs(rows.columns[problem.function.system.time]).max() or 1.0, np.abs(rows.y).max() or 1.0
    shape = 100, problem.slots.shape[1]
    drawn = size ** random.integers(-1, 2, shape) / span ** random.integers(0, 2, shape)
    candidates = np.empty((shape[0], len(given)))
    candidates[:, problem.slots] = (drawn * 10 ** random.uniform(-1, 1, shape))[:, None]
    candidates = np.clip(np.where(problem.free, candidates, given), problem.lower, problem.upper)
    best = sorted(candidates, key=lambda values: problem.linearize(values).deviance)[:8]
    found = min(
        (levenberg_marquardt(problem, each, COARSE, 40) for each in best), key=lambda each: each.deviance
    )
    return found if np.isfinite(found.deviance) else None
