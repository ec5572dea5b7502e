"""The small table of rows to predict, which the user types, pastes or loads."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from engine.problems import Notice
from engine.report.content import NewRows
from engine.table.source import DATA_SUFFIXES
from engine.table.table import Column, Table
from engine.wording import listing
from gui import theme
from gui.controller import Controller
from gui.editable_table import DISPLAY, EDIT, EditableModel, EditableTable, Index
from gui.views import row_edits
from gui.widgets import Label, icon, tooltip

VISIBLE_ROWS = (3, 6)  # at least and at most
ROWS_STYLE = """
    QTableView { border: 1px solid $line }
    QTableView::item:selected { background: $accent_wash; color: $ink }
"""
Edit = Callable[[Table], Table]


class NewRowsModel(EditableModel):
    def __init__(self) -> None:
        super().__init__()
        self.levels: dict[str, tuple[str, ...]] = {}  # those in the data
        self.pending: dict[tuple[int, int], str] = {}  # typed, and not yet back from the engine

    def completions(self, place: int) -> Sequence[str]:
        return self.levels.get(self.table.names[place], ())

    def describe(self, column: Column) -> str:
        return f"{column.name}\n{listing(self.levels.get(column.name, ()), 12) or f'A {column.kind}'}"

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        stored = super().data(index, role)
        return self.pending.get((index.row(), index.column()), stored) if role in (DISPLAY, EDIT) else stored


class NewRowsTable(EditableTable[NewRowsModel]):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, NewRowsModel(), "Rows to predict", ROWS_STYLE)
        self.control = NewRows("", Table((), 0))
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.ContiguousSelection)
        self.setEditTriggers(self.editTriggers() | self.EditTrigger.SelectedClicked)
        controller.messages_changed.connect(self._drop_refused)

    def show_control(self, control: NewRows) -> None:
        self.control = control
        self._show_table(control.table)
        if document := self._controller.document:
            self.cells.levels = {column.name: column.levels for column in document.table.columns}
        self.fit_headings()
        rows = min(max(self.cells.rowCount(), VISIBLE_ROWS[0]), VISIBLE_ROWS[1])
        height = rows * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(height + self.horizontalHeader().sizeHint().height() + 2 * self.frameWidth())

    def _show_table(self, table: Table) -> None:
        self.cells.pending.clear()
        self.cells.show_table(table, reset=table.names != self.cells.table.names)
        self.cells.drop_extra_lines()
        self.viewport().update()

    def _drop_refused(self) -> None:
        if self._controller.messages:
            self._show_table(self.cells.table)

    def _edit(self, label: str, edit: Edit) -> None:
        self._controller.edit_on_worker(
            label, partial(row_edits.apply, edit, self.control.field, self.cells.table)
        )

    def advance(self) -> None:
        """Tab leaves this table, so Enter goes on to the next cell."""
        self.setCurrentIndex(self.moveCursor(self.CursorAction.MoveNext, Qt.KeyboardModifier.NoModifier))

    def edit_cell(self, line: int, place: int, text: str) -> None:
        self.cells.pending[line, place] = text = text.strip()
        edit = partial(row_edits.with_cells, self.cells.table.names[place], line, [text])
        self._edit("Type a value to predict at", edit)

    def paste(self) -> None:
        cell = self.currentIndex()
        self.paste_at(cell.row() if cell.isValid() else None, max(cell.column(), 0))

    def paste_at(self, row: int | None = None, place: int = 0) -> None:
        """With no row, after the last."""
        text, names = QGuiApplication.clipboard().text(), self.cells.table.names[place:]
        self._edit("Paste rows to predict", partial(row_edits.pasted, text, names, row))

    def delete(self) -> None:
        """Whole rows go; other cells are emptied."""
        if block := self.selected_block():
            rows, names = slice(block[0].start, block[0].stop), [self.cells.table.names[i] for i in block[1]]
            whole = len(names) == self.cells.columnCount()
            edit = partial(row_edits.without, rows) if whole else partial(row_edits.blanked, rows, names)
            self._edit("Delete from the rows to predict", edit)

    def delete_all(self) -> None:
        self._edit("Clear the rows to predict", partial(row_edits.without, slice(None)))


class NewRowsEditor(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.title, self.table = Label(bold=True), NewRowsTable(controller)
        self.paste = self._button(
            "Paste", "content-paste", "Add the rows on the clipboard", self.table.paste_at
        )
        self.load = self._button(
            "Load…", "folder-open-outline", "Take the rows from a file", self._ask_for_file
        )
        self.clear = self._button("Clear", "close", "Remove all these rows", self.table.delete_all)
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
        self.hide()

    def _button(self, text: str, icon_name: str, tip: str, clicked: Callable[[], None]) -> QPushButton:
        button = QPushButton(icon(icon_name), text)
        button.setToolTip(tooltip(tip))
        button.clicked.connect(lambda: clicked())
        return button

    def show_control(self, control: NewRows | None) -> None:
        self.setVisible(control is not None and bool(control.table.columns))
        if control is not None:
            self.title.setText(control.label)
            self.table.show_control(control)
            self.clear.setEnabled(control.table.n_rows > 0)

    def _ask_for_file(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in DATA_SUFFIXES)
        dialog = QFileDialog(
            self.window(), "Load rows to predict", filter=f"Data ({patterns});;All files (*)"
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(self._load)
        dialog.open()

    def _load(self, name: str) -> None:
        control = self.table.control

        def finish(loaded: tuple[Table, list[str]]) -> None:
            table, doubts = loaded
            self._controller.edit(
                "Load rows to predict", lambda old: old.with_analysis(**{control.field: table})
            )
            self._controller.report(*(Notice("import", doubt) for doubt in doubts))

        work = partial(row_edits.load, Path(name), control.needed or control.table.names)
        self._controller.run("new rows", work, finish, label=f"Reading {Path(name).name}")
