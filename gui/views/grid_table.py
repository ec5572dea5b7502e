"""The cells of a table of results."""

from collections.abc import Container
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTableView, QWidget

from engine.bidi import in_reading_order
from engine.report.content import Grid
from engine.report.export.tables import indented, numeric_columns
from engine.wording import trimmed
from gui import theme
from gui.editable_table import LEFT, RIGHT, ROOT, Index, Role
from gui.widgets import tooltip

Align = Qt.AlignmentFlag
ELIDE = Qt.TextElideMode.ElideRight
WHOLE_ROWS, SCROLLED_ROWS = 30, 16  # a longer table scrolls by itself, showing this many
CHOSEN_ROWS = 12  # of a table whose rows choose what a figure shows, which must stay in view
WIDEST_COLUMN, NARROWEST_TEXT = 480, 110
INSET, LEAST_PADDING = 5, 12  # from a cell's edge to its text; and both of those, with a little to spare
EASY_PADDING = 18
INDENT = "\N{EM SPACE}"
TABLE_STYLE = """
    QTableView { background: $paper; alternate-background-color: $stripe; color: $ink; outline: 0 }
    QTableView::item { padding: 0 2px; border: 0 }
    QTableView::item:selected { background: $accent_wash; color: $ink }
"""
# Looked up once: Qt asks for seven roles of every cell that it paints.
_TEXT, _ALIGNMENT, _TIP = Role.DisplayRole.value, Role.TextAlignmentRole.value, Role.ToolTipRole.value


class GridModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.grid = Grid("empty", "", (), ())
        self.numeric: list[bool] = []
        self.brief: set[int] = set()  # columns whose intervals are left to the tooltips, for want of room

    def show_grid(self, grid: Grid, keep_selection: bool) -> None:
        if keep_selection and (len(grid.rows), len(grid.headings)) == (self.rowCount(), self.columnCount()):
            self.grid, self.numeric = grid, numeric_columns(grid)
            self.dataChanged.emit(self.index(0, 0), self.index(self.rowCount() - 1, self.columnCount() - 1))
            return
        self.beginResetModel()
        self.grid, self.numeric = grid, numeric_columns(grid)
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.grid.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.grid.headings)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _ALIGNMENT, _TIP):
            return None
        row, column = self.grid.rows[index.row()], index.column()
        cell = row[column]
        if role == _TEXT:
            return in_reading_order(cell.brief if column in self.brief else indented(cell, INDENT))
        if role == _ALIGNMENT:
            return RIGHT if cell.value is not None or self.numeric[column] else LEFT
        in_full = cell.text if len(cell.text) > 20 else ""
        if cell.value is not None and abs(cell.value) < float("inf"):
            in_full = cell.text if column in self.brief else trimmed(cell.value, 15)
        meaning = cell.tooltip or self.grid.headings[column].tooltip or row[0].tooltip
        return tooltip(f"{in_full}\n{meaning}".strip())

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.numeric):
            return None
        heading = self.grid.headings[section]
        if role == _ALIGNMENT:
            return RIGHT if self.numeric[section] else LEFT
        if role == _TIP:
            return tooltip(heading.tooltip or heading.text)
        return in_reading_order(heading.text) if role == _TEXT else None


