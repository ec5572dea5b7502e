"""The groups that a column makes of rows."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Integers
from engine.problems import Refusal
from engine.table.table import Column
from engine.wording import listing, quoted

MAX_GROUPS = 20_000


def labelled(column: Column) -> tuple[list[str], Integers]:
    """The labels that occur in a column, in its own order, and each row's place among them."""
    if column.kind == "category":
        present = column.level_sizes() > 0
        places = np.append(np.cumsum(present) - 1, -1)
        return [column.levels[code] for code in np.flatnonzero(present)], places[column.values]
    distinct = np.unique(column.values[~column.missing])
    if len(distinct) > MAX_GROUPS:
        raise Refusal(f"{quoted(column.name)} has {len(distinct):,} different values: too many for groups.")
    places = np.where(column.missing, -1, np.searchsorted(distinct, column.values))
    return [column.spell(value) for value in distinct], places


def group_places(column: Column, levels: Sequence[str]) -> Integers:
    """Each row's place among the levels that were fitted; -1 where it is missing."""
    labels, codes = labelled(column)
    places = {level: place for place, level in enumerate(levels)}
    if unseen := [quoted(label) for label in labels if label not in places]:
        known = listing([quoted(level) for level in levels])
        raise Refusal(
            f"No curve was fitted for {listing(unseen)} in {quoted(column.name)}, only for {known}."
        )
    return np.array([*(places[label] for label in labels), -1])[codes]


def _ranges(values: Floats, codes: Integers, n_groups: int) -> tuple[Floats, Floats]:
    """The least and the greatest value in each group, gaps aside. NaN for a group that has none."""
    least, greatest = np.full((2, n_groups + 1), np.nan)  # the last place takes the rows of no group
    np.fmin.at(least, codes, values)
    np.fmax.at(greatest, codes, values)
    return least[:-1], greatest[:-1]


def group_constants(values: Floats, codes: Integers, used: Integers) -> Floats:
    """For each code, the one value that its rows have; NaN if they have several, or none.

    The rows `used` decide. If they are all blank the others do, as a dose often has a row of its own.
    """
    n_groups = int(codes.max()) + 1
    own, whole = _ranges(values[used], codes[used], n_groups), _ranges(values, codes, n_groups)
    least, greatest = np.where(np.isnan(own[0]), whole, own)
    return np.where(least == greatest, least, np.nan)
