"""What the window shows about columns besides their cells."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Integers
from engine.progress import checkpoint
from engine.table.table import Column
from engine.wording import count, listing, number, quoted

BINS = 12


@dataclass(frozen=True)
class Overview:
    n_missing: int  # without the censored cells
    counts: tuple[int, ...]  # of a small histogram; for a category, of its first levels
    description: str
    n_censored: int = 0


def overview(column: Column) -> Overview:
    checkpoint()
    if column.kind == "category":
        counts = np.bincount(column.values + 1, minlength=len(column.levels) + 1)
        levels = listing([quoted(level[:40]) for level in column.levels[:6]], 6, len(column.levels))
        return Overview(
            int(counts[0]),
            tuple(counts[1 : BINS + 1].tolist()),
            f"{count(len(column.levels), 'level')}: {levels}",
        )
    values = column.at_limits()[~column.empty] if column.n_missing else column.values
    if not len(values):
        return Overview(column.n_missing, (), "No values")
    low, high = float(values.min()), float(values.max())
    places = (values / 2 - low / 2) / (high / 2 - low / 2 or 1)  # halves, so that no range overflows
    counts = np.bincount(np.minimum(places * BINS, BINS - 1).astype(np.intp), minlength=BINS)
    spell = column.spell if column.kind == "date" else number
    lower, upper = column.bounds()
    first = "<" * bool(column.censored and np.any((upper == low) & (lower < low))) + spell(low)
    last = ">" * bool(column.censored and np.any((lower == high) & (upper > high))) + spell(high)
    return Overview(
        column.n_empty,
        tuple(counts.tolist()),
        f"{column.kind.capitalize()}s from {first} to {last}",
        column.n_censored,
    )


def sorted_rows(column: Column, descending: bool) -> Integers:
    """Row positions in the order of this column, with missing cells last either way."""
    values = np.where(column.empty, np.nan, column.distinct()[1] if column.censored else column.values)
    return np.argsort(-values if descending else values, kind="stable")
