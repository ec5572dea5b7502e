"""Read the sheets of an xlsx, xlsm, xlsb, xls or ods file into grids."""

import datetime
import struct
import threading
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from itertools import chain, islice
from typing import Any, BinaryIO, TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from engine.arrays import Integers
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing import sparse_excel, sparse_ods
from engine.table.importing.clocks import clock_text, with_long_times
from engine.table.importing.compaction import Compactor, with_parts
from engine.table.importing.grid import Cell, CellGrid, join
from engine.table.importing.hidden_rows import hidden_rows
from engine.table.importing.tabulate import ImportedTable, tabulate
from engine.table.source import ImportOptions, Note, find_sheet
from engine.wording import did_you_mean, listing, quoted

T = TypeVar("T")

ZIP, COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
MAX_UNPACKED_BYTES = 2**31
MAX_SHEET_CELLS = 100_000_000  # between the first and the last filled cell; calamine's own limit
PIECE_CELLS = 50_000
COVER_ROWS = 30
YEARS = range(1900, 2100)

_MALFORMED = (
    BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    ValueError,
)
_LOCKED = "It is protected by a password. Save a copy without one."
_DAMAGED = "It is damaged or cut short, or not a spreadsheet."


class Workbook:
    def __init__(self, file: BinaryIO) -> None:
        _check_container(file)
        self._file, self._compactor = file, Compactor()
        file = _compacted(file, self._compactor)
        file.seek(0)
        self._book = _guarded(lambda: CalamineWorkbook.from_filelike(file))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = tuple(sheet.name for sheet in sheets)
        self._visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def read(self, options: ImportOptions) -> tuple[str, ImportedTable]:
        """The sheet asked for; else the first with measurements; else the one with most cells."""
        if options.sheet is not None:
            name = sheet_named(options.sheet, self.sheets)
            return name, self._read_sheet(name, options)
        read: dict[str, ImportedTable] = {}
        refusals = []
        for name in self._visible or self.sheets:
            try:
                read[name] = self._read_sheet(name, options)
            except _Unreadable:
                raise
            except Refusal as refusal:
                refusals.append(refusal)
                continue
            if _has_measurements(read[name]):
                return name, read[name]
        if not read:
            raise max(
                refusals, key=lambda refusal: len(refusal.message), default=Refusal("It has no sheets.")
            )
        return max(read.items(), key=lambda item: item[1].table.n_rows * len(item[1].table.columns))

    def _read_sheet(self, name: str, options: ImportOptions) -> ImportedTable:
        grid = self.grid(name)
        if not grid.n_rows and len(self.sheets) > 1:
            raise Refusal(f"The sheet {quoted(name)} is empty.")
        result = tabulate(grid, options, None)
        if len(self.sheets) == 1:
            return result
        return replace(
            result, notes=(Note(f"Read the sheet {quoted(name)}, one of {len(self.sheets)}."), *result.notes)
        )

    def grid(self, name: str) -> CellGrid:
        if name in self._compactor.scattered:
            raise _Unreadable(
                f"The cells of the sheet {quoted(name)} are scattered too widely to be a table."
            )
        sheet, merges = _guarded(lambda: self._load(name))
        if sheet.start is None or sheet.end is None:
            return join([], 0)
        grid = join(_pieces(sheet, merges, sheet.end[0] + 1), sheet.height)
        grid = replace(grid, columns=[*map(with_long_times, grid.columns)], hidden=self._hidden_rows(name))
        file_rows = self._compactor.file_rows.get(name)
        return grid if file_rows is None else replace(grid, file_rows=file_rows[grid.file_rows])

    def _hidden_rows(self, name: str) -> Integers:
        try:
            with ZipFile(self._file) as archive:
                return hidden_rows(archive, name)
        except _MALFORMED:  # as for an xls file, which is no archive
            return np.empty(0, np.intp)

    def _load(self, name: str) -> tuple[CalamineSheet, list[Any]]:
        try:
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:
            return self._book.get_sheet_by_name(name, load_merged_cells=False), []
        return sheet, sheet.merged_cell_ranges


def sheet_named(name: str, sheets: tuple[str, ...]) -> str:
    if (found := find_sheet(name, sheets)) is not None:
        return found
    known = f" Its sheets are {listing([quoted(sheet) for sheet in sheets], 12)}."
    raise Refusal(f"It has no sheet {quoted(name)}.{did_you_mean(name, sheets)}{known}")


def _has_measurements(result: ImportedTable) -> bool:
    """A cover sheet has numbers too, but only among words, as years, or to count its lines."""
    n_rows = result.table.n_rows
    if result.settings:
        return False
    numeric = [
        reading
        for reading in result.readings.values()
        if reading.column.kind == "number" and reading.column.n_empty < n_rows
    ]
    if len(numeric) == 1 and np.isin(numeric[0].column.at_limits()[~numeric[0].column.empty], YEARS).all():
        return False
    if len(numeric) == 1 < len(result.readings) and n_rows <= COVER_ROWS:
        counting = np.array_equal(numeric[0].column.values, np.arange(n_rows) + 1)
        return not counting and not len(numeric[0].stray_rows) and n_rows > 1
    return n_rows > 1 and bool(numeric)


