"""Find and compact the sparse sheets of an ods file, whose gaps are repeated empty rows and cells."""

import html
import re
from collections.abc import Iterator
from zipfile import ZipFile

from engine.progress import checkpoint
from engine.table.importing.compaction import Compactor, Compression, SheetFormat, Span

PART = "content.xml"

_VALUE = b"office:value-type"
TABLE_START, TABLE_END = (
    re.compile(rb'<table:table\s[^>]*?table:name="([^"]*)"[^>]*(?<!/)>'),
    b"</table:table>",
)
ROW = re.compile(rb"<(table:table-row)(\s[^>]*?|)(?:/>|>(.*?)</\1>)", re.S)
_CELL = re.compile(rb"<(table:(?:covered-)?table-cell)(\s[^>]*?|)(?:/>|>(.*?)</\1>)", re.S)
_REPEATS = re.compile(rb'\stable:number-(?:rows|columns)-repeated="(\d+)"')
_RUN_OF_CELLS = re.compile(rb'columns-repeated="\d\d[^>]*/>(?!\s*</table:table-row)')
_RUN_OF_ROWS = re.compile(rb'rows-repeated="\d\d\d')


def compacted_parts(archive: ZipFile, compactor: Compactor) -> dict[str, bytes]:
    def compacted(table: bytes) -> bytes:
        checkpoint()
        start = TABLE_START.search(table)
        rows = table.find(b"<table:table-row"), table.rfind(_VALUE)  # up to the last value
        if start and any(run.search(table, *rows) for run in (_RUN_OF_ROWS, _RUN_OF_CELLS)):
            return compactor.compact(html.unescape(start[1].decode()), table, _ODS)
        return table

    tables = [compacted(table) for table in archive.read(PART).split(TABLE_END)]
    return {PART: TABLE_END.join(tables)} if compactor.file_rows else {}


def runs(elements: re.Pattern[bytes], content: bytes) -> Iterator[tuple[re.Match[bytes], int, int]]:
    """Each row or cell, with its position and how often it is repeated."""
    position = 0
    for element in elements.finditer(content):
        n_repeats = int(found[1]) if (found := _REPEATS.search(element[2])) else 1
        yield element, position, n_repeats
        position += n_repeats


def _filled(content: bytes) -> Iterator[Span]:
    for row, top, height in runs(ROW, content):
        for cell, left, width in runs(_CELL, row[3] or b""):
            if b"office:" in cell[2]:  # a value, or its type
                yield top, height, left, width


def _moved(content: bytes, down: Compression, across: Compression) -> bytes:
    def run(element: re.Match[bytes], things: bytes, n_repeats: int, inside: bytes) -> bytes:
        opening = (element[1], _REPEATS.sub(b"", element[2]), things, n_repeats)
        return (
            b'<%s%s table:number-%s-repeated="%d">%s</%s>' % (*opening, inside, element[1])
            if n_repeats
            else b""
        )

    moved, end = bytearray(), 0
    for row, top, height in runs(ROW, content):
        checkpoint()
        cells = b"".join(
            run(cell, b"columns", across(left + width) - across(left), cell[3] or b"")
            for cell, left, width in runs(_CELL, row[3] or b"")
        )
        moved += content[end : row.start()] + run(row, b"rows", down(top + height) - down(top), cells)
        end = row.end()
    return bytes(moved + content[end:])


_ODS = SheetFormat(_filled, _moved)
