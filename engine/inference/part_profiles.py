"""The profile intervals of a fit's parts: all at once where they are close to Wald's, and else one by one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.inference.parameters import FAR_FROM_ZERO, Parameters
from engine.inference.profile import STEPS_TO_A_VALUE
from engine.inference.profile_path import CLOSE
from engine.inference.result import Result
from engine.inference.tails import critical_values, two_sided_p
from engine.inference.uncertainty import Uncertainty
from engine.models.fitted import Fit, PartStack, Remark
from engine.progress import checkpoint

_MOST_REFITS, _STEPS = 8, 30
_SKEW = 2.0  # a limit so many times nearer or further than Wald's calls for a search of the region
_PROFILED = ("statistic", "p", "lower", "upper")


@dataclass(frozen=True, eq=False)
class PartlyProfiled(Parameters):
    waiting: Mask  # the estimates that still have Wald's limits and tests


class PartProfiles:
    """The parts' profile intervals and tests, which replace Wald's as they are found."""

    def __init__(
        self, fit: Fit, wald: Parameters, uncertainty: Uncertainty, parts: Sequence[Result | None]
    ) -> None:
        self._fit, self._wald, self._uncertainty, self._parts = fit, wald, uncertainty, parts
        self._found = np.array([getattr(wald, name) for name in _PROFILED])
        self._waiting, self._df = np.ones(len(wald.name), bool), np.empty(len(wald.name))
        for part in fit.parts:
            if part.slots is not None:
                self._df[part.slots] = part.df
                self._waiting[part.slots] = (
                    part.verdict != "flat" or not np.isnan(wald.lower[part.slots]).all()
                )
        self._latest = PartlyProfiled(**vars(wald), waiting=self._waiting.copy())

    def so_far(self) -> PartlyProfiled:
        """The same object, for as long as nothing more is known. Another thread may be at work."""
        waiting = self._waiting.copy()
        if (waiting != self._latest.waiting).any():
            self._latest = PartlyProfiled(**vars(self._gathered()), waiting=waiting)
        return self._latest

    def _gathered(self) -> Parameters:
        return Parameters(self._wald.name, self._wald.estimate, self._wald.se, *self._found.copy())

    def finish(self) -> Parameters:
        for stack in self._fit.likelihood.stacks() if self._uncertainty.intervals == "profile" else ():
            self._from_stack(stack)
        left = [
            i
            for i, part in enumerate(self._fit.parts)
            if part.slots is not None and self._waiting[part.slots].any()
        ]
        for done, index in enumerate(left):
            checkpoint(done / len(left))
            alone, slots = self._parts[index], self._fit.parts[index].slots
            assert alone is not None
            self._found[:, slots] = [getattr(alone.estimates, name) for name in _PROFILED]
            self._waiting[slots] = False
        return self._gathered()

    def _from_stack(self, stack: PartStack) -> None:
        wald, slots, remarks = self._wald, stack.slots, self._fit.estimates.remarks
        values, margins, df = wald.estimate[slots], (wald.upper - wald.estimate)[slots], self._df[slots[:, 0]]
        free = [index for index, slot in enumerate(slots[0]) if remarks.get(slot) != Remark.FIXED]
        members = np.flatnonzero((margins[:, free] > 0).all(axis=1) & self._waiting[slots].any(axis=1))
        if not (free and len(members)):
            return
        profiles = _StackProfiles(stack, values, margins, df, self._uncertainty.level)
        statistic, p, lower, upper = found = np.full((len(_PROFILED), *slots.shape), np.nan)
        for index in free:
            lower[members, index], upper[members, index] = profiles.limits(members, index)
            if not len(members := members[lower[members, index] < upper[members, index]]):
                return
        for index in free:
            tested = members[np.isfinite(wald.statistic[slots[members, index]])]
            limits = found[2:, tested, index]
            roots = profiles.roots_at_zero(tested, index, limits)
            agree = np.isfinite(roots) & ((roots <= profiles.cutoffs[tested]) == (limits.prod(axis=0) <= 0))
            statistic[tested, index] = np.copysign(roots, values[tested, index])
            members = np.setdiff1d(members, tested[~agree])
        p[:] = two_sided_p(statistic, np.broadcast_to(df[:, None], p.shape))
        self._found[:, slots[members]] = found[:, members]
        self._waiting[slots[members]] = False


class _StackProfiles:
    """Arrays are parts by parameters. A margin is the half-width of Wald's interval, and NaN for none."""

    def __init__(self, stack: PartStack, values: Floats, margins: Floats, df: Floats, level: float) -> None:
        self._hold, self._values, self._margins = stack.hold, values, margins
        self.cutoffs = critical_values(level, df)
        self._least = stack.hold(np.arange(len(values)), 0, values, _STEPS)[1]
        self._scales = np.where(np.isinf(df), 1.0, self._least / np.nan_to_num(df))

    @np.errstate(all="ignore")
    def _refit(self, members: Integers, index: int, held: Floats, starts: Floats) -> tuple[Floats, Floats]:
        """The values, and the roots of the likelihood ratio statistics."""
        starts[:, index] = held
        values, deviances = self._hold(members, index, starts, _STEPS)
        return values, np.sqrt((deviances - self._least[members]) / self._scales[members])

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
            height = roots / self.cutoffs[own]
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
        roots, near = self.cutoffs[members] * reach, reach <= FAR_FROM_ZERO
        values = self._values[members[near]]
        for share in STEPS_TO_A_VALUE if near.any() else ():
            values, roots[near] = self._refit(members[near], index, (1 - share) * estimates[near], values)
        return np.asarray(roots)
