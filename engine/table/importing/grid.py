"""The cells of a file before anything is decided about them. Every format is first read into a `CellGrid`."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers, Mask
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.source import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, CellRange

Cell = str | float  # an empty text is an empty cell
BATCH = 20_000  # of texts, few enough that no call on them keeps the window waiting

_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060"  # they come along when text is copied
_PLAIN = str.maketrans("０１２３４５６７８９．－％", "0123456789.-%", _INVISIBLE)
_TEXT_FORMULA = re.compile(r'^="([^"]*)"$')  # how exports keep a spreadsheet from dropping leading zeros
_NOWHERE = np.empty(0, np.intp)


def batches(items: Sequence[Any] | NDArray[Any]) -> Iterator[Any]:
    for start in range(0, len(items), BATCH):
        checkpoint()
        yield items[start : start + BATCH]


def as_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. A cell is a number, a text or empty; a text that many cells share is read only once."""

    numbers: Floats | None = None  # NaN where the cell is not a number
    rows: Integers = field(default_factory=lambda: _NOWHERE)  # those that hold text, in order
    codes: Integers = field(default_factory=lambda: _NOWHERE)  # for each of `rows`, an index into `texts`
    texts: Sequence[str] = ()  # trimmed and never empty; they may repeat
    mark: str | None = None  # set if `numbers` were parsed from text, with this decimal mark

    @staticmethod
    def of(cells: Sequence[Cell]) -> Cells:
        types = set(map(type, cells))
        if types == {float}:
            return Cells(np.array(cells))
        numbers = None
        if float in types:
            numbers = np.array([cell if type(cell) is float else np.nan for cell in cells])
            cells = [cell if type(cell) is str else "" for cell in cells]
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(places.__getitem__, cells), np.intp, len(cells))
        return replace(Cells.of_codes(codes, map(str, places)), numbers=numbers)

    @staticmethod
    def of_codes(codes: Integers, labels: Iterable[str]) -> Cells:
        texts = list(map(str.strip, labels))
        joined = "".join(texts)
        if not joined.isascii():  # an accent can be stored in two ways, which look the same
            texts = [unicodedata.normalize("NFC", text).translate(_PLAIN).strip() for text in texts]
        if "\0" in joined:  # the padding of a field of fixed width
            texts = [text.replace("\0", "").strip() for text in texts]
        if "'" in joined:  # as written before text that a spreadsheet would run as a formula
            texts = [text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text for text in texts]
        if '="' in joined:
            texts = [_TEXT_FORMULA.sub(r"\1", text).strip() for text in texts]
        rows = np.flatnonzero(np.array([*map(bool, texts), False])[codes])
        return Cells(None, rows, codes[rows].astype(np.intp, copy=False), texts).without_unused()

    def without_unused(self) -> Cells:
        used = np.zeros(len(self.texts), bool)
        used[self.codes] = True
        if used.all():
            return self
        kept = np.flatnonzero(used)
        texts = [self.texts[code] for batch in batches(kept) for code in batch.tolist()]
        return replace(self, codes=(np.cumsum(used) - 1)[self.codes], texts=texts)

    def filled(self, n_rows: int) -> Mask:
        filled = np.zeros(n_rows, bool) if self.numbers is None else ~np.isnan(self.numbers)
        filled[self.rows] = True
        return filled

    def between(self, start: int, stop: int) -> list[Cell]:
        numbers = [np.nan] * (stop - start) if self.numbers is None else self.numbers[start:stop].tolist()
        cells: list[Cell] = [number if number == number else "" for number in numbers]
        part = slice(*np.searchsorted(self.rows, [start, stop]))
        for row, code in zip(self.rows[part].tolist(), self.codes[part].tolist(), strict=True):
            cells[row - start] = self.texts[code]
        return cells

    def per_row(self, values: Floats, n_rows: int, in_place: bool = False) -> Floats:
        """A number for each row, given one for each text."""
        numbers = np.full(n_rows, np.nan) if self.numbers is None else self.numbers
        numbers = numbers if in_place else numbers.copy()
        numbers[self.rows] = values[self.codes]
        return numbers


