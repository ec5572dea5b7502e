"""Categories of TRUE and FALSE, which count as 1 and 0 where a number is needed."""

import numpy as np

from engine.table.table import Column

LEVELS = ("FALSE", "TRUE")


def is_logical(column: Column) -> bool:
    return bool(column.levels) and all(level.upper() in LEVELS for level in column.levels)


def in_capitals(column: Column) -> Column:
    """A logical column with both usual levels, so that its codes are its numbers; any other as it is."""
    if column.levels == LEVELS or not is_logical(column):
        return column
    recode = np.array([*(LEVELS.index(level.upper()) for level in column.levels), -1], np.int32)
    return Column(column.name, "category", recode[column.values], LEVELS)


def as_numbers(column: Column) -> Column:
    """A logical column as ones and zeros."""
    return Column(column.name, "number", np.where(column.missing, np.nan, in_capitals(column).values))
