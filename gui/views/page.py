"""Lays out the blocks of a page, reusing the widgets of the page before."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from math import ceil, log
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QSize
from PySide6.QtWidgets import QGridLayout, QVBoxLayout, QWidget

from engine.report.content import AtRisk, Block, Card, Facts, Figure, Gallery, Grid, Paragraph
from gui.controller import Controller
from gui.views.figures import FigureView
from gui.views.gallery import CardView
from gui.views.grids import GridView
from gui.views.selection import Selection
from gui.views.texts import EquationView, FactLine, ParagraphView

GAP = 10
NESTING = 8  # layouts at most, from a block's label up to the page's scroll area
BEST_SHAPE = 1.3  # of a figure: width over height
TALLEST_SHAPE = 1.25  # height over width
LEAST_HEIGHTS = 170, 230  # of a figure: in a very low view, and otherwise
FIGURES_SHARE = 0.46  # of the height in view, which figures keep however much else is on the page
BESIDE_ROWS_SHARE = 0.41  # likewise, over a table whose rows choose what the figure shows
PANELS_SHARE = 0.72  # likewise, for a figure in small panels
MATRIX_SHARE = 0.75  # and for a scatter matrix
Part = Figure | Grid | Facts | Paragraph | Card  # a block, or one card of a gallery


@dataclass(frozen=True, eq=False)
class Presenter:
    """The widget for a part of a page. It has `show_block` and, to stand side by side, `least_width`."""

    make: Callable[[Controller, Selection], QWidget]
    most_columns: int = 1


FIGURES = Presenter(FigureView, 3)
GRIDS = Presenter(lambda controller, _: GridView(controller))
FACT_TABLES = Presenter(GRIDS.make, 3)
FACT_LINES = Presenter(lambda *_: FactLine())
HEADLINES = Presenter(lambda *_: ParagraphView(headline=True))
EQUATIONS = Presenter(lambda *_: EquationView())
PARAGRAPHS = Presenter(lambda *_: ParagraphView(headline=False))
CARDS = Presenter(lambda controller, _: CardView(controller), 5)
# For each type of block, its parts and what presents them.
PRESENTERS: dict[type, Callable[[Any], tuple[Presenter, Sequence[Part]]]] = {
    Figure: lambda figure: (FIGURES, [figure]),
    Grid: lambda grid: (GRIDS, [grid]),
    Facts: lambda facts: (FACT_TABLES if facts.title else FACT_LINES, [facts]),
    Paragraph: lambda paragraph: (_paragraph_presenter(paragraph), [paragraph]),
    Gallery: lambda gallery: (CARDS, gallery.cards),
}


def _paragraph_presenter(paragraph: Paragraph) -> Presenter:
    return EQUATIONS if paragraph.id == "equation" else HEADLINES if paragraph.headline else PARAGRAPHS


def _presented(block: Block) -> tuple[Presenter, Sequence[Part]]:
    if type(block) not in PRESENTERS:
        raise TypeError(f"The block {type(block).__name__} has no widget.")
    return PRESENTERS[type(block)](block)


def _lay_out_now() -> None:
    """Qt passes a new height up by one parent for each turn of its loop, and may paint in between.

    The page is then too short, and a figure's caption is drawn over its plot.
    """
    for _ in range(NESTING):
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


class BlockGroup(QWidget):
    """Neighbouring blocks of one kind, in as many columns as suit the width."""

    def __init__(self, kind: Presenter, make: Callable[[], Any]) -> None:
        super().__init__()
        self.kind, self._make = kind, make
        self.pool: list[Any] = []
        self.views: list[Any] = []
        self._index_of: dict[str, int] = {}  # in the pool, by a block's id
        self.lines = 0
        self._placed = 0, 0
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(GAP)

    def show_blocks(self, blocks: Sequence[Part]) -> None:
        """A block returns to the widget that last showed its id, which has its zoom or scroll position."""
        self.pool += [self._make() for _ in blocks[len(self.pool) :]]
        ids = [block.figure.id if isinstance(block, Card) else block.id for block in blocks]
        free = dict(enumerate(self.pool))
        known = [free.pop(self._index_of.get(each, -1), None) for each in ids]
        views = [view or free.pop(min(free)) for view in known]
        self._index_of |= {each: self.pool.index(view) for each, view in zip(ids, views, strict=True)}
        if views != self.views:
            self.views, self._placed = views, (0, 0)
        for view, block in zip(self.views, blocks, strict=True):
            view.show_block(block)

    def _columns(self, room: QSize) -> int:
        width, count = room.width(), len(self.views)
        if self.kind.most_columns == 1:
            return 1
        least = max(view.least_width() for view in self.views)
        fitting = min(max((width + GAP) // (least + GAP), 1), self.kind.most_columns)
        if self.kind is not FIGURES:
            return fitting if self.kind is CARDS else min(fitting, max(count, width // 420))

        def misshapen(columns: int) -> float:
            return abs(log(width / columns * ceil(count / columns) / max(room.height(), 1) / BEST_SHAPE))

        # Four go two by two, and never three and one.
        choices = [columns for columns in range(2, min(fitting, count) + 1) if (count, columns) != (4, 3)]
        return min(choices, key=misshapen, default=1)

    def fit(self, room: QSize, beside_rows: bool = False) -> None:
        """`beside_rows` leaves room for a table whose rows choose what the figure shows."""
        count, columns = len(self.views), self._columns(room)
        if (count, columns) != self._placed:
            self._place(count, columns)
        if self.kind is FIGURES:
            self._fit_figures(room, columns, beside_rows)

    def _fit_figures(self, room: QSize, columns: int, beside_rows: bool) -> None:
        readable = min(max(0.66 * room.height(), LEAST_HEIGHTS[0]), LEAST_HEIGHTS[1])
        height = max(
            (BESIDE_ROWS_SHARE if beside_rows else FIGURES_SHARE) * room.height() / self.lines, readable
        )
        if (
            self.lines == 1 and not beside_rows
        ):  # half the window, unless the table of data has taken that room
            height = max(height, min(ceil(self.window().height() / 2), 0.8 * room.height()))
        if any(view.plot.drawing.panels for view in self.views):
            height = max(height, PANELS_SHARE * room.height())
        if any(view.figure.cells for view in self.views):
            height = max(height, MATRIX_SHARE * room.height())
        if at_risk := max(
            sum(isinstance(each, AtRisk) for each in view.figure.layers) for view in self.views
        ):
            height += (at_risk + 1) * self.fontMetrics().height()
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
            if view not in self.views:
                view.hide()
        for index, view in enumerate(self.views):
            line, column = divmod(index, columns)
            span = columns if self.kind is FIGURES and index == count - 1 and column == 0 else 1
            self._grid.addWidget(view, line, column, 1, span)
            view.show()
        for column in range(max(columns, self._grid.columnCount())):
            self._grid.setColumnStretch(column, int(column < columns))
        for line in range(self._grid.rowCount()):
            self._grid.setRowStretch(line, int(self.kind is FIGURES and line < self.lines))


class BlocksView(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._selection = controller, Selection(controller, self)
        self._pool: dict[tuple[Presenter, int], BlockGroup] = {}
        self._groups: list[BlockGroup] = []
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(GAP)
        self._layout.addStretch()  # for the room that figures cannot use

    @property
    def views(self) -> list[QWidget]:
        return [view for group in self._groups for view in group.views]

    @property
    def stretches(self) -> bool:
        """Whether there is a figure to take spare room."""
        return any(group.kind is FIGURES for group in self._groups)

    def show_blocks(self, blocks: Sequence[Block], room: QSize) -> None:
        seen: Counter[Presenter] = Counter()
        presented = [(kind, part) for kind, parts in map(_presented, blocks) for part in parts]
        before, self._groups = self._groups, []
        for kind, neighbours in groupby(presented, lambda pair: pair[0]):
            key = kind, seen[kind]
            seen[kind] += 1
            if key not in self._pool:
                self._pool[key] = BlockGroup(kind, partial(kind.make, self._controller, self._selection))
            self._pool[key].show_blocks([part for _, part in neighbours])
            self._groups.append(self._pool[key])
        if self._groups != before:
            self._restack(before)
        self.fit(room)
        in_use = self.views
        for view in (view for group in self._pool.values() for view in group.pool):
            if isinstance(view, FigureView) and view not in in_use:
                view.plot.put_away()
        self.window().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.UpdateRequest:  # the window is about to paint
            _lay_out_now()
        return False

    def _restack(self, before: list[BlockGroup]) -> None:
        for group in before:
            self._layout.removeWidget(group)
            group.setVisible(group in self._groups)  # one that stays is never hidden, and keeps the focus
        for group in self._groups:
            self._layout.insertWidget(self._layout.count() - 1, group)
            group.show()

    def fit(self, room: QSize) -> None:
        tables = (view.grid.browsing for view in self.views if isinstance(view, GridView))
        beside_rows = any(each and each.row_key for each in tables)
        for group in self._groups:
            group.fit(room, beside_rows)
            self._layout.setStretchFactor(group, group.lines if group.kind is FIGURES else 0)

    def forget_figures(self) -> None:
        """Drop the zooms of earlier work."""
        self.show_blocks((), self.size())
        for view in self.findChildren(FigureView):
            view.plot.forget_zooms()
