"""Change a document's data, so that its exclusions and models stay with the right rows and columns."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.arrays import Integers
from engine.document import Analysis, Document
from engine.document.figure_style import with_parameters_renamed, with_series_renamed
from engine.document.first_model import first_model
from engine.document.settings import with_column_renamed, with_levels_relabelled
from engine.document.suitability import after_reading, after_stacking
from engine.formula.rewriting import name_tokens
from engine.problems import Refusal
from engine.table.editing import (
    NO_ROWS,
    apply_step,
    has_summaries,
    renamed_in,
    renamed_table,
    stacked_slots,
    with_summaries,
)
from engine.table.relabelling import relabelled, relabelled_in
from engine.table.replicates import has_groups
from engine.table.steps import Average, LeaveOut, OrderLevels, Relabel, RenameColumn, Stack, Step
from engine.table.table import Column, Table


def revise(document: Document, *steps: Step) -> Document:
    for step in steps:
        document = _revised(document, step)
    return document


def _revised(document: Document, step: Step) -> Document:
    table, data, excluded = document.table, document.data, document.excluded
    if len(excluded) and (isinstance(step, Average) or (isinstance(step, Stack) and has_summaries(data))):
        data = apply_step(data, LeaveOut(tuple(excluded.tolist())))
    document = replace(document, data=apply_step(data, step, excluded))
    match step:
        case OrderLevels():
            return _follow_order(document, table[step.column])
        case Average():
            row_filter = "" if step.condition == document.row_filter else document.row_filter
            document = replace(document, excluded=NO_ROWS, row_filter=row_filter)
            return after_reading(keep_meanings(document, table.names, document.table.names))
        case RenameColumn():
            return follow_rename(keep_meanings(document, table.names, (*table.names, step.name)), step)
        case Relabel():
            return follow_relabel(document, table[step.column], step)
        case Stack():
            untouched = document.analysis.model == first_model(table)
            return after_stacking(_follow_stack(document, table, step), step, untouched)
    return keep_meanings(document, table.names, document.table.names)


def with_exclusion(document: Document, rows: Integers, excluded: bool) -> Document:
    """Exclude or include rows, and with that take them out of the summaries or put them back."""
    document = document.exclude(rows) if excluded else document.include(rows)
    return replace(document, data=with_summaries(document.data, document.excluded))


def with_filter(document: Document, condition: str) -> Document:
    filtered = replace(document, row_filter=condition.strip())
    keep = replace(filtered, excluded=document.excluded[:0]).kept_rows()
    if keep is not None and not keep.any():
        raise Refusal(f"No row meets the condition {condition.strip()}.")
    return filtered


def keep_meanings(document: Document, before: Collection[str], after: Collection[str]) -> Document:
    """Each name in a model stays a column or a parameter, though the table has other columns."""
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
            if has_groups(step) or step.subject_name:  # replicates are pooled, but not groups or times
                model = model.grouped_by(step.group_name)
            if step.subject_name:
                with suppress(Refusal):  # a formula that cannot be read is the user's to mend
                    model = model.repeated_in(step.subject_name)
        return replace(analysis, model=model.with_columns_changed(both, document.table.names))

    rows = stacked_slots(before, step) % max(before.n_rows, 1)
    excluded = np.flatnonzero(np.isin(rows, document.excluded))
    return replace(document, analyses=tuple(map(follow, document.analyses)), excluded=excluded)


def _follow_order(document: Document, before: Column) -> Document:
    """The first level becomes the reference, unless one was chosen. The event of a response stays."""

    def follow(analysis: Analysis) -> Analysis:
        def of_others(name: str, _level: str) -> bool:
            return name != before.name

        if analysis.model.with_references(of_others) != analysis.model:
            return analysis
        model = analysis.model.with_levels_relabelled(before, document.table[before.name], str)
        return replace(analysis, model=model.with_references(of_others))

    return replace(document, analyses=tuple(map(follow, document.analyses)))


def follow_rename(document: Document, step: RenameColumn) -> Document:
    def renamed(rows: Table | None) -> Table | None:
        return renamed_table(rows, step) if rows and step.column in rows and step.name not in rows else rows

    def follow(analysis: Analysis) -> Analysis:
        model = analysis.model.with_column_renamed(step.column, step.name)
        return replace(
            analysis,
            model=model,
            settings=with_column_renamed(analysis.settings, step.column, step.name),
            styles=with_parameters_renamed(analysis.styles, {step.column: step.name}),
            new_rows=renamed(analysis.new_rows),
            unknowns=renamed(analysis.unknowns),
        )

    return replace(
        document,
        analyses=tuple(map(follow, document.analyses)),
        row_filter=renamed_in(document.row_filter, step),
        truths=tuple(replace(each, equation=renamed_in(each.equation, step)) for each in document.truths),
    )


def follow_relabel(document: Document, before: Column, step: Relabel) -> Document:
    after = document.table[step.column]
    others = [column for column in document.table.columns if column is not after]

    def series_ids(old: str) -> tuple[str, ...]:
        """A label that another column has too may be that column's series."""
        new = step.new_label(old) if old in before.levels else old
        return (old, new) if any(old in column.levels for column in others) else (new,)

    def follow(analysis: Analysis) -> Analysis:
        model, rows = analysis.model.with_levels_relabelled(before, after, step.new_label), analysis.new_rows
        if rows is not None and step.column in rows and rows[step.column].kind == "category":
            rows = rows.with_column(relabelled(rows[step.column], step))
        return replace(
            analysis,
            model=model.with_expressions(lambda text: relabelled_in(text, step)),
            settings=with_levels_relabelled(analysis.settings, step.column, step.new_label),
            styles=with_series_renamed(analysis.styles, series_ids),
            new_rows=rows,
        )

    analyses = tuple(map(follow, document.analyses))
    return replace(document, analyses=analyses, row_filter=relabelled_in(document.row_filter, step))
