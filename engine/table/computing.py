"""Compute a column from an expression, which here alone may hold summaries or make bins."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.operations import BINNINGS, SUMMARY
from engine.formula.parser import parse_computed
from engine.formula.spelling import display
from engine.formula.tree import Apply, Name, Node, Number, StringLiteral, walk
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.expressions import column_of
from engine.table.summaries import group_codes, summary_column
from engine.table.table import Column, Table
from engine.wording import exact, quoted

MOST_BINS = 100


def reads_other_rows(expression: str) -> bool:
    """Whether a row's value depends on other rows, and so on which of them are excluded."""
    operations = {part.operation for part in walk(parse_computed(expression)) if isinstance(part, Apply)}
    return bool(operations & {SUMMARY, "cut_number", "cut_interval"})


def computed_column(name: str, expression: str, table: Table, excluded: Integers) -> Column:
    """Excluded rows get a value, but count in no summary."""
    checkpoint()
    node, counted = parse_computed(expression), np.ones(table.n_rows, bool)
    counted[excluded] = False
    if isinstance(node, Apply) and node.operation in BINNINGS:
        column, *numbers = (_evaluate(part, table, counted) for part in node.arguments)
        limits = _limits(node.operation, column.at_limits()[counted], [each.values for each in numbers])
        return _binned(name, column, limits)
    column = _evaluate(node, table, counted)
    return replace(Column.of_numbers(name, column.values), censored=column.censored)


def _evaluate(node: Node, table: Table, counted: Mask) -> Column:
    """Each summary becomes a column of its own, and the rest is worked out row by row."""
    extended = table

    def resolve(part: Node) -> Node:
        nonlocal extended
        if not isinstance(part, Apply):
            return part
        if part.operation in BINNINGS:
            raise Refusal(f"{part.operation}(…) makes a category, and cannot be part of a calculation.")
        if part.operation != SUMMARY:
            return Apply(part.operation, tuple(map(resolve, part.arguments)))
        name = extended.unused_name("\0")  # which no expression names
        extended = extended.with_column(Column.of_numbers(name, _summary(part, table, counted)))
        return Name(name)

    resolved = resolve(node)
    return column_of(resolved, extended)


def _summary(node: Apply, table: Table, counted: Mask) -> Floats:
    function, value, condition, *by = node.arguments
    assert isinstance(function, StringLiteral)
    if function.text == "count" and isinstance(value, Name) and value.name in table:
        column = Column("", "number", np.where(table[value.name].empty, np.nan, 1.0))  # of any kind
    else:
        column = _evaluate(value, table, counted)
    chosen = counted & (np.abs(_evaluate(condition, table, counted).values) > 0)
    if function.text != "count" and not isinstance(condition, Number) and not chosen.any():
        plain = not any(isinstance(part, Apply) and part.operation == SUMMARY for part in walk(condition))
        where = f"where {display(condition)}" if plain else "that meets the condition"
        raise Refusal(f"There would be no row {where} to take the {function.text} of.")
    keys = [table[part.name] for part in by if isinstance(part, Name)]
    groups, n_groups = group_codes(keys, table.n_rows)
    column, among = column.take(np.flatnonzero(chosen)), groups[chosen]
    result = summary_column(function.text, column, among, n_groups).values
    if column.censored and np.isnan(result[among[column.censored.rows]]).any():
        raise Refusal(
            f"The {function.text} of {display(value)} is not known, since some of its values are censored "
            "and leaving them out would bias it. A median is known while fewer than half are."
        )
    result = result[groups]
    for key in keys:
        result[key.empty] = np.nan
    return result


def _limits(function: str, values: Floats, numbers: list[Floats]) -> list[float]:
    if any(not len(each) or not np.isfinite(each[0]) or np.any(each != each[0]) for each in numbers):
        raise Refusal(f"After the column, {function}(…) takes numbers that are the same for every row.")
    given = [float(each[0]) for each in numbers]
    if function == "cut":
        return sorted(set(given))
    if len(given) != 1 or given[0] not in range(2, MOST_BINS + 1):
        raise Refusal(f"{function}(…) takes a column and a number of bins, from 2 to {MOST_BINS}.")
    values, shares = np.sort(values[np.isfinite(values)]), np.arange(1, given[0]) / given[0]
    if not len(values) or values[0] == values[-1]:
        raise Refusal("Bins need at least two different values.")
    limits = np.quantile(values if function == "cut_number" else values[[0, -1]], shares)
    # Where many rows share the least value, they make the first bin.
    limits = np.where(limits > values[0], limits, values[values > values[0]][0])
    return sorted({_shortened(limit, values) for limit in limits.tolist()})


def _shortened(limit: float, ordered: Floats) -> float:
    """With the fewest digits, from three on, that leave every value on its side."""
    rounded = (float(f"{limit:.{digits}g}") for digits in range(3, 18))
    return next(each for each in rounded if ordered.searchsorted(each) == ordered.searchsorted(limit))


def _binned(name: str, column: Column, limits: list[float]) -> Column:
    if len(limits) >= MOST_BINS:
        raise Refusal(f"{quoted(name)} can have up to {MOST_BINS} bins.")
    texts = [exact(limit) for limit in limits]
    levels = (f"<{texts[0]}", *(f"{low} to <{high}" for low, high in pairwise(texts)), f"≥{texts[-1]}")
    codes = np.where(np.isfinite(column.values), np.searchsorted(limits, column.values, "right"), -1)
    if cells := column.censored:  # such a cell has a bin only if that holds its whole range
        first = np.where(cells.signs == 0, cells.limits <= limits[0], cells.limits < limits[0]) & ~cells.above
        last = (cells.limits >= limits[-1]) & cells.above
        codes[cells.rows] = np.select([first, last], [0, len(limits)], -1)
    return Column(name, "category", codes.astype(np.int32), levels)
