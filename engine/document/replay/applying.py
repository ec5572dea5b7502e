"""New work on other data, made by the steps and with the models of the sheet in view."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from engine.document.compositions import PlotSource, with_sources
from engine.document.document import Analysis, Document
from engine.document.edits import keep_meanings, revise
from engine.document.replay.columns import (
    Answers,
    OneColumnStep,
    matched_columns,
    mentioned,
    needed_columns,
    restacked,
    under_other_headings,
)
from engine.document.replay.reading import LAYOUT, noted, read_alike
from engine.document.sharing import pruned
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.dataset import Dataset
from engine.table.editing import apply_step
from engine.table.importing import AUTOMATIC, open_dataset
from engine.table.ordering import keeping_orders
from engine.table.replicates import split_names
from engine.table.source import ImportOptions, Note
from engine.table.steps import (
    AddColumn,
    LeaveOut,
    MapPlate,
    RemoveColumn,
    RenameColumn,
    SetCells,
    Stack,
    Step,
)
from engine.table.table import Table
from engine.wording import listing, quoted

NO_ANSWERS = Answers()


def applied(
    document: Document, path: Path, chosen: ImportOptions = AUTOMATIC, answers: Answers = NO_ANSWERS
) -> Document:
    """`chosen` may name a sheet and a block. Raises Mismatch for columns that need `answers`."""
    old = _with_every_step(document.data)
    needed = needed_columns(
        replace(document, data=old), [step for step in old.steps if not _names_rows(step)]
    )
    data = read_alike(old, path, chosen, needed)
    names = matched_columns(old.imported, data.table, needed, answers)
    data = _with_earlier_kinds(old, data, needed, names)
    for was, now in names.items():
        data = apply_step(data, RenameColumn(now, was))
    data = _replayed(old, data, answers)
    data = replace(data, table=keeping_orders(data.table, document.table))
    data = noted(data, *_left_behind(document, data.table))
    sheet = data.source.sheet if data.source else None

    def follow(plot: PlotSource) -> PlotSource | None:
        return replace(plot, sheet=sheet) if plot.sheet == document.name else None

    fresh = Document(
        data,
        tuple(_without_rows(each, data.table) for each in document.analyses),
        document.current,
        report=document.report,
        view=document.view,
        compositions=with_sources(document.compositions, follow),
        table_format=document.table_format,
    )
    fresh = keep_meanings(fresh, document.table.names, data.table.names)
    return _with_new_names(_filtered(fresh, document.row_filter), names)


def _with_every_step(data: Dataset) -> Dataset:
    """A copy for sharing has computed columns without their steps."""
    held = {name: expression for name, expression in data.computed if name in data.imported}
    if not held or any(isinstance(step, AddColumn) and step.column in held for step in data.steps):
        return data
    imported = data.imported.select(name for name in data.imported.names if name not in held)
    return replace(data, imported=imported, steps=(*(AddColumn(*pair) for pair in held.items()), *data.steps))


def _names_rows(step: Step) -> bool:
    """Such a step belongs to one file."""
    return hasattr(step, "rows")


def _with_earlier_kinds(
    old: Dataset, data: Dataset, needed: Collection[str], names: Mapping[str, str]
) -> Dataset:
    """Else a dose with some words in it would enter a model as a category, or batch 1, 2, 3 as a number."""
    assert data.source is not None
    options = data.source.options
    kinds = {names.get(name, name): kind for name, kind in options.kinds}
    for column in (old.imported[name] for name in needed):
        name = names.get(column.name, column.name)
        if data.table[name].kind != column.kind and column.n_empty < old.imported.n_rows:
            kinds[name] = column.kind
    missing_in = tuple((names.get(name, name), code) for name, code in options.missing_in)
    limits = tuple((names.get(name, name), word, limit) for name, word, limit in options.limits)
    wanted = replace(options, kinds=tuple(kinds.items()), missing_in=missing_in, limits=limits)
    if wanted == options:
        return data
    again = open_dataset(data.source.path, replace(wanted, sheet=data.source.sheet))
    return noted(again, *(note for note in data.notes if note.code == LAYOUT))


def _replayed(old: Dataset, data: Dataset, answers: Answers) -> Dataset:
    before, stacks = Dataset.from_table(old.name, old.imported), sum(isinstance(s, Stack) for s in old.steps)
    strangers = under_other_headings(old.imported, data.imported)
    for step in old.steps:
        checkpoint()
        if isinstance(step, Stack):
            data = _stacked(data, step, restacked(step, before.table, data.table, answers))
            stacks -= 1
        elif not _names_rows(step) and not _is_moot(step, data.table, strangers):
            data = _stepped(data, step)
        if stacks:  # only they look at the earlier table
            before = apply_step(before, step)
    return data


def _is_moot(step: Step, table: Table, strangers: set[str]) -> bool:
    """Its column is not there. Had a model needed that, it would have been asked for."""
    if isinstance(step, RemoveColumn) and step.column in strangers:
        return True
    return isinstance(step, OneColumnStep) and step.column not in table


def _stepped(data: Dataset, step: Step) -> Dataset:
    try:
        return apply_step(data, step)
    except Refusal as refusal:
        raise Refusal(f"A step that prepared the earlier data fails on these. {refusal.message}") from refusal


def _stacked(data: Dataset, before: Stack, step: Stack) -> Dataset:
    data = _stepped(data, step)
    if step.columns == before.columns:
        return data
    split = split_names(step)
    names = listing([*map(quoted, dict.fromkeys(split[0] if split else step.columns))], 3)
    text = f"Stacked the replicates of {names}." if split else f"Stacked other columns than before: {names}."
    return noted(data, Note(text, not split, redacted="Other columns were stacked than in the earlier data."))


def _left_behind(document: Document, table: Table) -> Iterator[Note]:
    parts = {
        "exclusions": len(document.excluded)
        or any(isinstance(step, LeaveOut) for step in document.data.steps),
        "typed cells": any(isinstance(step, SetCells) for step in document.data.steps),
        "unknowns": any(each.unknowns for each in document.analyses),
        "rows to predict": any(each.new_rows for each in document.analyses),
        "plots of other sheets": any(
            plot.sheet != document.name for each in document.compositions for plot in each.plots
        ),
    }
    if left := [part for part, present in parts.items() if present]:
        yield Note(f"The {listing(left)} of the earlier work were not carried over.")
    if any(isinstance(step, MapPlate) for step in document.data.steps):
        yield Note("The plate map is that of the earlier work, with its samples and concentrations.")
    labels = {pair for each in document.analyses for pair in each.model.labels.items()}
    for name, label in sorted(labels):
        if name in table and table[name].kind == "category" and label not in table[name].levels:
            text = f"{quoted(name)} has no level {quoted(label)} here, so the estimates may refer to another."
            yield Note(text, True, redacted="A level that the earlier models named is not in these data.")


def _without_rows(analysis: Analysis, table: Table) -> Analysis:
    """A marked point, too, stands for something in the earlier data."""
    styles = {
        figure: replace(style, annotations=tuple(each for each in style.annotations if each.kind != "point"))
        for figure, style in analysis.styles.items()
    }
    return pruned(replace(analysis, new_rows=None, unknowns=None, styles=styles), table, set())


def _filtered(document: Document, condition: str) -> Document:
    """A filter that names an earlier group must not hide all the new ones."""
    filtered = replace(document, row_filter=condition)
    keep = filtered.kept_rows()
    if keep is None or keep.any():
        return filtered
    text = f"No row meets the filter {condition}, so it was dropped and all rows are used."
    note = Note(text, True, redacted="The earlier filter was dropped, since no row meets it.")
    return replace(document, data=noted(document.data, note))


def _with_new_names(document: Document, names: Mapping[str, str]) -> Document:
    """The steps ran under the earlier names. A new name may hold a new unit, so the results must show it."""
    for was, now in names.items():
        if was not in document.table or now in document.table:
            continue
        there, back = RenameColumn(now, was), RenameColumn(was, now)
        document = revise(document, back)
        others = tuple(step for step in document.data.steps if step not in (there, back))
        if not any({was, now} & mentioned(step) for step in others):
            document = replace(document, data=replace(document.data, steps=others))
    return document
