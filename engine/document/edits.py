"""Change a document's data, so that its exclusions and models stay with the right rows and columns."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from engine.document import Analysis, Document
from engine.formula.rewriting import name_tokens, respelled
from engine.formula.spelling import quote_name
from engine.models.spec import Model
from engine.problems import Refusal
from engine.table.dataset import Dataset, SheetLeft
from engine.table.editing import apply_step, renamed_in, renamed_table, stacked_slots
from engine.table.importing.opening import load
from engine.table.relabelling import relabelled, relabelled_in
from engine.table.replicates import has_groups
from engine.table.rereading import carry_over
from engine.table.source import ImportOptions, Note, Source
from engine.table.steps import Relabel, RenameColumn, Stack, Step
from engine.table.table import Column, Table
from engine.wording import row_listing


def revise(document: Document, *steps: Step) -> Document:
    for step in steps:
        document = _sparing_other_sheets(document, _revised(document, step))
    return document


def _revised(document: Document, step: Step) -> Document:
    table = document.table
    document = replace(document, data=apply_step(document.data, step))
    match step:
        case RenameColumn():
            return _follow_rename(_keep_meanings(document, table.names, (*table.names, step.name)), step)
        case Relabel():
            return _follow_relabel(document, table[step.column], step)
        case Stack():
            return _follow_stack(document, table, step)
    return _keep_meanings(document, table.names, document.table.names)


def _sparing_other_sheets(before: Document, after: Document) -> Document:
    """A model that followed a change is split in two if another sheet needs it as it was."""
    for index, (old, new) in enumerate(zip(before.analyses, after.analyses, strict=True)):
        if old.model == new.model or not serves_other_sheet(before, old):
            continue
        spared = replace(old, model=old.model.with_columns_changed(before.table.names, after.table.names))
        after = replace(after, analyses=(*after.analyses[:index], spared, *after.analyses[index + 1 :]))
        if spared.model != new.model and columns_read(old.model, before) <= set(before.table.names):
            added = after.add(replace(new, name=after.unused_name(new.name)))
            after = added if index == after.current else replace(added, current=after.current)
    return after


def columns_read(model: Model, document: Document) -> set[str]:
    """The names in the formula that are columns, of this sheet or of one that was left."""
    tables = [document.table, *(sheet.data.table for sheet in document.data.other_sheets)]
    tokens = name_tokens(model.formula)
    return {t.text for t in tokens if t.kind == "column" or any(t.text in table for table in tables)}


def serves_other_sheet(document: Document, analysis: Analysis) -> bool:
    """Whether a sheet that was left has all the columns of this model."""
    if not document.data.other_sheets:
        return False
    read = columns_read(analysis.model, document)
    return bool(read) and any(read <= set(sheet.data.table.names) for sheet in document.data.other_sheets)


def with_filter(document: Document, condition: str) -> Document:
    filtered = replace(document, row_filter=condition.strip())
    keep = replace(filtered, excluded=document.excluded[:0]).kept_rows()
    if keep is not None and not keep.any():
        raise Refusal(f"No row meets the condition {condition.strip()}.")
    return filtered


def reread(document: Document, options: ImportOptions | None = None, path: str | None = None) -> Document:
    """Read the file again, with other options or from another place if those are given."""
    source = _source(document)
    options = options or replace(source.options, sheet=source.sheet)
    options = replace(options, sheet=options.sheet or source.sheet)
    if options.sheet != source.sheet:
        left = _sheet_left(document, options.sheet)
        if left is None:
            return _on_new_sheet(document, load(path or source.path, source.pasted, options))
        document = _on_sheet(document, left)
    carried = carry_over(document.data, load(path or source.path, source.pasted, options))
    data, moved = carried.data, carried.moved[document.excluded]
    if len(lost := document.excluded[moved < 0]):
        text = (
            f"What was {row_listing(lost)} is no longer excluded: it is gone from the table, or has changed."
        )
        data = replace(data, notes=(*data.notes, Note(text, True)))
    changed = replace(document, data=data, excluded=np.unique(moved[moved >= 0]))
    return _keep_meanings(changed, document.table.names, data.table.names)


def choose_sheet(document: Document, sheet: str) -> Document:
    """Go to another sheet: as it was left, which needs no file, or else as the importer finds it."""
    source, left = _source(document), _sheet_left(document, sheet)
    if left is None:
        return reread(document, ImportOptions(sheet=sheet))
    back = _on_sheet(document, left)
    if (_source(back).path, _source(back).stamp) == (source.path, source.stamp):
        return back
    try:
        return reread(back, path=source.path)
    except Refusal as refusal:  # the work on that sheet must stay within reach
        note = Note(f"The file has changed, but this sheet is as you left it. {refusal.message}", True)
        return replace(back, data=replace(back.data, notes=tuple(dict.fromkeys([*back.data.notes, note]))))


def _source(document: Document) -> Source:
    if document.data.source is None:
        raise Refusal("This table did not come from a file.")
    return document.data.source


def _sheet_left(document: Document, name: str | None) -> SheetLeft | None:
    return next((sheet for sheet in document.data.other_sheets if sheet.name == name), None)


def _on_new_sheet(document: Document, data: Dataset) -> Document:
    """Another sheet is other data, however alike its rows are, so only the models come along."""
    return _on_sheet(document, SheetLeft(data, document.excluded[:0], "", document.analysis.name))


def _on_sheet(document: Document, sheet: SheetLeft) -> Document:
    data = document.data
    here = SheetLeft(
        replace(data, other_sheets=()), document.excluded, document.row_filter, document.analysis.name
    )
    others = (*(other for other in data.other_sheets if other is not sheet), here)
    names = [analysis.name for analysis in document.analyses]
    moved = replace(
        document,
        data=replace(sheet.data, other_sheets=others),
        excluded=sheet.excluded,
        row_filter=sheet.row_filter,
        current=names.index(sheet.model) if sheet.model in names else document.current,
    )
    return _without_backticks(_keep_meanings(moved, data.table.names, moved.table.names))


def _without_backticks(document: Document) -> Document:
    """A column that is back no longer needs the backticks that kept it from being a parameter."""
    spellings = {name: quote_name(name) for name in document.table.names}
    analyses = (
        replace(each, model=replace(each.model, formula=respelled(each.model.formula, spellings)))
        for each in document.analyses
    )
    return replace(document, analyses=tuple(analyses))


def _keep_meanings(document: Document, before: Collection[str], after: Collection[str]) -> Document:
    if before == after:
        return document
    analyses = (
        replace(each, model=each.model.with_columns_changed(before, after)) for each in document.analyses
    )
    return replace(document, analyses=tuple(analyses))


def _follow_stack(document: Document, before: Table, step: Stack) -> Document:
    """A model that read one of the stacked columns now reads them all."""
    both = (*before.names, *document.table.names)

    def follow(analysis: Analysis) -> Analysis:
        model = analysis.model.with_columns_changed(before.names, both)
        read = {token.text for token in name_tokens(model.formula)}.intersection(step.columns)
        if len(read) == 1:
            model = model.with_column_renamed(read.pop(), step.value_name)
            if has_groups(step):  # replicates are pooled, but the groups that they belong to are not
                model = model.grouped_by(step.group_name)
        return replace(analysis, model=model.with_columns_changed(both, document.table.names))

    rows = stacked_slots(before, step) % max(before.n_rows, 1)
    excluded = np.flatnonzero(np.isin(rows, document.excluded))
    return replace(document, analyses=tuple(map(follow, document.analyses)), excluded=excluded)


def _follow_rename(document: Document, step: RenameColumn) -> Document:
    def renamed(rows: Table | None) -> Table | None:
        return renamed_table(rows, step) if rows and step.column in rows and step.name not in rows else rows

    def follow(analysis: Analysis) -> Analysis:
        model = analysis.model.with_column_renamed(step.column, step.name)
        return replace(
            analysis, model=model, new_rows=renamed(analysis.new_rows), unknowns=renamed(analysis.unknowns)
        )

    return replace(
        document,
        analyses=tuple(map(follow, document.analyses)),
        row_filter=renamed_in(document.row_filter, step),
        truths=tuple(replace(each, equation=renamed_in(each.equation, step)) for each in document.truths),
    )


def _follow_relabel(document: Document, before: Column, step: Relabel) -> Document:
    after = document.table[step.column]

    def follow(analysis: Analysis) -> Analysis:
        model, rows = analysis.model.with_levels_relabelled(before, after, step.new_label), analysis.new_rows
        if rows is not None and step.column in rows and rows[step.column].kind == "category":
            rows = rows.with_column(relabelled(rows[step.column], step))
        return replace(
            analysis, model=replace(model, formula=relabelled_in(model.formula, step)), new_rows=rows
        )

    analyses = tuple(map(follow, document.analyses))
    return replace(document, analyses=analyses, row_filter=relabelled_in(document.row_filter, step))
