"""Roots of functions of one variable.

`find_root` serves wherever a bracket is known. The others are for what it cannot do: a start with no bracket,
many roots at once, and the first of several. They also keep a plain fit from importing scipy.optimize.
"""

import math
from collections.abc import Callable

import numpy as np

from engine.arrays import Floats, Integers, Mask

_NEWTON_STEPS = 100
_REFINEMENTS, _GRID_POINTS = 5, 33
_DOUBLINGS = 60
_BISECTIONS = 14  # then a linear interpolation, which about doubles the digits


def find_root(function: Callable[[float], float], low: float, high: float) -> float:
    """The root between two points at which the signs differ, to full precision, by Brent's method."""
    from scipy.optimize import brentq  # slow to import

    return float(brentq(function, low, high, xtol=1e-300, maxiter=2000))


def newton_root(
    function: Callable[[float], tuple[float, float]],
    start: float,
    tolerance: float = 0.0,
    max_step: float = np.inf,
) -> float:
    """Newton's method, safeguarded by bisection. `function` gives a value and a slope, or NaN if undefined.

    It stops at a value of zero, or after a step shorter than `tolerance`. Failing that, the result is the
    last point reached, or NaN.
    """
    x = last = start
    low, high = -np.inf, np.inf
    with np.errstate(all="ignore"):
        for _ in range(_NEWTON_STEPS):
            value, slope = function(x)
            if value == 0:
                break
            step = min(max(float(np.divide(-value, slope)), -max_step), max_step)
            if abs(step) < tolerance:
                return x + step
            root_is_above, last = (step > 0, x) if math.isfinite(step) else (x < last, last)
            low, high = (x, high) if root_is_above else (low, x)
            if math.isinf(high - low) and not math.isfinite(step):
                return np.nan
            x = x + step if low < x + step < high else (low + high) / 2
            if high - low <= 1e-4 * tolerance:
                break
    return x


def first_root(function: Callable[[Floats], Floats], start: float, end: float) -> float:
    """The first change of sign on the way from start to end, on ever finer grids.

    This suits a function whose call on many points costs what a call on one does.
    """
    for _ in range(_REFINEMENTS):
        points = np.linspace(start, end, _GRID_POINTS)
        values = function(points)
        first = max(int(np.argmax(np.sign(values) * np.sign(values[0]) <= 0)), 1)
        start, end, before, after = points[first - 1], points[first], values[first - 1], values[first]
    share = before / (before - after) if np.isfinite(before - after) and before != after else 0.0
    return float(start + (end - start) * np.clip(share, 0, 1))


def invert_increasing(
    function: Callable[[Floats, Integers], Floats],
    target: Floats | float,
    guess: Floats,
    step: Floats,
    whole: bool = False,
) -> Floats:
    """For many increasing functions at once, the least x (or whole x) at which each reaches its target.

    `function(x, which)` evaluates those that are still open. Steps from the guess double until they bracket
    the root, and bisection narrows the bracket.
    """
    targets = np.broadcast_to(target, len(guess))
    low, high = np.full(len(guess), -np.inf), np.full(len(guess), np.inf)
    at_low, at_high = np.zeros(len(guess)), np.ones(len(guess))

    def narrow(x: Floats, which: Integers) -> None:
        values = function(x, which)
        above = values >= targets[which]
        high[which[above]], at_high[which[above]] = x[above], values[above]
        low[which[~above]], at_low[which[~above]] = x[~above], values[~above]

    narrow(guess, np.arange(len(guess)))
    for doubling in range(_DOUBLINGS):
        if not len(which := np.flatnonzero(np.isinf(high - low))):
            break
        length = step[which] * 2.0**doubling
        narrow(np.where(np.isinf(high[which]), low[which] + length, high[which] - length), which)
    for _ in range(_DOUBLINGS if whole else _BISECTIONS):
        if not len(which := np.flatnonzero(np.isfinite(high - low) & (high - low > whole))):
            break
        middle = (low[which] + high[which]) / 2
        narrow(np.floor(middle) if whole else middle, which)
    between = high if whole else low + (high - low) * (targets - at_low) / (at_high - at_low)
    return np.where(np.isinf(high), high, np.where(np.isinf(low), low, between))


def least_whole(holds: Callable[[Floats], Mask], highest: Floats) -> Floats:
    """By bisection, the least count at which each condition holds, as it must at `highest`."""
    low, high = np.zeros_like(highest), np.ceil(highest)
    while (unsettled := high - low > 1e-12 * high).any():
        middle = np.floor((low + high) / 2)
        reached = holds(middle)
        low, high = (
            np.where(unsettled & ~reached, middle + 1, low),
            np.where(unsettled & reached, middle, high),
        )
    return high
