"""The editable table: spreadsheet keys over an engine `Table`, read a cell at a time.

The widget stores no edit. A subclass says what typing, pasting and deleting do to the document.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QEvent,
    QItemSelectionRange,
    QMimeData,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QFont, QFontMetrics, QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QCompleter, QHeaderView, QLineEdit, QStyledItemDelegate, QTableView, QWidget

from engine.arrays import Integers
from engine.problems import Refusal
from engine.table.copying import tab_separated
from engine.table.table import Column, Table
from engine.wording import trimmed
from gui import theme
from gui.controller import Controller
from gui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
Keys = QKeySequence.StandardKey
Role = Qt.ItemDataRole
ROOT = QModelIndex()
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
EDITABLE = READ_ONLY | Qt.ItemFlag.ItemIsEditable
# Qt asks for seven roles a cell, and looking up an enum's member costs more than the answer.
DISPLAY, EDIT = Role.DisplayRole.value, Role.EditRole.value
TIP, ALIGN = Role.ToolTipRole.value, Role.TextAlignmentRole.value
MOST_CELLS = 20_000  # to paste or clear at once
NARROWEST, WIDEST = 110, 320  # of a column, until it is dragged
HEADING_MARGIN = 40  # for the padding and the arrow of a sorted column
STYLE = """
    QTableView { background: $paper; color: $ink; gridline-color: $line; border: 0 }
    QTableView::item { padding: 0 4px }
    QHeaderView { background: $paper }
    QHeaderView::section { background: $paper; color: $muted; padding: 2px 7px; border: 0 solid $line }
    QHeaderView::section { border-right-width: 1px; border-bottom-width: 1px }
    QHeaderView::section:horizontal { color: $ink; font-weight: 600 }
    QTableCornerButton::section { background: $paper; border: 0; border-bottom: 1px solid $line }
