"""Rough solutions of a system for many sets of parameters at once, on a fixed grid of times.

A step is the second-order Rosenbrock formula of Shampine and Reichelt (1997), which stays stable where a
candidate makes the system stiff. The candidates are the last axis of each array.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.derivative import ZERO, derivative
from engine.formula.program import Program
from engine.formula.tree import names_in, substitute
from engine.models.curves.systems.grid import Run, grid_of
from engine.models.curves.systems.magnitudes import without_logarithm
from engine.models.curves.systems.system import System
from engine.progress import checkpoint

_GAMMA = 1 - np.sqrt(0.5)
_TINY = 1e-150  # in place of zero, where a power or a logarithm has no slope


def _invert(matrices: Floats) -> None:
    """In place, by Gauss-Jordan elimination without pivoting. LAPACK would take them one at a time."""
    for place in range(len(matrices)):
        column = matrices[:, place].copy()
        matrices[:, place], matrices[place, place] = 0.0, 1.0
        row = matrices[place] / column[place]
        matrices -= column[:, None] * row
        matrices[place] = row


def _stacked(parts: Sequence[Any], like: Floats) -> Floats:
    stack = np.empty(like.shape)
    for index, part in enumerate(parts):
        stack[index] = part
    return stack


class Batch:
    """With a `gain`, each measured state is moved that share of the way to each of its measurements
    (nudging). A wrong frequency then cannot build up a wrong phase, which removes most false minima."""

    def __init__(self, system: System, runs: Sequence[Run], positive: bool, steps: int, gain: float) -> None:
        self._system, self._positive = system, positive
        self._grid = grid = grid_of(runs, len(system.observations), steps)
        self.slots = np.array([run.slots for run in runs])
        self.cells = len(system.states) * grid.times.size  # the numbers that one candidate needs
        self._covariates = {
            name: np.array([[run.covariates[name]] for run in runs]) for name in system.covariates
        }
        self._least = _TINY if positive else -np.inf
        self._initial, self._rates = Program(system.initial), Program(system.rates)
        slopes = {
            (row, column): derivative(rate, state)
            for row, rate in enumerate(system.rates)
            for column, state in enumerate(system.states)
            if state in names_in(rate)
        }
        self._entries, self._slopes = list(slopes), Program([*system.rates, *slopes.values()])
        self._identity = np.eye(len(system.states))[:, :, None, None]
        self._doses = [(dose.state, Program([dose.right, *dose.times])) for dose in system.doses]
        self._observed = Program([each.right for each in system.observations])
        self._nudges = list(self._find_nudges(gain)) if gain else []
        nodes = grid.times.ravel() if len(runs) == 1 else grid.times  # scalars are quicker
        self._lengths, self._middles = np.diff(nodes, axis=0), (nodes[1:] + nodes[:-1]) / 2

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
        names, values = self._system.states, dict(inputs)
        paths = np.empty((len(names), *self._grid.times.shape[:2], count))
        states = np.maximum(_stacked(self._initial(inputs), paths[:, 0]), self._least)
        for place, jumps in enumerate(self._jumps(inputs)):
            checkpoint()
            if place:  # at the middle of a step, a switch at either end of it does no harm
                values[self._system.time] = self._middles[place - 1]
                states = self._step(states, self._lengths[place - 1], values)
            paths[:, place] = states
            for name, kept, added in jumps:
                index = names.index(name)
                states[index] = states[index] * kept + added
        return paths

    def _step(self, states: Floats, length: Any, values: dict[str, Any]) -> Floats:
        names, n = self._system.states, len(states)
        values.update(zip(names, states, strict=True))
        found, matrices = self._slopes(values), np.zeros((n, *states.shape))
        for entry, slope in zip(self._entries, found[n:], strict=True):
            matrices[entry] = slope
        _invert(matrices := self._identity - _GAMMA * length * matrices)
        first = (matrices * _stacked(found[:n], states)).sum(axis=1)
        values.update(zip(names, np.maximum(states + length / 2 * first, self._least), strict=True))
        second = (matrices * (_stacked(self._rates(values), states) - first)).sum(axis=1)
        return np.maximum(states + length * (first + second), self._least)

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