class FlatHeader(QHeaderView):
    """Muted headings over a rule, as in a printed table."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self.texts: list[list[str]] = []  # the lines of each heading
        self.spanners: list[tuple[str, int]] = []

    def show_texts(self, texts: list[list[str]], spanners: list[tuple[str, int]]) -> None:
        self.texts, self.spanners = texts, spanners
        lines = max(map(len, texts), default=1) + bool(spanners)
        self.setFixedHeight(lines * self.fontMetrics().lineSpacing() + 9 + 5 * bool(spanners))
        self.viewport().update()

    def _paint_spanners(self, painter: QPainter) -> None:
        first, metrics = 0, self.fontMetrics()
        for text, n in self.spanners:
            width = sum(map(self.sectionSize, range(first, first + n))) - 2 * INSET
            box = QRect(self.sectionViewportPosition(first) + INSET, 0, width, metrics.lineSpacing() + 5)
            first += n
            if text:
                painter.setPen(theme.live_colour("ink"))
                painter.drawText(box, Align.AlignCenter, metrics.elidedText(text, ELIDE, width))
                painter.setPen(theme.live_colour("muted"))
                painter.drawLine(box.bottomLeft(), box.bottomRight())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            area = self.viewport().rect()
            painter.fillRect(area, theme.live_colour("paper"))
            painter.setPen(theme.live_colour("muted"))
            for section in range(self.count()):
                box = area.adjusted(self.sectionViewportPosition(section) + INSET, 0, 0, -5)
                box.setWidth(self.sectionSize(section) - 2 * INSET)
                lines = (
                    self.fontMetrics().elidedText(line, ELIDE, box.width()) for line in self.texts[section]
                )
                side = self.model().headerData(section, self.orientation(), _ALIGNMENT)
                painter.drawText(box, side & ~Align.AlignVCenter | Align.AlignBottom, "\n".join(lines))
            painter.drawLine(area.bottomLeft(), area.bottomRight())
            self._paint_spanners(painter)


class GridTable(QTableView):
    """As large as its cells need, and scrolling only where the room or the length demands it."""

    copy_asked = Signal()
    sort_asked = Signal(int)  # by this column
    row_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.cells = GridModel(self)
        self._header = FlatHeader(self)
        self._headings: list[str] = []
        self._cell_widths: list[int] = []
        self._brief_widths: dict[int, int] = {}  # of the columns that can do without their intervals
        theme.style(self, TABLE_STYLE)
        self.setHorizontalHeader(self._header)
        self.setModel(self.cells)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setTabKeyNavigation(False)
        self.setFrameShape(QTableView.Shape.NoFrame)
        self.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._header.sectionClicked.connect(self.sort_asked)
        self.clicked.connect(lambda index: self.row_chosen.emit(index.row()))

    def show_grid(self, grid: Grid, headed: bool) -> None:
        scrolled = self.verticalScrollBar().value() if self._same_order(grid) else 0
        self.cells.show_grid(grid, keep_selection=bool(grid.browsing) and self._same_order(grid))
        metrics = self.fontMetrics()
        self._headings = [heading.text if headed else "" for heading in grid.headings]
        if browsing := grid.browsing:
            self._headings[browsing.sorted_by] += "\N{NO-BREAK SPACE}" + "↑↓"[browsing.descending]
        self._header.setSectionsClickable(browsing is not None)
        self._cell_widths = [self._widest([indented(cell, INDENT) for cell in each]) for each in grid.longest]
        self._brief_widths = {
            index: self._widest([cell.brief for cell in cells])
            for index, cells in enumerate(grid.longest)
            if grid.headings[index].brief
        }
        self._header.setVisible(headed)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 7)
        self.setAccessibleName(grid.title or "Table")
        self.fit_columns()
        self.verticalScrollBar().setValue(scrolled)

    def _same_order(self, grid: Grid) -> bool:
        old, new = self.cells.grid.browsing, grid.browsing
        return (old and old.orders) == (new and new.orders)

    @property
    def _rows_in_view(self) -> int:
        rows, browsing = self.cells.rowCount(), self.cells.grid.browsing
        if browsing and browsing.row_key:
            return min(rows, CHOSEN_ROWS)
        return rows if rows <= WHOLE_ROWS else SCROLLED_ROWS

    def _widest(self, texts: list[str]) -> int:
        return min(max(map(self.fontMetrics().horizontalAdvance, texts), default=0), WIDEST_COLUMN)

    def _widths(self, headings: list[list[str]], brief: Container[int] = ()) -> list[int]:
        return [
            max(self._brief_widths[index] if index in brief else cells, self._widest(lines))
            for index, (cells, lines) in enumerate(zip(self._cell_widths, headings, strict=True))
        ]

    def _total(self, widths: list[int], padding: int) -> int:
        bar = self.verticalScrollBar().sizeHint().width() * (self.cells.rowCount() > self._rows_in_view)
        return sum(widths) + padding * len(widths) + bar

    def natural_width(self, padding: int) -> int:
        return self._total(self._widths([[text] for text in self._headings]), padding)

    def fit_columns(self) -> None:
        """Share spare width evenly. Short of it, wrap headings, drop intervals, shorten text, then scroll."""
        headings = [[text] for text in self._headings]
        if self.natural_width(EASY_PADDING) > self.width():
            headings = [
                _halved(text) if self._widest([text]) > cells else [text]
                for text, cells in zip(self._headings, self._cell_widths, strict=True)
            ]
        brief = self.cells.brief = set[int]()
        for index in reversed(self._brief_widths):
            if self._total(self._widths(headings, brief), LEAST_PADDING) > self.width():
                brief.add(index)
                heading = self.cells.grid.headings[index]
                headings[index] = [self._headings[index].replace(heading.text, heading.brief)]
        self._header.show_texts(headings, self.cells.grid.spanners)
        widths = self._widths(headings, brief)
        padding = max((self.width() - self._total(widths, 0)) // max(len(widths), 1), LEAST_PADDING)
        overflow = self._total(widths, padding) - self.width()
        texts = [index for index, numeric in enumerate(self.cells.numeric) if not numeric]
        if texts and overflow <= widths[longest := max(texts, key=widths.__getitem__)] - NARROWEST_TEXT:
            widths[longest], overflow = widths[longest] - overflow, 0
        for index, width in enumerate(widths):
            self.setColumnWidth(index, width + padding)
        rows = self.cells.rowCount()
        on, off = Qt.ScrollBarPolicy.ScrollBarAlwaysOn, Qt.ScrollBarPolicy.ScrollBarAlwaysOff
        self.setHorizontalScrollBarPolicy(on if overflow > 0 else off)
        self.setVerticalScrollBarPolicy(on if rows > self._rows_in_view else off)
        height = self._rows_in_view * self.verticalHeader().defaultSectionSize()
        height += 0 if self.horizontalHeader().isHidden() else self.horizontalHeader().height()
        self.setFixedHeight(height + (self.horizontalScrollBar().sizeHint().height() if overflow > 0 else 0))

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if (grid := self.cells.grid).foot:
            with QPainter(self.viewport()) as painter:
                top = self.rowViewportPosition(len(grid.rows) - grid.foot)
                painter.setPen(theme.live_colour("muted"))
                painter.drawLine(0, top, self.horizontalHeader().length(), top)
        if grid.browsing and grid.browsing.chosen is not None:
            with QPainter(self.viewport()) as painter:
                row = grid.browsing.chosen
                painter.setPen(theme.live_colour("accent"))
                painter.drawRect(
                    0, self.rowViewportPosition(row), self.viewport().width() - 1, self.rowHeight(row) - 1
                )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.currentIndex().row()
        super().keyPressEvent(event)
        if (row := self.currentIndex().row()) != before:
            self.row_chosen.emit(row)

    def sizeHint(self) -> QSize:
        return QSize(100, self.height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.fit_columns()
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy):
            if event.type() == QEvent.Type.KeyPress:
                self.copy_asked.emit()
            event.accept()
            return True
        return super().event(event)

    def selected_part(self) -> tuple[slice, slice] | None:
        """The rows and columns of the selected block of cells, unless it is one cell or none."""
        blocks = self.selectionModel().selection()
        if not blocks.count() or blocks.at(0).width() * blocks.at(0).height() == 1:
            return None
        block = blocks.at(0)
        return slice(block.top(), block.bottom() + 1), slice(block.left(), block.right() + 1)


def _halved(text: str) -> list[str]:
    """In two lines, broken at the space nearest to the middle."""
    spaces = [index for index, letter in enumerate(text) if letter == " "]
    middle = min(spaces, key=lambda index: abs(2 * index - len(text)), default=None)
    return [text] if middle is None else [text[:middle], text[middle + 1 :]]
