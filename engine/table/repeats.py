"""Which rows of a table belong together, as those of one subject, plot or batch do.

A large table is judged by a part of it, so that the window can ask without waiting.
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Integers
from engine.numerics.subsample import stratified_rows
from engine.table.roles import (
    DESIGN_WORDS,
    FEWEST_SUBJECTS,
    GROUP_WORDS,
    MOST_EXAMINED,
    REPLICATE_WORDS,
    SAMPLE,
    SUBJECT_WORDS,
    TIME_WORDS,
    identifiers,
    is_named,
    is_named_as_id,
    name_words,
    sampled_values,
)
from engine.table.table import Column, Table

FEWEST_GROUPS = 3
FEWEST_EXAMINED = 50  # groups of a large table

_groupings = WeakKeyDictionary[Table, tuple[Column, ...]]()
_examined = WeakKeyDictionary[Column, Integers]()
_counts = WeakKeyDictionary[Column, WeakKeyDictionary[Column, tuple[int, int, int]]]()


def grouping_columns(table: Table) -> tuple[Column, ...]:
    """The columns whose labels, dates or whole numbers recur, with the IDs first."""
    if table not in _groupings:
        ids = identifiers(table)
        names = dict.fromkeys([*ids[:MOST_EXAMINED], *table.names[:MOST_EXAMINED]])
        _groupings[table] = tuple(table[name] for name in names if _recurs(table[name], name in ids))
    return _groupings[table]


def subject_columns(table: Table) -> list[Column]:
    """Those that evidently stand for subjects, plots or batches; the ones named as subjects first."""
    ids = identifiers(table)
    times = [column for column in table.columns[:MOST_EXAMINED] if is_named(column, TIME_WORDS)][:2]

    def is_evident(column: Column) -> bool:
        if is_named_as_subject(column):
            return True
        if column.name in ids:
            return not is_named(column, REPLICATE_WORDS)
        unnamed = column.kind == "category" and not is_setting(column)
        return unnamed and any(_once_at_each(column, time) for time in times)

    columns = [each for each in grouping_columns(table) if is_evident(each) and _has_enough_repeats(each)]
    return sorted(columns, key=lambda column: not is_named_as_subject(column))


def is_named_as_subject(column: Column) -> bool:
    return is_named_as_id(column) and (is_named(column, SUBJECT_WORDS) or name_words(column.name) == ["id"])


def mostly_repeated(group: Column) -> bool:
    """As in a design of repeated measures, and unlike IDs that start afresh in each year or place."""
    sizes = np.unique(group.values[examined_rows(group)], return_counts=True)[1]
    return bool(np.mean(sizes > 1) >= 2 / 3)


def _has_enough_repeats(group: Column) -> bool:
    """A few rows that were entered twice make no repeated measures."""
    n_groups, _, n_rows = group_counts(group, group)
    return n_groups >= FEWEST_SUBJECTS and n_rows >= 1.5 * n_groups


def _once_at_each(group: Column, time: Column) -> bool:
    """Whether the groups share their times, and none has two rows at one."""
    _, n_pairs, n_rows = group_counts(group, time)
    return n_pairs == n_rows >= 2 * len(np.unique(time.values[examined_rows(group)]))


def is_setting(column: Column) -> bool:
    """Whether it is named as a time, dose or treatment, and so is unlikely to stand for subjects."""
    return is_named(column, DESIGN_WORDS | GROUP_WORDS)


def _recurs(column: Column, is_id: bool) -> bool:
    if column.kind == "category":
        return FEWEST_GROUPS <= len(column.levels) < len(column.values) - column.n_missing
    values = column.values[examined_rows(column)] if is_id else sampled_values(column)
    most = len(values) - 1 if is_id else len(values) / 2
    whole = column.kind == "date" or np.array_equal(values, values.round())
    return whole and FEWEST_GROUPS <= len(np.unique(values)) <= most


def examined_rows(group: Column) -> Integers:
    """The rows that have a group; of a large table, those of its first groups, which are kept whole."""
    if group not in _examined:
        wanted, values = ~group.missing, np.sort(sampled_values(group))
        if len(wanted) > SAMPLE and len(values):
            enough_rows = values[len(values) * SAMPLE // len(wanted)]
            wanted &= group.values <= max(enough_rows, np.unique(values)[:FEWEST_EXAMINED][-1])
        rows = np.flatnonzero(wanted)
        _examined[group] = rows[stratified_rows(len(rows), 5 * SAMPLE)]
    return _examined[group]


def group_counts(group: Column, other: Column) -> tuple[int, int, int]:
    """Among the rows examined: how many groups, pairs of a group and a value of the other, and rows."""
    known = _counts.setdefault(group, WeakKeyDictionary())
    if other not in known:
        rows = examined_rows(group)
        rows = rows[~other.take(rows).missing]
        groups, codes = np.unique(group.values[rows], return_inverse=True)
        pairs = codes * len(rows) + np.unique(other.values[rows], return_inverse=True)[1]
        known[other] = len(groups), len(np.unique(pairs)), len(rows)
    return known[other]


def varies_within(group: Column, other: Column) -> bool:
    n_groups, n_pairs, _ = group_counts(group, other)
    return n_pairs > n_groups


def is_replicated(group: Column, factors: Sequence[Column]) -> bool:
    """Whether the groups have several rows at each combination of these factors, and not by mishap."""
    rows = examined_rows(group)
    cells = np.unique([each.values[rows] for each in (group, *factors)], axis=1)
    return len(rows) >= 1.5 * cells.shape[1]


def can_have_own_slope(group: Column, predictor: Column, as_category: bool) -> bool:
    """It must vary within groups, with rows to spare, or its effects could not be told from the scatter."""
    n_groups, n_pairs, n_rows = group_counts(group, predictor)
    n_effects = len(np.unique(sampled_values(predictor))) if as_category else 2
    return n_pairs > n_groups + 1 and n_rows > n_effects * n_groups


def reuses_labels(outer: Column, inner: Column) -> bool:
    """Whether the data leave open if the two are nested or crossed, as casks a, b, c in each batch do."""
    _, n_pairs, n_rows = group_counts(outer, inner)
    return n_pairs < n_rows and varies_within(outer, inner) and varies_within(inner, outer)
