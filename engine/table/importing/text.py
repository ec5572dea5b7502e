"""Read a text file into a grid.

The start of the file is split in Python and shows which columns are plain numbers. pandas reads the rest
in pieces, on all cores.
"""

import codecs
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from typing import BinaryIO

import numpy as np

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing.cell_types import is_value
from engine.table.importing.encoding import Detection, detect_encoding, encoding_name
from engine.table.importing.grid import CellGrid, join
from engine.table.importing.pieces import PieceReader, last_record_end, lines_of
from engine.table.importing.splitting import find_dialect
from engine.table.importing.tabulate import ImportedTable, tabulate
from engine.table.source import SEPARATORS, ImportOptions, Note

HEAD_BYTES = 2**15
HEAD_LINES = 40  # at least, however long they are
PIECE_BYTES = 2**22
LONGEST_LINE = 2**23
THREADS = min(os.cpu_count() or 1, 8)

_USUAL_MISSING = ["NA", "NaN", "nan", "N/A", "#N/A", "NULL", "null"]
_NO_MARK = "\x1e"  # as pandas' decimal mark, it lets only whole numbers through


class TextFile:
    def __init__(self, file: BinaryIO, options: ImportOptions) -> None:
        self._file = file
        self._options = options
        self._size = file.seek(0, os.SEEK_END)
        # None while all that was read is ASCII.
        self._detection = Detection(options.encoding) if options.encoding else None
        self._garbled = False
        head = next(self._pieces(), b"")
        if len(re.findall(rb"[\x00-\x08\x0e-\x19]", head[:4096])) > max(2, len(head[:4096]) / 100):
            raise Refusal("It is neither text nor a spreadsheet.")
        lines = lines_of(head)
        self._head_bytes, self._head_is_all = len(head), self._file.tell() >= self._size
        self._dialect = find_dialect(lines, options.separator)
        self.head = CellGrid.of_rows(
            self._dialect.split(["\n"] * self._dialect.hinted + lines[self._dialect.hinted :]), True
        )
        self.grid = self.head  # all the cells, once they have been read

    def read_head(self) -> ImportedTable:
        return self._tabulate(self.head)

    def read(self) -> ImportedTable:
        if self._head_is_all:
            return self.read_head()
        reader = self._piece_reader()
        while True:
            expected = int(1.1 * self.head.span * self._size / self._head_bytes)
            self.grid = join(chain([self.head], _in_parallel(reader.read, self._rest())), expected)
            result = self._tabulate(self.grid)
            early = {place for place, reading in result.readings.items() if reading.needs_text}
            if not early:
                return result
            del result
            self.grid = self.head  # so that the cells are not held twice
            reader = replace(reader, numeric=reader.numeric - early)

    def _tabulate(self, grid: CellGrid) -> ImportedTable:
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
        if (detection := self._detection) and self._garbled:
            name = encoding_name(detection.encoding)
            yield Note(f"Some characters are not {name} and show as �. Try another encoding.", True)
        elif detection and not detection.encoding.startswith("utf-8"):
            yield detection.note(self._options)

    def _piece_reader(self) -> PieceReader:
        width = int(np.bincount(self.head.lengths[-100:], minlength=2).argmax())
        try:
            whole = replace(self._options, block=None, cells=None, transpose=False, stack_blocks=False)
            readings = tabulate(self.head, whole, self._dialect.separator).readings
        except Refusal:  # the data may start further on
            return PieceReader(self._dialect, width, _NO_MARK, frozenset())
        sure = [
            reading.mark
            for reading in readings.values()
            if reading.plain and reading.mark and not reading.doubt
        ]
        mark = max(sure, key=sure.count, default="." if self._dialect.separator == "," else _NO_MARK)
        mark = _NO_MARK if mark == self._dialect.separator else mark
        seen = [text for reading in readings.values() if reading.plain for text in reading.missing_texts]
        seen = [text for text in seen if not is_value(text)]
        numeric = (
            place
            for place, reading in readings.items()
            if reading.plain and reading.mark in (mark, None) and not reading.doubt
        )
        return PieceReader(
            self._dialect, width, mark, frozenset(numeric), tuple(dict.fromkeys([*_USUAL_MISSING, *seen]))
        )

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
            if self._detection is None:
                wide = b"\0" in block and _is_utf16(block)
            else:
                wide = self._detection.encoding.startswith("utf-16")
            if not wide:
                block = block.replace(b"\0", b"")  # instruments pad fields of a fixed size with them
            if wide or not block.isascii():
                self._detection = self._detection or detect_encoding(block)
                encoding = self._detection.encoding
                try:
                    "".encode(encoding)  # a project may name a codec that is not for text
                    decoder = decoder or codecs.getincrementaldecoder(encoding)("replace")
                    text = decoder.decode(block, self._file.tell() >= self._size)
                    block = text.replace("\ufeff", "").replace("\0", "").encode()
                except (UnicodeError, LookupError):
                    raise Refusal(f"It is not {encoding_name(encoding)} text.") from None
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
            if enough and (end := last_record_end(held)):
                yield held[:end]
                held, least = held[end:], 0
            elif len(held) > LONGEST_LINE:
                raise Refusal(f"It has a line of more than {LONGEST_LINE // 2**20} MB, which is the limit.")
        if held := held.rstrip(b"\x1a\0"):
            yield held


def _is_utf16(block: bytes) -> bool:
    """Whether it has a byte order mark, or its zeros alternate with other bytes."""
    start = block[:4096]
    marked = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return marked or 16 * len(re.findall(rb"[^\0]\0(?=[^\0]\0)", start)) > len(start)


def _in_parallel(read: Callable[[bytes], list[CellGrid]], pieces: Iterable[bytes]) -> Iterator[CellGrid]:
    waiting: deque[Future[list[CellGrid]]] = deque()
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