class _Unreadable(Refusal):
    """A sheet that may well hold the data, so that another must not be taken in its place."""


def _check_container(file: BinaryIO) -> None:
    too_large = f"It unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB, the limit. Save it as CSV."
    if file.seek(0, 2) > MAX_UNPACKED_BYTES:
        raise Refusal(too_large)
    file.seek(0)
    if file.read(4) == COMPOUND:
        if "EncryptedPackage".encode("utf-16-le") in file.read():
            raise Refusal(_LOCKED)
        return
    try:
        with ZipFile(file) as archive:
            names, size = archive.namelist(), sum(member.file_size for member in archive.infolist())
    except (BadZipFile, ValueError, NotImplementedError):
        raise Refusal("The workbook is damaged or cut short, as by a download that did not finish.") from None
    if size > MAX_UNPACKED_BYTES:
        raise Refusal(too_large)
    if "encrypted-package" in names:
        raise Refusal(_LOCKED)
    if "content.xml" not in names and not any(name.lower().startswith("xl") for name in names):
        raise Refusal("It is a zip archive or a document, not a spreadsheet.")


def _compacted(file: BinaryIO, compactor: Compactor) -> BinaryIO:
    """The workbook, or a copy if it has sparse sheets. An xls sheet, of 65,536 rows by 256, is left."""
    file.seek(0)
    if file.read(4) != ZIP:
        return file
    try:
        with ZipFile(file) as archive:
            reader = sparse_ods if sparse_ods.PART in archive.namelist() else sparse_excel
            parts = reader.compacted_parts(archive, compactor)
            return with_parts(archive, parts) if parts else file
    except _MALFORMED:  # calamine reads the file as it is, or says what is wrong with it
        compactor.file_rows.clear()
        return file


def _guarded(call: Callable[[], T]) -> T:
    """Run a call of calamine, which cannot be interrupted, so that a cancelled job can walk away from it."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:  # a Rust panic is not an Exception
            outcome.set_exception(error)

    threading.Thread(target=run, name="workbook", daemon=True).start()
    while not wait([outcome], 0.05).done:
        checkpoint()
    error = outcome.exception()
    if error is None:
        return outcome.result()
    if isinstance(error, PasswordError):
        raise _Unreadable(_LOCKED) from error
    if "limit exceeded" in str(error).lower():
        raise _Unreadable(
            f"A sheet spans more than {MAX_SHEET_CELLS:,} cells, which is the limit. Save it as CSV."
        ) from error
    raise _Unreadable(_DAMAGED) from error


def _pieces(sheet: CalamineSheet, merges: list[Any], n_rows: int) -> Iterator[CellGrid]:
    left = sheet.start[1] if sheet.start else 0
    starting = defaultdict(list)  # a cell that is merged downwards holds for all its rows
    for (top, column), (bottom, right) in merges:
        if column == right and bottom > top and 0 <= column - left < sheet.width:
            starting[top].append((column - left, bottom))
    rows = (
        _filled_down(sheet.iter_rows(preserve_errors=True), starting)
        if starting
        else sheet.iter_rows(preserve_errors=True)
    )
    size = max(PIECE_CELLS // sheet.width, 20)
    for start in range(0, n_rows, size):
        checkpoint(0.9 * start / n_rows)
        piece = [row if row.count("") < len(row) else [] for row in islice(rows, min(size, n_rows - start))]
        if not set(map(type, chain.from_iterable(piece))) <= {float, str}:
            piece = [[cell if type(cell) in (float, str) else _cell(cell) for cell in row] for row in piece]
        yield CellGrid.of_rows(piece, ragged=False)


def _filled_down(
    rows: Iterator[list[Any]], starting: dict[int, list[tuple[int, int]]]
) -> Iterator[list[Any]]:
    running: dict[int, tuple[Any, int]] = {}
    for index, row in enumerate(rows):
        running = {column: merge for column, merge in running.items() if merge[1] >= index}
        if row.count("") < len(row):
            for column, (value, _) in running.items():
                row[column] = value
        running |= {column: (row[column], bottom) for column, bottom in starting.get(index, ())}
        yield row


def _cell(value: Any) -> Cell:
    """Dates and the like become text, which is read as it would be from a CSV file."""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int):
        return float(value)
    if isinstance(value, CellError):
        return value.value if value.value.endswith(("!", "?", "N/A")) else "#ERROR"
    if isinstance(value, datetime.timedelta):
        return clock_text(value)
    return str(value)
