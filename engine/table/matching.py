"""Find the rows of a table in a later version of it (record linkage), by their cells and their order.

A column that only counts the rows is renumbered when one is deleted, and then points at the wrong row. So
the rows are aligned with and without such columns, and the alignment that explains most is taken.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from engine.arrays import Floats, Integers, Mask
from engine.progress import checkpoint
from engine.table.table import Column, Table

SAMPLE_ROWS = 1000
_LAST_NUMBER = re.compile(r"(\d{1,15})\D{0,20}$")


class RowMatch(NamedTuple):
    """For each row of the old table."""

    moved: Integers  # its position in the new one; -1 if it is gone
    doubtful: Mask  # it was placed, but another row might be the right one

    @staticmethod
    def certain(moved: Integers) -> "RowMatch":
        return RowMatch(moved, np.zeros(len(moved), bool))


def positions(wanted: Integers, among: Integers) -> Integers:
    """Where each of `wanted` is in the sorted `among`; -1 where it is not."""
    places = np.searchsorted(among, wanted)
    return np.where(np.append(among, -2)[places] == wanted, places, -1)


def match_rows(old: Table, new: Table) -> RowMatch:
    shared = [each.name for each in old.columns if each.name in new and new[each.name].kind == each.kind]
    if not shared or not old.n_rows or not new.n_rows:
        return RowMatch.certain(np.full(old.n_rows, -1))
    with np.errstate(all="ignore"):
        counters = frozenset(name for name in shared if _may_be_renumbered(old[name], new[name]))
    unmoved = frozenset(name for name in counters if _is_unmoved(old[name], new[name]))
    old_keys, new_keys = (_keys(table, set(shared) - counters, None) for table in (old, new))

    def aligned(ignored: frozenset[str]) -> RowMatch:
        used = counters - ignored
        return _align(_keys(old, used, old_keys), _keys(new, used, new_keys), bool(ignored))

    best = aligned(frozenset())
    for ignored in dict.fromkeys([unmoved, counters]):
        if 0 < len(ignored) < len(shared):
            rival = aligned(ignored)
            if _score(rival) > _score(best):
                best = rival
            elif _score(rival) == _score(best) and ignored == unmoved:  # they may have been renumbered
                doubtful = best.doubtful | rival.doubtful | (best.moved != rival.moved)
                best = RowMatch(best.moved, doubtful & (best.moved >= 0))
    return _with_changed_rows(best, old, new, [name for name in shared if name not in counters])


def _may_be_renumbered(old: Column, new: Column) -> bool:
    """Whether most rows of both count on by one step. A new gap shows that rows keep their numbers."""
    before, after = _steps(old), _steps(new)
    first = before[:SAMPLE_ROWS]
    values, counts = np.unique(first[np.abs(first) > 0], return_counts=True)
    if not len(values):
        return False
    step = values[counts.argmax()]
    regular = all(2 * np.count_nonzero(steps == step) >= len(steps) for steps in (before, after))
    return regular and bool(np.count_nonzero(after / step > 1) <= np.count_nonzero(before / step > 1))


def _steps(column: Column) -> Floats:
    """From each row to the next, as in 1, 2, 3. Of labels such as S1, S2, S3, only the first are read."""
    checkpoint()
    numbers = column.values
    if column.kind == "category":
        texts = map(column.spell, numbers[:SAMPLE_ROWS])
        found = (_LAST_NUMBER.search(text[-40:]) for text in texts)
        numbers = np.array([float(match[1]) if match else np.nan for match in found])
    return np.diff(numbers).round(9)


def _is_unmoved(old: Column, new: Column) -> bool:
    n_rows = min(len(old.values), len(new.values))
    return np.array_equal(_hashes(old)[:n_rows], _hashes(new)[:n_rows])


def _hashes(column: Column) -> Integers:
    checkpoint()
    if column.kind == "category":
        return np.array([*(hash(level) for level in column.levels), 0])[column.values]
    return pd.util.hash_array(np.where(column.empty, np.inf, column.at_limits() + 0.0)).view(np.int64)


def _keys(table: Table, names: Iterable[str], start: Integers | None) -> Integers:
    """A hash of each row's cells in these columns, and of its hash so far."""
    keys = np.zeros(table.n_rows, np.int64) if start is None else start
    for name in sorted(names):
        keys = pd.util.hash_array(keys ^ _hashes(table[name])).view(np.int64)
    return keys


