"""Carry a dataset's steps over to its file as it is now, or as other options read it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.averaging import averaged_rows
from engine.table.dataset import Dataset
from engine.table.editing import apply_step, left_out, stacked_slots
from engine.table.matching import RowMatch, match_rows, positions
from engine.table.ordering import keeping_orders
from engine.table.other_cells import has_own_rows, reads_other_cells
from engine.table.source import Note
from engine.table.steps import Average, LeaveOut, SetCells, Stack, Step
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
    imported = keeping_orders(fresh.imported, old.imported)
    fresh, notes = replace(fresh, imported=imported, table=imported), list[Note]()
    steps = [None if other_cells and isinstance(step, SetCells) else step for step in old.steps]
    notes += [LEFT_BEHIND] * (None in steps)
    after, rows = _replayed(old, fresh, RowMatch(moved, doubtful), steps, not same_cells, notes)
    table = keeping_orders(after.table, old.table)
    return replace(after, table=table, notes=(*after.notes, *dict.fromkeys(notes))), rows


def with_steps(old: Dataset, steps: Sequence[Step | None]) -> tuple[Dataset, RowMatch]:
    """The data with these in place of its steps, one for one. Unless all can be made, it is refused."""
    rows = RowMatch.certain(np.arange(old.imported.n_rows))
    return _replayed(old, before_step(old, 0), rows, steps, False, None)


def before_step(data: Dataset, place: int) -> Dataset:
    start = replace(data, table=data.imported, steps=(), computed=())
    return reduce(apply_step, data.steps[:place], start)


def _replayed(
    old: Dataset,
    after: Dataset,
    rows: RowMatch,
    steps: Sequence[Step | None],
    compare: bool,
    notes: list[Note] | None,
) -> tuple[Dataset, RowMatch]:
    """Make the old steps and the new side by side, to follow the rows. Without `notes`, nothing may fail."""
    (moved, doubtful), before = rows, before_step(old, 0)
    for place, (step, wanted) in enumerate(zip(old.steps, steps, strict=True)):
        checkpoint()
        earlier, before = before, apply_step(before, step)
        problems: list[Note] = []
        new_step = wanted
        if isinstance(step, SetCells):
            added = before.table.n_rows - earlier.table.n_rows
            moved = np.append(moved, np.arange(added) + after.table.n_rows if wanted else np.full(added, -1))
            doubtful = np.append(doubtful, np.zeros(added, bool))
        if isinstance(wanted, SetCells):
            was = earlier.table if compare else None
            new_step = _moved_cells(wanted, RowMatch(moved, doubtful), was, after.table, problems)
        elif isinstance(wanted, LeaveOut):
            new_step = _moved_exclusions(wanted, RowMatch(moved, doubtful), problems)
        if notes is None:
            changed = _insisted(after, new_step, place, bool(problems))
        else:
            notes += problems
            changed = _applied(after, new_step, notes) if new_step else after
        if isinstance(step, Stack):
            moved, doubtful = _after_stacking(RowMatch(moved, doubtful), earlier, step, after, new_step)
        elif isinstance(step, Average):
            moved, doubtful = _after_averaging(RowMatch(moved, doubtful), earlier, step, after, new_step)
        after = changed
        moved = np.where(moved < after.table.n_rows, moved, -1)
    return after, RowMatch(moved, doubtful & (moved >= 0))


def _after_stacking(
    rows: RowMatch, old: Dataset, step: Stack, new: Dataset, new_step: Step | None
) -> RowMatch:
    which, source = np.divmod(stacked_slots(old.table, step), max(old.table.n_rows, 1))
    if not isinstance(new_step, Stack):
        return RowMatch.certain(np.full(len(source), -1))
    places = {name: place for place, name in enumerate(new_step.columns)}
    which, moved = np.array([places.get(name, -1) for name in step.columns])[which], rows.moved[source]
    slots = np.where((moved < 0) | (which < 0), -1, which * new.table.n_rows + moved)
    return RowMatch(positions(slots, stacked_slots(new.table, new_step)), rows.doubtful[source])


def _after_averaging(
    rows: RowMatch, old: Dataset, step: Average, new: Dataset, new_step: Step | None
) -> RowMatch:
    """A mean goes where its replicates went, and is in doubt if they went different ways."""
    groups = averaged_rows(old.table, step, left_out(old))
    moved, doubtful = RowMatch.certain(np.full(groups.max() + 1, -1))
    if isinstance(new_step, Average) and set(new_step.by) == set(step.by):
        went = np.append(averaged_rows(new.table, new_step, left_out(new)), -1)[rows.moved]
        found = (groups >= 0) & (went >= 0)
        moved[groups[found]] = went[found]
        doubtful[groups[found & (went != moved[groups])]] = True
    return RowMatch(moved, doubtful)


def _insisted(data: Dataset, step: Step | None, place: int, lost_rows: bool) -> Dataset:
    try:
        if lost_rows:
            raise Refusal("Its rows would no longer be in the table.")
        return apply_step(data, step) if step else data
    except Refusal as refusal:
        message = f"Step {place + 1} could not be made then, so nothing was changed. {refusal.message}"
        raise Refusal(message) from refusal


def _moved_exclusions(step: LeaveOut, rows: RowMatch, notes: list[Note]) -> LeaveOut | None:
    old = np.array(step.rows, np.intp)
    moved = rows.moved[old]
    if len(lost := old[moved < 0]):
        text = f"Former {row_listing(lost)} of the data is gone or has changed, and is no longer left out."
        notes.append(Note(text, True))
    if len(doubtful := np.unique(moved[rows.doubtful[old] & (moved >= 0)])):
        notes.append(Note(f"Check the step that leaves out {row_listing(doubtful)}: {IN_DOUBT}.", True))
    return LeaveOut(tuple(np.unique(moved[moved >= 0]).tolist())) if len(lost) < len(old) else None


def _same_cells(old: Dataset, fresh: Dataset) -> bool:
    one, other = old.source, fresh.source
    return bool(one and other and (one.path, one.stamp) == (other.path, other.stamp))


def _applied(data: Dataset, step: Step, notes: list[Note]) -> Dataset:
    try:
        return apply_step(data, step)
    except Refusal as refusal:
        if isinstance(step, Stack | Average | LeaveOut):  # the steps after it are on other rows
            what = (
                "columns can no longer be stacked"
                if isinstance(step, Stack)
                else "rows can no longer be averaged"
            )
            message = f"The {what}, so nothing was changed. {refusal.message}"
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
