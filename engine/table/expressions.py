"""Evaluate an expression on the columns of a table."""

from collections.abc import Collection, Mapping

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import COMPARISONS, CONSTANTS
from engine.formula.program import Program
from engine.formula.tree import Apply, Name, Node, Number, StringLiteral, names_in, walk
from engine.problems import Refusal
from engine.table.bounds import carried
from engine.table.logical import LEVELS, as_numbers, is_logical
from engine.table.table import MILLISECONDS_PER_DAY, Column, Table
from engine.wording import listing, quoted

_STEPWISE = {*COMPARISONS, "min", "max"}


def columns_in(node: Node, table: Table, parameters: Collection[str] = ()) -> tuple[str, ...]:
    """The names that have to be columns. A column called `pi` hides the constant."""
    names = (name for name in names_in(node) if name not in parameters)
    return tuple(name for name in names if name in table or name not in CONSTANTS)


def evaluate(node: Node, table: Table) -> Floats:
    """One number a row; a condition gives 1 or 0. NaN where an input is missing or out of the domain.

    A censored input gives NaN too, unless all its values give one result, as those of <0.5 do in `x < 1`.
    """
    may_be_constant = any(isinstance(part, Apply) and part.operation in _STEPWISE for part in walk(node))
    return column_of(node, table, with_censored=may_be_constant).values


def bounds(node: Node, table: Table) -> tuple[Floats, Floats]:
    """The lower and upper bound at each row, as `Column.bounds` gives them."""
    return column_of(node, table).bounds()


def column_of(node: Node, table: Table, with_censored: bool = True) -> Column:
    """The expression's values, which may be infinite, and are censored where it is monotone in such cells."""
    if isinstance(node, Name) and node.name in table:
        return Column("", "number", numbers_of(table[node.name]), censored=table[node.name].censored)
    node, inputs = bind(node, table)
    program = Program([node])

    def function(values: Mapping[str, Floats]) -> Floats:
        return np.asarray(program(values)[0], float)

    result = Column("", "number", np.broadcast_to(function(inputs), table.n_rows).astype(float))
    censored = [table[name] for name in inputs if with_censored and table[name].censored]
    return carried(function, inputs, censored, result) if censored else result


def bind(node: Node, table: Table, parameters: Collection[str] = ()) -> tuple[Node, dict[str, Floats]]:
    """The arrays that an expression reads, and the expression with its quoted labels turned to numbers."""
    values: dict[str, Floats] = {}

    def resolve(part: Node) -> Node:
        if isinstance(part, Name) and columns_in(part, table, parameters):
            values[part.name] = numbers_of(table[part.name])
        if not isinstance(part, Apply):
            return part
        kinds = {type(argument) for argument in part.arguments}
        if part.operation in COMPARISONS and kinds == {Name, StringLiteral}:
            return _compare_with_label(part, table, values)
        return Apply(part.operation, tuple(map(resolve, part.arguments)))

    return resolve(node), values


def numbers_of(column: Column) -> Floats:
    if is_logical(column):
        return as_numbers(column).values
    if column.kind == "category":
        examples = listing([quoted(level) for level in column.levels[:3]], 3, len(column.levels))
        raise Refusal(f"The column {quoted(column.name)} holds text ({examples}), where numbers are needed.")
    return column.values


def _compare_with_label(comparison: Apply, table: Table, values: dict[str, Floats]) -> Node:
    column = next(table[part.name] for part in comparison.arguments if isinstance(part, Name))
    label = next(part.text for part in comparison.arguments if isinstance(part, StringLiteral))
    if column.kind == "category":
        if comparison.operation not in ("==", "!="):
            raise Refusal(f"The category {quoted(column.name)} can only be compared with == or !=.")
        values[column.name], value = _codes(column, label)
    else:
        values[column.name] = column.values
        value = _day_of(label, column)
    sides = (
        Number(float(value)) if isinstance(part, StringLiteral) else part for part in comparison.arguments
    )
    return Apply(comparison.operation, tuple(sides))


def _codes(column: Column, label: str) -> tuple[Floats, float]:
    """Numbers for a category and one label. A logical column may also be a number in the same expression."""
    if is_logical(column):
        return numbers_of(column), LEVELS.index(label.upper()) if label.upper() in LEVELS else -1
    code = column.levels.index(label) if label in column.levels else -1
    return np.where(column.missing, np.nan, column.values), code


def _day_of(label: str, column: Column) -> float:
    if column.kind != "date":
        raise Refusal(f"The column {quoted(column.name)} holds numbers: write {label} without quotes.")
    return day_of(label)


def day_of(label: str) -> float:
    """A typed date, in days since 1970."""
    try:
        return float(np.datetime64(label, "ms").astype(np.int64)) / MILLISECONDS_PER_DAY
    except ValueError:
        raise Refusal(f"{quoted(label)} is not a date in the form 2024-12-31.") from None
