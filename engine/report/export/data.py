"""A table as a CSV file or a workbook, with every digit of every number."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.report.export.tables import delimited
from engine.table.table import Column, Table
from engine.wording import quoted

BLOCK_CELLS = 4096  # formatting holds the GIL, so the window must get a turn between small blocks
CSV_BLOCK_CELLS = 32_768
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_TEXT = 1_048_575, 16_384, 32_767
EXCEL_EPOCH = 25_569  # Excel's number for the first day of 1970
EXCEL_DAYS = (61, 2_958_466)  # from March 1900, before which its calendar is wrong, to the year 9999


def write_data(table: Table, suffix: str, file: BinaryIO) -> None:
    (write_workbook if suffix.lower() == ".xlsx" else write_csv)(table, file)


def _blocks(table: Table, cells: int = BLOCK_CELLS) -> Iterator[slice]:
    size = max(cells // max(len(table.columns), 1), 1)
    for start in range(0, table.n_rows, size):
        checkpoint(start / table.n_rows)
        yield slice(start, start + size)


def write_csv(table: Table, file: BinaryIO) -> None:
    # The byte order mark is how Excel knows that the file is UTF-8.
    file.write((",".join(delimited(name, ",") for name in table.names) + "\r\n").encode("utf-8-sig"))
    spellers: list[Callable[[slice], list[bytes]]] = []
    for plain, neighbours in groupby(table.columns, _is_plain_numbers):
        columns = list(neighbours)
        spellers += [partial(_spell_numbers, columns)] if plain else map(_speller, columns)
    for rows in _blocks(table, CSV_BLOCK_CELLS):
        lines = map(b",".join, zip(*(spell(rows) for spell in spellers), strict=True))
        file.write(b"\r\n".join([line or b'""' for line in lines]) + b"\r\n")


def _is_plain_numbers(column: Column) -> bool:
    return column.kind == "number" and not column.censored and not np.isinf(column.values).any()


def _spell_numbers(columns: list[Column], rows: slice) -> list[bytes]:
    """Each row's fields, joined. orjson finds the shortest exact digits ten times as fast as `repr`."""
    import orjson  # only exports need it

    cells = np.stack([column.values[rows] for column in columns], axis=1).ravel()
    text = bytearray(orjson.dumps(cells, option=orjson.OPT_SERIALIZE_NUMPY))  # as in [1.5,null,2.0]
    characters = np.frombuffer(text, np.uint8)
    characters[-1] = ord(",")
    ends = np.flatnonzero(characters == ord(","))
    whole = ends[(characters[ends - 2] == ord(".")) & (characters[ends - 1] == ord("0"))]
    characters[whole - 2] = characters[whole - 1] = ord(" ")
    characters[ends[len(columns) - 1 :: len(columns)]] = ord("\n")
    return bytes(text).translate(None, b"[null ").splitlines()


def _speller(column: Column) -> Callable[[slice], list[bytes]]:
    if column.kind == "category":
        fields = [*(delimited(level, ",").encode() for level in column.levels), b""]
        return lambda rows: [fields[code] for code in column.values[rows].tolist()]
    return lambda rows: list(map(str.encode, column.take(rows).texts()))


class _Exact(float):
    """XlsxWriter formats numbers to 16 digits, and some need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def write_workbook(table: Table, file: BinaryIO) -> None:
    import xlsxwriter  # only exports need it

    _check_fits_excel(table)
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        try:
            # Closed after a cancel too, since Windows cannot delete a scratch file that is open.
            with xlsxwriter.Workbook(file, options) as book:
                _fill(book, book.add_worksheet("Data"), table)
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from error  # the OSError, which the caller words


def _check_fits_excel(table: Table) -> None:
    if table.n_rows > EXCEL_ROWS or len(table.columns) > EXCEL_COLUMNS:
        raise Refusal(
            f"An Excel sheet holds at most {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns. Export as CSV."
        )
    for column in table.columns:
        if max(map(len, (column.name, *column.levels))) > EXCEL_TEXT:
            raise Refusal(f"{quoted(column.name[:60])} holds text too long for an Excel cell. Export as CSV.")


def _fill(book: Any, sheet: Any, table: Table) -> None:
    bold = book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for index, column in enumerate(table.columns):
        sheet.set_column(
            index, index, min(max(len(column.name) + 2, 19 if column.kind == "date" else 12), 40)
        )
        _write_text(sheet, 0, index, column.name, bold)
    writers = [_cell_writer(book, sheet, index, column) for index, column in enumerate(table.columns)]
    filled = [column.at_limits() for column in table.columns]
    for rows in _blocks(table):
        block = zip(*(values[rows].tolist() for values in filled), strict=True)
        for row, values in enumerate(block, rows.start + 1):
            for write, value in zip(writers, values, strict=True):
                if value == value:
                    write(row, value)


def _cell_writer(book: Any, sheet: Any, index: int, column: Column) -> Callable[[int, Any], object]:
    if column.kind == "category":
        return lambda row, code: None if code < 0 else _write_text(sheet, row, index, column.levels[code])
    if column.kind == "number":
        return lambda row, value: (
            sheet.write_number(row, index, _Exact(value))
            if abs(value) < np.inf and not (column.censored and column.missing[row - 1])
            else _write_text(sheet, row, index, column.text(row - 1))
        )
    timed = np.any(column.values % 1 > 0)
    style = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss" if timed else "yyyy-mm-dd"})
    return lambda row, day: (
        sheet.write_number(row, index, _Exact(day + EXCEL_EPOCH), style)
        if EXCEL_DAYS[0] <= day + EXCEL_EPOCH < EXCEL_DAYS[1]
        else _write_text(sheet, row, index, column.spell(day))
    )


def _write_text(sheet: Any, row: int, index: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this into the file as XML
        sheet.write_rich_string(row, index, text[:1], text[1:2], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, index, text, style)
