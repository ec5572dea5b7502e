"""Cells as text for the clipboard."""

import csv
import io
from collections.abc import Sequence

from engine.arrays import Integers
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.table import Column

MOST_CELLS = 20_000_000
BATCH_CELLS = 10_000


def tab_separated(columns: Sequence[Column], rows: Integers, headed: bool) -> bytes:
    if len(rows) * len(columns) > MOST_CELLS:
        raise Refusal(f"The table copies up to {MOST_CELLS:,} cells at once. For more, export the data.")
    parts = [_lines([[_as_text(column.name)] for column in columns])] if headed else []
    size = max(BATCH_CELLS // len(columns), 1)
    for start in range(0, len(rows), size):
        checkpoint()
        parts.append(_lines([_texts(column, rows[start : start + size]) for column in columns]))
    return b"".join(parts)


def _lines(columns: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, "excel-tab", lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue().encode(errors="replace")


def _texts(column: Column, rows: Integers) -> list[str]:
    texts = column.take(rows).texts()
    return list(map(_as_text, texts) if column.kind == "category" else texts)


def _as_text(label: str) -> str:
    """A label that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    return f"'{label}" if len(label) > 1 and label[0] in "=+-@" else label
