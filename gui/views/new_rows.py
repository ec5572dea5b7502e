"""The small table of rows to predict, which the user types, pastes or loads."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QCompleter,
    QFileDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QStyledItemDelegate,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from engine.problems import Notice
from engine.report.content import NewRows
from engine.table.source import SPREADSHEET_SUFFIXES, TEXT_SUFFIXES
from engine.table.table import Table
from engine.wording import listing
from gui import theme
from gui.controller import Controller
from gui.views import row_edits
from gui.views.grid_table import LEFT, RIGHT, TOP, Index, Role
from gui.widgets import Label, icon, tooltip

VISIBLE_ROWS = (3, 6)  # at least and at most
ROWS_STYLE = """
    QTableView { background: $paper; color: $ink; border: 1px solid $line; gridline-color: $line }
    QTableView::item:selected { background: $accent_wash; color: $ink }
    QHeaderView, QHeaderView::section, QTableCornerButton::section { background: $stripe; color: $muted }
    QHeaderView::section, QTableCornerButton::section {
        border: solid $line; border-width: 0 1px 1px 0; padding: 3px 6px
    }
"""
Edit = Callable[[Table], Table]


class RowsModel(QAbstractTableModel):
    """Ends with an empty row to type in. It is reset only for other columns, as a reset ends any typing."""

    typed = Signal(str, int, str)  # column, row, text

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.table = Table((), 0)
        self.levels: dict[str, tuple[str, ...]] = {}  # those in the data, to offer while typing
        self._rows = 1
        self._awaited: dict[tuple[int, int], str] = {}  # typed, and not yet back from the engine

    def show_table(self, table: Table) -> None:
        self._awaited.clear()
        if table.names != self.table.names:
            self.beginResetModel()
            self.table = table
            self.endResetModel()
        self.table = table
        self._resize(table.n_rows + 1)

    def _resize(self, rows: int) -> None:
        if rows > self._rows:
            self.beginInsertRows(TOP, self._rows, rows - 1)
            self._rows = rows
            self.endInsertRows()
        elif rows < self._rows:
            self.beginRemoveRows(TOP, rows, self._rows - 1)
            self._rows = rows
            self.endRemoveRows()

    def rowCount(self, parent: Index = TOP) -> int:
        return self._rows

    def columnCount(self, parent: Index = TOP) -> int:
        return len(self.table.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row, column = index.row(), self.table.columns[index.column()]
        if role in (Role.DisplayRole, Role.EditRole):
            text = column.text(row) if row < self.table.n_rows else ""
            if role == Role.DisplayRole and column.kind == "number" and len(text) > 11:
                text = f"{column.values[row]:.6g}"
            return self._awaited.get((row, index.column()), text)
        if role == Role.TextAlignmentRole:
            return LEFT if column.kind == "category" else RIGHT
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return (section + 1 if section < self._rows - 1 else "+") if role == Role.DisplayRole else None
        column = self.table.columns[section]
        if role == Role.ToolTipRole:
            return tooltip(
                f"{column.name}\n{listing(self.levels.get(column.name, ()), 12) or f'A {column.kind}'}"
            )
        return column.name if role == Role.DisplayRole else None

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        text = str(value).strip()
        if text != self.data(index, Role.EditRole):
            self._awaited[index.row(), index.column()] = text
            self._resize(max(self._rows, index.row() + 2))
            self.typed.emit(self.table.names[index.column()], index.row(), text)
        return True


class LevelCompletion(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        editor, model = QLineEdit(parent, frame=False), index.model()
        if isinstance(model, RowsModel) and (levels := model.levels.get(model.table.names[index.column()])):
            completer = QCompleter(list(levels[:1000]), editor)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
            editor.setCompleter(completer)
        return editor


class RowsTable(QTableView):
    paste_asked = Signal()
    delete_asked = Signal()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and self.state() != QTableView.State.EditingState:
            pasting = event.matches(QKeySequence.StandardKey.Paste)
            if pasting or event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
                if event.type() == QEvent.Type.KeyPress:
                    (self.paste_asked if pasting else self.delete_asked).emit()
                event.accept()
                return True
        return super().event(event)

    def closeEditor(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Enter goes on to the next cell, so that rows are typed without the mouse."""
        super().closeEditor(editor, hint)
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache:
            self.setCurrentIndex(
                self.moveCursor(QTableView.CursorAction.MoveNext, Qt.KeyboardModifier.NoModifier)
            )


