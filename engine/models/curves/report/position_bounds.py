"""Limits for thousands of groups at once, where a midpoint lies near or beyond an end of the data.

There Wald's limits are far too close. The midpoint's limit comes from its profile, and the limits of the
other parameters are widened to hold the refits along that profile.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.inference.parameters import Parameters
from engine.inference.tails import critical_values
from engine.models.curves.fitting import CurveFit
from engine.models.fitted import PartStack

POSITIONS = ("half", "peak")  # the start rules of the parameters that are a place on x
_BISECTIONS, _STRETCH, _STEPS = 6, 8, 4
_FAR_DOSE = 10.0  # a limit this many times beyond the doses is as good as open
_RUN_OFF = 1e3  # times beyond the doses
_OUTER = 0.25  # the share of the range of x that counts as near an end

# Refits groups at given midpoints. Gives the values, and the profile's heights as shares of its cut-off.
_Refit = Callable[[Floats], tuple[Floats, Floats]]


def x_ranges(fit: CurveFit) -> Floats:
    """The least and the greatest x of each group that has a fit; on a log axis, above zero."""
    assert fit.match
    x, codes = fit.sample.table[fit.match.x].values, fit.layout.codes(fit.sample.table)
    x = np.where(x > 0, x, np.nan) if fit.match.curve.log_x else x
    ends = np.full((2, codes.max() + 1), np.nan)
    np.fmin.at(ends[0], codes, x)
    np.fmax.at(ends[1], codes, x)
    return ends


def far_ends(ends: Floats, log: bool) -> Floats:
    low, high = ends
    return np.array([low / _FAR_DOSE, high * _FAR_DOSE] if log else [2 * low - high, 2 * high - low])


def with_outer_limits(fit: CurveFit, wald: Parameters, marks: Mask | bool = True) -> Parameters:
    """For the groups whose midpoints are among the marked estimates."""
    if not (fit.match and np.any(marks)):
        return wald
    limits, roles = np.array([wald.lower, wald.upper]), map(fit.match.role, fit.layout.equation.parameters)
    for index, role in enumerate(roles):
        if role.start in POSITIONS:
            _widen(fit, index, limits, (fit.problem.free & marks)[fit.layout.slots[:, index]])
    return replace(wald, lower=limits[0], upper=limits[1])


@np.errstate(all="ignore")
def _widen(fit: CurveFit, index: int, limits: Floats, marked: Mask) -> None:
    """Seeks the inner limit of a partial curve, which is open outwards, and the outer one of any other."""
    assert fit.match
    parts, slots = [part for part in fit.parts if part.slots is not None], fit.layout.slots
    verdicts, df = np.array([part.verdict for part in parts]), np.array([part.df for part in parts])
    log, ends, own = fit.match.curve.log_x, x_ranges(fit), slots[:, index]
    places = np.array([*ends, fit.estimates.values[own]])
    low, high, estimate = np.log(places) if log else places
    share, partial = (estimate - low) / (high - low), verdicts == "partial"
    outer = np.abs(share - 0.5) > 0.5 - _OUTER
    marked = marked & (partial | (outer & (verdicts == "fitted")))
    outwards = np.array([share <= 0.5, share > 0.5])  # of the lower and the upper limit
    far, inner_end = np.where(outwards[1], *far_ends(ends, log)[::-1]), np.where(outwards[1], *ends)
    spans = np.where(partial, [places[2].clip(*ends), inner_end, far], [places[2], far, far])
    limits[:, own[marked & partial]] = np.nan
    for stack in fit.likelihood.stacks() if marked.any() else ():
        if not len(members := np.flatnonzero(marked[stack.parts])):
            continue
        groups = stack.parts[members]
        refit = _refitting(fit, stack, members, index, df[groups], ends[:, groups])
        bound, points = _bisected(refit, spans[:2, groups], log)
        known = limits[:, slots[groups]]
        wider = np.array([np.fmin.reduce([known[0], *points]), np.fmax.reduce([known[1], *points])])
        wider[np.isnan(known)] = np.nan
        sought = outwards[:, groups] != partial[groups]
        beyond = np.array([np.fmin(known[0, :, index], bound), np.fmax(known[1, :, index], bound)])
        wider[..., index] = np.where(sought, beyond, known[..., index])
        # A plateau that is beyond its limit where the midpoint runs off runs off with it.
        last = refit(spans[2, groups])[0]
        runs = np.array([last < known[0], last > known[1]]) & fit.problem.linear[slots[groups]]
        runs[..., index] = outwards[:, groups]
        runs &= (partial[groups] | (bound == far[groups]))[:, None]
        limits[:, slots[groups]] = np.where(runs, [[[-np.inf]], [[np.inf]]], wider)


def _refitting(
    fit: CurveFit, stack: PartStack, members: Integers, index: int, df: Floats, ends: Floats
) -> _Refit:
    everyone = fit.estimates.values[stack.slots]
    values = everyone[members]
    if fit.match and fit.match.curve.log_x:  # further out, rounding errors would pass for a better fit
        values[:, index] = values[:, index].clip(ends[0] / _RUN_OFF, ends[1] * _RUN_OFF)
    least = stack.hold(members, index, values, _STEPS)[1]
    rise = critical_values(fit.model.level, df) ** 2 * np.where(np.isinf(df), 1.0, least / df)
    # A refit seldom passes between a slope and a step, so it also starts from a typical and a steep shape.
    typical, free = np.copysign(np.median(np.abs(everyone), axis=0), values), fit.problem.free[stack.slots[0]]
    starts = np.vstack([values, *(np.where(free, by * typical, values) for by in (1, _STRETCH))])

    def refit(position: Floats) -> tuple[Floats, Floats]:
        starts[:, index] = np.tile(position, 3)
        found, deviances = stack.hold(np.tile(members, 3), index, starts, _STEPS)
        best = deviances.reshape(3, -1).argmin(axis=0) * len(members) + np.arange(len(members))
        starts[: len(members)] = found[best]
        heights = np.sqrt(np.maximum(deviances[best] - least, 0) / rise)
        return found[best], np.where(np.isfinite(heights), heights, np.nan)

    return refit


def _bisected(refit: _Refit, spans: Floats, log: bool) -> tuple[Floats, list[Floats]]:
    """The limit between the two rows of `spans`, and the refits: NaN for those beyond it."""

    def between(share: Floats | float) -> Floats:
        return near * (far / near) ** share if log else near + (far - near) * share

    (near, far), points = spans, []
    below, above = np.full((2, len(near)), np.nan)
    for step in range(_BISECTIONS + 1):
        middle = between(0.5 if step else 0.0)
        values, heights = refit(middle)
        points.append(np.where(heights[:, None] <= 1, values, np.nan))
        near, below, far, above = np.where(
            heights > 1, (near, below, middle, heights), (middle, heights, far, above)
        )
    share = (1 - below) / (above - below)
    return np.where(np.isnan(share), far, between(share)), points
