"""Read a text file into a grid.

The start of the file is split in Python and shows which columns are plain numbers. pandas reads the rest
in pieces, on all cores. Whatever it is not sure to read as Python would, comes as text.
"""

import codecs
import io
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, BinaryIO

import chardet
import numpy as np
import pandas as pd

from engine.arrays import Integers
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing.grid import Cells, Grid, join
from engine.table.importing.splitting import Dialect, find_dialect
from engine.table.importing.tabulate import Tabulated, tabulate
from engine.table.source import ENCODINGS, SEPARATORS, ImportOptions, Note

HEAD_BYTES = 2**15
HEAD_LINES = 40  # at least, however long they are
PIECE_BYTES = 2**22
LONGEST_LINE = 2**23
THREADS = min(os.cpu_count() or 1, 8)

_USUAL_MISSING = ["NA", "NaN", "nan", "N/A", "#N/A", "NULL", "null", "."]
_NO_MARK = "\x1e"  # as pandas' decimal mark, it lets only whole numbers through


class TextFile:
    def __init__(self, file: BinaryIO, options: ImportOptions) -> None:
        self._file = file
        self._options = options
        self._size = file.seek(0, os.SEEK_END)
        self._encoding = options.encoding  # None while all that was read is ASCII
        self._garbled = False
        head = next(self._pieces(), b"")
        if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head[:4096])) > max(2, len(head[:4096]) / 100):
            raise Refusal("It is neither text nor a spreadsheet.")
        lines = _lines(head)
        self._head_bytes, self._head_is_all = len(head), self._file.tell() >= self._size
        self._dialect = find_dialect(lines, options.separator)
        self.head = Grid.of_rows(
            self._dialect.split(["\n"] * self._dialect.hinted + lines[self._dialect.hinted :]), True
        )

    def read_head(self) -> Tabulated:
        return self._tabulate(self.head)

    def read(self) -> Tabulated:
        if self._head_is_all:
            return self.read_head()
        plan = self._plan()
        while True:
            expected = int(1.1 * self.head.span * self._size / self._head_bytes)
            result = self._tabulate(join(chain([self.head], _in_parallel(plan.read, self._rest())), expected))
            early = {place for place, reading in result.readings.items() if reading.needs_text}
            if not early:
                return result
            del result
            plan = replace(plan, numeric=plan.numeric - early)

    def _tabulate(self, grid: Grid) -> Tabulated:
        result = tabulate(grid, self._options, self._dialect.separator)
        return replace(result, notes=(*self._notes(), *result.notes))

    def _notes(self) -> Iterator[Note]:
        separator, rival = self._dialect.separator, self._dialect.rival
        text = (
            f"Split the columns at {SEPARATORS.get(separator, separator)}."
            if separator
            else "Read each line as one cell."
        )
        if rival is None:
            yield Note(text)
        else:
            other = f"Split at {SEPARATORS[rival]}" if rival else "Read as one column"
            doubt = "Each line could be one number or two."
            yield Note(f"{text} {doubt}", True, other, replace(self._options, separator=rival))
        if self._garbled:
            yield Note(f"Some characters are not {self._encoding} and show as �. Try another encoding.", True)
        elif self._encoding and not self._encoding.startswith("utf-8"):
            yield Note(f"Read the text as {self._encoding}.")

    def _plan(self) -> "_Plan":
        width = int(np.bincount(self.head.lengths[-100:], minlength=2).argmax())
        try:
            readings = self.read_head().readings
        except Refusal:  # the data may start further on
            return _Plan(self._dialect, width, _NO_MARK, frozenset())
        sure = [
            reading.mark
            for reading in readings.values()
            if reading.plain and reading.mark and not reading.doubt
        ]
        mark = max(sure, key=sure.count, default="." if self._dialect.separator == "," else _NO_MARK)
        mark = _NO_MARK if mark == self._dialect.separator else mark
        numeric = (
            place
            for place, reading in readings.items()
            if reading.plain and reading.mark in (mark, None) and not reading.doubt
        )
        return _Plan(self._dialect, width, mark, frozenset(numeric))

    def _rest(self) -> Iterator[bytes]:
        pieces = self._pieces()
        next(pieces, None)
        return pieces

    def _next_block(self) -> bytes:
        """Up to the end of a line, which is found first so that the block is read once and never copied."""
        start = self._file.tell()
        size = min(max(16 * start, HEAD_BYTES), PIECE_BYTES)
        self._file.seek(start + size)
        size += len(self._file.readline(HEAD_BYTES))
        self._file.seek(start)
        return self._file.read(min(size, self._size - start))

    def _blocks(self) -> Iterator[bytes]:
        """The file as UTF-8."""
        decoder = None
        self._file.seek(0)
        while block := self._next_block():
            checkpoint(0.9 * self._file.tell() / self._size)
            wide = b"\0" in block if self._encoding is None else self._encoding.startswith("utf-16")
            if wide or not block.isascii():
                self._encoding = self._encoding or _detect_encoding(block)
                try:
                    "".encode(self._encoding)  # a project may name a codec that is not for text
                    decoder = decoder or codecs.getincrementaldecoder(self._encoding)("replace")
                    text = decoder.decode(block, self._file.tell() >= self._size)
                    block = text.replace("\ufeff", "").encode()
                except (UnicodeError, LookupError):
                    raise Refusal(f"It is not {self._encoding} text.") from None
                self._garbled |= "\ufffd" in text
            yield block

    def _pieces(self) -> Iterator[bytes]:
        """Whole records."""
        held, least = b"", HEAD_LINES
        for block in self._blocks():
            held += block
            if self._file.tell() >= self._size:
                break
            enough = (
                not least or max(held.count(b"\n"), held.count(b"\r")) >= least or len(held) > LONGEST_LINE
            )
            if enough and (end := _last_record_end(held)):
                yield held[:end]
                held, least = held[end:], 0
            elif len(held) > LONGEST_LINE:
                raise Refusal(f"It has a line of more than {LONGEST_LINE // 2**20} MB, which is the limit.")
        if held := held.rstrip(b"\x1a\0"):
            yield held


