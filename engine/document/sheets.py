"""Read a document's file again, and go from sheet to sheet of a workbook."""

from dataclasses import replace

import numpy as np

from engine.document.document import Document, Worksheet
from engine.document.edits import keep_meanings
from engine.document.first_model import first_document
from engine.document.suitability import after_reading, suited_copies
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.editing import with_summaries
from engine.table.importing.opening import load
from engine.table.other_cells import reads_other_cells
from engine.table.rereading import IN_DOUBT, carry_over
from engine.table.source import ImportOptions, Note, Source
from engine.wording import row_listing


def reread(document: Document, options: ImportOptions | None = None, path: str | None = None) -> Document:
    """Read the file again, with other options or from another place if those are given."""
    source = _source(document)
    options = options or replace(source.options, sheet=source.sheet)
    options = replace(options, sheet=options.sheet or source.sheet)
    path = path or source.path
    fresh = load(path, source.pasted, options, source.more_paths_beside(path))
    if options.sheet != source.sheet:
        visited = _visited(document, options.sheet)
        if visited is None:
            return document.showing(_first_visit(document, fresh))
        document = document.showing(visited)
    data, rows = carry_over(document.data, fresh)
    moved, notes = rows.moved[document.excluded], list(data.notes)
    other_cells = reads_other_cells(document.data.source, fresh.source)
    if other_cells and len(moved):
        notes.append(Note("Your exclusions were of other cells of the file. Undo goes back to those.", True))
    elif len(lost := document.excluded[moved < 0]):
        text = (
            f"What was {row_listing(lost)} is no longer excluded: it is gone from the table, or has changed."
        )
        notes.append(Note(text, True))
    if len(doubtful := np.unique(moved[rows.doubtful[document.excluded]])):
        text = f"Check the exclusion of {row_listing(doubtful)}: {IN_DOUBT}."
        notes.append(Note(text, True))
    excluded = np.unique(moved[moved >= 0])
    data = with_summaries(replace(data, notes=tuple(notes)), excluded)
    changed = replace(document, data=data, excluded=excluded)
    if other_cells and _has_only_first_model(document):
        return replace(changed, analyses=first_document(data).analyses).without_lost_plots()
    return after_reading(keep_meanings(changed, document.table.names, data.table.names))


def choose_sheet(document: Document, name: str) -> Document:
    """Go to another sheet: as it was left, which needs no file, or else as the importer finds it."""
    source, visited = _source(document), _visited(document, name)
    if name == source.sheet:
        return document
    if visited is None:
        return reread(document, ImportOptions(sheet=name))
    back = document.showing(visited)
    if (_source(back).path, _source(back).stamp) == (source.path, source.stamp):
        return back
    try:
        return reread(back, path=source.path)
    except Refusal as refusal:  # the work on that sheet must stay within reach
        text = "The file has changed, but this sheet is as you left it."
        note = Note(f"{text} {refusal.message}", True, redacted=text)
        return replace(back, data=replace(back.data, notes=tuple(dict.fromkeys([*back.data.notes, note]))))


def _has_only_first_model(document: Document) -> bool:
    """Whether the models are as a new file gets them, so that none is the user's work."""
    return [*map(vars, document.analyses)] == [*map(vars, first_document(document.data).analyses)]


def _source(document: Document) -> Source:
    if document.data.source is None:
        raise Refusal("This table did not come from a file.")
    return document.data.source


def _visited(document: Document, name: str | None) -> Worksheet | None:
    return next((sheet for sheet in document.other_sheets if sheet.name == name), None)


def _first_visit(document: Document, data: Dataset) -> Worksheet:
    """A sheet starts with the models that suit it, from the latest sheet that has any."""
    for sheet in document.sheets:
        if copies := suited_copies(sheet, data.table):
            names = [each.name for each in copies]
            return Worksheet(
                data, copies, names.index(sheet.analysis.name) if sheet.analysis.name in names else 0
            )
    return Worksheet(data, first_document(data).analyses)