def _align(old: Integers, new: Integers, without_counters: bool) -> RowMatch:
    """As in a diff, the common prefix and suffix come first. The rows between are paired by their keys."""
    shorter = min(len(old), len(new))
    prefix = int(np.append(old[:shorter] != new[:shorter], True).argmax())
    longest_suffix = int(np.append(old[::-1][:shorter] != new[::-1][:shorter], True).argmax())
    suffix = min(longest_suffix, shorter - prefix)
    moved, doubtful = np.arange(len(old)), np.zeros(len(old), bool)
    moved[prefix:] += len(new) - len(old)
    if len(new) < len(old):  # where the two overlap, any of the equal rows may be the deleted one
        doubtful[shorter - longest_suffix : prefix] = True
    middle = slice(prefix, len(old) - suffix)
    places, n_old, n_new = _pair(old[middle], new[prefix : len(new) - suffix])
    moved[middle] = np.where(places < 0, -1, places + prefix)
    doubtful[middle] = n_old != n_new
    if without_counters:  # were one an identity after all, equal cells elsewhere would be a coincidence
        chained = _chained(moved)
        alone = ~(np.append(chained, False) | np.append(False, chained))
        doubtful[middle] |= (n_old > 1) | alone[middle]
    return RowMatch(moved, doubtful & (moved >= 0))


def _pair(old: Integers, new: Integers) -> tuple[Integers, Integers, Integers]:
    """The k-th old row with a key goes to the k-th new one. Also how often each side has that key."""
    checkpoint()
    old_order, new_order = np.argsort(old, kind="stable"), np.argsort(new, kind="stable")
    keys, others = old[old_order], new[new_order]
    first, other_first = keys.searchsorted(keys), others.searchsorted(keys)
    n_old, n_new = keys.searchsorted(keys, "right") - first, others.searchsorted(keys, "right") - other_first
    rank = np.arange(len(keys)) - first
    paired = np.empty((3, len(old)), np.intp)
    paired[:, old_order] = (
        np.append(new_order, -1)[np.where(rank < n_new, other_first + rank, -1)],
        n_old,
        n_new,
    )
    return paired[0], paired[1], paired[2]


def _chained(moved: Integers) -> Mask:
    """For each row but the last, whether the next one still follows it."""
    return (np.diff(moved) == 1) & (moved[:-1] >= 0)


def _score(match: RowMatch) -> int:
    """The rows that were placed, and the neighbours that were kept together."""
    return int(np.count_nonzero(match.moved >= 0) + np.count_nonzero(_chained(match.moved)))


def _with_changed_rows(match: RowMatch, old: Table, new: Table, names: list[str]) -> RowMatch:
    """An unmatched row is looked for as far below the last matched row as it was before."""
    moved, rows, free = match.moved.copy(), np.arange(old.n_rows), np.ones(new.n_rows + 1, bool)
    free[moved], free[-1] = False, False
    anchor = np.maximum.accumulate(np.where(moved < 0, -1, rows))
    guess = np.minimum(np.where(anchor < 0, -1, moved[anchor]) + rows - anchor, new.n_rows)
    tried = np.flatnonzero((moved < 0) & free[guess])
    if not len(tried):
        return match
    alike, identified = np.zeros(len(tried), np.intp), np.zeros(len(tried), bool)
    for name in names:
        hashes = _hashes(old[name])
        same = hashes[tried] == _hashes(new[name])[guess[tried]]
        ordered = np.sort(hashes)
        unique = ordered.searchsorted(hashes[tried], "right") - ordered.searchsorted(hashes[tried]) == 1
        alike, identified = alike + same, identified | (same & unique)
    # Sharing a group or a dose proves nothing: one of the cells must have been this row's alone.
    found = tried[identified & (2 * alike >= len(names))]
    moved[found] = guess[found]
    return RowMatch(moved, match.doubtful)
