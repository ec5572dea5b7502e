"""Profile likelihoods: intervals, curves and joint regions."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats
from engine.inference.rays import Ray
from engine.inference.tails import joint_cutoff
from engine.models.fitted import Fit, Remark
from engine.progress import checkpoint

RAY_GAP, ROUND = 6, 0.02  # every sixth ray is enough for a region this close to its ellipse


def can_profile(fit: Fit, index: int) -> bool:
    estimates = fit.estimates
    has_error = np.isfinite(estimates.root[index]).all() or estimates.remarks.get(index) == Remark.INFINITE
    return bool(has_error and estimates.rank and estimates.scale > 0)


def _direction(fit: Fit, held: list[int], weights: Floats) -> Floats:
    """One SE in the held parameters, with the others following as their correlations predict."""
    estimates = fit.estimates
    if estimates.remarks.get(held[0]) == Remark.INFINITE:
        return (
            weights[0] * np.eye(len(estimates.values))[held[0]] * (abs(estimates.values[held[0]]) / 8 or 1.0)
        )
    axes, triangle = np.linalg.qr(estimates.root[held].T)
    return np.nan_to_num(estimates.root @ (axes * np.sign(triangle.diagonal())) @ weights) * np.sqrt(
        estimates.scale
    )


def _both_ways(fit: Fit, index: int, cutoff: float) -> Iterator[tuple[Ray, float]]:
    """The ray down and the ray up, each with its reach."""
    for sign in (-1.0, 1.0):
        direction = _direction(fit, [index], np.array([sign]))
        ray = Ray(fit, [index], direction)
        reach = ray.reach(cutoff)
        # A limit many powers of ten nearer to zero, as of a in a*exp(b*year), is lost in plain distances.
        estimate = fit.estimates.values[index]
        if (
            fit.likelihood.multimodal
            and reach < ray.length
            and abs(ray.place(reach)[index]) < 0.02 * abs(estimate)
        ):
            finer = Ray(fit, [index], direction, by_ratios=True)
            if (finer_reach := finer.reach(cutoff)) < finer.length:
                ray, reach = finer, finer_reach
        yield ray, reach


def profile_interval(fit: Fit, index: int, cutoff: float) -> tuple[float, float]:
    """An open end is infinite."""
    if not can_profile(fit, index):
        return np.nan, np.nan
    with np.errstate(invalid="ignore"):
        lower, upper = (float(ray.place(reach)[index]) for ray, reach in _both_ways(fit, index, cutoff))
    return lower, upper


def profile_curve(fit: Fit, index: int, cutoff: float, n_points: int = 20) -> tuple[Floats, Floats]:
    """Values of the parameter to a little beyond its interval, with their likelihood ratio statistics."""
    values, statistics = [fit.estimates.values[index]], [0.0]
    for ray, reach in _both_ways(fit, index, cutoff):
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
    rays = [Ray(fit, pair, _direction(fit, pair, np.array([np.cos(a), np.sin(a)]))) for a in angles]
    reaches = _reaches(rays, cutoff)
    region = [
        ray.place(reach if np.isfinite(reach) else np.nan)[pair]
        for ray, reach in zip(rays, reaches, strict=True)
    ]
    ellipse = [ray.tangent(cutoff)[pair] for ray in rays]
    return np.array([*region, region[0]]), np.array([*ellipse, ellipse[0]])


def _reaches(rays: list[Ray], cutoff: float) -> Floats:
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
