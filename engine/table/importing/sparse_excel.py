"""Find and compact the sparse sheets of an xlsx or xlsb file (ECMA-376 part 1, 18.3; MS-XLSB, 2.1.4)."""

import posixpath
import re
import struct
from collections.abc import Iterator
from functools import cache
from xml.etree import ElementTree
from zipfile import ZipFile

from engine.progress import checkpoint
from engine.table.importing.compaction import Compactor, Compression, SheetFormat, Span, is_sparse

SMALL_BYTES = 2**20  # a sheet this small is searched whatever extent it declares

_DIMENSION = re.compile(rb"""<(?:\w+:)?dimension\s+ref=["'](?:[A-Z]+\d+:([A-Z]+)(\d+))?[^>]*/>""")
REFERENCE = re.compile(rb"""\sr=["']([A-Za-z]*)(\d+)["']""")
_COLUMN = re.compile(rb"""r=["']([A-Za-z]{1,3})\d""")
_LAST_ROW = re.compile(rb""".*\sr=["'][A-Za-z]*(\d+)["']""", re.S)
_ROW_OR_CELL = re.compile(rb"<(?:\w+:)?row\b([^>]*)>|<((?:\w+:)?c)\b([^>]*?)(?:/>|>(.*?)</\2>)", re.S)
_VALUE = re.compile(rb"<(?:\w+:)?(?:v|is)\b")
_MERGE = re.compile(rb"""<((?:\w+:)?mergeCell)\s+ref=["']([A-Z]+)(\d+):([A-Z]+)(\d+)["']\s*/>""")

# The types of xlsb records.
ROW, _CELLS, _DIMENSIONS, _SHEET, _MERGED = 0, range(2, 12), 148, 156, 176


def compacted_parts(archive: ZipFile, compactor: Compactor) -> dict[str, bytes]:
    parts = {}
    for name, part in sheet_parts(archive):
        binary = part.endswith(".bin")
        if (_xlsb_may_be_sparse if binary else _xlsx_may_be_sparse)(archive, part):
            content = compactor.compact(name, archive.read(part), _XLSB if binary else _XLSX)
            if name in compactor.file_rows:
                parts[part] = content
    return parts


def sheet_parts(archive: ZipFile) -> Iterator[tuple[str, str]]:
    """Each sheet's name, and that of its part of the archive."""
    members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
    book = next(
        (name for name in ("workbook.xml", "workbook.bin") if f"xl/_rels/{name}.rels" in members), None
    )
    if book is None:
        return
    relations = ElementTree.fromstring(archive.read(members[f"xl/_rels/{book}.rels"]))
    targets = {each.get("Id"): each.get("Target", "").lower() for each in relations}
    listed = _xlsb_sheets if book.endswith(".bin") else _xlsx_sheets
    for name, relation in listed(archive.read(members[f"xl/{book}"])):
        target = targets.get(relation, "")
        if part := members.get(posixpath.normpath(posixpath.join("/xl", target))[1:], members.get(target)):
            yield name, part


def _xlsx_sheets(book: bytes) -> Iterator[tuple[str, str]]:
    for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet"):
        yield sheet.get("name", ""), next((value for key, value in sheet.items() if key.endswith("}id")), "")


@cache
def _column_index(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1])) - 1


@cache
def _letters(column: int) -> bytes:
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([65 + column % 26])


def _xlsx_may_be_sparse(archive: ZipFile, part: str) -> bool:
    """From the extent that a large sheet declares, or else from a quick search of its cell references."""
    size, height, width = archive.getinfo(part).file_size, 0, 0
    with archive.open(part) as member:
        chunk = member.read(4096)
        if size > SMALL_BYTES and (declared := _DIMENSION.search(chunk)) and declared[1]:
            n_places = (_column_index(declared[1]) + 1) * int(declared[2])
            if n_places > size // 1000:  # some writers declare the first cells only
                return is_sparse(n_places, size)
        while True:
            checkpoint()
            width = max([width, *(_column_index(each) + 1 for each in set(_COLUMN.findall(chunk)))])
            height = max(height, int(last[1]) if (last := _LAST_ROW.match(chunk)) else 0)
            if not (more := member.read(SMALL_BYTES)):
                return is_sparse(height * max(width, 1), size)
            chunk = chunk[-32:] + more


def _xlsx_cells(content: bytes) -> Iterator[tuple[re.Match[bytes], int, int]]:
    """Each cell with its row and column. One without a reference follows the one before."""
    row = column = -1
    for tag in _ROW_OR_CELL.finditer(content):
        reference = REFERENCE.search(tag[1] or tag[3] or b"")
        if tag[2] is None:
            row, column = int(reference[2]) - 1 if reference else row + 1, -1
        else:
            column = _column_index(reference[1]) if reference else column + 1
            yield tag, int(reference[2]) - 1 if reference else row, column


