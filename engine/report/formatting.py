"""Tables with their numbers written as the user chose."""

import math
from dataclasses import replace

from engine.document.table_format import PStyle, TableFormat
from engine.report.content import Block, Cell, Facts, Grid, Page
from engine.wording import apart_from, fixed, number, p_value, phrased

LARGEST_FIXED = 1e9


def formatted(page: Page, chosen: TableFormat) -> Page:
    if chosen == TableFormat():
        return page
    return replace(page, blocks=tuple(_block(block, chosen) for block in page.blocks))


def _block(block: Block, chosen: TableFormat) -> Block:
    if isinstance(block, Grid):
        return replace(block, rows=tuple(tuple(_cell(cell, chosen) for cell in row) for row in block.rows))
    if isinstance(block, Facts):
        return replace(block, facts=tuple(replace(f, cell=_cell(f.cell, chosen)) for f in block.facts))
    return block


def _cell(cell: Cell, chosen: TableFormat) -> Cell:
    if (source := cell.source) is None:
        return cell
    p = p_text(source.p, chosen.p_style)
    if chosen.digits and chosen.decimals:
        numbers = apart_from(source.null, source.numbers, chosen.digits, with_decimals)
    else:
        numbers = apart_from(source.null, source.numbers, chosen.digits or source.digits)
    return replace(cell, text=source.pattern.format(*numbers, p=p, p_phrase=phrased(p)))


def with_decimals(value: float, decimals: int) -> str:
    """What is not zero is never rounded to it."""
    if not abs(value) < LARGEST_FIXED:
        return number(value, decimals + 1)
    text = fixed(value + 0.0, decimals)
    return number(value, 1) if value and not float(text) else text


def p_text(p: float, style: PStyle) -> str:
    if style == "exact" or math.isnan(p):
        return p_value(p)
    text = "< 0.001" if p < 0.001 else "> 0.999" if p > 0.999 else fixed(p, 3)
    return text.replace("0.", ".") if style == "apa" else text
