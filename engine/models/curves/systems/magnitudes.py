"""Dimensional analysis of a system: the size of each parameter, from the sizes of the times and the data.

The terms of a sum are of one size, a rate is its state over a time, and a function's argument is near 1.
In logarithms these are linear equations, whose least-squares solution follows any change of units exactly.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import COMPARISONS, CONSTANTS
from engine.formula.program import Program
from engine.formula.tree import Apply, Name, Node, Number, names_in, walk
from engine.models.curves.systems.system import System

_LOGARITHMS = {"log": np.e, "ln": np.e, "log10": 10.0, "log2": 2.0}  # with their bases
_WEAK = 0.2  # the weight of what is often wrong, as that a state stays near its initial value


def without_logarithm(node: Node, y: Any) -> tuple[Node, Any]:
    """An observation and its values, on the scale of the states."""
    if isinstance(node, Apply) and node.operation in _LOGARITHMS:
        return node.arguments[0], _LOGARITHMS[node.operation] ** y
    return node, y


def exponents_of(system: System) -> tuple[str, ...]:
    """The parameters in powers, on which the units of the others depend."""
    nodes = (*system.rates, *system.initial, *(each.right for each in system.observations))
    powers = [
        part for node in nodes for part in walk(node) if isinstance(part, Apply) and part.operation == "^"
    ]
    names = {name for power in powers for name in names_in(power.arguments[1])}
    return tuple(name for name in system.parameters if name in names)


class Magnitudes:
    """A size is a vector: the coefficients of the unknown logarithms, of the log of the system's time scale,
    and of 1. `known` holds the sizes of columns and the values of some parameters, all exponents among them;
    `measured` holds a typical value of each observation, or of what it is the logarithm of."""

    def __init__(self, system: System, known: Mapping[str, float], measured: Mapping[Node, float]) -> None:
        self._known = {**CONSTANTS, **known}
        self._unknown = [name for name in (*system.parameters, *system.states) if name not in known]
        *self._basis, self._time, self._one = np.eye(len(self._unknown) + 2)
        self._equations: list[Floats] = []
        for state, rate, initial in zip(system.states, system.rates, system.initial, strict=True):
            size = self._basis[self._unknown.index(state)]
            self._match(rate, size - self._time)
            self._match(initial, size, _WEAK)
        for dose in system.doses:
            self._match(dose.right, self._size(Name(dose.state)))
        for time in (system.start, *(time for dose in system.doses for time in dose.times)):
            if not isinstance(time, Number):
                self._match(time, self._time)
        for node, value in measured.items():
            self._match(node, self._constant(value), 3.0)
        equations = np.reshape(self._equations, (-1, len(self._one)))
        self._inverse = np.linalg.pinv(equations[:, :-2], 1e-9)
        self._per_time, self._at_unit_time = -(self._inverse @ equations[:, -2:]).T

    def logs(self, log_time: Floats, errors: Floats) -> dict[str, Floats]:
        """The log size of each unknown, for these time scales and with these errors in the equations."""
        found = self._at_unit_time[:, None] + np.outer(self._per_time, log_time) + self._inverse @ errors
        return dict(zip(self._unknown, found, strict=True))

    @property
    def n_equations(self) -> int:
        return len(self._equations)

    def _constant(self, value: float) -> Floats | None:
        """None for zero, which has any size."""
        return self._one * np.log(abs(value)) if 0 < abs(value) < np.inf else None

    def _match(self, node: Node, size: Floats | None, weight: float = 1.0) -> None:
        for term in node.arguments if isinstance(node, Apply) and node.operation == "+" else (node,):
            if (own := self._size(term)) is not None and size is not None:
                self._equations.append(weight * (own - size))

    def _size(self, node: Node) -> Floats | None:
        if isinstance(node, Name):
            known = self._known.get(node.name)
            return self._basis[self._unknown.index(node.name)] if known is None else self._constant(known)
        if not isinstance(node, Apply):
            return self._constant(node.value) if isinstance(node, Number) else None
        first, last, pure = node.arguments[0], node.arguments[-1], 0 * self._one
        match node.operation:
            case "neg" | "abs":
                return self._size(first)
            case "+" | "min" | "max":
                return self._common_size(node)
            case "*" | "/":
                left, right = self._size(first), self._size(last)
                if left is None or right is None:
                    return None
                return left + right if node.operation == "*" else left - right
            case "^" | "sqrt":
                return self._size_of_power(first, last if node.operation == "^" else Number(0.5))
            case operation if operation in COMPARISONS:
                self._common_size(node)
            case operation:
                for argument in node.arguments:
                    self._match(argument, pure, _WEAK if operation in _LOGARITHMS else 1.0)
        return pure

    def _common_size(self, node: Apply) -> Floats | None:
        sizes = [size for size in map(self._size, node.arguments) if size is not None]
        if not sizes:
            return None
        mean: Floats = np.mean(sizes, axis=0)
        self._equations += [size - mean for size in sizes]
        return mean

    def _size_of_power(self, base: Node, exponent: Node) -> Floats | None:
        size = self._size(base)
        if not self._known.keys() >= set(names_in(exponent)):  # as in 10^(-k*t)
            self._match(exponent, 0 * self._one)
            return 0 * self._one
        power = Program([exponent])({name: np.float64(value) for name, value in self._known.items()})[0]
        return None if size is None or not np.isfinite(power) else size * power
