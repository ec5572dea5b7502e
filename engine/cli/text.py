"""The window's tables as text for a terminal."""

import textwrap
import unicodedata
from collections.abc import Iterable

from engine.inference.comparison import Comparison
from engine.problems import Notice
from engine.report.content import Block, Cell, Facts, Grid, Paragraph
from engine.report.data import dataset_data
from engine.report.scene import Scene
from engine.report.tables import grid
from engine.report.views.compare import comparison_blocks
from engine.report.views.predict import prediction_grid
from engine.report.views.summary import summary_page
from engine.table.dataset import Dataset
from engine.table.table import Table
from engine.wording import count

WIDTH = 100


def dataset_text(dataset: Dataset) -> str:
    data = dataset_data(dataset)
    rows = [
        [Cell(c["name"]), Cell(c["kind"]), Cell.of(c["n_missing"]), Cell.of(c["sum"], 7)]
        for c in data["columns"]
    ]
    size = Paragraph(f"{dataset.name}: {count(data['n_rows'], 'row')}, {count(len(rows), 'column')}")
    return blocks_text(
        [size, grid("", ["Column", "Kind", "Missing", "Sum"], rows), *map(Paragraph, data["notes"])]
    )


def fit_text(
    scene: Scene,
    notices: Iterable[Notice],
    comparison: Comparison | None,
    new_rows: Table | None,
    with_rows: bool,
) -> str:
    page = summary_page(scene)
    blocks = [*page.blocks[:2], Paragraph(f"{scene.rows_summary()}."), *page.blocks[2:]]
    if comparison is not None:
        blocks += comparison_blocks(comparison, "Model", "Reduced model")
    if new_rows is not None:
        blocks.append(prediction_grid(scene, new_rows, new_rows.n_rows))
    if with_rows:
        columns = scene.result.row_columns()
        values = zip((scene.fit.sample.rows + 1).tolist(), *columns.values(), strict=True)
        blocks.append(grid("Rows", ["row", *columns], (map(Cell.of, row) for row in values)))
    return blocks_text([*blocks, *notice_paragraphs([*page.notices, *notices])])


def notice_paragraphs(notices: Iterable[Notice]) -> list[Paragraph]:
    return [Paragraph(f"{'Warning' if notice.serious else 'Note'}: {notice.message}") for notice in notices]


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