@dataclass(frozen=True, eq=False)
class CellGrid:
    """Blank rows are never in a grid; they show as gaps in `file_rows`."""

    columns: Sequence[Cells]
    file_rows: Integers
    lengths: Integers  # how many fields each line of a text file has; 0 in a workbook
    span: int  # the rows of the file that this covers, blank ones included
    hidden: Integers = field(default_factory=lambda: _NOWHERE)  # the file's rows that a workbook hides

    @property
    def n_rows(self) -> int:
        return len(self.file_rows)

    @staticmethod
    def of_rows(rows: Sequence[Sequence[Cell]], ragged: bool) -> CellGrid:
        check_size(len(rows), max(map(len, rows), default=0))
        lengths = np.array([len(row) if ragged else 0 for row in rows], np.intp)
        return CellGrid.of_columns([Cells.of(cells) for cells in zip_longest(*rows, fillvalue="")], lengths)

    @staticmethod
    def of_columns(columns: Sequence[Cells], lengths: Integers) -> CellGrid:
        filled = np.zeros(len(lengths), bool)
        for cells in columns:
            filled |= cells.filled(len(lengths))
            if filled.all():
                break
        return CellGrid(columns, np.arange(len(lengths)), lengths, len(lengths)).take(filled)

    def rows(self, start: int, stop: int) -> list[tuple[Cell, ...]]:
        return list(
            zip(*(cells.between(start, min(stop, self.n_rows)) for cells in self.columns), strict=True)
        )

    def part(self, start: int, stop: int) -> CellGrid:
        """As `take`, but at no cost for the other rows."""
        if (start, stop) == (0, self.n_rows):
            return self
        columns = []
        for cells in self.columns:
            held = slice(*cells.rows.searchsorted([start, stop]))
            numbers = None if cells.numbers is None else cells.numbers[start:stop]
            part = replace(cells, numbers=numbers, rows=cells.rows[held] - start, codes=cells.codes[held])
            columns.append(part.without_unused())
        return replace(
            self, columns=columns, file_rows=self.file_rows[start:stop], lengths=self.lengths[start:stop]
        )

    def within(self, cells: CellRange) -> CellGrid:
        """The columns to the left stay, empty, so that the others keep their places."""
        bottom = self.n_rows if cells.bottom is None else self.file_rows.searchsorted(cells.bottom, "right")
        top = int(self.file_rows.searchsorted(cells.top))
        part = self.part(top, max(int(bottom), top))
        columns = [
            column if place >= cells.left else Cells()
            for place, column in enumerate(part.columns[: max(cells.right + 1, 0)])
        ]
        kept = CellGrid.of_columns(columns, np.minimum(part.lengths, len(columns)))
        return replace(kept, file_rows=part.file_rows[kept.file_rows], hidden=self.hidden)

    def transposed(self) -> CellGrid:
        """Its `file_rows` are the file's columns."""
        check_size(len(self.columns), self.n_rows)
        return CellGrid.of_rows([cells.between(0, self.n_rows) for cells in self.columns], ragged=False)

    def take(self, keep: Mask) -> CellGrid:
        if keep.all():
            return self
        first, n_kept = int(keep.argmax()), int(np.count_nonzero(keep))
        if keep[first : first + n_kept].all():  # most often only rows above and below go
            return self.part(first, first + n_kept)
        rows = np.flatnonzero(keep)
        columns = []
        for cells in self.columns:
            checkpoint()
            stays = keep[cells.rows]
            numbers = None if cells.numbers is None else cells.numbers[rows]
            places = rows.searchsorted(cells.rows[stays])
            taken = replace(cells, numbers=numbers, rows=places, codes=cells.codes[stays])
            columns.append(taken.without_unused())
        return replace(self, columns=columns, file_rows=self.file_rows[rows], lengths=self.lengths[rows])


def check_size(n_rows: int, n_columns: int) -> None:
    limits = (("rows", n_rows, MAX_ROWS), ("columns", n_columns, MAX_COLUMNS))
    for things, size, limit in (*limits, ("cells", n_rows * n_columns, MAX_CELLS)):
        if size > limit:
            raise Refusal(f"It has more than {limit:,} {things}, which is the limit.")


def join(pieces: Iterable[CellGrid], expected_rows: int) -> CellGrid:
    """Pieces under one another. Each is copied as it comes, so that the numbers are never held twice."""
    builders: list[_ColumnBuilder] = []
    file_rows, lengths = [_NOWHERE], [_NOWHERE]
    n_rows = span = 0
    for piece in pieces:
        check_size(n_rows + piece.n_rows, max(len(builders), len(piece.columns)))
        builders += [_ColumnBuilder() for _ in piece.columns[len(builders) :]]
        for builder, cells in zip(builders, piece.columns, strict=False):
            builder.add(cells, n_rows, min(expected_rows, MAX_CELLS // len(builders)))
        file_rows.append(piece.file_rows + span)
        lengths.append(piece.lengths)
        n_rows, span = n_rows + piece.n_rows, span + piece.span
    columns = [builder.finish(n_rows) for builder in builders]
    return CellGrid(columns, np.concatenate(file_rows), np.concatenate(lengths), span)


class _ColumnBuilder:
    def __init__(self) -> None:
        self._numbers: Floats | None = None
        self._written = 0
        self._rows: list[Integers] = []
        self._codes: list[Integers] = []
        self._texts: list[str] = []
        self._mark: str | None = None

    def add(self, cells: Cells, start: int, expected_rows: int) -> None:
        if cells.numbers is not None:
            self._write(cells.numbers, start, expected_rows)
        self._mark = self._mark if cells.mark is None else cells.mark
        if len(cells.rows):
            self._rows.append(cells.rows + start)
            self._codes.append(cells.codes + len(self._texts))
            self._texts += cells.texts

    def finish(self, n_rows: int) -> Cells:
        if self._numbers is not None:
            self._write(np.empty(0), n_rows, n_rows)
        rows, codes = (np.concatenate([_NOWHERE, *parts]) for parts in (self._rows, self._codes))
        self._rows, self._codes = [], []
        return Cells(
            None if self._numbers is None else self._numbers[:n_rows], rows, codes, self._texts, self._mark
        )

    def _write(self, numbers: Floats, start: int, expected_rows: int) -> None:
        stop = start + len(numbers)
        if self._numbers is None or stop > len(self._numbers):
            larger = np.empty(expected_rows if stop <= expected_rows else stop * 3 // 2)
            if self._numbers is not None:
                larger[: self._written] = self._numbers[: self._written]
            self._numbers = larger
        self._numbers[self._written : start] = np.nan
        self._numbers[start:stop] = numbers
        self._written = stop
