"""Read a piece of a long text file with pandas. What it might read otherwise than Python comes as text."""

import io
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Integers
from engine.table.importing.grid import CellGrid, Cells
from engine.table.importing.splitting import UNUSED_SEPARATOR, Dialect

Parsed = NDArray[Any]  # a column as pandas read it: numbers, or objects

SLOW_BYTES = 2**15  # the most that is split in Python at once


def lines_of(piece: bytes) -> list[str]:
    return io.StringIO(piece.decode(), newline=None).readlines()


def last_record_end(text: bytes) -> int:
    newline = b"\n" if b"\n" in text else b"\r"
    last = end = text.rfind(newline, 0, len(text) - (newline == b"\r")) + 1
    if b'"' not in text:
        return last
    quotes = int(np.count_nonzero(np.frombuffer(text, np.uint8, end) == ord('"')))
    for _ in range(200):  # a line break within quotes does not end a record
        if quotes % 2 == 0 or not end:
            break
        earlier = text.rfind(newline, 0, end - 1) + 1
        quotes, end = quotes - text.count(b'"', earlier, end), earlier
    return end if quotes % 2 == 0 and end else last


def _all_finite_or_missing(column: Parsed) -> bool:
    return column.dtype.kind in "iu" or (column.dtype.kind == "f" and not np.isinf(column).any())


@dataclass(frozen=True)
class PieceReader:
    """How to read the pieces after the first."""

    dialect: Dialect
    width: int
    mark: str
    numeric: frozenset[int]  # the columns that pandas may turn into numbers
    missing: tuple[str, ...] = ()  # what it may take for missing there; other words come as text

    def read(self, piece: bytes) -> list[CellGrid]:
        separator = self.dialect.separator
        if self.dialect.simple and separator.isascii() and (grid := self._read_quickly(piece)):
            return [grid]
        if len(piece) > SLOW_BYTES and (end := last_record_end(piece[: len(piece) // 2])) > 0:
            return self.read(piece[:end]) + self.read(piece[end:])  # only the odd lines need be slow
        return [CellGrid.of_rows(self.dialect.split(lines_of(piece)), True)]

    def _read_quickly(self, piece: bytes) -> CellGrid | None:
        try:
            # Looking for words slows pandas by a tenth, and a first letter is found at once.
            initials = {
                initial for initial in {word[0] for word in self.missing} if initial.encode() in piece
            }
            missing = [word for word in self.missing if word[0] in initials]
            columns = self._parse(piece, self.numeric, missing)
            if doubtful := self._doubtful(piece, columns):
                columns = self._parse(piece, self.numeric - doubtful, missing)
            lengths = self._lengths(piece, columns)
            if lengths is None:
                return None
            grid = self._grid(columns, lengths)
            if grid.n_rows < grid.span and any(word.encode() in piece for word in missing):
                columns = self._parse(piece, self.numeric - doubtful, [])  # a row of NA is not a blank row
                if self._doubtful(piece, columns):
                    return None
                grid = self._grid(columns, lengths)
        except (ValueError, OverflowError):
            return None
        return grid

    def _parse(self, piece: bytes, numeric: frozenset[int], missing: list[str]) -> list[Parsed]:
        separator = self.dialect.separator or UNUSED_SEPARATOR
        # A first line of the right width makes pandas refuse longer ones, where it would shift or cut them.
        ruler = b"" if self._starts_in_full(piece) else separator.join("0" * self.width).encode() + b"\n"
        as_text: dict[Any, Any] = {place: object for place in range(self.width) if place not in numeric}
        absent: dict[Any, list[str]] = {
            place: ["", *missing] if place in numeric else [""] for place in range(self.width)
        }
        frame = pd.read_csv(
            io.BytesIO(ruler + piece),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            decimal=self.mark,
            dtype=as_text or None,
            na_values=absent if missing else [""],
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=b" " in piece,  # it slows pandas down
            low_memory=False,
        )
        return [np.asarray(column.array)[bool(ruler) :] for _, column in frame.items()]

    def _starts_in_full(self, piece: bytes) -> bool:
        first, separator = piece[: piece.find(b"\n") + 1], self.dialect.separator
        plain = separator not in " " and b'"' not in first and b"\r" not in first[:-2]
        return plain and first.count(separator.encode()) + 1 == self.width > 1

    def _doubtful(self, piece: bytes, columns: list[Parsed]) -> frozenset[int]:
        """The columns where pandas made something other than a finite number, or may have dropped zeros."""
        doubtful, whole = set(), set()
        for place in self.numeric.intersection(range(self.width)):
            values = columns[place]
            if values.dtype.kind in "iu" or (values.dtype.kind == "f" and not np.any(values[:100] % 1 > 0)):
                whole.add(place)
            if not (_all_finite_or_missing(values) or pd.api.types.infer_dtype(values) == "string"):
                doubtful.add(place)
        return frozenset(doubtful | (whole & self._zero_padded(piece) if whole else set()))

    def _zero_padded(self, piece: bytes) -> set[int]:
        """The columns that may have a cell such as 007."""
        text = np.frombuffer(b"".join([b"\n", piece, b"\n\n"]), np.uint8)
        separator = ord(self.dialect.separator or UNUSED_SEPARATOR)
        before = text[:-2]
        opens = (before == separator) | (before <= ord('"'))
        starts = np.flatnonzero(opens & (text[1:-1] == ord("0")) & (text[2:] - ord("0") < 10))
        if not len(starts):
            return set()
        if b'"' in piece or separator == ord(" ") or b"\n" not in piece:
            code = rb'(?<![^\s"%s])0\d+ *(?![^\s"%s])' % ((re.escape(bytes([separator])),) * 2)
            return set(range(self.width)) if re.search(code, piece) else set()
        separators, lines = np.flatnonzero(text == separator), np.flatnonzero(text == ord("\n"))
        line_starts = lines[lines.searchsorted(starts, "right") - 1]
        return set(
            np.unique(
                separators.searchsorted(starts, "right") - separators.searchsorted(line_starts)
            ).tolist()
        )

    def _lengths(self, piece: bytes, columns: list[Parsed]) -> Integers | None:
        """How many fields each record has; None if pandas may have split them differently from `Dialect`."""
        n_rows, separator = len(columns[0]), self.dialect.separator
        text = np.frombuffer(piece, np.uint8)
        joined = b'"' in piece and np.count_nonzero(text == ord("\n")) + (piece[-1:] != b"\n") != n_rows
        short = self.width > 1 and pd.isna(columns[-1]).any()
        if short and separator != " ":
            short = np.count_nonzero(text == ord(separator)) != n_rows * (self.width - 1)
        if not joined and not short:
            return np.full(n_rows, self.width)
        if separator == " ":
            return None
        lengths = np.array([len(record) for record in self.dialect.split(lines_of(piece))])
        return lengths if len(lengths) == n_rows else None

    def _grid(self, columns: list[Parsed], lengths: Integers) -> CellGrid:
        return CellGrid.of_columns(
            [self._cells(place, column) for place, column in enumerate(columns)], lengths
        )

    def _cells(self, place: int, column: Parsed) -> Cells:
        mark = self.mark if place in self.numeric else None
        if column.dtype.kind in "iuf":
            return Cells(column.astype(float, copy=False), mark=mark)
        codes, labels = pd.factorize(column)
        return replace(Cells.of_codes(codes, labels.tolist()), mark=mark)
