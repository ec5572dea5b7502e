"""What a group's rows show of its curve: all of it, a part, or nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.curves.fitting import CurveFit
from engine.models.curves.function import CurveFunction
from engine.models.curves.recognition import Match
from engine.models.curves.spec import CurveModel
from engine.models.fitted import Part, Verdict
from engine.problems import Notice, Remedy
from engine.wording import count, listing, quoted

FLAT_P = 0.05  # of the test against a constant
_MOST_REMEDIES = 3  # of one notice
_MOST_CHANGED = 100  # groups, by one remedy: beyond that the general setting is the one to change
_FAR: Floats = np.array([1e30, 1e60])  # multiples of the range of x, at which a plateau is read


def verdict_of(fit: CurveFit) -> Verdict:
    columns = fit.problem.groups[0].columns
    if columns and (fit.calibration.constant_p >= FLAT_P or not np.ptp(fit.sample.y)):
        return "flat"
    if len(columns) == 1:
        ((name, x),) = columns.items()
        values = fit.estimates.values[None]
        if lacks_plateau(fit.problem.function, fit.match, fit.problem.free, name, values, x_ends(x)[None])[0]:
            return "partial"
    return "fitted" if fit.solution.converged else "failed"


def x_ends(x: Floats) -> Floats:
    """The two least and the two greatest distinct values, in order."""
    distinct = np.unique(x)
    return distinct[np.clip([0, 1, len(distinct) - 2, len(distinct) - 1], 0, len(distinct) - 1)]


@np.errstate(all="ignore")
def lacks_plateau(
    function: CurveFunction, match: Match | None, free: Mask, x: str, values: Floats, ends: Floats
) -> Mask:
    """For each row of values and of `x_ends`: whether the midpoint or a plateau lies beyond the data.

    The last x must take the curve two thirds of the way to its plateau, and the one before it half way.
    A plateau that is fixed needs no rows, so then the last x has only to pass the midpoint.
    """

    def curve(at: Floats, values: Floats = values) -> Floats:
        inputs = dict(zip(function.parameters, values.T[:, :, None], strict=True))
        return np.broadcast_to(function.value({**inputs, x: at}), at.shape)

    low, high = ends[:, :1], ends[:, -1:]
    seen = np.ptp(curve(low + (high - low) * np.linspace(0, 1, 33)), axis=1)
    sides = [(high + (high - low) * _FAR, ends[:, :1:-1])]
    if match and match.curve.log_x:
        sides.append((high / _FAR, ends[:, :2]))
    lacking = np.zeros(len(values), bool)
    for far, near in sides:
        plateau, farther = curve(far).T
        moved = curve(far, np.where(free, 1.01 * values, values))[:, 0]
        last, before = np.abs(plateau[:, None] - curve(near)).T
        whole, settled = seen + last, np.abs(farther - plateau) <= 0.1 * (seen + last)
        estimated = np.abs(moved - plateau) > 1e-6 * whole
        lacking |= settled & np.where(estimated, (3 * last > whole) | (2 * before > whole), 2 * last > whole)
    for name in match.curve.within.split() if match else ():
        assert match is not None
        position = values[:, function.parameters.index(match.names[match.curve.names.index(name)])]
        lacking |= (position < low[:, 0]) | (position > high[:, 0])
    return lacking


def verdict_notices(parts: Sequence[Part], pool: Remedy) -> Iterator[Notice]:
    def named(verdict: Verdict) -> str:
        return listing(
            [quoted(part.level) for part in parts if part.verdict == verdict and part.slots is not None]
        )

    if flat := named("flat"):
        yield Notice(
            "no-signal", f"Flat, as the curve fits no better than a constant: {flat}.", serious=False
        )
    if partial := named("partial"):
        message = f"Partial, as the midpoint or a plateau lies beyond the data: {partial}."
        yield Notice("partial", message, serious=False)
    if failed := named("failed"):
        yield Notice("not-converged", f"The fit did not converge for {failed}. Do not rely on its estimates.")
    if left := [part for part in parts if part.slots is None]:
        levels = listing([quoted(part.level) for part in left])
        yield Notice("group-failed", f"No curve could be fitted for {levels}. {left[0].reason}", (pool,))


def own_notices(model: CurveModel, parts: Sequence[Part], common: Sequence[Notice]) -> Iterator[Notice]:
    """Each once, for all the groups that have it."""
    said, found = {notice.code for notice in common}, dict[Notice, dict[str, Notice]]()
    for part in parts:
        for notice in part.fit.notices if part.fit and part.verdict == "fitted" else ():
            if notice.code not in said:
                found.setdefault(replace(notice, remedies=()), {})[part.level] = notice
    for notice, by_level in found.items():
        message = f"{listing([quoted(level) for level in by_level])}: {notice.message}"
        yield replace(notice, message=message, remedies=tuple(_remedies_for_groups(model, by_level)))


def _remedies_for_groups(model: CurveModel, by_level: dict[str, Notice]) -> Iterator[Remedy]:
    """A change of settings is made only in the groups that called for it."""
    offers: dict[str, dict[str, CurveModel]] = {}
    for level, notice in by_level.items():
        for remedy in notice.remedies:
            if isinstance(remedy.model, CurveModel) and remedy.model.formula == model.formula:
                offers.setdefault(remedy.label, {})[level] = remedy.model
    for label, changes in list(offers.items())[:_MOST_REMEDIES]:
        if len(changes) > _MOST_CHANGED:
            continue
        changed = model
        for level, alone in changes.items():
            changed = changed.with_group_as(level, alone)
        whom = quoted(next(iter(changes))) if len(changes) == 1 else count(len(changes), "group")
        yield Remedy(f"{label} for {whom}", changed)
