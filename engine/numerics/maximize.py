"""The general maximizer of a log-likelihood: a projected Newton method with a line search.

Parameters that press against a bound are left out of the step (Bertsekas), and the Hessian's eigenvalues are
replaced by their sizes (Greenstadt). A model supplies an `Objective`, and `Bounds` that may also hold values.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Mask
from engine.numerics.result import OptimizeResult
from engine.progress import checkpoint

Derivatives = tuple[Floats, Floats]  # the gradient and the Hessian
# The log-likelihood at a point, and a function for its derivatives, which a rejected trial does not need.
Objective = Callable[[Floats], tuple[float, Callable[[], Derivatives]]]

# The squared length, in standard errors, of a step that is not worth taking.
EXACT, ROUGH = 1e-15, 1e-7
_STALLED = 1e-4
_MAX_TRIALS = 40


@dataclass(frozen=True, eq=False)
class Bounds:
    """Where the coordinates may go. Equal bounds hold one."""

    lower: Floats
    upper: Floats
    max_step: Floats | float = np.inf  # the longest step that the quadratic is trusted for

    @staticmethod
    def none(size: int, max_step: Floats | float = np.inf) -> "Bounds":
        return Bounds(np.full(size, -np.inf), np.full(size, np.inf), max_step)

    def holding(self, held: Mapping[int, float]) -> "Bounds":
        """With the coordinates of these indexes held at these values."""
        lower, upper = self.lower.copy(), self.upper.copy()
        lower[list(held)] = upper[list(held)] = list(held.values())
        return Bounds(lower, upper, self.max_step)

    def clip(self, point: Floats) -> Floats:
        return np.minimum(np.maximum(point, self.lower), self.upper)


def in_directions(derivatives: Callable[[], Derivatives], directions: Floats) -> Derivatives:
    """The gradient and the Hessian in coordinates that move along these columns."""
    gradient, hessian = derivatives()
    return gradient @ directions, directions.T @ hessian @ directions


def maximize(
    objective: Objective, start: Floats, bounds: Bounds, tolerance: float = EXACT, max_steps: int = 200
) -> OptimizeResult[Floats]:
    """The local maximum that is reached from `start`, with the Hessian there."""
    with np.errstate(all="ignore"):
        point, last_gain = bounds.clip(start), np.inf
        value, derivatives = objective(point)
        if not np.isfinite(value):
            return OptimizeResult(point, -np.inf, False, 0, np.full((len(point),) * 2, np.nan))
        for steps in range(max_steps):
            checkpoint()
            gradient, hessian = derivatives()
            step = _bounded_step(point, gradient, hessian, bounds)
            gain, rounding = float(gradient @ step), 1e-12 * (abs(value) + 1)
            found = None
            if gain > tolerance and not last_gain / 2 < gain < rounding:
                step = step / max(1.0, float((np.abs(step) / bounds.max_step).max()))
                found = _line_search(
                    objective, point, value - rounding * (gain < rounding), step, gain, bounds
                )
            if found is None:
                return OptimizeResult(point, value, gain < _STALLED, steps, hessian)
            (point, value, derivatives), last_gain = found, gain
        return OptimizeResult(point, value, last_gain < ROUGH, max_steps, derivatives()[1])


def _bounded_step(point: Floats, gradient: Floats, hessian: Floats, bounds: Bounds) -> Floats:
    def blocked(direction: Floats) -> Mask:
        return ((point <= bounds.lower) & (direction <= 0)) | ((point >= bounds.upper) & (direction >= 0))

    moving = ~blocked(gradient) & (bounds.lower < bounds.upper)
    while True:
        step = np.zeros(len(point))
        if moving.any():
            step[moving] = _newton_step(gradient[moving], hessian[moving][:, moving])
        if not (stuck := blocked(step) & moving).any():
            return step
        moving &= ~stuck


def _newton_step(gradient: Floats, hessian: Floats) -> Floats:
    """Curvatures count by their size, so that the step leads uphill from a saddle too."""
    if not np.isfinite(hessian).all():
        return np.full(len(gradient), np.nan)
    sizes = np.sqrt(np.abs(hessian.diagonal()))
    sizes = np.where(sizes > 0, sizes, np.where(gradient == 0, 1.0, np.abs(gradient)))
    curvatures, axes = np.linalg.eigh(hessian / sizes / sizes[:, None])
    return axes @ ((gradient / sizes) @ axes / np.maximum(np.abs(curvatures), 1e-14)) / sizes


def _line_search(
    objective: Objective, point: Floats, value: float, step: Floats, gain: float, bounds: Bounds
) -> tuple[Floats, float, Callable[[], Derivatives]] | None:
    """Shorten a step until it gains, or lengthen one that gains more than its quadratic promised."""

    def trial(length: float) -> tuple[Floats, float, Callable[[], Derivatives]]:
        there = bounds.clip(point + length * step)
        return there, *objective(there)

    length = 1.0
    for _ in range(_MAX_TRIALS):
        if value < (best := trial(length))[1] < np.inf:
            break
        length /= 3
    else:
        return None
    extend = length == 1 and gain > ROUGH and best[1] - value > 0.6 * gain
    while extend and length < 1000 and (np.abs(length * step) <= 2 * bounds.max_step).all():
        length *= 2
        if not best[1] < (further := trial(length))[1] < np.inf:
            break
        best = further
    return best
