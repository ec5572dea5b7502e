"""A column as it was read, and the numbers in it that stand for missing values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Integers
from engine.table.importing.dates import YearPlace
from engine.table.importing.grid import as_text
from engine.table.importing.numbers import number_form
from engine.table.importing.shapes import shape_of
from engine.table.missing_codes import find_missing_codes
from engine.table.roles import is_named_as_id
from engine.table.source import ImportOptions
from engine.table.table import Column


@dataclass(frozen=True, eq=False)
class ColumnReading:
    """A column, with what was decided on the way."""

    column: Column
    mark: str | None = None  # the decimal mark, if any text depended on it
    day_first: bool | None = None  # the same for the order of day and month
    doubt: str | None = None  # a cell that the other mark or order reads too, with nothing to decide
    year: YearPlace | None = None  # set if the year of the dates can stand first
    unit: str = ""
    remarks: frozenset[str] = frozenset()  # keys of `notes.REMARKS`
    missing_texts: tuple[str, ...] = ()
    suspect_codes: tuple[str, ...] = ()  # numbers that were kept, but may stand for "missing"
    missing_codes: tuple[str, ...] = ()  # those that surely do, and were read so
    stray_rows: Integers = field(default_factory=lambda: np.empty(0, np.intp))
    stray_texts: tuple[str, ...] = ()  # the first few
    flagged_rows: Integers = field(default_factory=lambda: np.empty(0, np.intp))  # as in 7.7* or 3.5 p
    flagged_texts: tuple[str, ...] = ()  # the first few
    unlimited: tuple[tuple[str, int], ...] = ()  # words such as ND, each with its number of cells
    plain: bool = False  # a CSV reader that knows the mark gives the same numbers
    needs_text: bool = False  # some cells were taken for numbers too early


def with_missing_codes(reading: ColumnReading, options: ImportOptions) -> ColumnReading:
    column = reading.column
    codes = find_missing_codes(column.values)
    if not codes or is_named_as_id(column):
        return reading
    certain = [code.value for code in codes if code.certain and not options.keep_codes]
    return replace(
        reading,
        column=replace(column, values=np.where(np.isin(column.values, certain), np.nan, column.values)),
        missing_codes=tuple(map(as_text, certain)),
        suspect_codes=tuple(as_text(code.value) for code in codes if code.value not in certain),
    )


def coded_numbers(codes: Sequence[str], mark: str) -> list[float]:
    """The missing-value codes that are numbers, so that -999 also covers -999.0."""
    forms = [(code, form) for code in codes if (form := number_form(shape_of(code)))]
    return [form.read([code], mark if mark in form.marks else form.marks[0])[0] for code, form in forms]
