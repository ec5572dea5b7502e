"""The window's tables as text for a terminal."""

import json
import textwrap
import unicodedata
from collections.abc import Iterable
from typing import Any

from engine.problems import Notice
from engine.report.content import Block, Cell, Facts, Grid, Paragraph

WIDTH = 100


def json_text(data: dict[str, Any]) -> str:
    return json.dumps(data, allow_nan=False)


def notice_paragraphs(notices: Iterable[Notice]) -> list[Paragraph]:
    return [
        Paragraph("notice", f"{'Warning' if notice.serious else 'Note'}: {notice.message}")
        for notice in notices
    ]


def blocks_text(blocks: Iterable[Block]) -> str:
    """Figures are left out."""
    return "\n\n".join("\n".join(map(_printable, lines)) for block in blocks if (lines := _lines(block)))


def _printable(line: str) -> str:
    """A control character in a name must not steer the terminal."""
    return (
        line if line.isprintable() else "".join(" " if unicodedata.category(c) == "Cc" else c for c in line)
    )


def _lines(block: Block) -> list[str]:
    if isinstance(block, Paragraph):
        return textwrap.wrap(block.text, WIDTH, break_long_words=False)
    if isinstance(block, Facts):
        return _table(block.title, [(Cell(fact.label), fact.cell) for fact in block.facts])
    if not isinstance(block, Grid):
        return []
    first = block.rows[0] if block.rows else [Cell("")] * len(block.headings)
    top = tuple(Cell(heading.text, cell.value) for heading, cell in zip(block.headings, first, strict=True))
    return _table(block.title, [top, *block.rows]) + textwrap.wrap(block.caption, WIDTH)


def _table(title: str, rows: list[tuple[Cell, ...]]) -> list[str]:
    widths = [max(len(cell.text) for cell in column) for column in zip(*rows, strict=True)]
    lines = [
        "  "
        + "  ".join(
            c.text.ljust(w) if c.value is None else c.text.rjust(w) for c, w in zip(row, widths, strict=True)
        ).rstrip()
        for row in rows
    ]
    return [title, *lines] if title else lines
