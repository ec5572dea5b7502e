"""Read typed cells, and change a column's kind, by the importer's rules."""

from dataclasses import replace

import numpy as np

from engine.arrays import Integers
from engine.problems import Refusal
from engine.table.importing.columns import read_columns
from engine.table.importing.grid import Cells, batches
from engine.table.importing.words import implied_sign
from engine.table.logical import as_numbers, is_logical
from engine.table.quantities import usual_unit, value_in
from engine.table.source import ImportOptions
from engine.table.table import MAX_LEVELS, Column, Kind
from engine.wording import listing, quoted


def label_cells(codes: Integers, levels: tuple[str, ...]) -> Cells:
    rows = np.flatnonzero(codes >= 0)
    return Cells(None, rows, codes[rows], levels).without_unused()


def read_cells(name: str, cells: Cells, n_rows: int, kind: Kind | None) -> Column:
    """Cells as the importer reads them; but here a doubtful one is refused, since it can be typed again."""
    options = ImportOptions(kinds=((name, kind),) if kind else ())
    (reading,) = read_columns([name], [cells], n_rows, options, ",")
    if reading.stray_texts:
        strays = listing([quoted(text) for text in reading.stray_texts], 3, len(reading.stray_rows))
        raise Refusal(f"{quoted(name)} cannot take {strays} among its {reading.column.kind}s.")
    if reading.unlimited:
        word = reading.unlimited[0][0]
        raise Refusal(f"{quoted(word)} gives no limit. Write the limit, as in {implied_sign(word)}0.5.")
    if reading.doubt:
        form = (
            "the form 2024-12-31"
            if reading.column.kind == "date"
            else "a decimal point and no thousands mark"
        )
        raise Refusal(f"{quoted(reading.doubt)} can be read in two ways. Write it with {form}.")
    return reading.column


def typed_limit(text: str) -> float:
    """With or without its sign."""
    (reading,) = read_columns([""], [Cells.of([text])], 1, ImportOptions(kinds=(("", "number"),)), ",")
    limit = float(reading.column.at_limits()[0])
    if np.isnan(limit) or reading.doubt:
        raise Refusal(f"{quoted(text)} is no limit. Write a number, such as 0.5.")
    return limit


def _numbered(column: Column) -> bool:
    """Whether the labels are the same words before a number, as in "Day 3"."""
    return (
        len(column.levels) <= MAX_LEVELS
        and column.levels[0][:1].isalpha()
        and usual_unit(column.levels) == ""
    )


def converted(column: Column, kind: Kind, unit: str) -> Column:
    if column.kind == kind:
        return column
    if kind == "number" and column.levels and (unit or _numbered(column)):
        numbers = np.array([*(value_in(level, unit) for level in column.levels), np.nan])
        return Column.of_numbers(column.name, numbers[column.values])
    if kind == "number" and is_logical(column):
        return as_numbers(column)
    if column.kind == "category":
        cells = label_cells(column.values, column.levels)
    elif kind == "category":
        distinct, codes = column.distinct()
        texts = [
            text for rows in batches(np.arange(len(distinct.values))) for text in distinct.take(rows).texts()
        ]
        cells = Cells.of_codes(codes, texts)
    elif kind == "number":
        return replace(column, kind="number")
    elif column.censored:
        raise Refusal(f"{quoted(column.name)} has censored cells, which cannot be dates.")
    else:
        cells = Cells(column.values)
    return read_cells(column.name, cells, len(column.values), kind)
