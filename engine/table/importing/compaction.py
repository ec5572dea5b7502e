"""Close the gaps in a sparse sheet before calamine reads it (coordinate compression).

calamine allocates 32 bytes for every place between a sheet's first and last filled cell, so one stray cell
can cost gigabytes. It is given a copy of the workbook in which each gap is one blank row or column.
"""

import io
import shutil
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO
from zipfile import ZipFile

import numpy as np

from engine.arrays import Integers, Mask
from engine.progress import checkpoint

MOST_ROWS, MOST_COLUMNS = 2**24, 2**14  # of any spreadsheet
# Places that a sheet may have after compaction: this many, and this many more for each filled cell.
FREE_PLACES, PLACES_PER_CELL = 10_000_000, 100

Span = tuple[int, int, int, int]  # of filled cells: the first row, the rows, the first column, the columns


class Compression:
    """The rows, or the columns, that stay: each filled one, and the one before it."""

    def __init__(self, filled: Mask) -> None:
        self.kept = np.flatnonzero(filled | np.append(filled[1:], False))
        self._kept = self.kept.tolist()

    def __call__(self, position: int) -> int:
        """The new position; or, of one that goes, that of the next that stays."""
        return bisect_left(self._kept, position)

    def keeps(self, position: int) -> bool:
        return self(position + 1) > self(position)


@dataclass(frozen=True)
class SheetFormat:
    """How to find the filled cells in a sheet's bytes, and to move them."""

    filled: Callable[[bytes], Iterator[Span]]
    moved: Callable[[bytes, Compression, Compression], bytes]


class Compactor:
    def __init__(self) -> None:
        self.file_rows: dict[str, Integers] = {}  # for each compacted sheet, where its rows were
        self.scattered: set[str] = set()  # sheets that would still be too large, and were emptied

    def compact(self, name: str, content: bytes, sheet_format: SheetFormat) -> bytes:
        """The sheet's bytes without gaps; the same object if it is not sparse."""
        rows, columns, n_cells = _occupancy(sheet_format.filled(content))
        if not is_sparse(len(rows) * len(columns), len(content)):
            return content
        down, across = Compression(rows), Compression(columns)
        if len(down.kept) * len(across.kept) > FREE_PLACES + PLACES_PER_CELL * n_cells:
            self.scattered.add(name)
            down = across = Compression(np.zeros(1, bool))
        self.file_rows[name] = down.kept
        return sheet_format.moved(content, down, across)


def is_sparse(n_places: int, n_bytes: int) -> bool:
    """Whether a sheet spans far more places than its size could fill, at 8 bytes or more for a cell."""
    return n_places > 250_000 + n_bytes // 8


def with_parts(archive: ZipFile, parts: dict[str, bytes]) -> BinaryIO:
    """A copy of the archive, with these parts in place of its own."""
    file = io.BytesIO()
    with ZipFile(file, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            checkpoint()
            source = io.BytesIO(parts[name]) if name in parts else archive.open(name)
            large = max(archive.getinfo(name).file_size, len(parts.get(name, b""))) > 2**30
            with source, copy.open(name, "w", force_zip64=large) as target:
                shutil.copyfileobj(source, target)
    file.seek(0)
    return file


def _occupancy(spans: Iterable[Span]) -> tuple[Mask, Mask, int]:
    """Which rows and columns are filled, up to the last that is, and how many spans fill them."""
    rows, columns = np.zeros(MOST_ROWS, bool), np.zeros(MOST_COLUMNS, bool)
    height = width = n_spans = 0
    for row, n_rows, column, n_columns in spans:
        rows[row : row + n_rows] = columns[column : column + n_columns] = True
        height, width, n_spans = max(height, row + n_rows), max(width, column + n_columns), n_spans + 1
        if not n_spans % 10_000:
            checkpoint()
    if height > MOST_ROWS or width > MOST_COLUMNS:
        raise ValueError("a cell lies outside any sheet")
    return rows[:height], columns[:width], n_spans
