"""A report as HTML. Whoever can draw supplies the pictures."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import TypeVar

from jinja2 import Environment, StrictUndefined

import resources
from engine.progress import checkpoint
from engine.report.content import Block, Facts, Figure, Grid, Paragraph, Report
from engine.report.export.tables import as_grid, numeric_columns

T = TypeVar("T")
PAPER_CHARACTERS = 92  # about how many fit across a page, counting 3 between columns


@dataclass(frozen=True)
class Image:
    url: str
    width: int
    height: int


Illustrate = Callable[[Figure, int], Image]  # given how many figures share its line


def report_html(report: Report, illustrate: Illustrate, for_paper: bool = False) -> str:
    sections = []
    for index, section in enumerate(report.sections):
        checkpoint(index / len(report.sections))
        parts = list(_parts(section.page.blocks, illustrate, for_paper))
        sections.append({"heading": section.heading, "notices": section.page.notices, "parts": parts})
    source = (resources.FOLDER / "report.html").read_text("utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    return template.render(
        title=report.title, sections=sections, for_paper=for_paper, numeric_columns=numeric_columns
    )


def _parts(blocks: Sequence[Block], illustrate: Illustrate, for_paper: bool) -> Iterator[tuple[str, object]]:
    for _, group in groupby(blocks, type):
        neighbours = list(group)
        for line in _lines([block for block in neighbours if isinstance(block, Figure)], 2):
            yield "figures", [(figure, illustrate(figure, len(line))) for figure in line]
        for grids in _lines([as_grid(b) for b in neighbours if isinstance(b, Facts) and b.title], 3):
            yield "grids", grids
        for block in neighbours:
            if isinstance(block, Paragraph):
                yield "paragraph", block
            elif isinstance(block, Facts) and not block.title:
                yield "facts", block
            elif isinstance(block, Grid):
                yield from (("grid", piece) for piece in (_page_wide(block) if for_paper else [block]))


def _lines(items: list[T], most: int) -> list[list[T]]:
    return [items[start : start + most] for start in range(0, len(items), most)]


def _page_wide(grid: Grid) -> list[Grid]:
    """A wide table in pieces that fit the paper, each repeating the first column."""
    widths = []
    for index, heading in enumerate(grid.headings):  # headings and long texts wrap
        texts = [*heading.text.split(), *(row[index].text for row in grid.rows)]
        words = (word for text in texts for word in text.split())
        widths.append(min(max(max(map(len, texts), default=0) // 3, *map(len, words), 0), 24) + 3)
    pieces = [[0]]
    for index in range(1, len(widths)):
        if sum(widths[column] for column in pieces[-1]) + widths[index] > PAPER_CHARACTERS:
            pieces.append([0])
        pieces[-1].append(index)
    if len(pieces) == 1:
        return [grid]
    return [
        replace(
            grid,
            title=grid.title if columns is pieces[0] else f"{grid.title} (continued)".strip(),
            headings=tuple(grid.headings[column] for column in columns),
            rows=tuple(tuple(row[column] for column in columns) for row in grid.rows),
            caption=grid.caption if columns is pieces[-1] else "",
        )
        for columns in pieces
    ]
