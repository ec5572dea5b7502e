"""Find the rows that a sheet hides, as a filter does. calamine does not report them."""

import html
import re
import struct
from collections.abc import Iterator
from zipfile import ZipFile

import numpy as np

from engine.arrays import Integers
from engine.progress import checkpoint
from engine.table.importing import sparse_excel, sparse_ods
from engine.table.importing.compaction import MOST_ROWS

CHUNK_BYTES = 2**20

_ROW_TAG = re.compile(rb"<(?:\w+:)?row\b([^>]*)>")
_HIDDEN = re.compile(rb"""hidden=["'](?:1|true)["']""")
_INVISIBLE = re.compile(rb'table:visibility="(?:filter|collapse)"')
# BrtRowHdr with its flag fDyZero (MS-XLSB, 2.4.770); other bytes may look the same.
_ZERO_HEIGHT = 0x10
_HIDDEN_RECORD = re.compile(
    rb"\x00[\x11-\x7f]...\x00..\x00\x00..[\x00-\x03][\x10-\x1f\x30-\x3f\x50-\x5f\x70-\x7f]",
    re.S,
)


def hidden_rows(archive: ZipFile, sheet: str) -> Integers:
    """Counted from 0. A sheet that hides nothing costs only its unpacking and a search for one word."""
    if sparse_ods.PART in archive.namelist():
        return _in_ods(archive.read(sparse_ods.PART), sheet)
    part = dict(sparse_excel.sheet_parts(archive))[sheet]
    return np.fromiter(
        _in_xlsb(archive.read(part)) if part.endswith(".bin") else _in_xlsx(archive, part), np.intp
    )


def _in_xlsx(archive: ZipFile, part: str) -> Iterator[int]:
    if not any(b"hidden=" in chunk for chunk in _whole_tags(archive, part)):
        return
    row = -1
    for chunk in _whole_tags(archive, part):
        for attributes in _ROW_TAG.findall(chunk):
            reference = sparse_excel.REFERENCE.search(attributes)
            row = int(reference[2]) - 1 if reference else row + 1
            if row < MOST_ROWS and _HIDDEN.search(attributes):
                yield row


def _whole_tags(archive: ZipFile, part: str) -> Iterator[bytes]:
    """The XML in chunks that cut no tag in two."""
    held = b""
    with archive.open(part) as member:
        while more := member.read(CHUNK_BYTES):
            checkpoint()
            chunk, _, held = (held + more).rpartition(b"<")
            held = b"<" + held[:CHUNK_BYTES]
            yield chunk


def _in_xlsb(content: bytes) -> Iterator[int]:
    for kind, _, data, _ in sparse_excel.records(content) if _HIDDEN_RECORD.search(content) else ():
        if kind == sparse_excel.ROW and content[data + 11] & _ZERO_HEIGHT:
            checkpoint()
            yield struct.unpack_from("<I", content, data)[0]


def _in_ods(content: bytes, sheet: str) -> Integers:
    hidden = np.zeros(MOST_ROWS, bool)
    for table in content.split(sparse_ods.TABLE_END) if _INVISIBLE.search(content) else ():
        if (start := sparse_ods.TABLE_START.search(table)) and html.unescape(start[1].decode()) == sheet:
            for row, top, height in sparse_ods.runs(sparse_ods.ROW, table):
                checkpoint()
                hidden[top : top + height] = bool(_INVISIBLE.search(row[2]))
    return np.flatnonzero(hidden)
