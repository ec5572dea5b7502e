"""Put the levels of a category in an order other than the default, and keep them in it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from engine.table.scales import order_by_words
from engine.table.table import MAX_LEVELS, Column, Table, sorted_levels


def order_by_meaning(levels: Sequence[str]) -> tuple[str, ...] | None:
    """The levels in the order of a usual scale, if they belong to one and stand in another order."""
    order = order_by_words(levels)
    return None if order == tuple(levels) else order


def in_order(column: Column, levels: Sequence[str]) -> Column:
    """With these levels first, as far as it has them."""
    present = set(column.levels)
    ordered = tuple(dict.fromkeys([*(level for level in levels if level in present), *column.levels]))
    if ordered == column.levels:
        return column
    place = {level: index for index, level in enumerate(ordered)}
    recode = np.array([*(place[level] for level in column.levels), -1], np.int32)
    return Column(column.name, "category", recode[column.values], ordered, column.label)


def keeping_order(new: Column, old: Column, new_label: Callable[[str], str] = str) -> Column:
    """If the old column's levels were not in the default order, they stay in theirs, and new ones go last."""
    new = new if new.label == old.label else replace(new, label=old.label)
    if not new.levels or new.levels == old.levels or len(old.levels) > MAX_LEVELS:
        return new
    if list(old.levels) == sorted_levels(old.levels):
        return new
    return in_order(new, [new_label(level) for level in old.levels])


def keeping_orders(new: Table, old: Table) -> Table:
    columns = tuple(keeping_order(each, old[each.name]) if each.name in old else each for each in new.columns)
    return new if columns == new.columns else Table(columns, new.n_rows)
