"""Change a document's data, so that its exclusions and models stay with the right rows and columns."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from engine.document import Analysis, Document
from engine.formula.rewriting import name_tokens
from engine.models.renaming import with_column_renamed, with_columns_changed
from engine.problems import Refusal
from engine.table.editing import apply_step, renamed_in, renamed_table, stacked_slots
from engine.table.importing.opening import load
from engine.table.rereading import carry_over
from engine.table.source import ImportOptions, Note
from engine.table.steps import RenameColumn, Stack, Step
from engine.table.table import Table
from engine.wording import row_listing


def revise(document: Document, *steps: Step) -> Document:
    for step in steps:
        table = document.table
        document = replace(document, data=apply_step(document.data, step))
        if isinstance(step, RenameColumn):
            document = _follow_rename(_keep_meanings(document, table.names, (*table.names, step.name)), step)
        elif isinstance(step, Stack):
            document = _follow_stack(document, table, step)
        else:
            document = _keep_meanings(document, table.names, document.table.names)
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
    changed = replace(document, data=data, excluded=np.unique(moved[moved >= 0]))
    return _keep_meanings(changed, document.table.names, data.table.names)


def _keep_meanings(document: Document, before: Collection[str], after: Collection[str]) -> Document:
    if before == after:
        return document
    analyses = (
        replace(each, model=with_columns_changed(each.model, before, after)) for each in document.analyses
    )
    return replace(document, analyses=tuple(analyses))


def _follow_stack(document: Document, before: Table, step: Stack) -> Document:
    """A model that read one of the stacked columns now reads them all."""
    both = (*before.names, *document.table.names)

    def follow(analysis: Analysis) -> Analysis:
        model = with_columns_changed(analysis.model, before.names, both)
        read = {token.text for token in name_tokens(model.formula)}.intersection(step.columns)
        if len(read) == 1:
            model = with_column_renamed(model, read.pop(), step.value_name)
        return replace(analysis, model=with_columns_changed(model, both, document.table.names))

    rows = stacked_slots(before, step) % max(before.n_rows, 1)
    excluded = np.flatnonzero(np.isin(rows, document.excluded))
    return replace(document, analyses=tuple(map(follow, document.analyses)), excluded=excluded)


def _follow_rename(document: Document, step: RenameColumn) -> Document:
    def follow(analysis: Analysis) -> Analysis:
        model, rows = with_column_renamed(analysis.model, step.column, step.name), analysis.new_rows
        if rows is not None and step.column in rows and step.name not in rows:
            rows = renamed_table(rows, step)
        return replace(analysis, model=model, new_rows=rows)

    return replace(
        document,
        analyses=tuple(map(follow, document.analyses)),
        row_filter=renamed_in(document.row_filter, step),
        truths=tuple(replace(each, equation=renamed_in(each.equation, step)) for each in document.truths),
    )
