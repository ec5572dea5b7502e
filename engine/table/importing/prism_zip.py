"""Prism's .prism files: a zip archive, in which JSON describes each table and a bare CSV holds its cells.

The CSV has the row titles, then X (unless that is a series), and then the subcolumns of each data set.
"""

import csv
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing.prism import DAMAGED, MAX_BYTES, TOO_LARGE, DataSet, Sheet, Subcolumn, check_cells

DOCUMENT = "document.json"

_PARTS = {
    "y_sd": ("mean", "SD"),
    "y_se": ("mean", "SEM"),
    "y_cv": ("mean", "SD"),  # Prism stores the SD, and shows the CV
    "y_sd_n": ("mean", "SD", "N"),
    "y_se_n": ("mean", "SEM", "N"),
    "y_cv_n": ("mean", "SD", "N"),
    "y_plus_minus": ("mean", "plus", "minus"),
    "y_high_low": ("mean", "plus", "minus"),
}
_BAD_ARCHIVE = (BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
_BAD_CONTENT = (csv.Error, AttributeError, LookupError, OverflowError, TypeError)


def is_prism_zip(file: BinaryIO) -> bool:
    try:
        with ZipFile(file) as archive:
            return DOCUMENT in archive.namelist()
    except _BAD_ARCHIVE:  # without its directory, the first part may still tell
        file.seek(0)
        start = file.read(512)
        return any(name in start for name in (DOCUMENT.encode(), b"data/s", b"data/tables", b"analyses/"))


def zip_sheets(file: BinaryIO) -> list[Sheet]:
    with _refusing_damage():
        archive = _Archive(file)
        uids = archive.record(DOCUMENT)["sheets"].get("data", ())
        sheets = [archive.record(f"data/sheets/{uid}/sheet.json") for uid in dict.fromkeys(uids)]
        return [
            (_title(each), partial(_data_sets, archive, each["table"])) for each in sheets if "table" in each
        ]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except (*_BAD_ARCHIVE, *_BAD_CONTENT) as error:
        raise Refusal(DAMAGED) from error


class _Archive:
    """Reads parts up to a total size, whatever the archive claims about them."""

    def __init__(self, file: BinaryIO) -> None:
        self._zip, self._allowance = ZipFile(file), MAX_BYTES

    def text(self, name: str) -> str:
        checkpoint()
        info = self._zip.getinfo(name)
        self._allowance -= max(info.file_size, 1024)  # so that a part cannot be read without end either
        if self._allowance < 0:
            raise Refusal(TOO_LARGE)
        if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # others unpack without a bound
            raise Refusal(DAMAGED)
        with self._zip.open(info) as part:
            return part.read(info.file_size + 1).decode("utf-8-sig")

    def record(self, name: str) -> Any:
        return json.loads(self.text(name))


def _data_sets(archive: _Archive, table: Any) -> list[DataSet]:
    with _refusing_damage():
        rows = _rows(archive.text(f"data/tables/{table['uid']}/data.csv"))
        parts = _PARTS.get(table.get("dataFormat"), ())
        replicated = table.get("dataFormat", "").endswith("replicates")
        width = len(parts) or (max(int(table.get("replicatesCount", 1)), 1) if replicated else 1)
        layout = [(table.get("rowTitlesDataSet"), "Row", ()), (table.get("xDataSet"), "X", ("", "error"))]
        layout += [(uid, f"Data set {n}", parts) for n, uid in enumerate(table.get("dataSets", ()), 1)]
        found, start = [], 0
        for place, (uid, untitled, names) in enumerate(layout):
            if uid is None and place < 2:
                continue
            record = {} if uid is None else archive.record(f"data/sets/{uid}.json")
            if record.get("format") == "series":
                subcolumns = [_series(record, len(rows))]
            else:
                size = width if place > 1 else max(len(_replicates(record)), 1)
                check_cells(len(rows), start + size)
                subcolumns, start = _subcolumns(record, rows, start, size), start + size
            found.append(DataSet(_title(record) or untitled, subcolumns, names, numeric=place > 0))
        if any(any(row[start:]) for row in rows):  # the names might stand over the wrong values
            raise Refusal("Its table has a layout that Fitwright does not know. Export it as CSV or pzfx.")
        return found


def _rows(text: str) -> list[list[str]]:
    check_cells(text.count("\n") + text.count("\r") - text.count("\r\n") + text.count(","), 1)
    return list(csv.reader(io.StringIO(text, newline="")))


def _subcolumns(record: Any, rows: list[list[str]], start: int, size: int) -> list[Subcolumn]:
    replicates, subcolumns = _replicates(record), []
    for place in range(size):
        checkpoint()
        texts = [row[start + place].strip() if start + place < len(row) else "" for row in rows]
        excluded: set[int] = set()
        replicate = replicates.get(place, {})
        if "EXCLUDED" in replicate.get("commonAttributes", ()):
            excluded.update(range(len(rows)))
        for cells in replicate.get("cellAttributes", ()):
            if "EXCLUDED" in cells.get("attributes", ()):
                excluded.update(_indexes(cells["rows"], len(rows)))
        subcolumns.append(Subcolumn(texts, excluded))
    return subcolumns


def _replicates(record: Any) -> dict[int, Any]:
    """The description of each subcolumn. Those that are alike may share one."""
    shared = record.get("replicate ranges", ())
    found = {place: each.get("replicate", {}) for each in shared for place in _indexes(each["range"], 2048)}
    return found | dict(enumerate(record.get("replicates", ())))


def _indexes(ranges: object, stop: int) -> Iterator[int]:
    """Those of `0~2,5` that lie below `stop`."""
    for each in str(ranges).split(","):
        checkpoint()
        ends = each.split("~")
        yield from range(max(int(ends[0]), 0), min(int(ends[-1]) + 1, stop))


def _series(record: Any, n_rows: int) -> Subcolumn:
    series = _replicates(record).get(0, {}) | record
    first, interval = float(series["startValue"]), float(series["interval"])
    return Subcolumn([f"{first + row * interval:.15g}" for row in range(n_rows)])


def _title(record: Any) -> str:
    title = record.get("title") or ""
    return str(title.get("string", "") if isinstance(title, dict) else title).strip()
