"""Change or remove a step that was made earlier. The later ones are made again."""

from dataclasses import replace

import numpy as np

from engine.document import Document
from engine.document.edits import follow_relabel, follow_rename, keep_meanings
from engine.document.suitability import after_reading
from engine.problems import Refusal
from engine.table.editing import with_summaries
from engine.table.ordering import keeping_orders
from engine.table.rereading import before_step, with_steps
from engine.table.steps import Average, LeaveOut, OrderLevels, Relabel, RenameColumn, Stack, Step
from engine.wording import row_listing


def as_before(document: Document, step: Step) -> Document:
    """With the table that the step was made on, for a form to show."""
    return replace(document, data=before_step(document.data, _place(document, step)))


def with_step_replaced(document: Document, old: Step, new: Step | None) -> Document:
    """Refused if a later step, a correction or an exclusion would be lost."""
    place, before = _place(document, old), document.table
    steps: list[Step | None] = list(document.data.steps)
    steps[place], restored = new, np.empty(0, np.intp)
    if new is None and place and isinstance(leaving := steps[place - 1], LeaveOut):
        steps[place - 1] = None
        if isinstance(old, Average):
            restored = np.array(leaving.rows, np.intp)
            if any(isinstance(step, Stack | Average) for step in steps[place:]):
                raise Refusal(
                    "First remove the later steps that stack or average, or exclusions would be lost."
                )
    data, rows = with_steps(document.data, steps)
    moved = rows.moved[document.excluded]
    if len(lost := document.excluded[moved < 0]):
        raise Refusal(f"The exclusion of {row_listing(lost)} would be lost. Include those rows first.")
    if not isinstance(old, OrderLevels | Relabel):
        data = replace(data, table=keeping_orders(data.table, before))
    excluded = np.union1d(moved, restored)
    changed = replace(document, data=with_summaries(data, excluded), excluded=excluded)
    changed = _followed(changed, document, old, new)
    return after_reading(changed)


def _place(document: Document, step: Step) -> int:
    for place, each in enumerate(document.data.steps):
        if each is step:
            return place
    raise Refusal("That step is no longer among the steps.")


def _followed(changed: Document, earlier: Document, old: Step, new: Step | None) -> Document:
    """Models and the filter take the names and labels that the table has now."""
    before, table = earlier.table, changed.table
    if isinstance(old, RenameColumn):
        name = new.name if isinstance(new, RenameColumn) else old.column
        if old.name in before and name in table and name not in before:
            changed = keep_meanings(changed, before.names, (*before.names, name))
            return follow_rename(changed, RenameColumn(old.name, name))
    if isinstance(old, Relabel) and old.column in table and old.column in before:
        now = new.new_label if isinstance(new, Relabel) else str
        labels = {old.new_label(label): now(label) for label, _ in (*old.labels, *_labels(new))}
        gone = tuple(pair for pair in labels.items() if pair[0] != pair[1])
        if table[old.column].levels:
            changed = follow_relabel(changed, before[old.column], Relabel(old.column, gone))
    if isinstance(old, Average) and new is None and not changed.row_filter:
        changed = replace(changed, row_filter=old.condition)
    return keep_meanings(changed, before.names, table.names)


def _labels(step: Step | None) -> tuple[tuple[str, str], ...]:
    return step.labels if isinstance(step, Relabel) else ()
