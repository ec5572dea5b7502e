"""What a system predicts for the measured columns, as a curve function."""

from collections.abc import Iterator
from copy import copy
from functools import lru_cache
from typing import Any, Self

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.tree import Name
from engine.models.curves.equation import compiled
from engine.models.curves.function import CurveFunction, Inputs
from engine.models.curves.systems.dynamics import Dynamics
from engine.models.curves.systems.solving import solve_run
from engine.models.curves.systems.system import System

ACCURACY = 1e-8
_REMEMBERED_TIMES = 1000


class SystemFunction(CurveFunction):
    """Rows that have the same parameters and covariates are one run, which is solved once.

    With several observations, the input `measured` holds the index of each row's. Get one from `solved`.
    """

    accuracy = ACCURACY

    def __init__(self, system: System, measured: str | None) -> None:
        self.system, self.measured, self.parameters = system, measured, system.parameters
        self.dynamics = Dynamics(system)

    def at_accuracy(self, accuracy: float) -> Self:
        other = copy(self)
        other.accuracy = accuracy
        return other

    @property
    def nonsmooth(self) -> bool:
        return len(self.dynamics.targets) > 1 or self.dynamics.jumps

    def states(self, inputs: Inputs) -> Floats:
        """States by rows."""
        shape, flat = _flattened(inputs)
        return self._solve(flat, int(np.prod(shape)), False)[0].reshape(-1, *shape)

    def value(self, inputs: Inputs) -> Any:
        return self._observe(inputs, False)[0]

    def value_and_jacobian(self, inputs: Inputs, jacobian: Floats) -> Any:
        if self.dynamics.jumps:
            return self._by_differences(inputs, jacobian)
        value, *slopes = self._observe(inputs, True)
        jacobian[: len(slopes)] = slopes
        return value

    def _by_differences(self, inputs: Inputs, jacobian: Floats) -> Any:
        for index, name in enumerate(self.parameters):
            step = self.accuracy**0.4 * (np.abs(inputs[name]) + (inputs[name] == 0))
            above, below = (self.value({**inputs, name: inputs[name] + sign * step}) for sign in (1, -1))
            jacobian[index] = (above - below) / (2 * step)
        return self.value(inputs)

    @np.errstate(all="ignore")
    def _observe(self, inputs: Inputs, slopes: bool) -> Floats:
        """The values, and perhaps their derivatives in each parameter by the chain rule."""
        system, moving = self.system, 1 + np.array(self.dynamics.moving, np.intp)
        shape, flat = _flattened(inputs)
        size, n = int(np.prod(shape)), len(system.states)
        solved = self._solve(flat, size, slopes)
        found = np.full((1 + slopes * len(self.parameters), size), np.nan)
        for index, observation in enumerate(system.observations):
            rows = (
                np.flatnonzero(np.broadcast_to(flat[self.measured] == index, size))
                if self.measured
                else slice(None)
            )
            own, node = solved[:, :, rows], observation.right
            part = np.zeros((len(found), own.shape[2]))
            if isinstance(node, Name) and node.name in system.states:
                part[[0, *moving[: len(own) - 1]]] = own[:, system.states.index(node.name)]
            else:
                there = {name: each[rows] if np.ndim(each) else each for name, each in flat.items()}
                there.update(zip(system.states, own[0], strict=True))
                expression = compiled(node, (*system.states, *self.parameters))
                if slopes:
                    direct = np.empty((n + len(self.parameters), own.shape[2]))
                    part[0], part[1:] = expression.value_and_jacobian(there, direct), direct[n:]
                    part[moving] += np.einsum("sr,psr->pr", direct[:n], own[1:])
                else:
                    part[0] = expression.value(there)
            found[:, rows] = part
        return found.reshape(-1, *shape)

    def _solve(self, flat: Inputs, size: int, slopes: bool) -> Floats:
        """Parts by states by rows."""
        system, dynamics = self.system, self.dynamics
        solved = np.full((1 + slopes * len(dynamics.moving), dynamics.n, size), np.nan)
        times = np.broadcast_to(flat[system.time], size)
        for constants, rows in runs([flat[name] for name in (*self.parameters, *system.covariates)], times):
            distinct, places = np.unique(times[rows], return_inverse=True)
            solve = _remembered if len(distinct) <= _REMEMBERED_TIMES else _remembered.__wrapped__
            path = solve(dynamics, constants, distinct.astype(float).tobytes(), self.accuracy, slopes)
            solved[:, :, rows] = path[places].transpose(1, 2, 0)
        return solved


@lru_cache(maxsize=64)
def _remembered(
    dynamics: Dynamics, constants: tuple[float, ...], times: bytes, accuracy: float, slopes: bool
) -> Floats:
    """A fit's pages ask for the solution at its estimates many times over."""
    return solve_run(dynamics, constants, np.frombuffer(times), accuracy, slopes)


def _flattened(inputs: Inputs) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The shape to which the inputs broadcast, and each as a single number or a vector of that size."""
    shape = np.broadcast_shapes(*{np.shape(each) for each in inputs.values()})
    return shape, {
        name: np.broadcast_to(each, shape).ravel() if np.ndim(each) else each for name, each in inputs.items()
    }


def runs(constants: list[Any], times: Floats) -> Iterator[tuple[tuple[float, ...], Integers]]:
    """Each distinct set of the constants, which are numbers or vectors, with its rows. Gaps are skipped."""
    vectors = [each for each in constants if np.ndim(each)]
    rows = np.flatnonzero(np.isfinite([times, *vectors]).all(axis=0))
    members = [rows] if len(rows) else []
    if vectors and members:
        keys = np.array(vectors)[:, rows]
        order = np.lexsort(keys)
        members = np.split(rows[order], 1 + np.flatnonzero(np.diff(keys[:, order]).any(axis=0)))
    for places in members:
        yield tuple(float(each[places[0]] if np.ndim(each) else each) for each in constants), places


@lru_cache(maxsize=64)
def solved(system: System, measured: str | None) -> SystemFunction:
    return SystemFunction(system, measured)
