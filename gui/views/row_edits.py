"""Changes to the rows to predict. They run on the worker, and leave all reading of text to the importer."""

import re
from collections.abc import Callable, Sequence
from itertools import zip_longest
from pathlib import Path

import numpy as np

from engine.document import Document
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.steps import SetCells
from engine.table.table import Table
from engine.wording import count, listing, quoted

LABELS_FIRST = re.compile(r"[^\W\d][^\t\n]*\t[-−+.,\d]")  # as in "Sample 1", a tab, and its value


def apply(edit: Callable[[Table], Table], field: str, shown: Table, document: Document) -> Document:
    """Edit the document's own rows, since those on screen may lag; `shown` says which columns they need."""
    rows = getattr(document.analysis, field) or shown
    for column in shown.columns:
        if column.name not in rows or (rows[column.name].kind != column.kind and not rows.n_rows):
            rows = rows.with_column(column.blank(rows.n_rows))
    return document.with_analysis(**{field: edit(rows)})


def with_cells(name: str, row: int, texts: Sequence[str], rows: Table) -> Table:
    """Cells of one column, from a row on. They are read as in the data table, but the kind is settled."""
    from engine.table.editing import apply_step

    step = SetCells(name, tuple(range(row, row + len(texts))), tuple(texts))
    changed, kind = apply_step(Dataset.from_table("", rows), step).table, rows[name].kind
    if changed[name].kind != kind:
        raise Refusal(f"{quoted(name)} takes {kind}s, not {listing([quoted(text) for text in texts], 3)}.")
    return changed


def pasted(text: str, names: Sequence[str], row: int | None, rows: Table) -> Table:
    """Lay cells down from a row on, or after the last. They go by their headings, or else into `names`."""
    start = rows.n_rows if row is None else min(row, rows.n_rows)
    if [rows[name].kind for name in names] == ["number", "category"] and LABELS_FIRST.match(text):
        names = names[::-1]
    for name, texts in (_by_heading(text, rows) or _by_order(text, names)).items():
        rows = with_cells(name, start, texts, rows)
    return rows


def _by_heading(text: str, rows: Table) -> dict[str, Sequence[str]]:
    from engine.table.importing import paste_dataset

    if not any(name in text for name in rows.names):
        return {}
    data = paste_dataset(text)
    known = [column for column in data.table.columns if column.name in rows]
    if known and (doubt := next((note for note in data.notes if note.serious), None)):
        raise Refusal(f"Nothing was pasted, as the cells are open to doubt. {doubt.text}")
    return {column.name: list(map(column.text, range(data.table.n_rows))) for column in known}


def _by_order(text: str, names: Sequence[str]) -> dict[str, Sequence[str]]:
    """Split only at tabs, as spreadsheets copy, so that 1,5 is one number."""
    columns = list(zip_longest(*(line.split("\t") for line in text.rstrip().splitlines()), fillvalue=""))
    if not 0 < len(columns) <= len(names):
        raise Refusal(
            f"The clipboard holds {count(len(columns), 'column')}. "
            f"Copy only {listing([quoted(name) for name in names])}, or copy the headings too."
        )
    return dict(zip(names, columns, strict=False))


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
    for name in names:
        rows = with_cells(name, start, [""] * (stop - start), rows)
    return rows
