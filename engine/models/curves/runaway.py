"""Limits in a likelihood region that has an open end, as where a plateau lies beyond the data.

Far along such a valley the curve is a small difference of huge terms. A profile's path takes thousands of
steps there and ends in rounding errors, so each limit is refined from the region's furthest point instead.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.curves.problem import CurveProblem
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.slices import MOST_ROUNDING, GroupCurve, Slices
from engine.numerics.least_squares import CLOSE, levenberg_marquardt
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult

_MOST_ROWS, _STEPS = 512, 12
_MOST_ROUNDS = 8
_HUGE = 1e6
_VISIBLE_ROUNDING = 1e-6  # of the responses
_SHRINKINGS: Floats = 3.0 ** -np.arange(640)
_STRIDES: Floats = np.r_[0, np.geomspace(1e-4, 0.9, 15)]  # as shares of a parameter's size or range


def drawn_in(curve: GroupCurve) -> GroupCurve:
    """The same region, centred on ordinary numbers that fit all but as well as a runaway estimate."""
    if (found := _shrunk(curve)) is None:
        return curve
    return replace(curve, best=found.values[-1], rise=float(found.slack[-1]))


def clear_of_rounding(problem: CurveProblem, fit: OptimizeResult[Linearized]) -> OptimizeResult[Linearized]:
    """A fit that ran so far that its curve is partly rounding errors, brought back to where it is not."""
    best, (rows, *others) = fit.values, problem.groups
    if others or not (np.abs(best[problem.linear]) > _HUGE * np.abs(rows.y).max()).any():
        return fit
    # Rounding may have lowered the deviance, so the region is wide enough to hold what it truly is.
    curve = GroupCurve(problem, best, np.zeros((0, len(best))), np.zeros(0), 10 * fit.deviance)
    if not curve.rounding(best[None])[0] > _VISIBLE_ROUNDING or (found := _shrunk(curve)) is None:
        return fit
    rest = problem.free & (curve.linear | (found.values[0] == best))
    refit = levenberg_marquardt(replace(problem, free=rest), found.values[0], CLOSE, _STEPS)
    return replace(refit, converged=False)


@np.errstate(all="ignore")
def _shrunk(curve: GroupCurve) -> Slices | None:
    """Those with one parameter made ever smaller that are free of rounding errors, and fit about best."""
    problem, best = curve.problem, curve.best
    if len(curve.others):
        return None
    moved = curve.searched
    if not curve.rounding(best[None])[0] > MOST_ROUNDING:  # then only one to which the curve does not respond
        effects = problem.linearize(best).norms * np.abs(best)
        moved = moved & (np.abs(best) > _HUGE) & ~(effects > MOST_ROUNDING * np.sqrt(problem.groups[0].size))
    if not len(moves := np.eye(len(best), dtype=bool)[moved]):
        return None
    shrunk = np.vstack([np.where(moves, best * by, best) for by in _SHRINKINGS])
    slices = curve.slices(np.clip(shrunk, problem.lower, problem.upper))
    slack = np.where(curve.rounding(slices.values) < MOST_ROUNDING / 100, slices.slack, -np.inf)
    return slices.take(slack > 0.99 * slack.max()) if slack.max() > 0 else None


def can_refine(problem: CurveProblem) -> bool:
    plain = not (problem.bounded or problem.family or problem.nonsmooth or problem.function.angles)
    return plain and len(problem.groups) == 1 and problem.n <= _MOST_ROWS


def refined_limit(curve: GroupCurve, points: Floats, index: int, side: int) -> float:
    """Where the profile leaves the region, a little beyond the furthest of the points that were found in it.

    Refits at many strides are made at once, by variable projection, and again about the limit that they give.
    They start from that point, and from the region's ends in the other parameters.
    """
    problem, ceiling = curve.problem, curve.ceiling
    free = problem.free & (np.arange(len(problem.free)) != index)
    projection = Projection(replace(problem, free=free), problem.groups[0], linear_among(problem, free))
    others = points[:, projection.nonlinear]
    starts = points[[np.argmax(side * points[:, index]), *others.argmin(axis=0), *others.argmax(axis=0)]]
    limit, spread = float(starts[0, index]), float(np.ptp(points[:, index]))
    held, bracketed = limit + side * min(abs(limit), spread) * _STRIDES, False
    for _ in range(_MOST_ROUNDS):
        tries = np.tile(starts, (len(held), 1))
        tries[:, index] = np.repeat(held, len(starts))
        values, rss = projection.improve(tries, _STEPS) if others.size else projection.score(tries)
        sound = curve.is_sound(values)
        least = np.where(sound, rss, np.inf).reshape(len(held), -1).min(axis=1)
        if not (inside := least <= ceiling).any():
            break
        last = np.flatnonzero(inside & ~np.r_[inside[1:], False])[0]
        starts = np.where(sound[:, None], values, tries).reshape(len(held), *starts.shape)[last]
        limit = float(np.interp(ceiling, least[last : last + 2], held[last : last + 2]))
        if last == len(held) - 1:
            held = limit + side * min(abs(limit), spread) * _STRIDES
        elif bracketed:
            break
        else:
            held, bracketed = np.linspace(held[last], 2 * held[last + 1] - held[last], len(held)), True
    return limit
