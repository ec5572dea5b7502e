"""Newton's method with step halving, which never leaves the family's range."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.design.basis import inverse_root
from engine.models.glm.objective import Objective, Point

MAX_STEPS = 200
MAX_HALVINGS = 40
# Of the deviance that a further step would gain, per row and unit of dispersion.
TOLERANCE = 1e-19
LARGE_TOLERANCE = 1e-15  # where a pass is costly; the last step is still taken, which squares the error
SETTLED = 1e-6  # nor is a costly pass made to change the information by less than this share


@dataclass(frozen=True, eq=False)
class Descent:
    point: Point
    step: Floats  # the one that would come next
    converged: bool


def floored_root(information: Floats) -> Floats:
    """The inverse root, taking directions with almost no information to have a little."""
    root = inverse_root(information)
    if root is not None:
        return root
    information = np.nan_to_num(information, posinf=1e300, neginf=-1e300)  # from a mean at the very edge
    norms = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-200))[:, None]
    values, vectors = np.linalg.eigh(information / norms / norms.T)
    return vectors / np.sqrt(np.maximum(np.abs(values), 1e-14)) / norms


@np.errstate(all="ignore")  # a wild step overflows, and is then rejected
def descend(
    objective: Objective,
    point: Point,
    free: Floats | None = None,
    tolerance: float | None = None,
    max_steps: int = MAX_STEPS,
    runs_off: Callable[[Point, Floats], bool] | None = None,
) -> Descent:
    """Minimize the deviance, along the columns of `free` if given.

    `runs_off` is asked when the deviance has all but stopped falling and the steps have not.
    """
    n = len(objective.response)
    costly = not objective.basis.matrix.small
    tolerance = tolerance or (LARGE_TOLERANCE if costly else TOLERANCE)
    last_gain = drift = np.inf
    for _ in range(max_steps):
        step = _step(objective, point, free)
        gain = float(step @ point.score)
        unit = 1.0 if objective.family.fixed_dispersion else _dispersion_floor(objective, point)
        rounding = 1e-28 * abs(float(point.coefficients @ point.information @ point.coefficients))
        crawling = gain > 0.05 * last_gain
        if crawling and gain < 1e-8 * unit and runs_off and runs_off(point, step):
            return Descent(point, step, True)
        stalled = gain >= last_gain and gain < 1e-13 * n * unit
        settled = costly and gain < 1e-3 * unit and _next_drift(drift, gain, last_gain) < SETTLED
        if gain <= max(tolerance * n * unit, rounding) or stalled or settled:
            return Descent(point, step, True)
        better = _line_search(objective, point, step, gain)
        # Steps that gain next to nothing of what they promise are jammed against the end of the range.
        if better is None or (
            gain > 1e-6 * n * unit and point.deviance - better.deviance < 1e-8 * min(gain, point.deviance)
        ):
            return Descent(point, step, gain < 1e-12 * n * unit)
        drift = float(np.abs(better.information.diagonal() / point.information.diagonal() - 1).max())
        point, last_gain = better, gain
    return Descent(point, step, False)


def _next_drift(drift: float, gain: float, last_gain: float) -> float:
    """The share by which the next step would change the information, from what the last one did.

    Most rows converge as the gain does. A rare level can lag behind them unseen, but its error squares too.
    """
    return drift * max(float(np.sqrt(abs(gain / last_gain))), drift)


def _dispersion_floor(objective: Objective, point: Point) -> float:
    unit = point.deviance / len(objective.response)
    # The deviance of separated proportions falls to zero, and would take the tolerance with it.
    return max(unit, 1e-3) if objective.family.discrete else unit


def _step(objective: Objective, point: Point, free: Floats | None) -> Floats:
    def restricted(information: Floats) -> Floats:
        return information if free is None else free.T @ information @ free

    root = inverse_root(restricted(point.information))
    if root is None:  # not convex here: take a scoring step
        scoring = point if objective.canonical else objective.at(point.coefficients, expected=True)
        root = floored_root(restricted(scoring.information))
    if free is not None:
        root = free @ root
    return root @ (point.score @ root)


def _line_search(objective: Objective, point: Point, step: Floats, gain: float) -> Point | None:
    noise = 1e-13 * (
        point.deviance + abs(objective.constant) + objective.family.discrete * len(point.predictor)
    )
    length = 1.0
    for _ in range(MAX_HALVINGS):
        trial = objective.at(point.coefficients + length * step)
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
