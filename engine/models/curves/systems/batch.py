"""Rough solutions of a system for many sets of parameters at once, on a fixed grid of times.

A step is the second-order Rosenbrock formula of Shampine and Reichelt (1997), which stays stable where a
candidate makes the system stiff. It is written out as one expression, linear solves included, so that NumPy
works across the candidates and the zeros of the Jacobian cost nothing.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.derivative import ONE, ZERO, add, derivative, negate, over, times
from engine.formula.program import Program
from engine.formula.tree import Name, Node, Number, apply, names_in, substitute
from engine.models.curves.systems.grid import Run, grid_of
from engine.models.curves.systems.magnitudes import without_logarithm
from engine.models.curves.systems.system import System
from engine.progress import checkpoint

_GAMMA = 1 - np.sqrt(0.5)
_STEP, _HALF, _IMPLICIT = Name("`h"), Name("`h/2"), Name("`-gamma*h")  # no typed name holds a backtick
_TINY = Number(1e-150)  # in place of zero, where a power or a logarithm has no slope


def _factored(matrix: list[list[Node]]) -> list[list[Node]]:
    """L and U in one, by Gaussian elimination without pivoting."""
    for place, pivot in enumerate(matrix):
        for row in matrix[place + 1 :]:
            row[place] = over(row[place], pivot[place])
            for column in range(place + 1, len(matrix)):
                row[column] = add(row[column], times(negate(row[place]), pivot[column]))
    return matrix


def _solved(factors: list[list[Node]], right: Sequence[Node]) -> list[Node]:
    found = list(right)
    for place, row in enumerate(factors):
        found[place] = add(found[place], *map(times, map(negate, row[:place]), found))
    for place, row in reversed(list(enumerate(factors))):
        later = map(times, map(negate, row[place + 1 :]), found[place + 1 :])
        found[place] = over(add(found[place], *later), row[place])
    return found


@lru_cache(maxsize=16)
def _step(system: System, positive: bool) -> Program:
    """The states after a step. The time is that of its middle, so a switch at either end does no harm."""

    def advanced(step: Node, slopes: Sequence[Node]) -> list[Node]:
        moved = [
            add(Name(state), times(step, slope)) for state, slope in zip(system.states, slopes, strict=True)
        ]
        return [apply("max", each, _TINY) for each in moved] if positive else moved

    factors = _factored(
        [
            [
                add(ONE if other == state else ZERO, times(_IMPLICIT, derivative(rate, other)))
                for other in system.states
            ]
            for state, rate in zip(system.states, system.rates, strict=True)
        ]
    )
    first = _solved(factors, system.rates)
    middle = dict(zip(system.states, advanced(_HALF, first), strict=True))
    change = [add(substitute(rate, middle), negate(k)) for rate, k in zip(system.rates, first, strict=True)]
    return Program(advanced(_STEP, list(map(add, first, _solved(factors, change)))))


class Batch:
    """With a `gain`, each measured state is moved that share of the way to each of its measurements
    (nudging). A wrong frequency then cannot build up a wrong phase, which removes most false minima."""

    def __init__(self, system: System, runs: Sequence[Run], positive: bool, steps: int, gain: float) -> None:
        self._system, self._positive, self._step = system, positive, _step(system, positive)
        self._grid = grid = grid_of(runs, len(system.observations), steps)
        self.slots = np.array([run.slots for run in runs])
        self.cells = len(system.states) * grid.times.size  # the numbers that one candidate needs
        self._covariates = {
            name: np.array([[run.covariates[name]] for run in runs]) for name in system.covariates
        }
        self._least = _TINY.value if positive else -np.inf
        self._initial = Program(system.initial)
        self._doses = [(dose.state, Program([dose.right, *dose.times])) for dose in system.doses]
        self._observed = Program([each.right for each in system.observations])
        self._nudges = list(self._find_nudges(gain)) if gain else []
        nodes = grid.times.ravel() if len(runs) == 1 else grid.times  # scalars are quicker
        self._times = [
            {system.time: t + h / 2, _STEP.name: h, _HALF.name: h / 2, _IMPLICIT.name: -_GAMMA * h}
            for t, h in zip(nodes[:-1], np.diff(nodes, axis=0), strict=True)
        ]

    def _find_nudges(self, gain: float) -> Iterator[tuple[str, Program, Floats, Floats]]:
        """For each observation that is linear in one state: its slope and offset, targets and gains."""
        moving = {*self._system.states, self._system.time}
        for index, each in enumerate(self._system.observations):
            node, targets = without_logarithm(each.right, self._grid.means[:, index])
            read = [name for name in names_in(node) if name in moving]
            if len(read) != 1 or read[0] == self._system.time:
                continue
            slope, gains = derivative(node, read[0]), gain * (self._grid.weights[:, index] > 0)
            if self._positive and node is each.right:  # an amount lost in the noise is a poor target
                gains *= np.nan_to_num(1 / (1 + (0.1 * targets.max() / targets) ** 2))
            if moving.isdisjoint(names_in(slope)):
                yield (
                    read[0],
                    Program([slope, substitute(node, {read[0]: ZERO})]),
                    np.where(gains > 0, targets, 0),
                    gains,
                )

    def residuals(self, candidates: Floats) -> Floats:
        """Weighted, as runs by candidates by cells of the grid."""
        system, grid = self._system, self._grid
        inputs = dict(zip(system.parameters, candidates.T[self.slots.T], strict=True)) | self._covariates
        inputs |= zip(system.states, self._paths(inputs, len(candidates)), strict=True)
        found = np.empty((*grid.means.shape[:3], len(candidates)))
        for index, mean in enumerate(self._observed(inputs | {system.time: grid.times})):
            weights = grid.weights[:, index]
            found[:, index] = np.where(weights > 0, (grid.means[:, index] - mean) * np.sqrt(weights), 0.0)
        return found.reshape(-1, *found.shape[2:]).transpose(1, 2, 0)

    def _paths(self, inputs: Mapping[str, Any], count: int) -> Floats:
        """States by steps by runs by candidates."""
        states, values = self._system.states, dict(inputs)
        paths = np.empty((len(states), *self._grid.times.shape[:2], count))
        for state, initial in zip(states, self._initial(inputs), strict=True):
            values[state] = np.maximum(initial, self._least)
        for place, jumps in enumerate(self._jumps(inputs)):
            checkpoint()
            if place:
                values.update(self._times[place - 1])
                values.update(zip(states, self._step(values), strict=True))
            for path, state in zip(paths, states, strict=True):
                path[place] = values[state]
            for state, kept, added in jumps:
                values[state] = values[state] * kept + added
        return paths

    def _jumps(self, inputs: Mapping[str, Any]) -> list[list[tuple[str, Any, Any]]]:
        """At each time, the states that are nudged or dosed, with the share kept and the amount added."""
        times = self._grid.times
        jumps: list[list[tuple[str, Any, Any]]] = [[] for _ in times]
        for state, line, targets, gains in self._nudges:
            slope, offset = line(inputs)
            added, kept = gains * np.maximum((targets - offset) / slope, self._least), 1 - gains
            for place in np.flatnonzero(gains.any(axis=(1, 2))):
                jumps[place].append((state, kept[place], added[place]))
        for state, program in self._doses:
            amount, *moments = program(inputs)
            # A dose between two times is split between them, so that its time can be a parameter.
            given = sum(
                np.nan_to_num((times[1:] - each) / np.diff(times, axis=0)).clip(0, 1) for each in moments
            )
            shares = np.diff(np.maximum.accumulate(given), axis=0, prepend=0)
            for place in np.flatnonzero(shares.any(axis=(1, 2))):
                jumps[place].append((state, 1.0, shares[place] * amount))
        return jumps
