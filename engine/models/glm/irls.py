"""Iteratively reweighted least squares: Newton's method for a GLM, with step halving.

It takes a Fisher scoring step where the deviance is not convex. Unlike the general maximizer it can move in a
subspace, notices separation, and saves passes over many rows by leaving the last step to the caller.
"""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.models.glm.deviance import Deviance, Evaluation
from engine.numerics.cholesky import floored_root, inverse_root
from engine.numerics.result import OptimizeResult

MAX_STEPS = 200
MAX_HALVINGS = 40
# Of the deviance that a further step would gain, per row and unit of dispersion.
TOLERANCE = 1e-19
LARGE_TOLERANCE = 1e-15  # where a pass is costly; the last step is still taken, which squares the error
SETTLED = 1e-6  # nor is a costly pass made to change the information by less than this share


def stopped_at(point: Evaluation, step: Floats, converged: bool, steps: int) -> OptimizeResult[Evaluation]:
    return OptimizeResult(point.coefficients, -point.deviance / 2, converged, steps, point, "IRLS", step)


@np.errstate(all="ignore")  # a wild step overflows, and is then rejected
def irls(
    objective: Deviance,
    point: Evaluation,
    free: Floats | None = None,
    tolerance: float | None = None,
    max_steps: int = MAX_STEPS,
    diverges: Callable[[Evaluation, Floats], bool] | None = None,
) -> OptimizeResult[Evaluation]:
    """Minimize the deviance, along the columns of `free` if given.

    `diverges` is asked when the deviance has all but stopped falling and the steps have not.
    """
    n = len(objective.response)
    costly = not objective.basis.matrix.small
    tolerance = tolerance or (LARGE_TOLERANCE if costly else TOLERANCE)
    last_gain = drift = np.inf
    for steps in range(max_steps):
        step = _step(objective, point, free)
        gain = float(step @ point.score)
        unit = dispersion_unit(objective, point)
        rounding = 1e-28 * abs(float(point.coefficients @ point.information @ point.coefficients))
        slow = gain > 0.05 * last_gain
        if slow and gain < 1e-8 * unit and diverges and diverges(point, step):
            return stopped_at(point, step, True, steps)
        stalled = gain >= last_gain and gain < 1e-13 * n * unit
        settled = costly and gain < 1e-3 * unit and _next_drift(drift, gain, last_gain) < SETTLED
        if gain <= max(tolerance * n * unit, rounding) or stalled or settled:
            return stopped_at(point, step, True, steps)
        better = line_search(objective, point, step, gain)
        # Steps that gain next to nothing of what they promise are jammed against the end of the range.
        if better is None or (
            gain > 1e-6 * n * unit and point.deviance - better.deviance < 1e-8 * min(gain, point.deviance)
        ):
            return stopped_at(point, step, gain < 1e-12 * n * unit, steps)
        drift = float(np.abs(better.information.diagonal() / point.information.diagonal() - 1).max())
        point, last_gain = better, gain
    return stopped_at(point, step, False, max_steps)


def _next_drift(drift: float, gain: float, last_gain: float) -> float:
    """The share by which the next step would change the information, from what the last one did.

    Most rows converge as the gain does. A rare level can lag behind them unseen, but its error squares too.
    """
    return drift * max(float(np.sqrt(abs(gain / last_gain))), drift)


def dispersion_unit(objective: Deviance, point: Evaluation) -> float:
    if objective.family.fixed_dispersion:
        return 1.0
    unit = point.deviance / len(objective.response)
    # The deviance of separated proportions falls to zero, and would take the tolerance with it.
    return max(unit, 1e-3) if objective.family.discrete else unit


def _step(objective: Deviance, point: Evaluation, free: Floats | None) -> Floats:
    def restricted(information: Floats) -> Floats:
        return information if free is None else free.T @ information @ free

    root = inverse_root(restricted(point.information))
    if root is None:  # not convex here: take a scoring step
        scoring = point if objective.canonical else objective.at(point.coefficients, expected=True)
        root = floored_root(restricted(scoring.information))
    if free is not None:
        root = free @ root
    return root @ (point.score @ root)


def line_search(
    objective: Deviance, point: Evaluation, step: Floats, gain: float, assumed: Floats | None = None
) -> Evaluation | None:
    noise = 1e-13 * (
        point.deviance + abs(objective.constant) + objective.family.discrete * len(point.predictor)
    )
    length = 1.0
    for _ in range(MAX_HALVINGS):
        trial = objective.at(point.coefficients + length * step, assumed=assumed)
        if trial.deviance <= point.deviance - 1e-4 * length * gain + noise:
            return trial
        # Large counts round the deviance coarsely, but a slope that has levelled off shows progress too.
        if (
            trial.deviance < point.deviance * (1 + 1e-6) + 1e-6 * gain
            and abs(step @ trial.score) < 0.01 * gain
        ):
            return trial
        length *= 0.5 if trial.deviance < 10 * point.deviance + gain or length > 0.2 else 0.1
    return None
