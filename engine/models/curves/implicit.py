"""A curve whose equation has the response on both sides, and so is solved for it at every row."""

from functools import lru_cache
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.derivative import derivative
from engine.formula.program import Program
from engine.formula.tree import Apply, Name, Node, names_in, walk
from engine.models.curves.equation import compiled
from engine.models.curves.function import CurveFunction, Inputs
from engine.numerics.fixed_points import fixed_points
from engine.progress import checkpoint


class ImplicitFunction(CurveFunction):
    """The solution of `response = node`. Get one from `curve_function`."""

    def __init__(self, node: Node, parameters: tuple[str, ...], response: str) -> None:
        self.node, self.parameters, self._response = node, parameters, response
        self._right = compiled(node, (*parameters, response))
        self._read = set(names_in(node)) - {response}
        self._iteration = Program([node, derivative(node, response), *_divisors(node, response)])

    def value(self, inputs: Inputs) -> Any:
        given = {name: each for name, each in inputs.items() if name in self._read}
        shape = np.broadcast_shapes(*map(np.shape, given.values()))
        flat = {name: np.broadcast_to(each, shape).ravel() for name, each in given.items() if np.ndim(each)}

        def right_side(y: Floats, which: Integers) -> tuple[Floats, Floats, Floats]:
            checkpoint()
            there = {name: each if len(each) == len(y) else each[which] for name, each in flat.items()}
            value, slope, *divisors = np.broadcast_arrays(
                *self._iteration({**given, **there, self._response: y}), y
            )[:-1]
            return value, slope, np.reshape(divisors, (len(divisors), len(y)))

        return fixed_points(right_side, int(np.prod(shape))).reshape(shape)

    def value_and_jacobian(self, inputs: Inputs, jacobian: Floats) -> Any:
        """By implicit differentiation: dy/da = (df/da)/(1 - df/dy)."""
        y, count = self.value(inputs), len(self.parameters)
        there = {name: each for name, each in inputs.items() if name in self._read} | {self._response: y}
        rows = {name: np.broadcast_to(each, jacobian.shape[1:]).ravel() for name, each in there.items()}
        slopes = np.empty((count + 1, jacobian[0].size))
        self._right.value_and_jacobian(rows, slopes)
        with np.errstate(all="ignore"):
            jacobian[:count] = (slopes[:-1] / (1 - slopes[-1])).reshape(count, *jacobian.shape[1:])
        return y

    @property
    def nonsmooth(self) -> bool:
        return self._right.nonsmooth


def _divisors(node: Node, response: str) -> list[Node]:
    """What may bring a pole in the response, beyond which lies another branch."""
    parts = [part for part in walk(node) if isinstance(part, Apply)]
    found = [part.arguments[1] for part in parts if part.operation == "/"]
    found += [part.arguments[0] for part in parts if part.operation == "^" and _is_negated(part.arguments[1])]
    return [each for each in found if Name(response) in walk(each)]


def _is_negated(node: Node) -> bool:
    return isinstance(node, Apply) and node.operation == "neg"


@lru_cache(maxsize=256)
def curve_function(node: Node, parameters: tuple[str, ...], solved_for: str | None) -> CurveFunction:
    return ImplicitFunction(node, parameters, solved_for) if solved_for else compiled(node, parameters)
