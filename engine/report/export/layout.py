"""What every format of the report shares: numbered tables and figures, widths, and printable text."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, zip_longest
from typing import TypeVar

from engine.bidi import with_marks
from engine.document.compositions import LETTERS
from engine.progress import checkpoint
from engine.report.content import (
    Cell,
    Composite,
    Facts,
    Figure,
    Grid,
    Heading,
    Paragraph,
    PrintSize,
    Report,
    Section,
)
from engine.report.export.tables import as_grid
from engine.report.markup import plain
from engine.wording import ABSENT

T = TypeVar("T")

TEXT_WIDTH, TALLEST_FIGURE = 170, 190  # millimetres
# These widths are in digits of a table's type.
PAGE_WIDTH = 96
SMALL_TYPE = 8 / 9  # of the usual size, for a table that would otherwise be split
COLUMN_GAP = 2.2
INDENT = 1.5
LONGEST_UNBROKEN = 30
MOST_REASONS = 4

_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_NOT_CHARACTERS = re.compile("[\ud800-\udfff\ufffe\uffff\ufffc\ufdd0-\ufdef]")
_DIRECTIONS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class NumberedTable:
    label: int
    grid: Grid


@dataclass(frozen=True)
class Illustration:
    subject: Figure | Composite
    size: PrintSize

    @property
    def scale(self) -> float:
        """What brings it within the page."""
        return min(1, TEXT_WIDTH / self.size.width, TALLEST_FIGURE / self.size.height)

    @property
    def name(self) -> str:
        return _name(self.subject) if isinstance(self.subject, Figure) else self.subject.title


@dataclass(frozen=True)
class NumberedFigure:
    """One picture, or two side by side."""

    label: int
    illustrations: tuple[Illustration, ...]
    caption: str


Part = Paragraph | Facts | NumberedTable | NumberedFigure


def printable(text: str) -> str:
    """Without what XML cannot hold, and with right-to-left words kept from reordering their neighbours."""
    text = _NOT_CHARACTERS.sub("\ufffd", _CONTROLS.sub(" ", _DIRECTIONS.sub("", text)))
    return with_marks(text)


def numbered(report: Report) -> Iterator[tuple[Section, list[Part]]]:
    tables, figures = count(1), count(1)
    for index, section in enumerate(report.sections):
        checkpoint(index / len(report.sections))
        yield section, list(_parts(section, tables, figures))


def _parts(section: Section, tables: Iterator[int], figures: Iterator[int]) -> Iterator[Part]:
    def table(grid: Grid) -> NumberedTable:
        title = (grid.title or section.heading) + f" ({section.model})" * bool(section.model)
        return NumberedTable(next(tables), for_print(grid, title))

    for composite in section.composites:
        whole = Illustration(composite, PrintSize(*composite.size, composite.font_points))
        caption = _caption(composite.figures, [f"({letter}) " for letter in LETTERS])
        yield NumberedFigure(next(figures), (whole,), caption)
    for _, group in groupby(section.page.blocks, type):
        neighbours = list(group)
        for line in _figure_lines([b for b in neighbours if isinstance(b, Figure)], section.sizes):
            pictures = (
                Illustration(each, section.sizes.get(each.id) or _size(each, len(line))) for each in line
            )
            caption = _caption(line, ("Left: ", "Right: "))
            yield NumberedFigure(
                next(figures), tuple(pictures), f"{section.model}: " * bool(section.model) + caption
            )
        for lists in _lines([b for b in neighbours if isinstance(b, Facts) and b.title], 3):
            yield table(_side_by_side(lists))
        for block in neighbours:
            if isinstance(block, Grid):
                yield table(block)
            elif isinstance(block, Paragraph) or (isinstance(block, Facts) and not block.title):
                yield block


def _lines(items: list[T], most: int) -> list[list[T]]:
    return [items[start : start + most] for start in range(0, len(items), most)]


def _figure_lines(figures: Sequence[Figure], sizes: Mapping[str, PrintSize]) -> Iterator[list[Figure]]:
    """In pairs, but for those with a size of their own and those with small panels."""
    for alone, run in groupby(figures, lambda figure: figure.id in sizes or _has_parts(figure)):
        yield from _lines(list(run), 1 if alone else 2)


def _size(figure: Figure, sharing: int) -> PrintSize:
    usual = 140 if _has_parts(figure) else 85 if sharing == 1 else 70
    labelled_rows = 20 + 4.5 * len(figure.y.ticks)  # as in a forest plot
    return PrintSize(TEXT_WIDTH // sharing - (sharing > 1), min(max(usual, labelled_rows), TALLEST_FIGURE), 8)


def _name(figure: Figure) -> str:
    axes = (plain(axis.title) for axis in (figure.y, figure.x))
    return plain(figure.title) or " against ".join(filter(None, axes))


def _caption(figures: Sequence[Figure], leads: Sequence[str]) -> str:
    sentences = []
    for lead, figure in zip(leads if len(figures) > 1 else [""], figures, strict=False):
        name = _name(figure).rstrip(".")
        sentences += [lead + (f"{name}." if name else ""), figure.caption]
    return " ".join(filter(None, sentences))


def _side_by_side(lists: Sequence[Facts]) -> Grid:
    """As one table, with an empty column between the lists."""
    if len(lists) == 1:
        return as_grid(lists[0])
    blank = Cell("")
    headings = [Heading(text) for each in lists for text in (each.title, "", "")]
    columns = ([(*row, blank) for row in as_grid(each).rows] for each in lists)
    rows = (sum(line, ())[:-1] for line in zip_longest(*columns, fillvalue=(blank,) * 3))
    return Grid(lists[0].id, "Statistics", tuple(headings[:-1]), tuple(rows))


def for_print(grid: Grid, title: str) -> Grid:
    """Paper has no tooltips, so the note says why numbers are absent."""
    cells = (cell for row in grid.rows for cell in row)
    reasons = list(dict.fromkeys(cell.tooltip for cell in cells if cell.text == ABSENT and cell.tooltip))
    why = " ".join(reasons[:MOST_REASONS]) + " …" * (len(reasons) > MOST_REASONS)
    return replace(
        grid, title=title, caption=f"{grid.caption} Dashes: {why}".strip() if why else grid.caption
    )


def text_width(text: str) -> float:
    """An estimate for Arial and its like, which errs on the wide side."""
    return sum(map(_character_width, text))


def _character_width(character: str) -> float:
    if character in " .,:;()[]-'!/fijlrtI":
        return 0.6
    if character in "mwMW%@—∞" or unicodedata.east_asian_width(character) in "WF":
        return 1.8
    return 1.35 if character.isupper() else 1.05 if not character.isdigit() else 1


def _width_range(grid: Grid, column: int) -> tuple[float, float]:
    """The least and the natural width of a column. Words wrap, but a number or an interval never does."""
    heading = grid.headings[column]
    run = sum(other.spanner == heading.spanner for other in grid.headings)
    least = 1.08 * max(  # in bold
        [0, *map(text_width, heading.text.split()), *(text_width(w) / run for w in heading.spanner.split())]
    )
    natural = 1.08 * max(text_width(heading.text), text_width(heading.spanner) / run)
    for cell in (row[column] for row in grid.rows):
        indent = INDENT * (cell.role == "member")
        whole = text_width(cell.text) * (1.08 if cell.role == "group" else 1)
        word = whole if cell.value is not None else max([whole / 3, *map(text_width, cell.text.split())])
        least = max(least, indent + (word if cell.value is not None else min(word, LONGEST_UNBROKEN)))
        natural = max(natural, indent + whole)
    return least + COLUMN_GAP, max(least, natural) + COLUMN_GAP


def needs_small_type(grid: Grid) -> bool:
    return sum(_width_range(grid, column)[0] for column in range(len(grid.headings))) > PAGE_WIDTH


def column_widths(grid: Grid) -> list[float]:
    """As fractions of the page's width. A narrow table is spread a little, and a wide one wraps its words."""
    least, natural = zip(*(_width_range(grid, column) for column in range(len(grid.headings))), strict=True)
    page = PAGE_WIDTH / SMALL_TYPE if sum(least) > PAGE_WIDTH else PAGE_WIDTH
    if sum(natural) <= page:
        spare = min((page - sum(natural)) / len(natural), 8)
        return [(width + spare) / page for width in natural]
    if sum(least) >= page:
        return [width / sum(least) for width in least]
    share = (page - sum(least)) / (sum(natural) - sum(least))
    return [(low + share * (high - low)) / page for low, high in zip(least, natural, strict=True)]


def page_wide(grid: Grid) -> list[Grid]:
    """A wide table in pieces that fit the paper, each repeating the first column.

    The columns under one spanning heading stay together if they can.
    """
    widths = [_width_range(grid, column)[0] for column in range(len(grid.headings))]

    def fits(columns: list[int]) -> bool:
        return sum(widths[column] for column in columns) <= PAGE_WIDTH / SMALL_TYPE

    pieces = [[0]]
    for spanner, run in groupby(range(1, len(widths)), lambda column: grid.headings[column].spanner):
        spanned = list(run)
        for columns in [spanned] if spanner and fits([0, *spanned]) else _lines(spanned, 1):
            if len(pieces[-1]) > 1 and not fits(pieces[-1] + columns):
                pieces.append([0])
            pieces[-1] += columns
    if len(pieces) == 1:
        return [grid]
    return [
        replace(
            grid,
            headings=tuple(grid.headings[column] for column in columns),
            rows=tuple(tuple(row[column] for column in columns) for row in grid.rows),
            caption=grid.caption if columns is pieces[-1] else "",
        )
        for columns in pieces
    ]


def _has_parts(figure: Figure) -> bool:
    return figure.panels or bool(figure.cells)