class NewRowsEditor(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._control = NewRows("", Table((), 0))
        self.title = Label(bold=True)
        self.cells = RowsModel(self)
        self.table = RowsTable()
        self.table.setAccessibleName("Rows to predict")
        theme.style(self.table, ROWS_STYLE)
        self.table.setModel(self.cells)
        self.table.setItemDelegate(LevelCompletion(self))
        self.table.horizontalHeader().setHighlightSections(False)
        self.table.setTabKeyNavigation(False)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.table.setSelectionMode(QTableView.SelectionMode.ContiguousSelection)
        self.table.setEditTriggers(self.table.editTriggers() | QTableView.EditTrigger.SelectedClicked)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.paste = self._button("Paste", "content-paste", "Add the rows on the clipboard", self._paste)
        self.load = self._button(
            "Load…", "folder-open-outline", "Take the rows from a file", self._ask_for_file
        )
        self.clear = self._button("Clear", "close", "Remove all these rows", self._clear)
        top = QHBoxLayout()
        top.addWidget(self.title)
        top.addSpacing(theme.SPACING)
        for button in (self.paste, self.load, self.clear):
            top.addWidget(button)
        top.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(4)
        layout.addLayout(top)
        layout.addWidget(self.table)
        self.cells.typed.connect(self._type)
        self.table.paste_asked.connect(self._paste_here)
        self.table.delete_asked.connect(self._delete)
        controller.messages_changed.connect(self._take_back)
        self.hide()

    def _button(self, text: str, icon_name: str, tip: str, clicked: Callable[[], None]) -> QPushButton:
        button = QPushButton(icon(icon_name), text)
        button.setToolTip(tooltip(tip))
        button.clicked.connect(clicked)
        return button

    def show_control(self, control: NewRows | None) -> None:
        self.setVisible(control is not None and bool(control.table.columns))
        if control is None:
            return
        self._control = control
        self.title.setText(control.label)
        self.cells.show_table(control.table)
        if document := self._controller.document:
            self.cells.levels = {column.name: column.levels for column in document.table.columns}
        self.clear.setEnabled(control.table.n_rows > 0)
        for index, name in enumerate(control.table.names):
            self.table.setColumnWidth(
                index, min(max(self.fontMetrics().horizontalAdvance(name) + 24, 100), 240)
            )
        rows = min(max(self.cells.rowCount(), VISIBLE_ROWS[0]), VISIBLE_ROWS[1])
        height = rows * self.table.verticalHeader().defaultSectionSize()
        height += self.table.horizontalHeader().sizeHint().height() + 2 * self.table.frameWidth()
        self.table.setFixedHeight(height)
        self.table.viewport().update()

    def _take_back(self) -> None:
        """What was refused must not stay in its cell."""
        if self._controller.messages:
            self.cells.show_table(self.cells.table)
            self.table.viewport().update()

    def _edit(self, label: str, edit: Edit) -> None:
        self._controller.edit_on_worker(
            label, partial(row_edits.apply, edit, self._control.field, self.cells.table)
        )

    def _type(self, column: str, row: int, text: str) -> None:
        self._edit("Type a value to predict at", partial(row_edits.typed, column, row, [text]))

    def _paste(self) -> None:
        self._paste_at(None, 0)

    def _paste_here(self) -> None:
        cell = self.table.currentIndex()
        self._paste_at(cell.row() if cell.isValid() else None, max(cell.column(), 0))

    def _paste_at(self, row: int | None, column: int) -> None:
        text, names = QGuiApplication.clipboard().text(), self.cells.table.names[column:]
        self._edit("Paste rows to predict", partial(row_edits.pasted, text, names, row))

    def _delete(self) -> None:
        blocks = self.table.selectionModel().selection()
        if blocks.count() and blocks.at(0).top() < self.cells.table.n_rows:
            block = blocks.at(0)
            rows = slice(block.top(), block.bottom() + 1)
            whole = block.width() == self.cells.columnCount()
            names = self.cells.table.names[block.left() : block.right() + 1]
            edit = partial(row_edits.without, rows) if whole else partial(row_edits.blanked, rows, names)
            self._edit("Delete from the rows to predict", edit)

    def _clear(self) -> None:
        self._edit("Clear the rows to predict", partial(row_edits.without, slice(None)))

    def _ask_for_file(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in (*SPREADSHEET_SUFFIXES, *TEXT_SUFFIXES))
        dialog = QFileDialog(
            self.window(), "Load rows to predict", filter=f"Data ({patterns});;All files (*)"
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(self._load)
        dialog.open()

    def _load(self, name: str) -> None:
        control = self._control

        def finish(loaded: tuple[Table, list[str]]) -> None:
            table, doubts = loaded
            self._controller.edit(
                "Load rows to predict", lambda old: old.with_analysis(**{control.field: table})
            )
            self._controller.report(*(Notice("import", doubt) for doubt in doubts))

        work = partial(row_edits.load, Path(name), control.needed or control.table.names)
        self._controller.run("new rows", work, finish, label=f"Reading {Path(name).name}")
