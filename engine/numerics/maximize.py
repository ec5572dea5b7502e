"""Newton's method for a log-likelihood, with bounds."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Mask
from engine.progress import checkpoint

Slopes = tuple[Floats, Floats]  # the gradient and the Hessian
# The log-likelihood at a point, and a way to its slopes, which a rejected trial does not need.
Objective = Callable[[Floats], tuple[float, Callable[[], Slopes]]]

# The squared length, in standard errors, of a step that is not worth taking.
EXACT, ROUGH = 1e-15, 1e-7
_STALLED = 1e-4
_MOST_TRIALS = 40


@dataclass(frozen=True, eq=False)
class Region:
    """Where the coordinates may go. Equal bounds hold one."""

    lower: Floats
    upper: Floats
    stride: Floats | float = np.inf  # the longest step that the quadratic is trusted for

    def clip(self, point: Floats) -> Floats:
        return np.minimum(np.maximum(point, self.lower), self.upper)


@dataclass(frozen=True, eq=False)
class Summit:
    point: Floats
    height: float  # minus infinity if the start was outside the domain
    hessian: Floats
    converged: bool


def ascend(
    objective: Objective, start: Floats, region: Region, tolerance: float = EXACT, most_steps: int = 200
) -> Summit:
    """The maximum that lies uphill of `start`."""
    with np.errstate(all="ignore"):
        point, last_gain = region.clip(start), np.inf
        height, slopes = objective(point)
        if not np.isfinite(height):
            return Summit(point, -np.inf, np.full((len(point),) * 2, np.nan), False)
        for _ in range(most_steps):
            checkpoint()
            gradient, hessian = slopes()
            step = _bounded_step(point, gradient, hessian, region)
            gain, rounding = float(gradient @ step), 1e-12 * (abs(height) + 1)
            if not gain > tolerance or last_gain / 2 < gain < rounding:
                return Summit(point, height, hessian, gain < _STALLED)
            step = step / max(1.0, float((np.abs(step) / region.stride).max()))
            found = _search(objective, point, height - rounding * (gain < rounding), step, gain, region)
            if found is None:
                return Summit(point, height, hessian, gain < _STALLED)
            (point, height, slopes), last_gain = found, gain
        return Summit(point, height, slopes()[1], last_gain < ROUGH)


def _bounded_step(point: Floats, gradient: Floats, hessian: Floats, region: Region) -> Floats:
    def blocked(direction: Floats) -> Mask:
        return ((point <= region.lower) & (direction <= 0)) | ((point >= region.upper) & (direction >= 0))

    moving = ~blocked(gradient) & (region.lower < region.upper)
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


def _search(
    objective: Objective, point: Floats, height: float, step: Floats, gain: float, region: Region
) -> tuple[Floats, float, Callable[[], Slopes]] | None:
    """Shorten a step until it climbs, or lengthen one that climbs more than its quadratic promised."""

    def trial(length: float) -> tuple[Floats, float, Callable[[], Slopes]]:
        there = region.clip(point + length * step)
        return there, *objective(there)

    length = 1.0
    for _ in range(_MOST_TRIALS):
        if height < (best := trial(length))[1] < np.inf:
            break
        length /= 3
    else:
        return None
    eager = length == 1 and gain > ROUGH and best[1] - height > 0.6 * gain
    while eager and length < 1000 and (np.abs(length * step) <= 2 * region.stride).all():
        length *= 2
        if not best[1] < (further := trial(length))[1] < np.inf:
            break
        best = further
    return best
