"""Read a response whose cells may be censored, and censor new responses in the same way."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Sides
from engine.formula.tree import Node
from engine.table.censoring import Censored
from engine.table.expressions import column_of, columns_in, evaluate
from engine.table.table import Column, Table


def values_and_sides(response: Node, table: Table) -> tuple[Floats, Sides | None]:
    """A censored row has its limit for a value. There are no sides if no row is censored."""
    if not any(table[name].censored for name in columns_in(response, table)):
        return evaluate(response, table), None
    column = column_of(response, table)
    if not (cells := column.censored):
        return column.values, None
    values, sides = column.values.copy(), np.zeros(table.n_rows, np.int8)
    values[cells.rows], sides[cells.rows] = cells.limits, np.where(cells.above, 1, -1)
    return values, sides


def with_limits_as_values(table: Table, response: Node, others: Collection[str | None]) -> Table:
    """So that the rows whose response is censored count as complete. The `others` must still be known."""
    censored = [table[name] for name in columns_in(response, table) if table[name].censored]
    sides = values_and_sides(response, table)[1] if censored else None
    for column in censored:
        if sides is not None and (cells := column.censored) and column.name not in others:
            usable, values = sides[cells.rows] != 0, column.values.copy()
            values[cells.rows[usable]] = cells.limits[usable]
            table = table.with_column(replace(column, values=values, censored=cells.where(~usable)))
    return table


def row_limits(y: Floats, sides: Sides) -> tuple[Floats, Floats]:
    """The range in which each row could have been measured, going by the nearest limits that others show."""
    lows, highs = np.append(-np.inf, np.unique(y[sides < 0])), np.append(np.unique(y[sides > 0]), np.inf)
    return lows[np.searchsorted(lows, y, "right") - 1], highs[np.searchsorted(highs, y)]


def censored_column(name: str, values: Floats, low: Floats, high: Floats) -> Column:
    """A value at or beyond a limit becomes a censored cell."""
    rows = np.flatnonzero((values <= low) | (values >= high))
    cells = Censored(rows, values.clip(low, high)[rows], (values >= high)[rows].astype(np.int8))
    known = np.where((values > low) & (values < high), values, np.nan)
    return Column(name, "number", known, censored=cells or None)
