"""Prism's .pzfx files: XML, in which a table has columns, and a column has subcolumns of cells."""

from functools import partial
from typing import BinaryIO
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing.prism import DAMAGED, MAX_BYTES, TOO_LARGE, DataSet, Sheet, Subcolumn

SIGNATURE = b"<GraphPadPrismFile"

_PARTS = {
    "SD": ("mean", "SD"),
    "SE": ("mean", "SEM"),
    "CV": ("mean", "CV"),
    "SDN": ("mean", "SD", "N"),
    "SEN": ("mean", "SEM", "N"),
    "CVN": ("mean", "CV", "N"),
    "low-high": ("mean", "plus", "minus"),
    "upper-lower-limits": ("mean", "upper", "lower"),
}


class _Builder(TreeBuilder):
    def doctype(self, name: str, public_id: str | None, system_id: str | None) -> None:
        """Only here can entities be declared, which may expand hugely or name other files."""
        raise Refusal("It declares a document type, which Prism's own files never do.")


def xml_sheets(file: BinaryIO) -> list[Sheet]:
    if file.seek(0, 2) > MAX_BYTES:
        raise Refusal(TOO_LARGE)
    file.seek(0)
    parser = XMLParser(target=_Builder())
    try:
        while piece := file.read(2**16):
            checkpoint()
            parser.feed(piece)
        root = parser.close()
    except (ParseError, LookupError, ValueError):  # the last two for an unknown encoding
        raise Refusal(DAMAGED) from None
    tables = [each for each in root if each.tag.rpartition("}")[2] in ("Table", "HugeTable")]
    order = {ref.get("ID"): place for place, ref in enumerate(root.iterfind("{*}TableSequence/{*}Ref"))}
    tables.sort(key=lambda table: order.get(table.get("ID"), len(order)))
    return [(_text(table.find("{*}Title")), partial(_data_sets, table)) for table in tables]


def _data_sets(table: Element) -> list[DataSet]:
    found = [_data_set(each, "Row", (), False) for each in table.iterfind("{*}RowTitlesColumn")]
    # XColumn holds the time that has elapsed, and XAdvancedColumn what was typed.
    numbers, typed = table.findall("{*}XColumn"), table.findall("{*}XAdvancedColumn")
    for each in (typed or numbers) if table.get("XFormat") == "date" else (numbers or typed):
        found.append(_data_set(each, "X", ("", "error")))
    parts = _PARTS.get(table.get("YFormat", ""), ())
    for place, each in enumerate(table.iterfind("{*}YColumn"), 1):
        found.append(_data_set(each, f"Data set {place}", parts))
    return found


def _data_set(column: Element, untitled: str, parts: tuple[str, ...], numeric: bool = True) -> DataSet:
    subcolumns = []
    for subcolumn in column.iterfind("{*}Subcolumn"):
        checkpoint()
        cells = subcolumn.findall("{*}d")
        excluded = {row for row, cell in enumerate(cells) if cell.get("Excluded") == "1"}
        subcolumns.append(Subcolumn([*map(_text, cells)], excluded))
    return DataSet(_text(column.find("{*}Title")) or untitled, subcolumns, parts, numeric)


def _text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext()).strip()
