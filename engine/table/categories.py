"""Use any column as a category, and match the levels of one table with those of another."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Integers
from engine.problems import Refusal
from engine.table.logical import is_logical
from engine.table.table import MAX_LEVELS, Column
from engine.wording import listing, quoted


def as_category(column: Column, most: int = MAX_LEVELS) -> Column:
    """The column with just the levels that occur in it. Numbers and dates keep their natural order."""
    if column.kind == "category":
        occurs = column.level_sizes() > 0
        _check_levels(column.name, int(occurs.sum()), most)
        if occurs.all():
            return column
        recode = np.append(np.cumsum(occurs) - 1, -1).astype(np.int32)
        levels = tuple(column.levels[code] for code in np.flatnonzero(occurs))
        return Column(column.name, "category", recode[column.values], levels)
    distinct = np.unique(column.values[~column.missing]) + 0.0  # minus zero is zero
    _check_levels(column.name, len(distinct), most)
    codes = np.where(column.missing, -1, np.searchsorted(distinct, column.values)).astype(np.int32)
    return Column(column.name, "category", codes, tuple(map(column.spell, distinct)))


def codes_among(column: Column, levels: Sequence[str]) -> Integers:
    """Each row's index into `levels`, or -1 where it is missing. A level not among them is refused."""
    if column.levels != tuple(levels):
        column = as_category(column, max(len(levels), MAX_LEVELS))
    place = {level: index for index, level in enumerate(levels)}
    if is_logical(column):
        folded = {level.upper(): index for level, index in place.items()}
        place = {level: folded[level.upper()] for level in column.levels if level.upper() in folded} | place
    if unseen := [quoted(level) for level in column.levels if level not in place]:
        raise Refusal(
            f"The fit never saw {listing(unseen)} in {quoted(column.name)}, "
            f"only {listing([quoted(level) for level in levels])}."
        )
    return np.array([*(place[level] for level in column.levels), -1], np.intp)[column.values]


def _check_levels(name: str, n_levels: int, most: int) -> None:
    if n_levels > most:
        raise Refusal(
            f"{quoted(name)} has {n_levels:,} different values; a category may have up to {most:,}. "
            "If it is an ID column, leave it out of the model."
        )
