"""A file's cells as they stand, with its blocks outlined. Click a block, or drag a range."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHeaderView, QTableView

from engine.bidi import in_reading_order
from engine.table.source import Block, CellRange
from gui import theme
from gui.editable_table import DISPLAY, TIP, Index, Role
from gui.widgets import tooltip

if TYPE_CHECKING:
    from engine.table.importing.preview import ImportPreview, RawCells

LONGEST_TEXT = 200
SIZED_COLUMNS, WIDEST_COLUMN = 100, 22  # how many are fitted to their texts, and up to how many characters
_INK, _ALIGNMENT = Role.ForegroundRole.value, Role.TextAlignmentRole.value
_AT_FOOT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom).value
_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def block_size(block: Block) -> str:
    return f"({block.n_rows:,} × {block.n_columns:,})"


def block_title(block: Block) -> str:
    """With its number, unless the title tells it from the others."""
    if block.name == block.title:
        return block.title
    return f"{block.name}: {block.title}" if block.title else f"Block {block.name}"


class PreviewTable(QTableView):
    """Read-only, and without Qt's selection and search by letter, both of which can visit every row."""

    def __init__(self, model: QAbstractTableModel, name: str, keys: str) -> None:
        super().__init__()
        self.setModel(model)
        self.setAccessibleName(name)
        self.setAccessibleDescription(keys)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def keyboardSearch(self, search: str) -> None:
        pass


def _holds(cells: CellRange, row: int, column: int) -> bool:
    return (
        cells.left <= column <= cells.right
        and cells.top <= row
        and (cells.bottom is None or row <= cells.bottom)
    )


class RawCellsModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.preview: ImportPreview | None = None
        self.cells: RawCells | None = None

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.cells.file_rows) if self.cells else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return self.cells.n_columns if self.cells else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            return str(section + 1) if role == DISPLAY else None
        if role == DISPLAY and self.cells:
            return f"{self.cells.file_rows[section] + 1:,}"
        return _AT_FOOT if role == _ALIGNMENT else None

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role == _ALIGNMENT:
            return _AT_FOOT  # a block's first line has its title above the cells
        if not self.cells or not self.preview:
            return None
        if role in (DISPLAY, TIP):
            text = self.cells.text(index.row(), index.column())[:LONGEST_TEXT]
            return text if role == DISPLAY else tooltip(text)
        if role == _INK and not self.preview.options.transpose:
            return (
                None
                if self.preview.is_read(self.cells.file_rows[index.row()])
                else theme.live_colour("muted")
            )
        return None


