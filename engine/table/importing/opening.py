"""Tell what a file is from its signature (magic number), not its name, and hand it to the right reader."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.importing.grid import as_text
from engine.table.importing.plates import with_plates_as_wells
from engine.table.importing.tabulate import ImportedTable, tabulate
from engine.table.importing.text import TextFile
from engine.table.importing.workbook import COMPOUND, ZIP, Workbook
from engine.table.source import Block, ImportOptions, Source
from engine.table.table import Table, is_default_name
from engine.wording import quoted

PASTED = "Pasted cells"
PREVIEW_ROWS = 200
PREVIEW_COLUMNS = 200

_OTHER_FORMATS = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*": "a picture",
    rb"%PDF-": "a PDF document",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a": "a compressed archive",
    rb"\$FL[23]@": "an SPSS file",
    rb"<stata_dta>": "a Stata file",
    rb"PAR1\x15": "a Parquet file",
    rb"SQLite format 3": "a database",
    rb"\{\\rtf": "a text document",
    rb"(?i)\s*<(?:!doctype|html|table|\?xml|head|meta)\b": "a web page or XML",
    rb'\s*(?:\{\s*"[^"\n]*"\s*:|\[\s*[\[{]\s*["\d\[{-])': "JSON",
}


def load(path: str, pasted: str, options: ImportOptions) -> Dataset:
    """Read the file at `path` or, if that is empty, the pasted text."""
    with _opened(path, pasted) as file:
        status = os.fstat(file.fileno()) if path else None
        if _is_workbook(file):
            book = Workbook(file)
            sheets, (sheet, result) = book.sheets, book.read(options)
        else:
            sheets, sheet, result = (), None, _text_file(file, path, options).read()
            _refuse_prose(result.table)
    stamp = f"{status.st_size}:{status.st_mtime_ns}" if status else ""
    source = Source(path, pasted, options, sheets, sheet, stamp, result.file_rows)
    return with_plates_as_wells(
        Dataset(Path(path).name or PASTED, result.table, result.table, source, result.notes)
    )


@dataclass(frozen=True, eq=False)
class ImportPreview:
    """The first cells of a file as they stand, and what some options make of them."""

    rows: dict[int, list[str]]  # by the file's row
    result: ImportedTable | None
    problem: str = ""
    blocks: tuple[Block, ...] = ()  # whatever the options choose; `result.taken` has those that were read


def preview(source: Source, options: ImportOptions) -> ImportPreview:
    with _opened(source.path, source.pasted) as file:
        if _is_workbook(file):
            text, grid = None, Workbook(file).grid(options.sheet or source.sheet or "", 5 * PREVIEW_ROWS)
        else:
            text = _text_file(file, source.path, options)
            grid = text.head
    shown = zip(grid.file_rows.tolist(), grid.rows(0, PREVIEW_ROWS), strict=False)
    rows = {number: [as_text(cell) for cell in row[:PREVIEW_COLUMNS]] for number, row in shown}
    try:
        return ImportPreview(rows, text.read_head() if text else tabulate(grid, options, None))
    except Refusal as refusal:
        return ImportPreview(rows, None, refusal.message)


@contextmanager
def _opened(path: str, pasted: str) -> Iterator[BinaryIO]:
    """The bytes, with the file's name put before any complaint about them."""
    name = quoted(Path(path).name) if path else "The pasted text"
    try:
        if path and Path(path).exists() and not Path(path).is_file():
            raise Refusal("It is a folder." if Path(path).is_dir() else "It is not an ordinary file.")
        with Path(path).open("rb") if path else io.BytesIO(pasted.encode(errors="replace")) as file:
            yield file
    except FileNotFoundError:
        raise Refusal(f"There is no file {name} in {Path(path).parent}.") from None
    except OSError as error:
        raise Refusal(f"{name} cannot be opened: {error.strerror or error}.") from error
    except MemoryError:
        raise Refusal(f"{name} is too large for this computer's memory.") from None
    except Refusal as refusal:
        raise Refusal(f"{name} cannot be read as a table. {refusal.message}") from refusal


def _is_workbook(file: BinaryIO) -> bool:
    start = file.read(512).removeprefix(b"\xef\xbb\xbf")
    for signature, what in _OTHER_FORMATS.items():
        if re.match(signature, start):
            raise Refusal(f"It is {what}. Fitwright reads CSV and other text tables, and spreadsheets.")
    return start.startswith((ZIP, COMPOUND))


def _text_file(file: BinaryIO, path: str, options: ImportOptions) -> TextFile:
    return TextFile(file, options if path else replace(options, encoding="utf-8"))


def _refuse_prose(table: Table) -> None:
    if all(column.kind == "category" for column in table.columns):
        lines = [
            " ".join(column.text(row) for column in table.columns[:20])
            for row in range(min(table.n_rows, 50))
        ]
        ragged = len(table.columns) == 1 or any(map(is_default_name, table.names))
        if ragged and sum(len(line.split()) for line in lines) > 6 * len(lines):
            raise Refusal("It holds running text, not columns.")
