"""Carry a dataset's steps over to its file as it is now, or as other options read it.

A row is recognised by its cells, never by its position alone: rows get added, removed and sorted.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.arrays import Integers
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.dataset import Dataset
from engine.table.editing import apply_step, stacked_slots
from engine.table.source import Note
from engine.table.steps import SetCells, Stack, Step
from engine.table.table import Column, Table
from engine.wording import quoted, row_listing


@dataclass(frozen=True, eq=False)
class Carried:
    data: Dataset
    moved: Integers  # for each row of the old table, its position in the new one; -1 if it is gone


def carry_over(old: Dataset, fresh: Dataset) -> Carried:
    same_cells = _same_cells(old, fresh)
    if same_cells and old.source and fresh.source:
        moved = _positions(old.source.file_rows, fresh.source.file_rows)
    else:
        moved = _match_rows(old.imported, fresh.imported)
    before, after = Dataset.from_table(old.name, old.imported), replace(fresh, other_sheets=old.other_sheets)
    notes: list[Note] = []
    for step in old.steps:
        checkpoint()
        earlier, before = before, apply_step(before, step)
        new_step: Step | None = step
        if isinstance(step, SetCells):
            added = before.table.n_rows - earlier.table.n_rows
            moved = np.append(moved, np.arange(added) + after.table.n_rows)
            new_step = _moved_cells(step, moved, None if same_cells else earlier.table, after.table, notes)
        try:
            changed = apply_step(after, new_step) if new_step else after
        except Refusal as refusal:
            if isinstance(step, Stack):
                raise Refusal(
                    f"The columns can no longer be stacked, so nothing was changed. {refusal.message}"
                ) from refusal
            notes.append(
                Note(f"Your change to {quoted(step.column)} was not made again. {refusal.message}", True)
            )
            changed = after
        if isinstance(step, Stack):
            which, rows = np.divmod(stacked_slots(earlier.table, step), max(earlier.table.n_rows, 1))
            slots = np.where(moved[rows] < 0, -1, which * after.table.n_rows + moved[rows])
            moved = _positions(slots, stacked_slots(after.table, step))
        after = changed
        moved = np.where(moved < after.table.n_rows, moved, -1)
    return Carried(replace(after, notes=(*after.notes, *dict.fromkeys(notes))), moved)


def _same_cells(old: Dataset, fresh: Dataset) -> bool:
    one, other = old.source, fresh.source
    return bool(one and other and (one.path, one.stamp) == (other.path, other.stamp))


def _positions(wanted: Integers, among: Integers) -> Integers:
    """Where each of `wanted` is in the sorted `among`; -1 where it is not."""
    places = np.searchsorted(among, wanted)
    return np.where(np.append(among, -2)[places] == wanted, places, -1)


def _moved_cells(
    step: SetCells, moved: Integers, was: Table | None, now: Table, notes: list[Note]
) -> SetCells | None:
    """A correction holds only while its row is there and the file still has the value that it corrected."""
    kept, lost = [], []
    for row, text in zip(step.rows, step.texts, strict=True):
        place = int(moved[row])
        compared = was is not None and row < was.n_rows and 0 <= place < now.n_rows and step.column in now
        if place < 0 or (was and compared and was[step.column].text(row) != now[step.column].text(place)):
            lost.append(row)
        else:
            kept.append((place, text))
    if lost:
        rows = row_listing(np.array(lost))
        notes.append(
            Note(
                f"Dropped your correction of {quoted(step.column)} in former {rows}: it changed.",
                True,
            )
        )
    return (
        SetCells(step.column, tuple(row for row, _ in kept), tuple(text for _, text in kept))
        if kept
        else None
    )


def _match_rows(old: Table, new: Table) -> Integers:
    """Rows that are alike in every shared column; then rows that changed a little where they stood."""
    shared = [
        column.name for column in old.columns if column.name in new and new[column.name].kind == column.kind
    ]
    if not shared or not old.n_rows or not new.n_rows:
        return np.full(old.n_rows, -1)
    old_keys, new_keys = _keys(old, shared), _keys(new, shared)
    order = np.argsort(new_keys, kind="stable")
    places = _positions(old_keys, new_keys[order])
    moved = np.where(places < 0, -1, order[places])
    rows, free = np.arange(old.n_rows), np.ones(new.n_rows + 1, bool)
    free[moved], free[-1] = False, False
    # An unmatched row is looked for as far below the last matched row as it was before.
    anchor = np.maximum.accumulate(np.where(moved < 0, -1, rows))
    guess = np.minimum(np.where(anchor < 0, -1, moved[anchor]) + rows - anchor, new.n_rows)
    tried = np.flatnonzero((moved < 0) & free[guess])
    alike, telling = np.zeros(len(tried), np.intp), np.zeros(len(tried), bool)
    for name in shared:
        checkpoint()
        hashes = _hashes(old[name])
        same = hashes[tried] == _hashes(new[name])[guess[tried]]
        ordered = np.sort(hashes)
        unique = (
            np.searchsorted(ordered, hashes[tried], "right") - np.searchsorted(ordered, hashes[tried]) == 1
        )
        alike, telling = alike + same, telling | (same & unique)
    # Sharing a group or a dose proves nothing: one of the cells must have been this row's alone.
    found = tried[telling & (2 * alike >= len(shared))]
    moved[found] = guess[found]
    return moved


def _hashes(column: Column) -> Integers:
    if column.kind == "category":
        return np.array([*(hash(level) for level in column.levels), 0])[column.values]
    return pd.util.hash_array(np.where(column.missing, np.inf, column.values + 0.0)).view(np.int64)


def _keys(table: Table, names: list[str]) -> Integers:
    """A hash of each row's cells, and of how many rows like it come before."""
    keys = np.zeros(table.n_rows, np.int64)
    for name in names:
        checkpoint()
        keys = pd.util.hash_array(keys ^ _hashes(table[name])).view(np.int64)
    order = np.argsort(keys, kind="stable")
    keys[order] += np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return keys
