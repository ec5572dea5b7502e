"""What each variable of a formula stands for: a category, or products of powers of numbers."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from engine.formula.parser import TERM_FUNCTIONS
from engine.formula.spelling import display
from engine.formula.tree import Apply, Name, Node, Number, apply
from engine.models.design.splines import MAX_DF, spline_columns
from engine.problems import Refusal
from engine.table.categories import as_category
from engine.table.expressions import evaluate
from engine.table.table import Column, Table

MAX_DEGREE = 20

# A product of powers, such as x²z, as pairs of a base and its power.
Monomial = frozenset[tuple[Node, int]]
ONE: Monomial = frozenset()


@dataclass(frozen=True)
class Factor:
    source: Node
    levels: tuple[str, ...]
    reference: int

    @property
    def name(self) -> str:
        return display(self.source)


@dataclass(frozen=True)
class Numeric:
    columns: tuple[tuple[str, Monomial], ...]  # with their names


def source_of(variable: Node) -> Node:
    """The expression inside I(…), C(…), poly(…) or spline(…)."""
    if isinstance(variable, Apply) and variable.operation in TERM_FUNCTIONS:
        variable = variable.arguments[0]
    while isinstance(variable, Apply) and variable.operation == "I":
        variable = variable.arguments[0]
    return variable


def column_of(source: Node, table: Table) -> Column:
    if isinstance(source, Name):
        return table[source.name]
    return Column.of_numbers(display(source), evaluate(source, table))


def describe(variable: Node, table: Table, references: Mapping[str, str]) -> Factor | Numeric:
    source = source_of(variable)
    operation = variable.operation if isinstance(variable, Apply) else ""
    if isinstance(variable, Apply) and operation == "poly":
        powers = [apply("^", source, Number(power)) for power in range(2, _degree(variable) + 1)]
        return Numeric(tuple((display(node), _monomial(node)) for node in (source, *powers)))
    if isinstance(variable, Apply) and operation == "spline":
        columns = spline_columns(variable, _spline_df(variable), table)
        return Numeric(tuple((column.name, _monomial(column)) for column in columns))
    if operation == "C" or (isinstance(source, Name) and table[source.name].kind == "category"):
        levels = as_category(column_of(source, table)).levels
        reference = references.get(display(source), "")
        return Factor(source, levels, levels.index(reference) if reference in levels else 0)
    return Numeric(((display(source), _monomial(source)),))


def multiply(first: Monomial, second: Monomial) -> Monomial:
    if not first or not second:
        return first or second
    return frozenset((Counter(dict(first)) + Counter(dict(second))).items())


def _whole_power(node: Node) -> int:
    return int(node.value) if isinstance(node, Number) and node.value in range(1, MAX_DEGREE + 1) else 0


def _degree(polynomial: Apply) -> int:
    if degree := _whole_power(polynomial.arguments[1]):
        return degree
    raise Refusal(f"The degree in {display(polynomial)} must be a whole number from 1 to {MAX_DEGREE}.")


def _spline_df(spline: Apply) -> int:
    if isinstance(df := spline.arguments[1], Number) and df.value in range(1, MAX_DF + 1):
        return int(df.value)
    raise Refusal(f"The degrees of freedom in {display(spline)} must be a whole number from 1 to {MAX_DF}.")


def _monomial(node: Node) -> Monomial:
    if isinstance(node, Apply) and node.operation == "^" and (power := _whole_power(node.arguments[1])):
        return frozenset([(node.arguments[0], power)])
    return frozenset([(node, 1)])
