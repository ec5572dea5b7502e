"""A typed equation: which of its names are parameters, and its value and derivatives on arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.derivative import CONDITIONS, derivative
from engine.formula.operations import CONSTANTS
from engine.formula.parser import parse_equation
from engine.formula.program import Program
from engine.formula.tokens import tokenize
from engine.formula.tree import Apply, Name, Node, names_in, walk
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import did_you_mean, listing, quoted

MAX_PARAMETERS = 50
MAX_PARTS = 2000


@dataclass(frozen=True)
class Equation:
    left: Node
    right: Node
    parameters: tuple[str, ...]  # in order of first appearance
    columns: tuple[str, ...]  # that the right side reads


def read_equation(text: str, table: Table) -> Equation:
    """Parse an equation and sort its names. It reads no rows, so the window may call it as one types."""
    left, right = parse_equation(text)
    if sum(1 for _ in walk(right)) > MAX_PARTS:
        raise Refusal(
            f"The equation has more than {MAX_PARTS:,} names, numbers and signs, which is the limit."
        )
    _check_columns(text, left, table)
    names = names_in(right)
    columns = tuple(name for name in names if name in table)
    parameters = tuple(name for name in names if name not in table and name not in CONSTANTS)
    if isinstance(left, Name) and left.name in columns:
        message = f"The response {quoted(left.name)} cannot also stand on the right side."
        raise Refusal(message, span=_spans(text, left.name)[-1])
    if not parameters:
        raise Refusal("The equation has no parameter to fit: every name on its right side is a column.")
    if len(parameters) > MAX_PARAMETERS:
        raise Refusal(f"The equation has {len(parameters)} parameters; the limit is {MAX_PARAMETERS}.")
    if not columns and len(parameters) > 1:
        raise _no_column(text, parameters, [name for name in table.names if name not in names_in(left)])
    return Equation(left, right, parameters, columns)


def _spans(text: str, name: str) -> list[tuple[int, int]]:
    return [token.span for token in tokenize(text) if token.text == name]


def _check_columns(text: str, left: Node, table: Table) -> None:
    """A name on the left or in backticks is meant as a column, and must not become a parameter."""
    if not any(name in table or name not in CONSTANTS for name in names_in(left)):
        raise Refusal("The left side must name the response column, as in y = a*x^b.")
    meant = [name for name in names_in(left) if name not in CONSTANTS]
    for name in meant + [token.text for token in tokenize(text) if token.kind == "column"]:
        try:
            table[name]
        except Refusal as refusal:
            raise Refusal(refusal.message, span=_spans(text, name)[0]) from None


def _no_column(text: str, parameters: tuple[str, ...], columns: list[str]) -> Refusal:
    message = "The right side uses no column of the table."
    for name in parameters:
        if hint := did_you_mean(name, columns):
            return Refusal(f"{message} There is no {quoted(name)}.{hint}", span=_spans(text, name)[0])
    known = f" It can use {listing([quoted(name) for name in columns], 12)}." if columns else ""
    return Refusal(message + known, span=_spans(text, "x")[0] if "x" in parameters else None)


class Function:
    """An expression, compiled with its derivatives in these parameters. Get one from `compiled`."""

    def __init__(self, node: Node, parameters: tuple[str, ...]) -> None:
        self.node = node
        self.parameters = parameters
        self.slopes = {name: derivative(node, name) for name in parameters}
        self._value = Program([node])
        self._all = Program([node, *self.slopes.values()])

    def value(self, inputs: Mapping[str, Any]) -> Any:
        return self._value(inputs)[0]

    def value_and_slopes(self, inputs: Mapping[str, Any], slopes: Floats) -> Any:
        """The value; the derivatives are written to the first rows of `slopes`, a row for each parameter."""
        value, *columns = self._all(inputs)
        for index, column in enumerate(columns):
            slopes[index] = column
        written = slopes[: len(columns)]
        if not np.isfinite(written).all():
            self._take_limits(inputs, written, value)
        return value

    def _take_limits(self, inputs: Mapping[str, Any], slopes: Floats, value: Any) -> None:
        """Use differences where a derivative is 0*inf or inf/inf, as at a zero dose or far up a plateau."""
        faulty = ~np.isfinite(slopes)
        rows = np.flatnonzero(faulty.any(axis=0) & np.isfinite(value))
        there = {name: each[rows] if np.ndim(each) else each for name, each in inputs.items()}
        for index in np.flatnonzero(faulty[:, rows].any(axis=1)):
            name = self.parameters[index]
            step = 1e-6 * np.where(there[name] == 0, 1.0, np.abs(there[name]))
            above, below = self.value({**there, name: there[name] + np.array([[1.0], [-1.0]]) * step})
            with np.errstate(all="ignore"):
                difference = (above - below) / (2 * step)
            limit = np.where(np.isfinite(difference), difference, 0.0)
            slopes[index, rows] = np.where(faulty[index, rows], limit, slopes[index, rows])

    def applications(self, *operations: str) -> list[Apply]:
        return [part for part in walk(self.node) if isinstance(part, Apply) and part.operation in operations]

    @cached_property
    def kinked(self) -> bool:
        """Whether the best fit may lie on a corner, where the gradient does not vanish."""
        return bool(self._inside("abs", "min", "max", *CONDITIONS))

    @cached_property
    def linear(self) -> tuple[str, ...]:
        """As many parameters as possible in which, all together, the expression is linear."""
        switching = self._inside(*CONDITIONS)
        meets = {name: _names(self.slopes[name]) for name in self.parameters if name not in switching}
        alone = [name for name in meets if name not in meets[name]]
        chosen: set[str] = set()
        for name in sorted(alone, key=lambda name: len(meets[name].intersection(alone))):
            if chosen.isdisjoint(meets[name]):
                chosen.add(name)
        return tuple(name for name in self.parameters if name in chosen)

    def _inside(self, *operations: str) -> set[str]:
        found = {name for part in self.applications(*operations) for name in names_in(part)}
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
def compiled(node: Node, parameters: tuple[str, ...]) -> Function:
    return Function(node, parameters)