"""


def cell_text(column: Column, row: int, digits: int = 8) -> str:
    """A cell as it is shown: a long fraction is rounded, and a long label cut short."""
    text = column.text(row)
    is_long_fraction = column.kind == "number" and len(text) > digits + 4 and "." in text
    if not is_long_fraction:
        return text[:200]
    sign, value = (column.censored and column.censored.at(row)) or ("", column.values[row])
    return sign + trimmed(value, digits)


class EditableModel(QAbstractTableModel):
    """Ends with a spare line to type in. A line is a row as it is shown, which sorting may move."""

    cell_edited = Signal(int, int, str)  # line, column, text

    def __init__(self) -> None:
        super().__init__()
        self.table = Table((), 0)
        self._n_lines = 0

    def show_table(self, table: Table, reset: bool) -> None:
        """Without a reset, the cursor and an open editor stay where they are."""
        if reset:
            self.beginResetModel()
            self.table, self._n_lines = table, table.n_rows + 1
            self.endResetModel()
        else:
            self.table = table
            self.grow(table.n_rows + 1)
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(table.columns) - 1)

    def grow(self, n_lines: int) -> None:
        if n_lines > self._n_lines:
            self.beginInsertRows(ROOT, self._n_lines, n_lines - 1)
            self._n_lines = n_lines
            self.endInsertRows()

    def drop_extra_lines(self) -> None:
        if self._n_lines > (wanted := self.table.n_rows + 1):
            self.beginRemoveRows(ROOT, wanted, self._n_lines - 1)
            self._n_lines = wanted
            self.endRemoveRows()

    def row_at(self, line: int) -> int:
        return line

    def rows_at(self, lines: Integers) -> Integers:
        return lines

    def describe(self, column: Column) -> str:
        """The tooltip of a heading."""
        return column.name

    def completions(self, place: int) -> Sequence[str]:
        """What to offer while typing in a column."""
        return ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._n_lines

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return EDITABLE

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        column = self.table.columns[index.column()]
        if role == ALIGN:
            return None if column.kind == "category" else RIGHT
        if role not in (DISPLAY, EDIT):
            return None
        if (row := self.row_at(index.row())) >= self.table.n_rows:
            return ""
        return column.text(row) if role == EDIT else cell_text(column, row)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, TIP):
            return None
        if orientation == Qt.Orientation.Vertical:
            row = self.row_at(section)
            return None if role == TIP else str(row + 1) if row < self.table.n_rows else "+"
        column = self.table.columns[section]
        return column.name if role == DISPLAY else tooltip(self.describe(column))

    def setData(self, index: Index, value: Any, role: int = EDIT) -> bool:
        if value != self.data(index, EDIT):
            self.grow(index.row() + 2)  # at once, so that typing can go on before the edit is made
            self.cell_edited.emit(index.row(), index.column(), value)
        return True


class _CellDelegate(QStyledItemDelegate):
    """Ends an edit at once on Enter. Qt ends it a moment later, when the cursor has already moved on."""

    entered = Signal()

    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        editor, model = super().createEditor(parent, option, index), index.model()
        assert isinstance(editor, QLineEdit) and isinstance(model, EditableModel)
        if words := model.completions(index.column()):
            completer = QCompleter(list(words[:1000]), editor)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
            editor.setCompleter(completer)
        return editor

    def setModelData(self, editor: QWidget, model: Any, index: Index) -> None:
        """A completed word takes the case of the one that was offered."""
        assert isinstance(editor, QLineEdit)
        text, words = editor.text(), model.completions(index.column())
        alike = (word for word in words if word.casefold() == text.casefold())
        model.setData(index, text if text in words else next(alike, text))

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and _is_enter(event):
            self.commitData.emit(editor)
            self.closeEditor.emit(editor, QStyledItemDelegate.EndEditHint.NoHint)
            self.entered.emit()
            return True
        return super().eventFilter(editor, event)  # which commits the text when the focus leaves


M = TypeVar("M", bound=EditableModel)


class EditableTable(QTableView, Generic[M]):
    def __init__(self, controller: Controller, cells: M, name: str, style: str = "") -> None:
        super().__init__()
        self._controller, self.cells = controller, cells
        self._tabs: tuple[int, int, int] | None = None  # the first column; the line and column reached
        self.setModel(cells)
        cells.cell_edited.connect(self.edit_cell)
        delegate = _CellDelegate(self)
        delegate.entered.connect(self.advance)
        self.setItemDelegate(delegate)
        self.setAccessibleName(name)
        self.setWordWrap(False)
        theme.style(self, STYLE + style)
        lines, header = self.verticalHeader(), self.horizontalHeader()
        lines.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        lines.setDefaultSectionSize(self.fontMetrics().height() + 6)
        lines.setDefaultAlignment(RIGHT)
        header.setDefaultSectionSize(NARROWEST)
        header.setDefaultAlignment(LEFT)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        for each in (lines, header):
            each.setHighlightSections(False)

    def edit_cell(self, line: int, place: int, text: str) -> None:
        raise NotImplementedError

    def paste(self) -> None:
        raise NotImplementedError

    def delete(self) -> None:
        raise NotImplementedError

    def copy(self) -> None:
        if block := self.selected_block():
            lines, places = block
            self.copy_cells(self.cells.rows_at(np.arange(lines.start, lines.stop)), places)

    def copy_cells(self, rows: Integers, places: range) -> None:
        """The whole table comes with its headings. Many cells are written out on the worker."""
        table = self.cells.table
        headed = len(rows) == table.n_rows and len(places) == len(table.columns)
        write = partial(tab_separated, table.columns[places.start : places.stop], rows, headed)
        self._controller.worker.drop("copy cells")
        if len(rows) * len(places) <= MOST_CELLS:
            _put_on_clipboard(write())
        else:
            self._controller.run("copy cells", write, _put_on_clipboard, label="Copying")

    def fit_headings(self) -> None:
        font = QFont(self.font())
        font.setWeight(QFont.Weight.DemiBold)
        metrics = QFontMetrics(font)
        for place, name in enumerate(self.cells.table.names):
            width = metrics.horizontalAdvance(name[:WIDEST]) + HEADING_MARGIN
            self.setColumnWidth(place, min(max(width, NARROWEST), WIDEST))

    def selected_ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(index) for index in range(selection.count())]

    def selected_block(self) -> tuple[range, range] | None:
        """The lines and columns of the cells last selected."""
        for part in self.selected_ranges()[-1:]:
            if lines := range(part.top(), min(part.bottom() + 1, self.cells.table.n_rows)):
                return lines, range(part.left(), part.right() + 1)
        return None

    def within_limit(self, n_cells: int) -> bool:
        """Whether so many cells can be handled at once. If not, the user is told."""
        if n_cells > MOST_CELLS:
            self._controller.report(
                Refusal(
                    f"The table pastes or clears up to {MOST_CELLS:,} cells at once. "
                    "For more, paste them as a new table."
                )
            )
        return n_cells <= MOST_CELLS

    def _command_for(self, event: QKeyEvent) -> Callable[[], None] | None:
        if event.key() == Qt.Key.Key_Backspace:  # the Delete key of a Mac
            return self.delete
        commands = ((Keys.Copy, self.copy), (Keys.Paste, self.paste), (Keys.Delete, self.delete))
        return next((command for keys, command in commands if event.matches(keys)), None)

    def event(self, event: QEvent) -> bool:
        asked = event.type() == QEvent.Type.ShortcutOverride
        if asked and isinstance(event, QKeyEvent) and self._command_for(event):
            event.accept()  # these keys come before the window's shortcuts
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if command := self._command_for(event):
            command()
        elif _is_enter(event):
            self.advance()
        else:
            super().keyPressEvent(event)

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        here, there = self.currentIndex(), super().moveCursor(action, modifiers)
        tabbed = action in (QTableView.CursorAction.MoveNext, QTableView.CursorAction.MovePrevious)
        along = tabbed and here.row() == there.row()
        self._tabs = (self._first_place(), there.row(), there.column()) if along else None
        return there

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._tabs = None
        super().mousePressEvent(event)

    def _first_place(self) -> int:
        """The column where the Tabs that led to the cursor began."""
        here = self.currentIndex()
        return (
            self._tabs[0] if self._tabs and self._tabs[1:] == (here.row(), here.column()) else here.column()
        )

    def advance(self) -> None:
        """Enter goes to the next line as in a spreadsheet, so that a table can be typed a row at a time."""
        line = min(self.currentIndex().row() + 1, self.cells.rowCount() - 1)
        place, self._tabs = max(self._first_place(), 0), None
        self.setCurrentIndex(self.cells.index(line, place))


def _is_enter(event: QKeyEvent) -> bool:
    return event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)


def _put_on_clipboard(text: bytes) -> None:
    content = QMimeData()
    content.setData("text/plain", text)  # as UTF-8, which Qt converts only when it is pasted
    QGuiApplication.clipboard().setMimeData(content)
