"""Lays out the blocks of a page, reusing the widgets of the page before."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from math import ceil, log
from typing import Any

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from engine.report.content import Block, Card, Facts, Figure, Gallery, Grid, Paragraph
from gui.controller import Controller
from gui.views.figures import FigureView
from gui.views.gallery import CardView
from gui.views.grids import GridView
from gui.views.selection import Selection
from gui.views.texts import FactLine, ParagraphView

GAP = 10
BEST_SHAPE = 1.3  # of a figure: width over height
TALLEST_SHAPE = 1.25  # height over width
LEAST_HEIGHTS = 170, 230  # of a figure: in a very low view, and otherwise
FIGURES_SHARE = 0.46  # of the height in view, which figures keep however much else is on the page
SIDE_BY_SIDE = {"figure": 3, "facts": 3, "card": 5}  # the most in a line; other kinds stand alone


def _kind(block: Block | Card) -> str:
    match block:
        case Figure():
            return "figure"
        case Grid():
            return "grid"
        case Facts():
            return "facts" if block.title else "line"
        case Paragraph():
            return "headline" if block.headline else "paragraph"
    return "card"


class Shelf(QWidget):
    """Neighbouring blocks of one kind, in as many columns as suit the width."""

    def __init__(self, kind: str, make: Callable[[], Any]) -> None:
        super().__init__()
        self.kind, self._make = kind, make
        self.pool: list[Any] = []
        self.views: list[Any] = []
        self.lines = 0
        self._placed = 0, 0
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(GAP)

    def show_blocks(self, blocks: Sequence[Block | Card]) -> None:
        self.pool += [self._make() for _ in blocks[len(self.pool) :]]
        self.views = self.pool[: len(blocks)]
        for view, block in zip(self.views, blocks, strict=True):
            view.show_block(block)

    def _columns(self, room: QSize) -> int:
        width, count = room.width(), len(self.views)
        if self.kind not in SIDE_BY_SIDE:
            return 1
        least = max(view.least_width() for view in self.views)
        fitting = min(max((width + GAP) // (least + GAP), 1), SIDE_BY_SIDE[self.kind])
        if self.kind != "figure":
            return fitting if self.kind == "card" else min(fitting, max(count, width // 420))

        def misshapen(columns: int) -> float:
            return abs(log(width / columns * ceil(count / columns) / max(room.height(), 1) / BEST_SHAPE))

        # Four go two by two, and never three and one.
        choices = [columns for columns in range(2, min(fitting, count) + 1) if (count, columns) != (4, 3)]
        return min(choices, key=misshapen, default=1)

    def fit(self, room: QSize) -> None:
        count, columns = len(self.views), self._columns(room)
        if (count, columns) != self._placed:
            self._place(count, columns)
        if self.kind == "figure":
            self._fit_figures(room, columns)

    def _fit_figures(self, room: QSize, columns: int) -> None:
        readable = min(max(0.66 * room.height(), LEAST_HEIGHTS[0]), LEAST_HEIGHTS[1])
        height = max(FIGURES_SHARE * room.height() / self.lines, readable)
        tallest = -GAP
        for start in range(0, len(self.views), columns):
            line = self.views[start : start + columns]
            width = room.width() if len(line) == 1 else (room.width() + GAP) // columns - GAP
            caption = max(view.caption_height(width) for view in line)  # one height keeps the axes level
            for view in line:
                view.caption.setFixedHeight(caption)
                view.plot.setMinimumHeight(round(height))
            tallest += round(max(height, TALLEST_SHAPE * width)) + caption + GAP
        self.setMaximumHeight(tallest)

    def _place(self, count: int, columns: int) -> None:
        self._placed, self.lines = (count, columns), ceil(count / columns)
        for view in self.pool:
            self._grid.removeWidget(view)
        for view in self.pool[count:]:
            view.hide()
        for index, view in enumerate(self.views):
            line, column = divmod(index, columns)
            span = columns if self.kind == "figure" and index == count - 1 and column == 0 else 1
            self._grid.addWidget(view, line, column, 1, span)
            view.show()
        for column in range(max(columns, self._grid.columnCount())):
            self._grid.setColumnStretch(column, int(column < columns))
        for line in range(self._grid.rowCount()):
            self._grid.setRowStretch(line, int(self.kind == "figure" and line < self.lines))


class BlocksView(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        selection = Selection(controller, self)
        self._makers: dict[str, Callable[[], QWidget]] = {
            "figure": lambda: FigureView(controller, selection),
            "grid": lambda: GridView(controller),
            "facts": lambda: GridView(controller),
            "line": FactLine,
            "headline": lambda: ParagraphView(headline=True),
            "paragraph": lambda: ParagraphView(headline=False),
            "card": lambda: CardView(controller),
        }
        self._pool: dict[tuple[str, int], Shelf] = {}
        self._shelves: list[Shelf] = []
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(GAP)
        self._layout.addStretch()  # for the room that figures cannot use

    @property
    def views(self) -> list[QWidget]:
        return [view for shelf in self._shelves for view in shelf.views]

    @property
    def stretches(self) -> bool:
        """Whether there is a figure to take spare room."""
        return any(shelf.kind == "figure" for shelf in self._shelves)

    def show_blocks(self, blocks: Sequence[Block], room: QSize) -> None:
        parts = [part for b in blocks for part in (b.cards if isinstance(b, Gallery) else (b,))]
        seen: Counter[str] = Counter()
        before, self._shelves = self._shelves, []
        for kind, neighbours in groupby(parts, _kind):
            key = kind, seen[kind]
            seen[kind] += 1
            if key not in self._pool:
                self._pool[key] = Shelf(kind, self._makers[kind])
            self._pool[key].show_blocks(list(neighbours))
            self._shelves.append(self._pool[key])
        if self._shelves != before:
            self._restack(before)
        self.fit(room)
        in_use = self.views
        for view in (view for shelf in self._pool.values() for view in shelf.pool):
            if isinstance(view, FigureView) and view not in in_use:
                view.plot.put_away()

    def _restack(self, before: list[Shelf]) -> None:
        for shelf in before:
            self._layout.removeWidget(shelf)
            shelf.setVisible(shelf in self._shelves)  # one that stays is never hidden, and keeps the focus
        for shelf in self._shelves:
            self._layout.insertWidget(self._layout.count() - 1, shelf)
            shelf.show()

    def fit(self, room: QSize) -> None:
        for shelf in self._shelves:
            shelf.fit(room)
            self._layout.setStretchFactor(shelf, shelf.lines if shelf.kind == "figure" else 0)

    def forget_figures(self) -> None:
        """Drop the zooms of earlier work."""
        self.show_blocks((), self.size())
        for view in self.findChildren(FigureView):
            view.plot.forget_zooms()