def _detect_encoding(block: bytes) -> str:
    found = chardet.detect(
        block, max_bytes=len(block), include_encodings=(*ENCODINGS, "utf-16-le", "utf-16-be")
    )
    return (found["encoding"] or "utf-8").lower()


def _lines(piece: bytes) -> list[str]:
    return io.StringIO(piece.decode(), newline=None).readlines()


def _last_record_end(text: bytes) -> int:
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


def _in_parallel(read: Callable[[bytes], list[Grid]], pieces: Iterable[bytes]) -> Iterator[Grid]:
    waiting: deque[Future[list[Grid]]] = deque()
    pool = ThreadPoolExecutor(THREADS, thread_name_prefix="import")
    try:
        for piece in pieces:
            waiting.append(pool.submit(read, piece))
            if len(waiting) > THREADS + 1:
                yield from waiting.popleft().result()
        while waiting:
            checkpoint()
            yield from waiting.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@dataclass(frozen=True)
class _Plan:
    """How to read the pieces after the first."""

    dialect: Dialect
    width: int
    mark: str
    numeric: frozenset[int]  # the columns that pandas may turn into numbers

    def read(self, piece: bytes) -> list[Grid]:
        separator = self.dialect.separator
        if self.dialect.simple and separator.isascii() and (grid := self._read_quickly(piece)):
            return [grid]
        if len(piece) > HEAD_BYTES and (end := _last_record_end(piece[: len(piece) // 2])) > 0:
            return self.read(piece[:end]) + self.read(piece[end:])  # only the odd lines need be slow
        return [Grid.of_rows(self.dialect.split(_lines(piece)), True)]

    def _read_quickly(self, piece: bytes) -> Grid | None:
        try:
            series = self._parse(piece, self.numeric, _USUAL_MISSING)
            if doubtful := self._doubtful(piece, series):
                series = self._parse(piece, self.numeric - doubtful, _USUAL_MISSING)
            lengths = self._lengths(piece, series)
            if lengths is None:
                return None
            grid = Grid.of_columns(
                [self._cells(place, column) for place, column in enumerate(series)], lengths
            )
            if grid.n_rows < grid.span and any(word.encode() in piece for word in _USUAL_MISSING[:-1]):
                series = self._parse(piece, self.numeric - doubtful, [])  # a row of NA is not a blank row
                if self._doubtful(piece, series):
                    return None
                grid = Grid.of_columns(
                    [self._cells(place, column) for place, column in enumerate(series)], lengths
                )
        except (ValueError, OverflowError):
            return None
        return grid

    def _parse(self, piece: bytes, numeric: frozenset[int], missing: list[str]) -> list["pd.Series[Any]"]:
        separator = self.dialect.separator or "\x1f"
        # A first line of the right width makes pandas refuse longer ones, where it would shift or cut them.
        ruler = separator.join("0" * self.width).encode() + b"\n"
        as_text: dict[Any, Any] = {place: object for place in range(self.width) if place not in numeric}
        frame = pd.read_csv(
            io.BytesIO(ruler + piece),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            decimal=self.mark,
            dtype=as_text or None,
            na_values={place: ["", *missing] if place in numeric else [""] for place in range(self.width)},
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=b" " in piece,  # it slows pandas down
            low_memory=False,
        )
        return [column for _, column in frame.iloc[1:].items()]

    def _doubtful(self, piece: bytes, series: list["pd.Series[Any]"]) -> frozenset[int]:
        """The columns where pandas made something other than a finite number, or may have dropped zeros."""
        doubtful, whole = set(), set()
        for place in self.numeric.intersection(range(self.width)):
            values = series[place].to_numpy()
            if values.dtype.kind in "iu" or (values.dtype.kind == "f" and not np.any(values[:100] % 1 > 0)):
                whole.add(place)
            if (
                np.isinf(values).any()
                if values.dtype.kind in "iuf"
                else not isinstance(series[place].dtype, pd.StringDtype)
            ):
                doubtful.add(place)
        return frozenset(doubtful | (whole & self._zero_padded(piece) if whole else set()))

    def _zero_padded(self, piece: bytes) -> set[int]:
        """The columns that may have a cell such as 007."""
        text = np.frombuffer(b"\n" + piece + b"\n\n", np.uint8)
        separator = ord(self.dialect.separator or "\x1f")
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

    def _lengths(self, piece: bytes, series: list["pd.Series[Any]"]) -> Integers | None:
        """How many fields each record has; None if pandas may have split them differently from `Dialect`."""
        n_rows, separator = len(series[0]), self.dialect.separator
        text = np.frombuffer(piece, np.uint8)
        joined = b'"' in piece and np.count_nonzero(text == ord("\n")) + (piece[-1:] != b"\n") != n_rows
        short = self.width > 1 and series[-1].hasnans
        if short and separator != " ":
            short = np.count_nonzero(text == ord(separator)) != n_rows * (self.width - 1)
        if not joined and not short:
            return np.full(n_rows, self.width)
        if separator == " ":
            return None
        lengths = np.array([len(record) for record in self.dialect.split(_lines(piece))])
        return lengths if len(lengths) == n_rows else None

    def _cells(self, place: int, series: "pd.Series[Any]") -> Cells:
        mark = self.mark if place in self.numeric else None
        if series.dtype.kind in "iuf":
            return Cells(series.to_numpy(float), mark=mark)
        codes, labels = pd.factorize(series.to_numpy(object))
        return replace(Cells.of_codes(codes, labels.tolist()), mark=mark)