class RawCellsView(PreviewTable):
    block_chosen = Signal(object)  # a Block
    range_chosen = Signal(object)  # a CellRange

    def __init__(self) -> None:
        self.lines = RawCellsModel()
        keys = "Space takes the block at the cursor. Shift and the arrows take a range."
        super().__init__(self.lines, "The cells of the file", keys)
        self.horizontalHeader().setDefaultSectionSize(self.fontMetrics().horizontalAdvance("0" * 7) + 12)
        self.blocks: tuple[Block, ...] = ()
        self._taken: frozenset[str] = frozenset()
        self._titled: set[int] = set()  # the lines that have room for a title
        self._range: CellRange | None = None
        self._anchor = (0, 0)  # the line and column where a range starts
        self._extending = self._dragged = False

    def show_cells(self, preview: ImportPreview, blocks: tuple[Block, ...]) -> None:
        """The scroll position and the cursor stay, unless the cells have another shape."""
        old, new = self.lines.cells, preview.cells
        alike = old and new and (len(old.file_rows), old.n_columns) == (len(new.file_rows), new.n_columns)
        if not alike:
            self.lines.beginResetModel()
        self.lines.preview, self.lines.cells = preview, new
        if not alike:
            self.lines.endResetModel()
            self._anchor = (0, 0)
            self._widen_columns()
        if not alike or blocks != self.blocks:
            self.blocks = blocks
            self._make_room_for_titles()
        self.viewport().update()
        self.verticalHeader().viewport().update()

    def mark(self, taken: tuple[Block, ...], cells: CellRange | None) -> None:
        self._taken, self._range = frozenset(block.name for block in taken), cells
        self.viewport().update()

    def reveal(self, cells: CellRange) -> None:
        """Put the cursor at the first of these cells, with a line above it in view."""
        if self.lines.cells:
            line = self.lines.cells.line_of(cells.top)
            self.setCurrentIndex(self.lines.index(line, min(cells.left, self.lines.columnCount() - 1)))
            if not self.viewport().rect().adjusted(0, -1, 9999, 0).contains(self._outline(cells)):
                self.scrollTo(self.lines.index(max(line - 1, 0), cells.left), self.ScrollHint.PositionAtTop)

    @property
    def _title_height(self) -> int:
        return self.fontMetrics().height() + 8

    def _widen_columns(self) -> None:
        """To suit the table that was read; a long title or remark is cut short."""
        preview, cells = self.lines.preview, self.lines.cells
        if not preview or not cells or not preview.result or preview.options.transpose:
            return
        rows = [*preview.result.name_rows[-1:], *preview.result.file_rows[:5].tolist()]
        for column in range(min(cells.n_columns, SIZED_COLUMNS)):
            texts = [cells.text(cells.line_of(row), column)[:WIDEST_COLUMN] for row in rows]
            width = max(map(self.fontMetrics().horizontalAdvance, texts), default=0) + 12
            self.setColumnWidth(column, max(width, self.columnWidth(column)))

    def _make_room_for_titles(self) -> None:
        cells, header = self.lines.cells, self.verticalHeader()
        if cells is None:
            return
        usual = header.defaultSectionSize()
        self.setUpdatesEnabled(False)  # or each new height lays out all the rows
        earlier, self._titled = self._titled, {cells.line_of(block.cells.top) for block in self.blocks}
        for line in earlier | self._titled:
            header.resizeSection(line, usual + self._title_height * (line in self._titled))
        self.updateGeometries()
        # An offset left beyond the end would make Qt paint the number of every row.
        header.setOffsetToSectionPosition(self.verticalScrollBar().value())
        self.setUpdatesEnabled(True)

    # Choosing

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._extending, self._dragged = bool(event.modifiers() & _SHIFT), False
        super().mousePressEvent(event)
        self._extending = event.button() == Qt.MouseButton.LeftButton

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        clicked = self._extending and not self._dragged and self.indexAt(event.position().toPoint()).isValid()
        self._extending = False
        if clicked:
            self._choose_block()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space:
            self._choose_block()
            return
        self._extending = bool(event.modifiers() & _SHIFT)
        super().keyPressEvent(event)
        self._extending = False

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Ctrl and an arrow go to the edge of the file."""
        line, column = max(self.currentIndex().row(), 0), max(self.currentIndex().column(), 0)
        edges = {
            self.CursorAction.MoveUp: (0, column),
            self.CursorAction.MoveDown: (self.lines.rowCount() - 1, column),
            self.CursorAction.MoveLeft: (line, 0),
            self.CursorAction.MoveRight: (line, self.lines.columnCount() - 1),
        }
        if modifiers & _CONTROL and action in edges:
            return self.lines.index(*edges[action])
        return super().moveCursor(action, modifiers)

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if not current.isValid() or not self.lines.cells:
            return
        if not self._extending:
            self._anchor = current.row(), current.column()
            return
        first, last = sorted((self._anchor[0], current.row()))
        left, right = sorted((self._anchor[1], current.column()))
        rows, self._dragged = self.lines.cells.file_rows, True
        bottom = None if last == len(rows) - 1 else int(rows[last])
        self.range_chosen.emit(CellRange(int(rows[first]), left, bottom, right))

    def _choose_block(self) -> None:
        index = self.currentIndex()
        if index.isValid() and self.lines.cells:
            row = int(self.lines.cells.file_rows[index.row()])
            if block := next((each for each in self.blocks if _holds(each.cells, row, index.column())), None):
                self.block_chosen.emit(block)

    # Drawing

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.lines.cells or not self.lines.rowCount():
            return
        rows = self.lines.cells.file_rows
        first, last = int(rows[self.rowAt(0)]), int(rows[self.rowAt(self.viewport().height())])
        with QPainter(self.viewport()) as painter:
            for block in self.blocks:
                if block.cells.top <= last and (block.cells.bottom is None or block.cells.bottom >= first):
                    self._draw_outline(painter, block.cells, block.name in self._taken)
                    self._draw_title(painter, block, block.name in self._taken)
            if self._range:
                self._draw_outline(painter, self._range, True)

    def _outline(self, cells: CellRange) -> QRect:
        """Without the room for a title, and cut a little outside the viewport."""
        assert self.lines.cells
        first, last = (self.lines.cells.line_of(row) for row in (cells.top, cells.bottom))
        left, right = (min(column, self.lines.columnCount() - 1) for column in (cells.left, cells.right))
        top = (
            self.rowViewportPosition(first)
            + self.rowHeight(first)
            - self.verticalHeader().defaultSectionSize()
        )
        bottom = self.rowViewportPosition(last) + self.rowHeight(last)
        corner = QPoint(self.columnViewportPosition(right) + self.columnWidth(right) - 2, bottom - 2)
        whole = QRect(QPoint(self.columnViewportPosition(left) + 1, top), corner)
        return whole & self.viewport().rect().adjusted(-50, -50, 50, 50)

    def _draw_outline(self, painter: QPainter, cells: CellRange, chosen: bool) -> None:
        wash = QColor(theme.current().accent)
        wash.setAlpha(30 if chosen else 0)
        painter.setPen(QPen(theme.live_colour("accent" if chosen else "muted"), 2 if chosen else 1))
        painter.setBrush(wash)
        painter.drawRect(self._outline(cells))

    def _draw_title(self, painter: QPainter, block: Block, chosen: bool) -> None:
        outline = self._outline(block.cells)
        left, metrics = max(outline.left() - chosen, 0), self.fontMetrics()
        room = max(min(outline.right(), self.viewport().width()) - left, 0)
        size = f"  {block_size(block)}"
        spare = room - metrics.horizontalAdvance(size) - 12
        text = (
            in_reading_order(metrics.elidedText(block_title(block), Qt.TextElideMode.ElideRight, spare))
            + size
        )
        height = self._title_height - 4
        tab = QRect(left, outline.top() - height, min(metrics.horizontalAdvance(text) + 12, room), height)
        painter.fillRect(tab, theme.live_colour("accent" if chosen else "line"))
        painter.setPen(theme.live_colour("paper" if chosen else "ink"))
        painter.drawText(tab, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
