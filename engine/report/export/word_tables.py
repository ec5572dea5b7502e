"""A grid as a Word table in a journal's style: horizontal rules only, and numbers on their decimal points.

The rows are written as XML, since python-docx has no rules, repeated headings or unsplit rows.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm

from engine.bidi import RIGHT_TO_LEFT
from engine.progress import checkpoint
from engine.report.content import Cell, Grid
from engine.report.export.layout import (
    COLUMN_GAP,
    INDENT,
    PAGE_WIDTH,
    SMALL_TYPE,
    TEXT_WIDTH,
    column_widths,
    needs_small_type,
    printable,
    text_width,
)
from engine.report.export.tables import numeric_columns

# Lengths are in twips, twentieths of a point.
TEXT_TWIPS = Mm(TEXT_WIDTH).twips
DIGIT = TEXT_TWIPS / PAGE_WIDTH  # as wide as one of 9-point Arial
PADDING = int(SMALL_TYPE * DIGIT * COLUMN_GAP / 2)
HEAVY, LIGHT = 8, 4  # rules, in eighths of a point
MOST_ROWS_KEPT_TOGETHER = 30
_DECIMAL = re.compile(r"([-−<>≈ ]*[\d,—∞]*)(\.\d+(?:e[-−+]?\d+)?)?")


@dataclass(frozen=True)
class _Column:
    width: int
    style: str
    alignment: str  # a paragraph's properties


def runs_xml(text: str, bold: bool = False) -> str:
    """Word orders and shapes right-to-left letters only in a run that is marked as such."""
    runs = []
    for index, piece in enumerate(RIGHT_TO_LEFT.split(printable(text))):
        properties = "<w:b/><w:bCs/>" * bold + "<w:rtl/>" * (index % 2)
        lines = (f'<w:t xml:space="preserve">{escape(line)}</w:t>' for line in piece.split("\n"))
        runs += [f"<w:r><w:rPr>{properties}</w:rPr>{'<w:br/>'.join(lines)}</w:r>"] * bool(piece)
    return "".join(runs)


def element(tag: str, content: str) -> BaseOxmlElement:
    return parse_xml(f"<w:{tag} {nsdecls('w')}>{content}</w:{tag}>")


def table_element(grid: Grid) -> BaseOxmlElement:
    small = needs_small_type(grid)
    widths = [int(share * TEXT_TWIPS) for share in column_widths(grid)]
    margins = "".join(f'<w:{side} w:w="{PADDING}" w:type="dxa"/>' for side in ("left", "right"))
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    table = element(
        "tbl",
        f'<w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', HEAVY)}{_rule('bottom', HEAVY)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>",
    )
    for cells in _heading_rows(grid, widths, small):
        table.append(element("tr", f"<w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>{cells}"))
    for cells in _body_rows(grid, widths, small):
        checkpoint()
        table.append(element("tr", f"<w:trPr><w:cantSplit/></w:trPr>{cells}"))
    return table


def _rule(side: str, weight: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{weight}" w:space="0" w:color="000000"/>'


def _justified(side: str) -> str:
    return f'<w:jc w:val="{side}"/>'


def _heading_rows(grid: Grid, widths: Sequence[int], small: bool) -> Iterator[str]:
    def heading(text: str, width: int, side: str, span: int, ruled: bool) -> str:
        return (
            f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/><w:gridSpan w:val="{span}"/>'
            f'<w:tcBorders>{_rule("bottom", LIGHT) * ruled}</w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr>'
            f'<w:p><w:pPr><w:pStyle w:val="TableHeading{"Small" * small}"/>{_justified(side)}</w:pPr>'
            f"{runs_xml(text)}</w:p></w:tc>"
        )

    if grid.spanners:
        spanners, start = [], 0
        for text, span in grid.spanners:
            spanners.append(heading(text, sum(widths[start : start + span]), "center", span, bool(text)))
            start += span
        yield "".join(spanners)
    yield "".join(
        heading(each.text, width, "right" if numeric else "left", 1, True)
        for each, width, numeric in zip(grid.headings, widths, numeric_columns(grid), strict=True)
    )


def _body_rows(grid: Grid, widths: Sequence[int], small: bool) -> Iterator[str]:
    columns, digit = [], DIGIT * (SMALL_TYPE if small else 1)
    for index, (width, numeric) in enumerate(zip(widths, numeric_columns(grid), strict=True)):
        alignment = _number_alignment([row[index] for row in grid.rows], width, digit) if numeric else ""
        columns.append(_Column(width, "TableText" + "Small" * small, alignment))
    for index, row in enumerate(grid.rows):
        below = len(grid.rows) - 1 - index
        short = len(grid.rows) <= MOST_ROWS_KEPT_TOGETHER
        with_next = (
            (short or index < 2 or below < 2 or row[0].role == "group") if below else bool(grid.caption)
        )
        ruled = 0 < below == grid.foot
        yield "".join(
            _cell(cell, column, with_next, ruled) for cell, column in zip(row, columns, strict=True)
        )


def _number_alignment(cells: Sequence[Cell], width: int, digit: float) -> str:
    """A decimal tab, to which a cell's text moves by itself, if all are plain numbers and there is room."""
    numbers = [_DECIMAL.fullmatch(cell.text) for cell in cells if cell.text]
    if numbers and all(numbers):
        whole, fraction = (digit * max(text_width(n[part] or "") for n in numbers if n) for part in (1, 2))
        stop = width - 2 * PADDING - fraction - 10
        if fraction and stop >= whole:
            return f'<w:tabs><w:tab w:val="decimal" w:pos="{int(stop)}"/></w:tabs>'
    return _justified("right")


def _cell(cell: Cell, column: _Column, with_next: bool, ruled: bool) -> str:
    placement = f'<w:ind w:left="{round(INDENT * DIGIT)}"/>' if cell.role == "member" else column.alignment
    return (
        f'<w:tc><w:tcPr><w:tcW w:w="{column.width}" w:type="dxa"/>'
        f"<w:tcBorders>{_rule('bottom', LIGHT) * ruled}</w:tcBorders></w:tcPr>"
        f'<w:p><w:pPr><w:pStyle w:val="{column.style}"/>{"<w:keepNext/>" * with_next}{placement}</w:pPr>'
        f"{runs_xml(cell.text, bold=cell.role == 'group')}</w:p></w:tc>"
    )
