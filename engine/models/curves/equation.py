"""An equation: which of its names are parameters, and its value and derivatives on arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.derivative import CONDITIONS, at_zero, derivative
from engine.formula.operations import CONSTANTS
from engine.formula.parser import parse_equation
from engine.formula.program import Program
from engine.formula.statements import is_system, starts_system
from engine.formula.tokens import tokenize
from engine.formula.tree import Apply, Name, Node, StringLiteral, names_in, walk
from engine.models.curves.function import CurveFunction, Evaluator, Inputs
from engine.models.curves.scales import WAVES
from engine.models.curves.systems.measurements import Measurements
from engine.models.curves.systems.system import System, read_system
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import did_you_mean, listing, no_such_column, quoted

MAX_PARAMETERS = 50
MAX_PARTS = 2000


@dataclass(frozen=True)
class Equation:
    left: Node
    right: Node
    parameters: tuple[str, ...]  # in order of first appearance
    columns: tuple[str, ...]  # that the right side reads

    @cached_property
    def has_labels(self) -> bool:
        return any(isinstance(part, StringLiteral) for part in walk(self.right))

    @cached_property
    def solved_for(self) -> str | None:
        """The response, if it stands on the right side too."""
        return self.left.name if isinstance(self.left, Name) and self.left in walk(self.right) else None


@dataclass(frozen=True)
class SystemEquation(Equation):
    """`left` is the response, and `right` the model of the first measured column, in terms of the states."""

    system: System
    measurements: Measurements | None  # where several columns are measured

    @property
    def solved_for(self) -> None:
        return None


def read_equation(text: str, table: Table) -> Equation:
    """Parse an equation and sort its names. It reads no rows, so the window may call it as one types."""
    return _read(text, table.names)


@lru_cache(maxsize=256)
def _read(text: str, available: tuple[str, ...]) -> Equation:
    if is_system(text) or starts_system(text, available):
        return _system_equation(read_system(text, available), available)
    left, right = parse_equation(text)
    if sum(1 for _ in walk(right)) > MAX_PARTS:
        raise Refusal(f"The equation has over {MAX_PARTS:,} names, numbers and signs, which is the limit.")
    _check_columns(text, left, available)
    names = names_in(right)
    columns = tuple(name for name in names if name in available and Name(name) != left)
    parameters = tuple(name for name in names if name not in available and name not in CONSTANTS)
    if not columns and isinstance(left, Name) and left.name in names:
        message = f"With {quoted(left.name)} on both sides, the right side needs another column too."
        raise Refusal(message, span=_spans(text, left.name)[-1])
    if not parameters:
        raise Refusal("The equation has no parameter to fit: every name on its right side is a column.")
    if len(parameters) > MAX_PARAMETERS:
        raise Refusal(f"The equation has {len(parameters)} parameters; the limit is {MAX_PARAMETERS}.")
    if not columns and len(parameters) > 1:
        raise _no_column(text, parameters, [name for name in available if name not in names_in(left)])
    return Equation(left, right, parameters, columns)


def _system_equation(system: System, available: tuple[str, ...]) -> SystemEquation:
    first, *others = system.observations
    stack = Measurements.of([each.left for each in system.observations], available) if others else None
    left, columns = stack.node if stack else first.left, (system.time, *system.covariates)
    return SystemEquation(left, first.right, system.parameters, columns, system, stack)


def _spans(text: str, name: str) -> list[tuple[int, int]]:
    return [token.span for token in tokenize(text) if token.text == name]


def _check_columns(text: str, left: Node, available: tuple[str, ...]) -> None:
    """A name on the left or in backticks is meant as a column, and must not become a parameter."""
    meant = [name for name in names_in(left) if name in available or name not in CONSTANTS]
    if not meant:
        raise Refusal("The left side must name the response column, as in y = a*x^b.")
    for name in meant + [token.text for token in tokenize(text) if token.kind == "column"]:
        if name not in available:
            raise Refusal(no_such_column(name, available), span=_spans(text, name)[0])


def _no_column(text: str, parameters: tuple[str, ...], columns: list[str]) -> Refusal:
    message = "The right side uses no column of the table."
    for name in parameters:
        if hint := did_you_mean(name, columns):
            return Refusal(f"{message} There is no {quoted(name)}.{hint}", span=_spans(text, name)[0])
    known = f" It can use {listing([quoted(name) for name in columns], 12)}." if columns else ""
    return Refusal(message + known, span=_spans(text, "x")[0] if "x" in parameters else None)


class ExpressionFunction(CurveFunction):
    """An expression, compiled with its derivatives in these parameters. Get one from `compiled`."""

    node: Node

    def __init__(self, node: Node, parameters: tuple[str, ...]) -> None:
        self.node = node
        self.parameters = parameters
        self._derivatives = {name: derivative(node, name) for name in parameters}
        self._value = Program([node])
        self._all = Program([node, *self._derivatives.values()])

    def value(self, inputs: Inputs) -> Any:
        return self._value(inputs)[0]

    def value_and_jacobian(self, inputs: Inputs, jacobian: Floats) -> Any:
        value, *columns = self._all(inputs)
        for index, column in enumerate(columns):
            jacobian[index] = column
        if not np.isfinite(written := jacobian[: len(columns)]).all():
            self._take_limits(inputs, written, value)
        return value

    def _take_limits(self, inputs: Inputs, jacobian: Floats, value: Any) -> None:
        """Use differences where a derivative is 0*inf or inf/inf, as at a zero dose or far up a plateau."""
        faulty = ~np.isfinite(jacobian)
        rows = np.flatnonzero(faulty.any(axis=0) & np.isfinite(value))
        moved = np.flatnonzero(faulty.any(axis=1))
        there = {name: each[rows] if np.ndim(each) else each for name, each in inputs.items()}
        steps = np.empty((len(moved), len(rows)))
        directions = np.multiply.outer([1.0, -1.0], np.eye(len(moved)))[..., None]  # up and down, one by one
        for place, index in enumerate(moved):
            name = self.parameters[index]
            steps[place] = 1e-6 * (abs(there[name]) + (there[name] == 0))
            there[name] = there[name] + directions[:, place] * steps[place]
        above, below = self.value(there)
        with np.errstate(all="ignore"):
            differences = (above - below) / (2 * steps)
        cells = moved[:, None], rows
        jacobian[cells] = np.where(
            faulty[cells], np.where(np.isfinite(differences), differences, 0.0), jacobian[cells]
        )

    def _applications(self, *operations: str) -> list[Apply]:
        return [part for part in walk(self.node) if isinstance(part, Apply) and part.operation in operations]

    @cached_property
    def angles(self) -> Sequence[Node]:
        return [wave.arguments[0] for wave in self._applications(*WAVES)]

    def divisors(self, inputs: Inputs) -> list[Any]:
        return self._divisors(inputs)

    @cached_property
    def _divisors(self) -> Program:
        bottoms = [division.arguments[1] for division in self._applications("/")]
        return Program([node for node in bottoms if not set(self.parameters).isdisjoint(names_in(node))])

    @cached_property
    def nonsmooth(self) -> bool:
        return bool(self._inside("abs", "min", "max", *CONDITIONS))

    @cached_property
    def linear(self) -> tuple[str, ...]:
        """As many parameters as possible in which, all together, the expression is linear."""
        switching = self._inside(*CONDITIONS)
        meets = {name: _names(self._derivatives[name]) for name in self.parameters if name not in switching}
        alone = [name for name in meets if name not in meets[name]]
        chosen: set[str] = set()
        for name in sorted(alone, key=lambda name: len(meets[name].intersection(alone))):
            if chosen.isdisjoint(meets[name]):
                chosen.add(name)
        return tuple(name for name in self.parameters if name in chosen)

    def linear_among(self, names: tuple[str, ...]) -> tuple[str, ...]:
        return compiled(self.node, names).linear

    def separated(self, linear: tuple[str, ...], nonlinear: tuple[str, ...]) -> tuple[Evaluator, Evaluator]:
        return _separated(self.node, linear, nonlinear)

    def _inside(self, *operations: str) -> set[str]:
        found = {name for part in self._applications(*operations) for name in names_in(part)}
        return found.intersection(self.parameters)


def _names(node: Node) -> set[str]:
    """The names in a derivative, whose shared parts a plain walk would visit over and over."""
    seen, waiting = {node}, [node]
    while waiting:
        part = waiting.pop()
        fresh = set(part.arguments) - seen if isinstance(part, Apply) else set()
        seen |= fresh
        waiting += fresh
    return {part.name for part in seen if isinstance(part, Name)}


@lru_cache(maxsize=256)
def _separated(node: Node, linear: tuple[str, ...], nonlinear: tuple[str, ...]) -> tuple[Program, Program]:
    basis = Program([at_zero(node, linear), *(derivative(node, name) for name in linear)])
    return basis, Program([node, *(derivative(node, name) for name in nonlinear)])


@lru_cache(maxsize=256)
def compiled(node: Node, parameters: tuple[str, ...]) -> ExpressionFunction:
    return ExpressionFunction(node, parameters)
