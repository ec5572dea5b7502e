"""Profile likelihoods: walk away from the estimate, refitting the other parameters, to the cut-off."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.inference.tails import joint_cutoff
from engine.models.fitted import RUNAWAY, Fit
from engine.progress import checkpoint

MAX_REFITS = 80
CLOSE = 2e-4  # of the cut-off; a last secant step then gains three more digits
FAR = 1e9  # standard errors
RAY_GAP, ROUND = 6, 0.02  # every sixth ray is enough for a region this close to its ellipse


@dataclass(frozen=True, eq=False)
class _Stop:
    distance: float
    root: float  # of the likelihood ratio statistic
    values: Floats


class _Ray:
    """A straight line from the estimate in the held parameters; a unit of distance is about one SE."""

    def __init__(self, fit: Fit, held: list[int], direction: Floats) -> None:
        self._fit, self._held, self._direction = fit, held, direction
        self.origin = _Stop(0.0, 0.0, fit.estimates.values)
        self._positive = list(fit.likelihood.positive)
        ends = []
        for index in held:
            lower, upper = fit.likelihood.limits.get(index, (-np.inf, np.inf))
            end = upper if direction[index] > 0 else lower
            value = self.origin.values[index]
            gap = value * np.log(end / value) if index in self._positive and end > 0 else end - value
            ends.append(gap / direction[index] if direction[index] else np.inf)
        self.length = max(min(ends), 0.0)

    def refit(self, distance: float, near: _Stop, other: _Stop) -> _Stop:
        """Starts on the line through two earlier stops or, should that fail, at the nearer one."""
        checkpoint()
        likelihood, span = self._fit.likelihood, near.distance - other.distance
        heading = (near.values - other.values) / span if span else self._direction
        held = {index: float(self.place(distance)[index]) for index in self._held}
        for start in (near.values + heading * (distance - near.distance), near.values):
            refit = likelihood.hold(held, start)
            if np.isfinite(refit.deviance):
                rise = max(refit.deviance - likelihood.deviance, 0.0)
                return _Stop(distance, float(np.sqrt(rise / self._fit.estimates.scale)), refit.values)
        return _Stop(distance, np.inf, near.values)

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
        inside = before = last = self.origin
        outside: _Stop | None = None
        distance = min(cutoff, self.length)
        for _ in range(MAX_REFITS if distance > 0 else 0):
            stop = self.refit(distance, inside, before if outside is None else outside)
            if np.isinf(stop.root):
                distance = (inside.distance + distance) / 2
                if distance - inside.distance < 1e-4 * max(distance, 1e-3):
                    return np.inf  # the model's domain ends before the cut-off
                continue
            guess, last = _secant(last, stop, cutoff), stop
            if abs(stop.root - cutoff) < CLOSE * cutoff:
                return min(guess if abs(guess - distance) < 0.05 * distance else distance, self.length)
            if stop.root > cutoff:
                outside = stop
            else:
                before, inside = inside, stop
            if outside is not None and outside.distance - inside.distance < 1e-5 * outside.distance:
                # A jump, not a crossing: the far refit may have had a poor start.
                again = self.refit(outside.distance, inside, before)
                if again.root >= cutoff:
                    return outside.distance
                inside, outside, guess = again, None, np.nan
            if outside is None and (inside.distance >= self.length or _levels_off(before, inside, cutoff)):
                return self.length
            distance = min(_next_distance(inside, outside, guess), self.length)
        return self.length if outside is None else outside.distance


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


def _next_distance(inside: _Stop, outside: _Stop | None, guess: float) -> float:
    if outside is None:
        return guess if inside.distance < guess < 3 * inside.distance else 3 * inside.distance
    middle = (inside.distance + outside.distance) / 2
    return guess if inside.distance < guess < outside.distance else middle


def can_profile(fit: Fit, index: int) -> bool:
    estimates = fit.estimates
    has_error = np.isfinite(estimates.root[index]).all() or estimates.remarks.get(index) == RUNAWAY
    return bool(has_error and estimates.rank and estimates.scale > 0)


def _direction(fit: Fit, held: list[int], weights: Floats) -> Floats:
    """One SE in the held parameters, with the others following as their correlations predict."""
    estimates = fit.estimates
    if estimates.remarks.get(held[0]) == RUNAWAY:
        return (
            weights[0] * np.eye(len(estimates.values))[held[0]] * (abs(estimates.values[held[0]]) / 8 or 1.0)
        )
    axes, triangle = np.linalg.qr(estimates.root[held].T)
    return np.nan_to_num(estimates.root @ (axes * np.sign(triangle.diagonal())) @ weights) * np.sqrt(
        estimates.scale
    )


def _rays(fit: Fit, index: int) -> list[_Ray]:
    return [_Ray(fit, [index], _direction(fit, [index], np.array([sign]))) for sign in (-1.0, 1.0)]


def profile_interval(fit: Fit, index: int, cutoff: float) -> tuple[float, float]:
    """An open end is infinite."""
    if not can_profile(fit, index):
        return np.nan, np.nan
    with np.errstate(invalid="ignore"):
        lower, upper = (float(ray.place(ray.reach(cutoff))[index]) for ray in _rays(fit, index))
    return lower, upper


def profile_curve(fit: Fit, index: int, cutoff: float, n_points: int = 20) -> tuple[Floats, Floats]:
    """Values of the parameter to a little beyond its interval, with their likelihood ratio statistics."""
    values, statistics = [fit.estimates.values[index]], [0.0]
    for ray in _rays(fit, index):
        reach = ray.reach(cutoff)
        end = min(1.25 * reach if np.isfinite(reach) else 4 * cutoff, ray.length)
        before = near = ray.origin
        for distance in np.linspace(0, end, n_points + 1)[1:] if end else ():
            stop = ray.refit(distance, near, before)
            if np.isinf(stop.root):
                break
            before, near = near, stop
            values.append(ray.place(distance)[index])
            statistics.append(stop.root**2)
    order = np.argsort(values)
    return np.array(values)[order], np.array(statistics)[order]


def joint_region(
    fit: Fit, pair: list[int], level: float, df: float, n_rays: int = 72
) -> tuple[Floats, Floats]:
    """The outlines of the likelihood region and of its ellipse, as rows of two values. NaN where open."""
    cutoff = joint_cutoff(level, df)
    angles = np.linspace(0, 2 * np.pi, n_rays, endpoint=False)
    rays = [_Ray(fit, pair, _direction(fit, pair, np.array([np.cos(a), np.sin(a)]))) for a in angles]
    reaches = _reaches(rays, cutoff)
    region = [
        ray.place(reach if np.isfinite(reach) else np.nan)[pair]
        for ray, reach in zip(rays, reaches, strict=True)
    ]
    ellipse = [ray.tangent(cutoff)[pair] for ray in rays]
    return np.array([*region, region[0]]), np.array([*ellipse, ellipse[0]])


def _reaches(rays: list[_Ray], cutoff: float) -> Floats:
    """Between rays that reach about equally far, as with many rows, the rest are interpolated."""
    n = len(rays)
    reaches = np.full(n, np.nan)
    for gap in (RAY_GAP, 1):
        for index in np.flatnonzero(np.isnan(reaches[::gap])) * gap:
            checkpoint(1 - np.isnan(reaches).mean())
            reaches[index] = rays[index].reach(cutoff)
        known = np.flatnonzero(~np.isnan(reaches))
        if np.abs(reaches[known] / cutoff - 1).max() < ROUND:
            return np.interp(np.arange(n), known, reaches[known], period=n)
    return reaches
