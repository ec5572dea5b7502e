"""The profiles of many parts at once, for those whose profiles are all close to Wald's quadratic."""

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.parameters import FAR_FROM_ZERO
from engine.inference.profile import STEPS_TO_A_VALUE
from engine.inference.profile_path import CLOSE
from engine.models.fitted import PartStack

_MOST_REFITS = 8
_SKEW = 2.0  # a limit so many times nearer or further than Wald's calls for a search of the region


class StackProfiles:
    """Arrays are parts by parameters. A margin is the half-width of Wald's interval, and NaN for none."""

    def __init__(self, stack: PartStack, values: Floats, margins: Floats, cutoffs: Floats, scale: float) -> None:
        self._hold, self._values, self._margins = stack.hold, values, margins
        self._cutoffs, self._scale = cutoffs, scale
        self._least = stack.hold(np.arange(len(values)), 0, values)[1]

    @np.errstate(all="ignore")
    def _refit(self, members: Integers, index: int, held: Floats, starts: Floats) -> tuple[Floats, Floats]:
        """The values, and the roots of the likelihood ratio statistics."""
        starts[:, index] = held
        values, deviances = self._hold(members, index, starts)
        return values, np.sqrt((deviances - self._least[members]) / self._scale)

    @np.errstate(all="ignore")
    def limits(self, members: Integers, index: int) -> Floats:
        """The lower and the upper, by the secant method from Wald's; NaN where that does not find one."""
        both = np.tile(members, 2)
        margins = self._margins[both, index] * np.repeat([-1, 1], len(members))
        values, estimates = self._values[both], self._values[both, index]
        # Distances are in margins, and heights in cut-offs.
        distance, found, active = np.ones(len(both)), np.full(len(both), np.nan), np.arange(len(both))
        before, lower = np.zeros((2, len(both)))
        for _ in range(_MOST_REFITS):
            here, own = distance[active], both[active]
            held = estimates[active] + here * margins[active]
            values[active], roots = self._refit(own, index, held, values[active])
            height = roots / self._cutoffs[own]
            guess = here + (1 - height) * (here - before[active]) / (height - lower[active])
            distance[active], before[active], lower[active] = guess, here, height
            close, regular = np.abs(height - 1) < CLOSE, (guess > 1 / _SKEW) & (guess < _SKEW)
            found[active] = np.where(close & regular, guess, np.nan)
            if not len(active := active[regular & ~close]):
                break
        return (estimates + found * margins).reshape(2, -1)

    def roots_at_zero(self, members: Integers, index: int, limits: Floats) -> Floats:
        """As for one fit, the profile is extrapolated as a quadratic where zero is far away."""
        estimates = self._values[members, index]
        reach = np.abs(estimates / (estimates - np.where(estimates < 0, limits[1], limits[0])))
        roots, near = self._cutoffs[members] * reach, reach <= FAR_FROM_ZERO
        values = self._values[members[near]]
        for share in STEPS_TO_A_VALUE if near.any() else ():
            values, roots[near] = self._refit(members[near], index, (1 - share) * estimates[near], values)
        return np.asarray(roots)
