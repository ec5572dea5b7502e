"""What the solver and the search need of a curve: its values and Jacobian, whatever computes them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.tree import Node

# Columns and parameters by name. They broadcast: the search passes each parameter as a column of candidates.
Inputs = Mapping[str, Any]
Evaluator = Callable[[Inputs], list[Any]]


class CurveFunction(ABC):
    """A subclass gives `parameters` and the two abstract methods. The rest are hints that help the search."""

    parameters: tuple[str, ...]
    node: Node | None = None  # its expression, from which the sizes of the parameters can be guessed
    # The relative error of values that are integrated numerically. These cost too much to be tried by the
    # thousand, as simulations and searches of a region would.
    accuracy = 0.0

    @abstractmethod
    def value(self, inputs: Inputs) -> Any:
        """NaN outside the domain."""

    @abstractmethod
    def value_and_jacobian(self, inputs: Inputs, jacobian: Floats) -> Any:
        """The value. The derivative in the i-th parameter is written to `jacobian[i]`."""

    @property
    def linear(self) -> tuple[str, ...]:
        """Parameters in which, all together, the curve is linear."""
        return ()

    @property
    def nonsmooth(self) -> bool:
        """Whether the best fit may lie on a kink, where the gradient does not vanish."""
        return False

    @property
    def angles(self) -> Sequence[Node]:
        """The arguments of its periodic functions."""
        return ()

    def divisors(self, inputs: Inputs) -> list[Any]:
        """What it divides by, where that depends on a parameter. A change of sign in one may be a pole."""
        return []

    def linear_among(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """Those of these parameters in which the curve is linear while all others are held."""
        return tuple(name for name in names if name in self.linear)

    def separated(self, linear: tuple[str, ...], nonlinear: tuple[str, ...]) -> tuple[Evaluator, Evaluator]:
        """For variable projection. The first gives the offset and the basis function of each linear
        parameter; the second, the value and its derivative in each nonlinear one."""

        def evaluate(inputs: Inputs, names: tuple[str, ...]) -> list[Any]:
            jacobian = np.empty((len(self.parameters), *np.broadcast_shapes(*map(np.shape, inputs.values()))))
            value = self.value_and_jacobian(inputs, jacobian)
            return [value, *(jacobian[self.parameters.index(name)] for name in names)]

        zeros = dict.fromkeys(linear, np.float64(0))
        return lambda inputs: evaluate({**inputs, **zeros}, linear), lambda inputs: evaluate(
            inputs, nonlinear
        )
