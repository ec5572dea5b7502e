"""Tables of results."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, QPoint, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QHeaderView, QMenu, QSizePolicy, QTableView, QVBoxLayout, QWidget

from engine.report.content import Facts, Grid
from engine.report.export.tables import as_grid, numeric_columns
from engine.wording import listing
from gui import theme
from gui.controller import Controller
from gui.export.clipboard import FOR_OFFICE, TABLE_FORMS, copy_table
from gui.widgets import Label, action, tool_button, tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
TOP = QModelIndex()
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
WHOLE_ROWS, SCROLLED_ROWS = 30, 16  # a longer table scrolls by itself, showing this many
WIDEST_COLUMN = 380
# Looked up once: Qt asks for seven roles of every cell that it paints.
_TEXT, _ALIGNMENT, _TIP = Role.DisplayRole.value, Role.TextAlignmentRole.value, Role.ToolTipRole.value


class GridModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.grid = Grid("", (), ())
        self.numeric: list[bool] = []

    def show_grid(self, grid: Grid) -> None:
        self.beginResetModel()
        self.grid, self.numeric = grid, numeric_columns(grid)
        self.endResetModel()

    def rowCount(self, parent: Index = TOP) -> int:
        return len(self.grid.rows)

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self.grid.headings)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _ALIGNMENT, _TIP):
            return None
        row, column = self.grid.rows[index.row()], index.column()
        cell = row[column]
        if role == _TEXT:
            return cell.text
        if role == _ALIGNMENT:
            return RIGHT if cell.value is not None or self.numeric[column] else LEFT
        finite = cell.value is not None and abs(cell.value) < float("inf")
        in_full = f"{cell.value:.15g}" if finite else cell.text if len(cell.text) > 20 else ""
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
        return heading.text if role == _TEXT else None


class FlatHeader(QHeaderView):
    """Muted headings over a rule, as in a printed table."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            area = self.viewport().rect()
            painter.fillRect(area, theme.live_colour("paper"))
            painter.setPen(theme.live_colour("muted"))
            for section in range(self.count()):
                box = area.adjusted(self.sectionViewportPosition(section) + 3, 0, 0, -1)
                box.setWidth(self.sectionSize(section) - 6)
                text = self.model().headerData(section, self.orientation(), _TEXT)
                text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, box.width())
                painter.drawText(box, self.model().headerData(section, self.orientation(), _ALIGNMENT), text)
            painter.drawLine(area.bottomLeft(), area.bottomRight())


