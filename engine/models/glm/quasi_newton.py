"""BFGS steps towards a GLM's maximum. With many columns they cost far less than Newton's."""

import numpy as np

from engine.arrays import Floats
from engine.models.glm.deviance import Deviance, Evaluation
from engine.models.glm.irls import LARGE_TOLERANCE, dispersion_unit, line_search

# Of any row's predictor. A longer step can land so far out in a tail that separation would go unnoticed.
LONGEST_MOVE = 8.0


@np.errstate(all="ignore")
def quasi_newton(objective: Deviance, start: Floats, root: Floats, max_steps: int) -> Evaluation | None:
    """From a root of roughly the inverse information. None unless the first step succeeds.

    Only the point returned has its own information, and Newton's method judges whether it has converged.
    """
    inverse: Floats = root @ root.T
    point, last_gain = objective.at(start, assumed=inverse), np.nan
    for steps in range(max_steps):
        step = inverse @ point.score
        gain = float(step @ point.score)
        tolerance = LARGE_TOLERANCE * len(point.predictor) * dispersion_unit(objective, point)
        near = gain * gain / last_gain < 0.1 * tolerance
        crawling = 0.25 * last_gain < gain < 0.01  # as with separation
        last = near or crawling or steps + 1 == max_steps
        usable = np.isfinite(point.deviance)
        trial = line_search(objective, point, step, gain, None if last else inverse) if usable else None
        if trial is None or (not last and np.abs(trial.predictor - point.predictor).max() > LONGEST_MOVE):
            return objective.at(point.coefficients) if steps else None
        if last:
            return trial
        inverse = _updated(inverse, trial.coefficients - point.coefficients, point.score - trial.score)
        point, last_gain = trial, gain
    return None


def _updated(inverse: Floats, move: Floats, fall: Floats) -> Floats:
    """The BFGS update, for a move that made the score fall by so much."""
    curvature, foreseen = move @ fall, inverse @ fall
    if not curvature > 0:
        return inverse
    half = np.outer(move / curvature, (1 + fall @ foreseen / curvature) / 2 * move - foreseen)
    return inverse + half + half.T
