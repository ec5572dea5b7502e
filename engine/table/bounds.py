"""Carry censored cells through an expression.

The expression is evaluated at each limit and at points from there to the far end of the cell's range. If it
is monotone over those, the result is censored too. If it is constant, as `x < 1` is for <0.5, it is known.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.table.censoring import Censored
from engine.table.table import Column

Function = Callable[[Mapping[str, Floats]], Floats]

# Shares of the way from the limit to the far end: dense at both, where thresholds and poles are likeliest.
_NEAR = np.geomspace(1e-7, 0.03, 8)
SHARES = np.concatenate([_NEAR, np.linspace(0.05, 0.95, 19), 1 - _NEAR[::-1], [1.0]])
ROUNDING = 1e-12  # relative changes this small have no direction


def carried(
    function: Function, inputs: Mapping[str, Floats], columns: list[Column], result: Column
) -> Column:
    """The result of the function, with what can be said of the rows in which the columns are censored."""
    cells = [(column, column.censored) for column in columns if column.censored]
    rows = np.unique(np.concatenate([each.rows for _, each in cells]))
    at_limits = {name: values[rows] for name, values in inputs.items()}
    for column, each in cells:
        at_limits[column.name][rows.searchsorted(each.rows)] = each.limits
    limits = function(at_limits)
    rises, falls, unknown = np.zeros((3, len(rows)), bool)
    signs, inside = np.zeros(len(rows), np.int8), limits.copy()
    for column, each in cells:
        own = rows.searchsorted(each.rows)
        held = {name: values[own] for name, values in at_limits.items()}
        path = (function({**held, column.name: point}) for point in _points(column, each))
        inside[own], up, down, gradual = _directions(path)
        rises[own] |= up
        falls[own] |= down
        unknown[own] |= (up | down) & ~gradual  # a condition that may or may not hold
        signs[own] = each.signs
    constant = ~(rises | falls)
    several = np.bincount(np.concatenate([each.rows for _, each in cells]))[rows] > 1
    known = constant & np.isfinite(inside) & ((signs < 2) | (inside == limits))  # ≤ allows the limit itself
    if several.any():  # each was moved alone, which says nothing of `a < 0.1 and b < 0.1`
        known &= ~several | (function(_at_far_ends(at_limits, rows, cells)) == inside)
    values = result.values.copy()
    values[rows[known]] = inside[known]
    censored = Censored(rows, limits, signs & ~1 | rises)
    chosen = (rises != falls) & ~unknown & np.isfinite(limits)
    return Column(result.name, "number", values, censored=censored.where(chosen))


def _ends_at_zero(column: Column, cells: Censored) -> Mask:
    """In a column without negative numbers, <0.5 lies between 0 and 0.5; and likewise with signs reversed."""
    least = min(np.fmin.reduce(column.values, initial=np.inf), cells.limits.min())
    most = max(np.fmax.reduce(column.values, initial=-np.inf), cells.limits.max())
    return np.where(cells.above, most <= 0, least >= 0) & (cells.limits != 0)


def _points(column: Column, cells: Censored, shares: Floats = SHARES) -> Iterator[Floats]:
    """Values that the cells may have, from beside the limit outwards."""
    to_zero, limits = _ends_at_zero(column, cells), cells.limits
    step = np.where(cells.above, 1, -1) * np.where(limits == 0, 1, np.abs(limits))
    for share in shares:
        with np.errstate(over="ignore"):
            point = limits + step * np.where(to_zero, share, share / max(1 - share, 1e-12))
        yield point


def _at_far_ends(
    at_limits: dict[str, Floats], rows: Integers, cells: list[tuple[Column, Censored]]
) -> dict[str, Floats]:
    far = {name: values.copy() for name, values in at_limits.items()}
    for column, each in cells:
        far[column.name][rows.searchsorted(each.rows)] = next(_points(column, each, SHARES[-1:]))
    return far


def _directions(path: Iterator[Floats]) -> tuple[Floats, Mask, Mask, Mask]:
    """The first value; whether the values ever rise, or fall; and whether by more than one step."""
    first = previous = next(path)
    rises, falls = np.zeros((2, len(first)), bool)
    changes = np.zeros(len(first), np.int8)
    for values in path:
        with np.errstate(invalid="ignore"):
            change, least = values - previous, ROUNDING * np.minimum(np.abs(values), np.abs(previous))
        rises |= change > least
        falls |= change < -least
        changes += np.abs(change) > 0
        previous = np.where(np.isnan(values), previous, values)  # outside the domain, as for log(x - blank)
    return first, rises, falls, changes > 1
