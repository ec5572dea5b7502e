"""Solve one run of a system, with the sensitivities of its states to the parameters.

A state is an array of parts by states: the values, and then their derivatives in each moving parameter.
"""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.scalar import UNDEFINED
from engine.models.curves.systems.dynamics import SWITCH, Dynamics
from engine.models.curves.systems.linear import solve_linear
from engine.progress import checkpoint

MOST_CALLS = 200_000  # of the rates in one run, at full accuracy
_MOST_WORK = 5e7  # calls times their length
_CALLS_BETWEEN_CHECKS = 256
_FLOOR = 1e-3  # a state is followed to its relative accuracy down to this share of its size
_LOOSER = 30  # sensitivities need fewer digits than values
_BLOWN_UP = 1e40  # times a state's size
_STALLED = 1e-11  # the relative advance of time between two checks, as at a pole
_FORCED_STEPS = 100  # at least, so that no step strides over a short pulse in time


@cache
def _odeint() -> Any:
    from scipy.integrate import ODEintWarning, odeint  # slow to import

    warnings.simplefilter("ignore", ODEintWarning)  # for good, since catch_warnings is not thread-safe
    return odeint


@np.errstate(all="ignore")
def solve_run(
    dynamics: Dynamics, constants: Sequence[float], times: Floats, accuracy: float, slopes: bool
) -> Floats:
    """Times by parts by states, at these rising times. NaN from where the solution fails.

    `constants` are the parameters and then the covariates. Without `slopes` there is only the one part.
    """
    checkpoint()
    solved = np.full((len(times), 1 + slopes * len(dynamics.moving), dynamics.n), np.nan)
    with suppress(*UNDEFINED):
        _Run(dynamics, constants, times, accuracy, solved.shape[1]).fill(solved)
    return solved


