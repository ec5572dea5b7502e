"""Walk away from the estimate in a straight line, refitting the other parameters, to a cut-off."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import Fit
from engine.progress import checkpoint

MAX_REFITS = 150
MOST_RETREATS = 12  # from leaps that end inside the cut-off; after that the path is taken to be erratic
STEEP = 8.0  # a rise of the root in one step that no smooth profile has
CLOSE = 2e-4  # of the cut-off; a last secant step then gains three more digits
FAR = 1e9  # standard errors


@dataclass(frozen=True, eq=False)
class _Stop:
    distance: float
    root: float  # of the likelihood ratio statistic
    values: Floats
    leapt: bool = False


class Ray:
    """A straight line from the estimate in the held parameters; a unit of distance is about one SE."""

    def __init__(self, fit: Fit, held: list[int], direction: Floats, by_ratios: bool = False) -> None:
        self._fit, self._held, self._direction = fit, held, direction
        self.origin = _Stop(0.0, 0.0, fit.estimates.values)
        self._positive = [*{*fit.likelihood.positive, *(held if by_ratios else ())}]
        self._errors = np.hypot.reduce(fit.estimates.root, axis=1) * np.sqrt(fit.estimates.scale)
        ends = []
        for index in held:
            lower, upper = fit.likelihood.limits.get(index, (-np.inf, np.inf))
            end = upper if direction[index] > 0 else lower
            value = self.origin.values[index]
            gap = value * np.log(end / value) if index in self._positive and end / value > 0 else end - value
            ends.append(gap / direction[index] if direction[index] else np.inf)
        self.length = max(min(ends), 0.0)
        # Beyond zero there may be a mirror image of the fit, so a walk looks at the ground before it.
        watched = held if fit.likelihood.multimodal and not by_ratios else []
        zeros = [-self.origin.values[index] / direction[index] for index in watched if direction[index]]
        self.waypoints = sorted(0.95 * zero for zero in zeros if zero > 0)

    @np.errstate(all="ignore")  # a path that runs off overflows, and its refit then fails
    def refit(self, distance: float, near: _Stop, other: _Stop) -> _Stop:
        """Starts on the line through two earlier stops or, should that go wrong, at the nearer one."""
        checkpoint()
        likelihood, span = self._fit.likelihood, near.distance - other.distance
        heading = (near.values - other.values) / span if span else self._direction
        expected = near.values + heading * (distance - near.distance)
        held = {index: float(self.place(distance)[index]) for index in self._held}
        best = _Stop(distance, np.inf, near.values, leapt=True)
        for start in (expected, near.values):
            refit = likelihood.hold(held, start)
            root = float(np.sqrt(max(refit.deviance - likelihood.deviance, 0.0) / self._fit.estimates.scale))
            if root < best.root:
                best = _Stop(distance, root, refit.values, self._is_leap(near, expected, root, refit.values))
            if not best.leapt:
                break
        return best

    def _is_leap(self, near: _Stop, expected: Floats, root: float, values: Floats) -> bool:
        """Whether a refit has ended far from where the path was heading, and so perhaps in another valley."""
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

    def reach(self, cutoff: float) -> float:
        """The distance at which the profile meets the cut-off or a bound; infinite if it never does."""
        walk = _Walk(self, cutoff)
        for _ in range(MAX_REFITS if self.length else 0):
            if (end := walk.step()) is not None:
                return end
        return self.length if walk.beyond is None or walk.beyond.leapt else walk.beyond.distance


class _Walk:
    """Along a ray, from the last stop inside the cut-off to the next.

    A refit that leapt says only that the step was too long. It is approached by halves, and then made again.
    """

    def __init__(self, ray: Ray, cutoff: float) -> None:
        self._ray, self._cutoff = ray, cutoff
        self._inside = self._before = self._last = ray.origin
        self.beyond: _Stop | None = None  # outside the cut-off, or a leap
        self._stride = np.inf  # of the step that found it
        self._distance = self._within_reach(cutoff)
        self._retreats = MOST_RETREATS

    def step(self) -> float | None:
        """Make one refit. Returns the end of the interval once that is known."""
        cutoff, distance, length = self._cutoff, self._distance, self._ray.length
        guide = self.beyond if self.beyond and not self.beyond.leapt else self._before
        stop, stride = self._ray.refit(distance, self._inside, guide), distance - self._inside.distance
        guess = np.nan
        if not stop.leapt:
            guess, self._last = _secant(self._last, stop, cutoff), stop
        if abs(stop.root - cutoff) < CLOSE * cutoff and (not stop.leapt or stride < 0.05 * distance):
            return min(guess if abs(guess - distance) < 0.05 * distance else distance, length)
        if stop.root > cutoff and stride < 1e-5 * distance:  # the profile jumps here, or its domain ends
            return distance if np.isfinite(stop.root) else np.inf
        doubtful = stop.leapt and self._retreats > 0 and stride > 0.05 * distance
        if stop.root > cutoff or doubtful:
            self.beyond, self._stride = stop, stride
            self._retreats -= stop.root <= cutoff
        else:
            self._before, self._inside = self._inside, stop
            if self.beyond is None and (distance >= length or _levels_off(self._before, stop, cutoff)):
                return length
        self._distance = self._within_reach(self._next_distance(guess))
        return None

    def _within_reach(self, distance: float) -> float:
        ahead = [waypoint for waypoint in self._ray.waypoints if waypoint > self._inside.distance]
        return min(distance, self._ray.length, *ahead)

    def _next_distance(self, guess: float) -> float:
        here, beyond = self._inside.distance, self.beyond
        if beyond is None:
            furthest = max(3 * here, self._cutoff)
            return guess if here < guess < furthest else furthest
        gap = beyond.distance - here
        if gap < 1e-5 * here or (beyond.leapt and gap < self._stride / 3):
            self.beyond = None
            return beyond.distance
        return guess if here < guess < beyond.distance else here + gap / 2


def _secant(first: _Stop, second: _Stop, cutoff: float) -> float:
    rise = second.root - first.root
    return (
        second.distance + (cutoff - second.root) * (second.distance - first.distance) / rise
        if rise
        else np.nan
    )


def _levels_off(before: _Stop, inside: _Stop, cutoff: float) -> bool:
    flat = abs(inside.root - before.root) < 1e-4 * (cutoff - inside.root)
    return inside.distance > FAR or (flat and inside.distance > max(100, 2 * before.distance))
