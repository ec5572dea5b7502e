"""Quantities computed from a curve's parameters, such as a half-life."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import CONSTANTS
from engine.formula.parser import parse_expression
from engine.formula.tokens import tokenize
from engine.formula.tree import Node, names_in
from engine.models.curves.equation import Equation, compiled
from engine.models.curves.fitting import CurveFit
from engine.models.curves.solver import on_bounds
from engine.problems import Refusal
from engine.wording import did_you_mean, listing, quoted


def read_derived(text: str, equation: Equation) -> Node:
    node = parse_expression(text)
    for name in names_in(node):
        if name not in equation.parameters and name not in CONSTANTS:
            hint = did_you_mean(name, equation.parameters) or f" Use {listing(equation.parameters, 12)}."
            span = next(token.span for token in tokenize(text) if token.text == name)
            raise Refusal(f"{quoted(name)} is not a parameter of the equation.{hint}", span=span)
    compiled(node, equation.parameters)  # refuses what cannot be calculated
    return node


@dataclass(frozen=True, eq=False)
class Derived:
    """An expression of one group's parameters."""

    fit: CurveFit
    node: Node
    group: int

    def at(self, values: Floats) -> tuple[float, Floats]:
        """Its value and its gradient, at these values of all the estimates."""
        names, slots = self.fit.layout.equation.parameters, self.fit.layout.slots[self.group]
        slopes, gradient = np.empty((len(names), 1)), np.zeros(len(values))
        inputs = dict(zip(names, values[slots], strict=True))
        value = compiled(self.node, names).value_and_slopes(inputs, slopes)
        gradient[slots] = slopes[:, 0]
        return float(value), gradient

    @property
    def value(self) -> float:
        return self.at(self.fit.estimates.values)[0]

    @property
    def inputs(self) -> list[int]:
        """The places of the estimated parameters that it is made of."""
        layout, used = self.fit.layout, names_in(self.node)
        slots = zip(layout.equation.parameters, layout.slots[self.group], strict=True)
        return [int(slot) for name, slot in slots if name in used and self.fit.problem.free[slot]]

    @property
    def error(self) -> float:
        """The standard error by the delta method; NaN where the data do not determine the quantity.

        A product of two parameters that trade off can be determined, though neither of them is.
        """
        fit, known = self.fit, self.fit.determination
        value, gradient = self.at(fit.estimates.values)
        lost = known.idle | on_bounds(fit.problem, fit.estimates.values)
        if not np.isfinite(value) or not self.inputs or lost[self.inputs].any():
            return np.nan
        whitened, point = gradient @ known.root, fit.solution.point
        if known.tangled[self.inputs].any():
            active = fit.problem.free & ~known.idle
            kept = (point.factor @ known.root @ whitened) @ point.factor
            missed, whole = (np.linalg.norm(each[active] / point.norms[active]) for each in (gradient - kept, gradient))
            if missed > 1e-6 * whole:
                return np.nan
        return float(np.sqrt(fit.estimates.scale) * np.hypot.reduce(whitened, initial=0))
