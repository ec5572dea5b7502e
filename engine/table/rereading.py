"""Carry a dataset's steps over to its file as it is now, or as other options read it."""

from dataclasses import replace

import numpy as np

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.dataset import Dataset
from engine.table.editing import apply_step, stacked_slots
from engine.table.matching import RowMatch, match_rows, positions
from engine.table.other_cells import has_own_rows, reads_other_cells
from engine.table.source import Note
from engine.table.steps import SetCells, Stack, Step
from engine.table.table import Table
from engine.wording import quoted, row_listing

IN_DOUBT = "the file has changed, and another row might be the one that you meant"
LEFT_BEHIND = Note("Your corrections were to other cells of the file. Undo goes back to those.", True)


def carry_over(old: Dataset, fresh: Dataset) -> tuple[Dataset, RowMatch]:
    """The fresh data after the old data's steps, and where the old table's rows are in it."""
    same_cells, other_cells = _same_cells(old, fresh), reads_other_cells(old.source, fresh.source)
    if other_cells:
        moved, doubtful = RowMatch.certain(np.full(old.imported.n_rows, -1))
    elif (
        same_cells and old.source and fresh.source and has_own_rows(old.source) and has_own_rows(fresh.source)
    ):
        moved, doubtful = RowMatch.certain(positions(old.source.file_rows, fresh.source.file_rows))
    else:
        moved, doubtful = match_rows(old.imported, fresh.imported)
    before, after = Dataset.from_table(old.name, old.imported), fresh
    notes: list[Note] = []
    for step in old.steps:
        checkpoint()
        earlier, before = before, apply_step(before, step)
        new_step: Step | None = step
        if isinstance(step, SetCells):
            added = before.table.n_rows - earlier.table.n_rows
            moved = np.append(moved, np.arange(added) + after.table.n_rows)
            doubtful = np.append(doubtful, np.zeros(added, bool))
            was = None if same_cells else earlier.table
            if other_cells:  # rows that were typed in stay behind too
                new_step, moved[:] = None, -1
                notes.append(LEFT_BEHIND)
            else:
                new_step = _moved_cells(step, RowMatch(moved, doubtful), was, after.table, notes)
        changed = _applied(after, new_step, notes) if new_step else after
        if isinstance(step, Stack):
            which, rows = np.divmod(stacked_slots(earlier.table, step), max(earlier.table.n_rows, 1))
            slots = np.where(moved[rows] < 0, -1, which * after.table.n_rows + moved[rows])
            moved, doubtful = positions(slots, stacked_slots(after.table, step)), doubtful[rows]
        after = changed
        moved = np.where(moved < after.table.n_rows, moved, -1)
    data = replace(after, notes=(*after.notes, *dict.fromkeys(notes)))
    return data, RowMatch(moved, doubtful & (moved >= 0))


def _same_cells(old: Dataset, fresh: Dataset) -> bool:
    one, other = old.source, fresh.source
    return bool(one and other and (one.path, one.stamp) == (other.path, other.stamp))


def _applied(data: Dataset, step: Step, notes: list[Note]) -> Dataset:
    try:
        return apply_step(data, step)
    except Refusal as refusal:
        if isinstance(step, Stack):
            message = f"The columns can no longer be stacked, so nothing was changed. {refusal.message}"
            raise Refusal(message) from refusal
        text = f"Your change to {quoted(step.column)} was not made again. {refusal.message}"
        notes.append(Note(text, True, redacted="A change to the table was not made again after a reload."))
        return data


def _moved_cells(
    step: SetCells, rows: RowMatch, was: Table | None, now: Table, notes: list[Note]
) -> SetCells | None:
    """A correction holds only while its row is there and the file still has the value that it corrected."""
    kept, lost, doubtful = [], [], []
    for row, text in zip(step.rows, step.texts, strict=True):
        place = int(rows.moved[row])
        compared = was is not None and row < was.n_rows and 0 <= place < now.n_rows and step.column in now
        if place < 0 or (was and compared and was[step.column].text(row) != now[step.column].text(place)):
            lost.append(row)
        else:
            kept.append((place, text))
            doubtful += [place] if rows.doubtful[row] else []
    name = quoted(step.column)
    if lost:
        text = f"Dropped your correction of {name} in former {row_listing(np.array(lost))}: it changed."
        notes.append(Note(text, True, redacted="A correction was dropped in a reload, as its cell changed."))
    if doubtful:
        where = f"in {row_listing(np.unique(doubtful))}: {IN_DOUBT}."
        notes.append(
            Note(f"Check your correction of {name} {where}", True, redacted=f"Check the correction {where}")
        )
    if not kept:
        return None
    return SetCells(step.column, tuple(row for row, _ in kept), tuple(text for _, text in kept))
