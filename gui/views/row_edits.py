"""Changes to the rows to predict. They run on the worker, and leave all reading of text to the importer."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.document import Document
from engine.problems import Refusal
from engine.table.categories import as_category
from engine.table.source import ONE_COLUMN, ImportOptions
from engine.table.table import Column, Table
from engine.wording import count, listing, quoted


def apply(edit: Callable[[Table], Table], shown: Table, document: Document) -> Document:
    """Edit the document's own rows, since those on screen may lag; `shown` says which columns they need."""
    rows = document.analysis.new_rows or shown
    for column in shown.columns:
        if column.name not in rows or (rows[column.name].kind != column.kind and not rows.n_rows):
            rows = rows.with_column(_blank(column, rows.n_rows))
    return document.with_analysis(new_rows=edit(rows))


def typed(name: str, row: int, text: str, rows: Table) -> Table:
    from engine.table.importing import paste_dataset

    column = rows[name]
    if not text:
        return blanked(slice(row, row + 1), [name], rows)
    if column.kind == "category":
        cell = Column.of_codes(name, np.zeros(1, np.intp), [text])
    else:
        options = ImportOptions(separator=ONE_COLUMN, header_row=1, keep_rows=True)
        cell = replace(paste_dataset(f"value\n{text}", options).table.columns[0], name=name)
    return _written(rows, Table.of([cell]), row)


def pasted(text: str, names: Sequence[str], row: int | None, rows: Table) -> Table:
    """Lay cells down from a row on, or after the last. They go by their headings, or else into `names`."""
    from engine.table.importing import paste_dataset

    new = paste_dataset(text).table
    if known := [name for name in new.names if name in rows]:
        new = new.select(known)
    else:
        separator = "\t" if "\t" in text else ONE_COLUMN  # as spreadsheets copy, so 1,5 is one number
        new = paste_dataset(text, ImportOptions(separator=separator, header_row=0, keep_rows=True)).table
        if len(new.columns) > len(names):
            raise Refusal(
                f"The clipboard holds {count(len(new.columns), 'column')}. "
                f"Copy only {listing([quoted(name) for name in names])}, or copy the headings too."
            )
        new = Table.of(replace(column, name=name) for column, name in zip(new.columns, names, strict=False))
    return _written(rows, new, rows.n_rows if row is None else min(row, rows.n_rows))


def load(path: Path, names: Sequence[str]) -> tuple[Table, list[str]]:
    """A file's rows, with its other columns such as an ID, and what is doubtful about them."""
    from engine.table.importing import open_dataset

    dataset = open_dataset(path)
    doubts = [f"{path.name}: {note.text}" for note in dataset.notes if note.serious]
    if lacking := [quoted(name) for name in names if name not in dataset.table]:
        doubts.append(f"{quoted(path.name)} lacks {listing(lacking)}.")
        if len(lacking) == len(names):
            raise Refusal(f"{doubts[-1]} Its headings must be the names of the model's columns.")
    return dataset.table, doubts


def without(which: slice, rows: Table) -> Table:
    return rows.take(np.delete(np.arange(rows.n_rows), which))


def blanked(which: slice, names: Sequence[str], rows: Table) -> Table:
    start, stop, _ = which.indices(rows.n_rows)
    return _written(rows, Table.of(_blank(rows[name], stop - start) for name in names), start)


def _blank(like: Column, n_rows: int) -> Column:
    return replace(like, values=np.full(n_rows, -1 if like.kind == "category" else np.nan, like.values.dtype))


def _written(rows: Table, cells: Table, start: int) -> Table:
    """The rows with these cells laid over them from a row on, and made longer if need be."""
    columns = []
    for old in rows.columns:
        column = _blank(old, max(rows.n_rows, start + cells.n_rows))
        column.values[: rows.n_rows] = old.values
        if old.name in cells and not cells[old.name].missing.all():
            column = _overlaid(column, cells[old.name], start)
        elif old.name in cells:
            column.values[start : start + cells.n_rows] = _blank(old, 1).values
        columns.append(column)
    return Table.of(columns)


def _overlaid(column: Column, cells: Column, start: int) -> Column:
    place = slice(start, start + len(cells.values))
    if column.kind == "category":
        cells = as_category(cells)
        column.values[place] = np.where(cells.missing, -1, cells.values + len(column.levels))
        return Column.of_codes(column.name, column.values, [*column.levels, *cells.levels])
    if cells.kind != column.kind:
        example = cells.text(int(np.argmin(cells.missing)))
        raise Refusal(f"{quoted(column.name)} takes {column.kind}s, and {quoted(example)} is not one.")
    column.values[place] = cells.values
    return column