class _Run:
    def __init__(
        self, dynamics: Dynamics, constants: Sequence[float], times: Floats, accuracy: float, parts: int
    ) -> None:
        self._dynamics, self._constants, self._times, self._accuracy = dynamics, constants, times, accuracy
        n, settings = dynamics.n, dynamics.settings.given([*constants, 0.0])((), 0.0)
        table = np.array(settings).reshape(1 + len(dynamics.moving), -1)[:parts]
        if not np.isfinite(table).all():
            raise ArithmeticError
        self._initial, self._moments, self._amounts = table[:, :n], table[:, n::2].T, table[:, n + 1 :: 2].T
        self._start = float(self._moments[0, 0])
        self._span = float(max(times[-1], self._start) - min(times[0], self._start))
        self._calls = 0

    def fill(self, solved: Floats) -> None:
        """Forwards from the initial values, and backwards to any earlier times."""
        first = int(np.searchsorted(self._times, self._start))
        if first < len(solved):
            self._travel(1, self._times[first:], solved[first:])
        if first:
            self._travel(-1, self._times[:first][::-1], solved[:first][::-1])

    def _travel(self, direction: int, times: Floats, solved: Floats) -> None:
        """From event to event. A row at the time of a dose is before that dose."""
        now, last, moments = self._start, float(times[-1]), self._moments[:, 0]
        ahead = {each for each in moments.tolist() if min(now, last) < each < max(now, last)}
        state, before, done = self._initial.copy(), math.nan, 0
        for end in [*sorted(ahead, reverse=direction < 0), last]:
            phase = (now + end) / 2
            if math.isnan(before):
                self._shift(state, 0, None, phase)
                done = int(np.count_nonzero(times == now))
                solved[:done] = state
                before = phase
            if end == now:
                return
            self._pass_events(state, now, direction, before, phase)
            reached = int(np.searchsorted(direction * times, direction * end, "right"))
            path = self._advance(state, now, np.append(times[done:reached], end), phase)
            solved[done:reached] = path[:-1]
            state, now, before, done = path[-1], end, phase, reached
            if not np.isfinite(state).all():
                return

    def _pass_events(self, state: Floats, now: float, direction: int, before: float, after: float) -> None:
        targets = self._dynamics.targets
        events = np.flatnonzero(self._moments[:, 0] == now).tolist()
        moving = [each for each in events if targets[each] == SWITCH and self._moments[each, 1:].any()]
        for event in moving[:1]:
            self._shift(state, event, self._rates(state, now, before), after)
        for event in events if direction > 0 or now != self._start else ():
            if targets[event] >= 0:
                earlier = self._rates(state, now, after) if self._moments[event, 1:].any() else None
                state[:, targets[event]] += direction * self._amounts[event]
                self._shift(state, event, earlier, after)

    def _shift(self, state: Floats, event: int, earlier: Floats | None, phase: float) -> None:
        """Where a parameter moves an event, its sensitivities jump by the change in the rates."""
        now, slopes = self._moments[event, 0], self._moments[event, 1:]
        if slopes.any():
            state[1:] += np.outer(
                slopes, (0.0 if earlier is None else earlier) - self._rates(state, now, phase)
            )

    def _rates(self, state: Floats, now: float, phase: float) -> Floats:
        return np.array(self._dynamics.plain.given([*self._constants, phase])(state[0].tolist(), float(now)))

    def _advance(self, state: Floats, now: float, times: Floats, phase: float) -> Floats:
        dynamics = self._dynamics
        if dynamics.linear:
            cells = np.array(dynamics.matrix.given([*self._constants, phase])((), 0.0))
            cells = cells.reshape(-1, dynamics.n, dynamics.n + 1)[: len(state)]
            if (path := solve_linear(cells, state, times - now)) is not None:
                return path
        sizes = self._guessed_sizes(state, now, phase)
        path = self._integrate(state, now, times, phase, sizes)
        reached = np.fmax(np.fmax.reduce(np.abs(path[:, 0])), np.abs(state[0]))
        if ((reached > 0) & (reached < _FLOOR * sizes)).any() and np.isfinite(path).all():
            return self._integrate(state, now, times, phase, np.where(reached > 0, reached, sizes))
        return path

    def _guessed_sizes(self, state: Floats, now: float, phase: float) -> Floats:
        """A state that is empty gets about what would flow into it, over the span or until it turns over."""
        sizes, dynamics = np.abs(state[0]), self._dynamics
        if sizes.all():
            return sizes
        rates, band = (each.given([*self._constants, phase]) for each in (dynamics.plain, dynamics.band))
        with suppress(*UNDEFINED):
            for _ in range(dynamics.n):
                point = sizes.tolist()
                flows = np.abs(
                    [rates(point, at) for at in ((now, phase) if dynamics.forced else (now,))]
                ).max(axis=0)
                turnover = np.abs(band(point, now)[(dynamics.n - 1) * dynamics.n :][: dynamics.n])
                sizes = np.where(sizes > 0, sizes, flows / (turnover + 1 / self._span))
                if sizes.all():
                    break
        return np.where((sizes > 0) & np.isfinite(sizes), sizes, np.abs(state[0]).max() or 1.0)

    def _integrate(self, state: Floats, now: float, times: Floats, phase: float, sizes: Floats) -> Floats:
        """By LSODA, which turns to implicit steps where the system is stiff."""
        dynamics, (parts, n), constants = self._dynamics, state.shape, [*self._constants, phase]
        program = dynamics.plain if parts == 1 else dynamics.with_sensitivities
        function, failed = program.given(constants), [math.nan] * state.size
        # Steps shrink with about the sixth root of the tolerance, so a rough solve gives up sooner.
        budget = min(MOST_CALLS, _MOST_WORK / program.length) * min(1e-8 / self._accuracy, 1) ** 0.25
        calls, check, ceiling = self._calls, self._calls + _CALLS_BETWEEN_CHECKS, _BLOWN_UP * sizes
        checked_at = math.inf

        def rates(y: Floats, elapsed: float) -> list[float]:
            nonlocal calls, check, checked_at
            calls += 1
            if calls > check:
                checkpoint()
                stalled = abs(elapsed - checked_at) < _STALLED * abs(elapsed)
                if stalled or calls > budget or not (np.abs(y[:n]) < ceiling).all():
                    return failed  # LSODA then runs to the end in a few steps
                check, checked_at = check + _CALLS_BETWEEN_CHECKS, elapsed
            try:
                return function(y.tolist(), now + elapsed)
            except UNDEFINED:
                return failed

        def jacobian(y: Floats, elapsed: float) -> Floats:
            """Its diagonal blocks are enough for Newton's iteration (Maly and Petzold)."""
            band = dynamics.band.given(constants)(y[:n].tolist(), now + elapsed)
            return np.tile(np.reshape(band, (-1, n)), parts)

        loose = min(_LOOSER * self._accuracy, 1e-2)
        units = [abs(constants[place]) or 1 / self._span for place in dynamics.moving[: parts - 1]]
        elapsed = np.append(0.0, times - now)
        path, report = _odeint()(
            rates,
            state.ravel(),
            elapsed,
            Dfun=jacobian,
            ml=n - 1,
            mu=n - 1,
            rtol=np.repeat([self._accuracy, *[loose] * (parts - 1)], n),
            atol=np.outer([_FLOOR * self._accuracy, *(0.1 * loose / unit for unit in units)], sizes).ravel(),
            hmax=self._span / _FORCED_STEPS if dynamics.forced else 0.0,
            mxstep=MOST_CALLS,
            full_output=True,
        )
        self._calls = calls
        # After a failure odeint leaves the rest of its arrays unset.
        path[1:][~np.logical_and.accumulate(np.abs(report["tcur"]) >= np.abs(elapsed[1:]) * (1 - 1e-12))] = (
            np.nan
        )
        return np.asarray(path[1:]).reshape(len(times), parts, n)