def _xlsx_filled(content: bytes) -> Iterator[Span]:
    return ((row, 1, column, 1) for tag, row, column in _xlsx_cells(content) if _VALUE.search(tag[4] or b""))


def _xlsx_moved(content: bytes, down: Compression, across: Compression) -> bytes:
    def merge(tag: re.Match[bytes]) -> bytes:
        left, right = _column_index(tag[2]), _column_index(tag[4])
        moved = _moved_merge(int(tag[3]) - 1, int(tag[5]) - 1, left, right, down, across)
        if moved is None:
            return b""
        top, bottom, column = moved
        return b'<%s ref="%s%d:%s%d"/>' % (tag[1], _letters(column), top + 1, _letters(column), bottom + 1)

    moved, end = bytearray(), 0
    for count, (tag, row, column) in enumerate(_xlsx_cells(content)):
        if not count % 10_000:
            checkpoint()
        moved += content[end : tag.start()] if end else _DIMENSION.sub(b"", content[: tag.start()])
        end = tag.end()
        if _VALUE.search(tag[4] or b"") and down.keeps(row):
            place, others = (_letters(across(column)), down(row) + 1), REFERENCE.sub(b"", tag[3])
            moved += b'<%s r="%s%d"%s>%s</%s>' % (tag[2], *place, others, tag[4], tag[2])
    return bytes(moved + _MERGE.sub(merge, content[end:]))


def _moved_merge(
    top: int, bottom: int, left: int, right: int, down: Compression, across: Compression
) -> tuple[int, int, int] | None:
    """The first row, last row and column. The importer heeds only cells that are merged downwards."""
    if left != right or not down.keeps(top) or not across.keeps(left):
        return None
    return down(top), down(bottom + 1) - 1, across(left)


def records(content: bytes) -> Iterator[tuple[int, int, int, int]]:
    """Each xlsb record's type, its start, and the start and end of its data."""
    end = 0
    while end < len(content):
        kind, middle = _varint(content, end)
        size, data = _varint(content, middle)
        yield kind, end, data, data + size
        end = data + size


def _varint(content: bytes, start: int) -> tuple[int, int]:
    value = 0
    for place in range(4):
        value |= (content[start + place] & 0x7F) << 7 * place
        if content[start + place] < 0x80:
            break
    return value, start + place + 1


def _xlsb_sheets(book: bytes) -> Iterator[tuple[str, str]]:
    def text(start: int) -> tuple[str, int]:
        end = start + 4 + 2 * max(struct.unpack_from("<i", book, start)[0], 0)
        return book[start + 4 : end].decode("utf-16-le"), end

    for kind, _, data, _ in records(book):
        if kind == _SHEET:
            relation, end = text(data + 8)
            yield text(end)[0], relation


def _xlsb_may_be_sparse(archive: ZipFile, part: str) -> bool:
    """Excel, the format's one common writer, declares a sheet's extent truly."""
    with archive.open(part) as member:
        head = member.read(4096)
    for kind, _, data, _ in records(head):
        if kind == _DIMENSIONS:
            _, bottom, _, right = struct.unpack_from("<4I", head, data)
            return is_sparse((bottom + 1) * (right + 1), archive.getinfo(part).file_size)
    return True


def _xlsb_filled(content: bytes) -> Iterator[Span]:
    row = 0
    for kind, _, data, _ in records(content):
        if kind == ROW:
            (row,) = struct.unpack_from("<I", content, data)
        elif kind in _CELLS:
            yield row, 1, struct.unpack_from("<I", content, data)[0], 1


def _xlsb_moved(content: bytes, down: Compression, across: Compression) -> bytes:
    moved = bytearray()
    for kind, start, data, end in records(content):
        fields = b""
        if kind == ROW or kind in _CELLS:
            checkpoint()
            (position,), axis = struct.unpack_from("<I", content, data), down if kind == ROW else across
            if not axis.keeps(position):
                continue
            fields = struct.pack("<I", axis(position))
        elif kind == _DIMENSIONS:
            fields = struct.pack("<4I", 0, len(down.kept), 0, len(across.kept))
        elif kind == _MERGED:
            top, bottom, left, right = struct.unpack_from("<4I", content, data)
            if (merge := _moved_merge(top, bottom, left, right, down, across)) is None:
                continue
            fields = struct.pack("<4I", *merge, merge[2])
        moved += content[start:data] + fields + content[data + len(fields) : end]
    return bytes(moved)


_XLSX, _XLSB = SheetFormat(_xlsx_filled, _xlsx_moved), SheetFormat(_xlsb_filled, _xlsb_moved)
