"""Profile likelihoods: intervals, curves and joint regions."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats
from engine.inference.profile_path import ProfilePath
from engine.models.fitted import Fit, Remark
from engine.models.region import Region
from engine.progress import checkpoint

PATH_GAP, ROUND = 6, 0.02  # every sixth path is enough for a region this close to its ellipse
STEPS_TO_A_VALUE = (0.4, 0.8, 1.0)  # in one step a refit could end at another local maximum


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


def _both_ways(fit: Fit, index: int, cutoff: float) -> Iterator[tuple[ProfilePath, float]]:
    """The path down and the path up, each with the distance to its limit."""
    for sign in (-1.0, 1.0):
        direction = _direction(fit, [index], np.array([sign]))
        path = ProfilePath(fit, [index], direction)
        limit = path.limit(cutoff)
        # A limit many powers of ten nearer to zero, as of a in a*exp(b*year), is lost in plain distances.
        estimate = fit.estimates.values[index]
        if (
            fit.likelihood.multimodal
            and limit < path.length
            and abs(path.place(limit)[index]) < 0.02 * abs(estimate)
        ):
            finer = ProfilePath(fit, [index], direction, by_ratios=True)
            if (finer_limit := finer.limit(cutoff)) < finer.length:
                path, limit = finer, finer_limit
        yield path, limit


def profile_interval(fit: Fit, index: int, cutoff: float) -> tuple[float, float]:
    """An open end is infinite."""
    if fit.likelihood.is_unbounded(index):
        return -np.inf, np.inf
    if not can_profile(fit, index):
        return np.nan, np.nan
    with np.errstate(invalid="ignore"):
        lower, upper = (float(path.place(limit)[index]) for path, limit in _both_ways(fit, index, cutoff))
    if fit.estimates.remarks.get(index) == Remark.INFINITE and np.isfinite([lower, upper]).all():
        # The likelihood rises for ever the way that the estimate ran, so there a refit has merely failed.
        return (lower, np.inf) if fit.estimates.values[index] > 0 else (-np.inf, upper)
    return lower, upper


def parameter_interval(fit: Fit, index: int, cutoff: float, region: Region | None) -> tuple[float, float]:
    """The profile's interval, checked against the likelihood region where a path may lose its way."""
    if region is None or region.nearly_linear or fit.estimates.remarks.get(index) == Remark.FIXED:
        limits = profile_interval(fit, index, cutoff)
    elif (exact := region.open_interval(index)) is not None:
        limits = exact
    else:
        limits = widened(profile_interval(fit, index, cutoff), region.interval(index))
    return from_zero(limits) if index in fit.likelihood.nonnegative else limits


def widened(traced: tuple[float, float], searched: tuple[float, float]) -> tuple[float, float]:
    """A path is the more exact, so its limit stands unless a search of the region went clearly further."""
    if np.isnan(traced).any():
        informative = any(np.isfinite(end) and end for end in searched)
        return searched if informative else traced
    margin = 0.02 * (traced[1] - traced[0]) if np.isfinite(traced).all() else 0.0
    return (
        searched[0] if searched[0] < traced[0] - margin else traced[0],
        searched[1] if searched[1] > traced[1] + margin else traced[1],
    )


def from_zero(limits: tuple[float, float]) -> tuple[float, float]:
    return 0.0 if limits[0] < 0 else limits[0], limits[1]


def profile_root(fit: Fit, index: int, value: float) -> float:
    """The root of the likelihood ratio statistic for this value; infinite where it allows no fit."""
    gap = value - fit.estimates.values[index]
    if not gap:
        return 0.0
    direction = _direction(fit, [index], np.sign([gap]))
    path = ProfilePath(fit, [index], direction)
    before = near = path.origin
    for share in STEPS_TO_A_VALUE if fit.likelihood.multimodal else (1.0,):
        before, near = near, path.refit(share * gap / direction[index], near, before)
    return near.root


def profile_curve(fit: Fit, index: int, cutoff: float, n_points: int = 20) -> tuple[Floats, Floats]:
    """Values of the parameter to a little beyond its interval, with their likelihood ratio statistics."""
    values, statistics = [fit.estimates.values[index]], [0.0]
    for path, limit in _both_ways(fit, index, cutoff):
        end = min(1.25 * limit if np.isfinite(limit) else 4 * cutoff, path.length)
        before = near = path.origin
        for distance in np.linspace(0, end, n_points + 1)[1:] if end else ():
            point = path.refit(distance, near, before)
            if np.isinf(point.root):
                break
            before, near = near, point
            values.append(path.place(distance)[index])
            statistics.append(point.root**2)
    order = np.argsort(values)
    return np.array(values)[order], np.array(statistics)[order]


def joint_region(fit: Fit, pair: list[int], cutoff: float, n_paths: int = 72) -> tuple[Floats, Floats]:
    """The outlines of the likelihood region and of its ellipse, as rows of two values. NaN where open."""
    angles = np.linspace(0, 2 * np.pi, n_paths, endpoint=False)
    paths = [ProfilePath(fit, pair, _direction(fit, pair, np.array([np.cos(a), np.sin(a)]))) for a in angles]
    limits = _limits(paths, cutoff)
    region = [
        path.place(limit if np.isfinite(limit) else np.nan)[pair]
        for path, limit in zip(paths, limits, strict=True)
    ]
    ellipse = [path.tangent(cutoff)[pair] for path in paths]
    return np.array([*region, region[0]]), np.array([*ellipse, ellipse[0]])


def _limits(paths: list[ProfilePath], cutoff: float) -> Floats:
    """Between paths whose limits are about equally far, as with many rows, the rest are interpolated."""
    n = len(paths)
    limits = np.full(n, np.nan)
    for gap in (PATH_GAP, 1):
        for index in np.flatnonzero(np.isnan(limits[::gap])) * gap:
            checkpoint(1 - np.isnan(limits).mean())
            limits[index] = paths[index].limit(cutoff)
        known = np.flatnonzero(~np.isnan(limits))
        if np.abs(limits[known] / cutoff - 1).max() < ROUND:
            return np.interp(np.arange(n), known, limits[known], period=n)
    return limits
