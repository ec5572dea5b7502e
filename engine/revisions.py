"""Change a document's data, so that its exclusions and models stay with the right rows and columns."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from engine.document import Analysis, Document
from engine.problems import Refusal
from engine.table.editing import apply_step, renamed_in, stacked_slots
from engine.table.importing.opening import load
from engine.table.rereading import carry_over
from engine.table.source import ImportOptions, Note
from engine.table.steps import RenameColumn, Stack, Step
from engine.table.table import Table
from engine.wording import row_listing

_EXPRESSION_FIELDS = ("formula", "offset")
_COLUMN_FIELDS = ("weights", "trials", "group")


def revise(document: Document, *steps: Step) -> Document:
    for step in steps:
        table = document.table
        document = replace(document, data=apply_step(document.data, step))
        if isinstance(step, Stack):
            rows = stacked_slots(table, step) % max(table.n_rows, 1)
            document = replace(document, excluded=np.flatnonzero(np.isin(rows, document.excluded)))
        elif isinstance(step, RenameColumn):
            document = replace(
                document,
                analyses=tuple(_follow(analysis, step) for analysis in document.analyses),
                row_filter=renamed_in(document.row_filter, step),
                truths=tuple(
                    replace(each, equation=renamed_in(each.equation, step)) for each in document.truths
                ),
            )
    return document


def with_filter(document: Document, condition: str) -> Document:
    filtered = replace(document, row_filter=condition.strip())
    keep = replace(filtered, excluded=document.excluded[:0]).kept_rows()
    if keep is not None and not keep.any():
        raise Refusal(f"No row meets the condition {condition.strip()}.")
    return filtered


def reread(document: Document, options: ImportOptions | None = None, path: str | None = None) -> Document:
    """Read the file again, with other options or from another place if those are given."""
    source = document.data.source
    if source is None:
        raise Refusal("This table did not come from a file.")
    options = options or replace(source.options, sheet=source.sheet)
    carried = carry_over(document.data, load(path or source.path, source.pasted, options))
    data, moved = carried.data, carried.moved[document.excluded]
    if len(lost := document.excluded[moved < 0]):
        text = (
            f"What was {row_listing(lost)} is no longer excluded: it is gone from the table, or has changed."
        )
        data = replace(data, notes=(*data.notes, Note(text, True)))
    return replace(document, data=data, excluded=np.unique(moved[moved >= 0]))


def _follow(analysis: Analysis, step: RenameColumn) -> Analysis:
    def name(old: Any) -> Any:
        return step.name if old == step.column else old

    changes: dict[str, Any] = {}
    for field in fields(analysis.model):
        value = getattr(analysis.model, field.name)
        if value and field.name in _EXPRESSION_FIELDS:
            changes[field.name] = renamed_in(value, step)
        elif field.name in _COLUMN_FIELDS:
            changes[field.name] = name(value)
        elif field.name == "references":
            changes[field.name] = tuple((name(column), level) for column, level in value)
    rows = analysis.new_rows
    if rows is not None and step.name not in rows:
        rows = Table(tuple(replace(column, name=name(column.name)) for column in rows.columns), rows.n_rows)
    return replace(analysis, model=replace(analysis.model, **changes), new_rows=rows)