class GridTable(QTableView):
    """As large as its cells need, and scrolling only where the room or the length demands it."""

    def __init__(self, owner: "GridView") -> None:
        super().__init__()
        self._owner = owner
        self.cells = GridModel(self)
        self._widths: list[int] = []
        self.setHorizontalHeader(FlatHeader(self))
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

    def show_grid(self, grid: Grid, headed: bool) -> None:
        scrolled = self.verticalScrollBar().value()
        self.cells.show_grid(grid)
        metrics = self.fontMetrics()
        self._widths = []
        for index, heading in enumerate(grid.headings):
            longest = sorted((row[index].text for row in grid.rows), key=len)[-3:]
            texts = [*longest, heading.text] if headed else longest
            self._widths.append(min(max(map(metrics.horizontalAdvance, texts), default=0), WIDEST_COLUMN))
        self.horizontalHeader().setVisible(headed)
        self.horizontalHeader().setFixedHeight(metrics.height() + 9)
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 7)
        self.setAccessibleName(grid.title or "Table")
        self.fit_columns()
        self.verticalScrollBar().setValue(scrolled)

    def natural_width(self, padding: int) -> int:
        bar = self.verticalScrollBar().sizeHint().width() if self.cells.rowCount() > WHOLE_ROWS else 0
        return sum(self._widths) + padding * len(self._widths) + bar

    def fit_columns(self) -> None:
        """Share the spare width evenly; with none to spare, shorten the first column before scrolling."""
        count = len(self._widths)
        spare = self.width() - self.natural_width(0)
        padding = max(spare // max(count, 1), 12)
        widths = [width + padding for width in self._widths]
        overflow = count * padding - spare
        if widths and overflow <= max(widths[0] - 140, 0):
            widths[0], overflow = widths[0] - overflow, 0
        for index, width in enumerate(widths):
            self.setColumnWidth(index, width)
        rows, on, off = (
            self.cells.rowCount(),
            Qt.ScrollBarPolicy.ScrollBarAlwaysOn,
            Qt.ScrollBarPolicy.ScrollBarAlwaysOff,
        )
        self.setHorizontalScrollBarPolicy(on if overflow > 0 else off)
        self.setVerticalScrollBarPolicy(on if rows > WHOLE_ROWS else off)
        height = (rows if rows <= WHOLE_ROWS else SCROLLED_ROWS) * self.verticalHeader().defaultSectionSize()
        height += 0 if self.horizontalHeader().isHidden() else self.horizontalHeader().height()
        self.setFixedHeight(height + (self.horizontalScrollBar().sizeHint().height() if overflow > 0 else 0))

    def sizeHint(self) -> QSize:
        return QSize(100, self.height())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.fit_columns()
        if isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Copy):
            if event.type() == QEvent.Type.KeyPress:
                self._owner.copy(part=self.selected_part())
            event.accept()
            return True
        return super().event(event)

    def selected_part(self) -> Grid | None:
        """The selected block of cells under its headings, unless it is one cell or none."""
        blocks = self.selectionModel().selection()
        if not blocks.count() or blocks.at(0).width() * blocks.at(0).height() == 1:
            return None
        block, grid = blocks.at(0), self.cells.grid
        columns = slice(block.left(), block.right() + 1)
        rows = tuple(row[columns] for row in grid.rows[block.top() : block.bottom() + 1])
        return replace(grid, headings=grid.headings[columns], rows=rows)


class GridView(QWidget):
    """A grid, or titled facts, with its title, its caption and a button to copy it."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.table = GridTable(self)
        self.title, self.caption = Label(bold=True), Label(wrap=True, muted=True)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.button = tool_button("content-copy", "Copy this table", self._drop_menu)
        self.button.setIconSize(QSize(14, 14))
        beside = QHBoxLayout()
        beside.setSpacing(2)
        beside.addWidget(self.table, 1)
        beside.addWidget(self.button, 0, Qt.AlignmentFlag.AlignTop)
        beside.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.title)
        layout.addLayout(beside)
        layout.addWidget(self.caption)
        layout.addStretch()
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._pop_up_menu)

    @property
    def grid(self) -> Grid:
        return self.table.cells.grid

    @property
    def name(self) -> str:
        return self.grid.title or listing([heading.text for heading in self.grid.headings], 3)

    def show_block(self, block: Grid | Facts) -> None:
        grid = as_grid(block)
        if grid != self.grid:
            self.table.show_grid(grid, headed=isinstance(block, Grid))
            self.table.setMaximumWidth(max(self.table.natural_width(44), 320))
        for label, text in ((self.title, grid.title), (self.caption, grid.caption)):
            label.setText(text)
            label.setVisible(bool(text))

    def least_width(self) -> int:
        return self.table.natural_width(16) + self.button.sizeHint().width()

    def copy(self, form: str = FOR_OFFICE, part: Grid | None = None) -> None:
        copy_table(part or self.grid, form)
        self._controller.announced.emit(f"Copied {'the selected cells' if part else 'the table'} {form}")

    def add_actions(self, menu: QMenu) -> None:
        for form in TABLE_FORMS:
            menu.addAction(action(menu, f"Copy {form}", partial(self.copy, form)))

    def _drop_menu(self) -> None:
        self._pop_up_menu(self.button.geometry().bottomLeft())

    def _pop_up_menu(self, spot: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.add_actions(menu)
        menu.popup(self.mapToGlobal(spot))
