"""Trace a profile likelihood along a line from the estimate, to where it meets a cut-off.

This is predictor-corrector continuation, as in Bates and Watts's profile traces: each refit starts from an
extrapolation of the last two. The secant method on the root of the ratio statistic finds the limit.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import Fit
from engine.progress import checkpoint

MAX_REFITS = 150
MAX_BACKTRACKS = 12  # from jumps that end inside the cut-off; after that the path is taken to be erratic
STEEP = 8.0  # a rise of the root in one step that no smooth profile has
CLOSE = 2e-4  # of the cut-off; a last secant step then gains three more digits
FAR = 1e9  # standard errors


@dataclass(frozen=True, eq=False)
class _ProfilePoint:
    distance: float
    root: float  # of the likelihood ratio statistic
    values: Floats
    jumped: bool = False


class ProfilePath:
    """A straight line from the estimate in the held parameters; a unit of distance is about one SE."""

    def __init__(self, fit: Fit, held: list[int], direction: Floats, by_ratios: bool = False) -> None:
        self._fit, self._held, self._direction = fit, held, direction
        self.origin = _ProfilePoint(0.0, 0.0, fit.estimates.values)
        self._positive = [*{*fit.likelihood.positive, *(held if by_ratios else ())}]
        self._errors = fit.estimates.errors
        ends = []
        for index in held:
            lower, upper = fit.likelihood.limits.get(index, (-np.inf, np.inf))
            end = upper if direction[index] > 0 else lower
            value = self.origin.values[index]
            gap = value * np.log(end / value) if index in self._positive and end / value > 0 else end - value
            ends.append(gap / direction[index] if direction[index] else np.inf)
        self.length = max(min(ends), 0.0)
        # Stop short of zero, beyond which a sign-flipped fit may lie.
        watched = held if fit.likelihood.multimodal and not by_ratios else []
        zeros = [-self.origin.values[index] / direction[index] for index in watched if direction[index]]
        self.short_of_zero = sorted(0.95 * zero for zero in zeros if zero > 0)

    @np.errstate(all="ignore")  # a path that runs off overflows, and its refit then fails
    def refit(self, distance: float, near: _ProfilePoint, other: _ProfilePoint) -> _ProfilePoint:
        """Starts on the line through two earlier points or, should that go wrong, at the nearer one."""
        checkpoint()
        likelihood, span = self._fit.likelihood, near.distance - other.distance
        slope = (near.values - other.values) / span if span else self._direction
        expected = near.values + slope * (distance - near.distance)
        held = {index: float(self.place(distance)[index]) for index in self._held}
        best = _ProfilePoint(distance, np.inf, near.values, jumped=True)
        for start in (expected, near.values):
            refit = likelihood.hold(held, start)
            root = float(np.sqrt(max(refit.deviance - likelihood.deviance, 0.0) / self._fit.estimates.scale))
            if root < best.root:
                best = _ProfilePoint(
                    distance, root, refit.values, self._has_jumped(near, expected, root, refit.values)
                )
            if not best.jumped:
                break
        return best

    def _has_jumped(self, near: _ProfilePoint, expected: Floats, root: float, values: Floats) -> bool:
        """Whether a refit ended far from its prediction, and so perhaps at another local maximum."""
        if not self._fit.likelihood.multimodal:
            return False
        slack = np.clip(0.3 * np.abs(near.values), 0.02 * self._errors, 0.5 * self._errors)
        astray = np.abs(values - expected) > 0.5 * np.abs(expected - near.values) + slack
        astray[self._held] = False
        return bool(astray.any() or root > near.root + STEEP)

    def place(self, distance: float) -> Floats:
        """A positive parameter moves by ratios, so that it never reaches zero."""
        values, origin = self.tangent(distance), self.origin.values[self._positive]
        with np.errstate(over="ignore"):
            values[self._positive] = origin * np.exp(values[self._positive] / origin - 1)
        return values

    def tangent(self, distance: float) -> Floats:
        return self.origin.values + distance * self._direction

    def limit(self, cutoff: float) -> float:
        """The distance at which the profile meets the cut-off or a bound; infinite if it never does."""
        search = _LimitSearch(self, cutoff)
        for _ in range(MAX_REFITS if self.length else 0):
            if (end := search.step()) is not None:
                return end
        return self.length if search.beyond is None or search.beyond.jumped else search.beyond.distance


class _LimitSearch:
    """Steps along a path, from the last point inside the cut-off to the next.

    A refit that jumped says only that the step was too long. It is approached by halves, and then made again.
    """

    def __init__(self, path: ProfilePath, cutoff: float) -> None:
        self._path, self._cutoff = path, cutoff
        self._inside = self._before = self._last = path.origin
        self.beyond: _ProfilePoint | None = None  # outside the cut-off, or a jump
        self._advance = np.inf  # of the step that found it
        self._distance = self._capped(cutoff)
        self._backtracks = MAX_BACKTRACKS

    def step(self) -> float | None:
        """Make one refit. Returns the end of the interval once that is known."""
        cutoff, distance, length = self._cutoff, self._distance, self._path.length
        guide = self.beyond if self.beyond and not self.beyond.jumped else self._before
        point, advance = self._path.refit(distance, self._inside, guide), distance - self._inside.distance
        guess = np.nan
        if not point.jumped:
            guess, self._last = _secant(self._last, point, cutoff), point
        if abs(point.root - cutoff) < CLOSE * cutoff and (not point.jumped or advance < 0.05 * distance):
            return min(guess if abs(guess - distance) < 0.05 * distance else distance, length)
        if point.root > cutoff and advance < 1e-5 * distance:  # the profile jumps here, or its domain ends
            return distance if np.isfinite(point.root) else np.inf
        doubtful = point.jumped and self._backtracks > 0 and advance > 0.05 * distance
        if point.root > cutoff or doubtful:
            self.beyond, self._advance = point, advance
            self._backtracks -= point.root <= cutoff
        else:
            self._before, self._inside = self._inside, point
            if self.beyond is None and (distance >= length or _levels_off(self._before, point, cutoff)):
                return length
        self._distance = self._capped(self._next_distance(guess))
        return None

    def _capped(self, distance: float) -> float:
        ahead = [mark for mark in self._path.short_of_zero if mark > self._inside.distance]
        return min(distance, self._path.length, *ahead)

    def _next_distance(self, guess: float) -> float:
        here, beyond = self._inside.distance, self.beyond
        if beyond is None:
            furthest = max(3 * here, self._cutoff)
            return guess if here < guess < furthest else furthest
        gap = beyond.distance - here
        if gap < 1e-5 * here or (beyond.jumped and gap < self._advance / 3):
            self.beyond = None
            return beyond.distance
        return guess if here < guess < beyond.distance else here + gap / 2


def _secant(first: _ProfilePoint, second: _ProfilePoint, cutoff: float) -> float:
    rise = second.root - first.root
    return (
        second.distance + (cutoff - second.root) * (second.distance - first.distance) / rise
        if rise
        else np.nan
    )


def _levels_off(before: _ProfilePoint, inside: _ProfilePoint, cutoff: float) -> bool:
    flat = abs(inside.root - before.root) < 1e-4 * (cutoff - inside.root)
    return inside.distance > FAR or (flat and inside.distance > max(100, 2 * before.distance))
