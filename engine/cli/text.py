"""The window's tables as text for a terminal."""

import json
import textwrap
import unicodedata
from collections.abc import Iterable
from typing import Any

from engine.problems import Notice
from engine.report.content import Block, Cell, Facts, Grid, Paragraph
from engine.report.export.tables import flat_headings, indented, numeric_columns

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
        return _table(block.title, [(Cell(fact.label), fact.cell) for fact in block.facts], [False, True])
    if not isinstance(block, Grid):
        return []
    rows = [tuple(map(Cell, flat_headings(block))), *block.rows]
    return _table(block.title, rows, numeric_columns(block)) + textwrap.wrap(block.caption, WIDTH)


def _table(title: str, rows: list[tuple[Cell, ...]], right: list[bool]) -> list[str]:
    texts = [[indented(cell, "  ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    lines = [
        "  "
        + "  ".join(
            text.rjust(w) if r else text.ljust(w) for text, w, r in zip(row, widths, right, strict=True)
        ).rstrip()
        for row in texts
    ]
    return [title, *lines] if title else lines
