"""Solve y = f(y) for many functions at once, by Newton's method safeguarded by a bracket."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers

# For these of the functions, at these values of y: f, its slope, and a row for each thing that it divides by.
Functions = Callable[[Floats, Integers], tuple[Floats, Floats, Floats]]

_ORIGINS = (0.0, *(sign * 10.0**power for sign in (1, -1) for power in range(-12, 13, 3)))
_MOST_STEPS = 120
_SMALLEST, _LARGEST = 1e-300, 1e150


def fixed_points(functions: Functions, count: int) -> Floats:
    """The solution at which y comes to rest when it starts from zero and moves towards f(y), crossing no
    pole. Failing that, the first on the other side of zero; or NaN.

    Where f is undefined at zero, y starts from a power of 1000 at which it is defined.
    """
    found, waiting = np.full(count, np.nan), np.arange(count)
    with np.errstate(all="ignore"):
        for origin in _ORIGINS:
            value, slope, _ = functions(np.full(len(waiting), origin), waiting)
            at_rest = (value == origin) & ~(slope > 1)
            found[waiting[at_rest]] = origin
            moving = ~np.isnan(value) & ~at_rest
            which, signs = waiting[moving], np.where(value[moving] < origin, -1.0, 1.0)
            for way in 1, -1:
                found[which] = _first_crossing(functions, which, origin, signs, way)
                failed = np.isnan(found[which])
                which, signs = which[failed], signs[failed]
            if not len(waiting := waiting[np.isnan(value)]):
                break
    return found


def _first_crossing(functions: Functions, which: Integers, origin: float, signs: Floats, way: int) -> Floats:
    """Where f(y) - y loses the sign that it has at the origin. The search is in the distance from there."""
    found, places = np.full(len(which), np.nan), np.arange(len(which))
    distance, low, high = np.zeros(len(which)), np.zeros(len(which)), np.full(len(which), np.inf)
    last_step, factor, bracketed = high.copy(), np.full(len(which), 2.0), np.zeros(len(which), bool)
    sides = None
    for _ in range(_MOST_STEPS):
        if not len(places):
            break
        y = origin + way * signs * distance
        value, slope, divisors = functions(y, which[places])
        sides = np.sign(divisors) if sides is None else sides
        gap, slope = signs * (value - y), way * (slope - 1)
        valid = ~np.isnan(gap) & ~(sides * divisors < 0).any(axis=0)
        short = (valid & (gap > 0)) | (distance == 0)
        low, high = np.where(short, distance, low), np.where(short, high, distance)
        bracketed = np.where(short, bracketed, valid)
        step = np.where(valid & (slope < 0) & np.isfinite(slope), -gap / slope, np.nan)
        converged = np.abs(step) <= 1e-9 * np.abs(y)
        closed = (low >= high * (1 - 1e-14)) | (high < _SMALLEST) | (low > _LARGEST)
        solved = converged | (closed & bracketed)
        found[places[solved]] = (y + np.where(converged, way * signs * step, 0))[solved]
        # Newton's steps must shrink. Otherwise an open end is sought by ever larger factors.
        newton = distance + step
        trusted = (low < newton) & (newton < high) & (np.abs(step) < 0.7 * last_step)
        outward = np.where(low > 0, low * factor, np.where((gap > 0) & (gap < _LARGEST), gap, 1.0))
        inward = np.where(low > 0, np.sqrt(low) * np.sqrt(high), np.maximum(high / factor, _SMALLEST / 2))
        distance = np.where(trusted, newton, np.where(np.isinf(high), outward, inward))
        last_step = np.where(np.isnan(step), np.inf, np.abs(step))
        factor = np.where(trusted, factor, np.minimum(factor * factor, 1e30))
        if (done := converged | closed).any():
            kept = np.flatnonzero(~done)
            state: tuple[Any, ...] = places, signs, distance, low, high, last_step, factor, bracketed, sides
            places, signs, distance, low, high, last_step, factor, bracketed, sides = (
                each.take(kept, axis=-1) for each in state
            )
    return found
