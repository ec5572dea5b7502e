"""Tell what a file is from its signature (magic number), not its name, and hand it to the right reader."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.dataset import Dataset
from engine.table.importing.plates import with_plates_as_wells
from engine.table.importing.preview import ImportPreview, preview_of
from engine.table.importing.prism import read_prism
from engine.table.importing.prism_xml import SIGNATURE, xml_sheets
from engine.table.importing.prism_zip import is_prism_zip, zip_sheets
from engine.table.importing.several_files import MAX_FILES, stacked
from engine.table.importing.statistical import read_statistical, statistical_format
from engine.table.importing.tabulate import ImportedTable, tabulate
from engine.table.importing.text import TextFile
from engine.table.importing.workbook import COMPOUND, ZIP, Workbook
from engine.table.source import MAX_CELLS, ImportOptions, Source
from engine.table.table import Table, is_default_name
from engine.wording import count, quoted

PASTED = "Pasted cells"

_KNOWN = "Fitwright reads CSV and other text tables, spreadsheets, and files of Prism, SPSS, Stata and SAS."
_OTHER_FORMATS = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*": "a picture",
    rb"%PDF-": "a PDF document",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a": "a compressed archive",
    rb"PAR1\x15": "a Parquet file",
    rb"SQLite format 3": "a database",
    rb"\{\\rtf": "a text document",
    rb"(?i)\s*<(?:!doctype|html|table|\?xml|head|meta)\b": "a web page or XML",
    rb'\s*(?:\{\s*"[^"\n]*"\s*:|\[\s*[\[{]\s*["\d\[{-])': "JSON",
}


class _Read(NamedTuple):
    result: ImportedTable
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    names_columns: bool = False
    stamp: str = ""


def load(path: str, pasted: str, options: ImportOptions, more_paths: tuple[str, ...] = ()) -> Dataset:
    """Read the file at `path` or, if that is empty, the pasted text. Further files are stacked under it."""
    read = _read_several((path, *more_paths), options) if more_paths else _read(path, pasted, options)
    result, sheets, sheet, names_columns, stamp = read
    rows, columns = result.file_rows, result.first_columns(options)
    source = Source(path, pasted, options, sheets, sheet, stamp, rows, more_paths, names_columns, columns)
    source = replace(source, blocks=result.blocks)
    name = f"{Path(path).stem} and {count(len(more_paths), 'more file')}" if more_paths else Path(path).name
    return with_plates_as_wells(Dataset(name or PASTED, result.table, result.table, source, result.notes))


def _read(path: str, pasted: str, options: ImportOptions) -> _Read:
    with _opened(path, pasted) as file:
        status = os.fstat(file.fileno()) if path else None
        read = _read_named(file, path, options) or _read_cells(file, path, options)
    return read._replace(stamp=f"{status.st_size}:{status.st_mtime_ns}" if status else "")


def _read_named(file: BinaryIO, path: str, options: ImportOptions) -> _Read | None:
    """The table, if the file's format names its columns."""
    start = file.read(1024).removeprefix(b"\xef\xbb\xbf")
    if path and (reader := statistical_format(start)):
        return _Read(read_statistical(reader, path, options), names_columns=True)
    is_xml = start.lstrip().startswith(b"<") and SIGNATURE in start
    if is_xml or (start.startswith(ZIP) and is_prism_zip(file)):
        return _Read(*read_prism(xml_sheets(file) if is_xml else zip_sheets(file), options), True)
    if start.startswith(b"PCFFGRA"):
        raise Refusal("It is in Prism's binary format. In Prism, save it as .prism or .pzfx.")
    file.seek(0)
    return None


def _read_cells(file: BinaryIO, path: str, options: ImportOptions) -> _Read:
    if _is_workbook(file):
        book = Workbook(file)
        sheet, result = book.read(options)
        return _Read(result, book.sheets, sheet)
    result = _text_file(file, path, options).read()
    _refuse_prose(result.table)
    return _Read(result)


def _read_several(paths: tuple[str, ...], options: ImportOptions) -> _Read:
    """The sheets to choose from are those that all the files have."""
    if len(paths) > MAX_FILES:
        raise Refusal(f"Up to {MAX_FILES:,} files can be stacked, not {len(paths):,}.")
    reads, n_cells = list[_Read](), 0
    for path in paths:
        checkpoint(len(reads) / len(paths))
        reads.append(_read(path, "", options))
        n_cells += reads[-1].result.table.n_rows * len(reads[-1].result.table.columns)
        if n_cells > MAX_CELLS:
            raise Refusal(f"The files have more than {MAX_CELLS:,} cells, which is the limit.")
    sheet = reads[0].sheet if all(read.sheet == reads[0].sheet for read in reads) else None
    return _Read(
        stacked(paths, [read.result for read in reads], options),
        tuple(name for name in reads[0].sheets if sheet and all(name in read.sheets for read in reads)),
        sheet,
        all(read.names_columns for read in reads),
        " ".join(read.stamp for read in reads),
    )


def preview(source: Source, options: ImportOptions, earlier: ImportPreview | None = None) -> ImportPreview:
    """The cells of a sheet are taken from an `earlier` preview of it, since no option changes them."""
    options = replace(options, sheet=options.sheet or source.sheet)
    source = replace(source, options=options)
    with _opened(source.path, source.pasted) as file:
        if named := _read_named(file, source.path, options):
            return preview_of(source, lambda: named.result, None)
        if not _is_workbook(file):
            text = _text_file(file, source.path, options)
            return preview_of(source, text.read, lambda: text.grid)
        known = earlier.cells if earlier and earlier.options.sheet == options.sheet else None
        grid = known.grid if known else Workbook(file).grid(options.sheet or "")
        return preview_of(source, lambda: tabulate(grid, options, None), lambda: grid)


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
            raise Refusal(f"It is {what}. {_KNOWN}")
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
