"""One-sided profile limits for the midpoints of partial curves, for thousands of groups at once."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.tails import critical_values
from engine.models.curves.fitting import CurveFit
from engine.models.fitted import PartStack

_BISECTIONS, _STRETCH = 8, 8
_FAR = 1e3  # times beyond the doses


def position_bounds(fit: CurveFit, index: int, slots: Integers, ends: Floats, log: bool) -> Floats:
    """For the parameter of this index, in the groups where it has these slots. NaN where none is found.

    `ends` has two rows: the end of the data towards which each estimate lies, and the other end.
    """
    places, found = {slot: place for place, slot in enumerate(slots.tolist())}, np.full(len(slots), np.nan)
    df = {int(part.slots[index]): part.df for part in fit.parts if part.slots is not None}
    for stack in fit.likelihood.stacks() if places else ():
        if len(members := np.flatnonzero(np.isin(stack.slots[:, index], slots))):
            own = stack.slots[members, index].tolist()
            at = [places[slot] for slot in own]
            found[at] = _bisected(
                fit, stack, members, index, np.array([df[s] for s in own]), ends[:, at], log
            )
    return found


@np.errstate(all="ignore")
def _bisected(
    fit: CurveFit, stack: PartStack, members: Integers, index: int, df: Floats, ends: Floats, log: bool
) -> Floats:
    everyone = fit.estimates.values[stack.slots]
    values = everyone[members]
    if log:  # further out, rounding errors would pass for a better fit
        values[:, index] = values[:, index].clip(ends.min(axis=0) / _FAR, ends.max(axis=0) * _FAR)
    least = stack.hold(members, index, values)[1]
    most = least + critical_values(fit.model.level, df) ** 2 * np.where(np.isinf(df), 1.0, least / df)
    # A refit seldom passes between a slope and a step, so it also starts from a typical and a steep shape.
    typical, free = np.copysign(np.median(np.abs(everyone), axis=0), values), fit.problem.free[stack.slots[0]]
    starts = np.vstack([values, *(np.where(free, by * typical, values) for by in (1, _STRETCH))])

    def excluded(position: Floats) -> Floats:
        starts[:, index] = np.tile(position, 3)
        deviances = stack.hold(np.tile(members, 3), index, starts)[1].reshape(3, -1).min(axis=0)
        return np.asarray(np.isfinite(deviances) & (deviances > most))

    near, far = np.clip(values[:, index], *np.sort(ends, axis=0)), ends[1]
    first, beyond = near, excluded(near)
    for _ in range(_BISECTIONS):
        middle = np.sqrt(near * far) if log else (near + far) / 2
        near, far = np.where(excluded(middle), (near, middle), (middle, far))
    return np.where(beyond, first, far)
