"""The table of cells. It draws only what is on screen, and shares its selection with the plots."""

import csv
import io
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import (
    QItemSelectionModel,
    QPoint,
    Qt,
)
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from engine.arrays import Integers, Mask
from engine.document import Document
from engine.problems import Refusal
from engine.table.overview import sorted_rows
from engine.table.steps import SetCells
from gui.controller import Controller
from gui.editable_table import EditableTable
from gui.panels.data.column_menu import show_column_menu
from gui.panels.data.intents import revise
from gui.panels.data.table_model import TableModel


class TableView(EditableTable[TableModel]):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, TableModel(), "Table")
        self._shown: Document | None = None
        self._sorting: tuple[int, bool] | None = None  # the column, and whether descending
        self._syncing = False
        self.setCornerButtonEnabled(False)
        lines, header = self.verticalHeader(), self.horizontalHeader()
        # Qt's header asks the model about every row to see whether a whole column is selected.
        for each in (lines, header):
            each.setSelectionModel(QItemSelectionModel(self.cells, each))
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._sort)
        for widget, show_menu in ((self, self._show_row_menu), (header, self._show_column_menu)):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(show_menu)
        self.cells.modelAboutToBeReset.connect(lambda: self._show_order(None, None))
        self.selectionModel().selectionChanged.connect(self._share_selection)
        controller.document_replaced.connect(self._forget)
        controller.document_changed.connect(self._refresh)
        controller.selection_changed.connect(self._show_selection)
        self._refresh()

    def _forget(self) -> None:
        self._shown = None

    def _refresh(self) -> None:
        old, new = self._shown, self._controller.document
        if new is None:
            return
        self._shown = new
        if old is None or old.data is not new.data:
            self.cells.computed = dict(new.data.computed)
            self._syncing = True
            reread, before = old is None or old.data.imported is not new.data.imported, self.cells.table
            reshaped = len(new.table.columns) != len(before.columns) or new.table.n_rows < before.n_rows
            self.cells.show_table(new.table, reset=reread or reshaped)
            self._syncing = False
            if not self.currentIndex().isValid():  # so that the first key typed has a cell to go to
                self.selectionModel().setCurrentIndex(
                    self.cells.index(0, 0), QItemSelectionModel.SelectionFlag.NoUpdate
                )
            if reread or before.names != new.table.names:
                self.fit_headings()
        if (
            old is None
            or old.data is not new.data
            or old.excluded is not new.excluded
            or old.row_filter != new.row_filter
        ):
            if new.row_filter:
                self._controller.run(
                    "kept rows", new.kept_rows, self._show_kept, refused=lambda _: self._show_kept(None)
                )
            else:
                self._controller.worker.drop("kept rows")
                self._show_kept(new.kept_rows())
        self._mark_selection()

    def _show_kept(self, kept: Mask | None) -> None:
        self.cells.kept = kept
        self.viewport().update()

    def _sort(self, place: int) -> None:
        """Each click goes on from ascending to descending to the table's own order."""
        self._controller.worker.drop("sort")
        if self._sorting == (place, True):
            self._show_order(None, None)
            return
        column, descending = self.cells.table.columns[place], self._sorting == (place, False)
        self._controller.run(
            "sort",
            lambda: sorted_rows(column, descending),
            lambda order: self._show_order(order, (place, descending)),
            label="Sorting",
        )

    def _show_order(self, order: Integers | None, sorting: tuple[int, bool] | None) -> None:
        self._controller.worker.drop("sort")
        self.cells.order, self._sorting = order, sorting
        header = self.horizontalHeader()
        header.setSortIndicatorShown(sorting is not None)
        if sorting:
            header.setSortIndicator(
                sorting[0], Qt.SortOrder.DescendingOrder if sorting[1] else Qt.SortOrder.AscendingOrder
            )
        self._drop_cursor_selection()
        self.viewport().update()
        self.verticalHeader().viewport().update()

    def _drop_cursor_selection(self) -> None:
        self._syncing = True
        self.clearSelection()
        self._syncing = False

    def _share_selection(self) -> None:
        if self._syncing:
            return
        lines = np.zeros(self.cells.table.n_rows, bool)
        for part in self.selected_ranges():
            lines[part.top() : part.bottom() + 1] = True
        marks = np.zeros_like(lines)
        marks[self.cells.rows_at(np.flatnonzero(lines))] = True
        self._syncing = True
        self._controller.select(np.flatnonzero(marks))
        self._syncing = False

    def _show_selection(self) -> None:
        """Rows chosen in a plot are shaded from a mask: Qt's selection cannot hold so many scattered rows."""
        self._mark_selection()
        rows, order = self._controller.selection, self.cells.order
        if self._syncing:
            return
        self._drop_cursor_selection()
        if len(rows) and rows[0] < self.cells.table.n_rows:
            line = int(rows[0] if order is None else self.cells.selected[order].argmax())
            self.scrollTo(self.cells.index(line, max(self.columnAt(0), 0)))

    def _mark_selection(self) -> None:
        rows = self._controller.selection
        self.cells.selected = np.zeros(self.cells.table.n_rows, bool)
        self.cells.selected[rows[: rows.searchsorted(self.cells.table.n_rows)]] = True
        self.viewport().update()

    def _show_column_menu(self, at: QPoint) -> None:
        header = self.horizontalHeader()
        if (place := header.logicalIndexAt(at)) >= 0:
            show_column_menu(self._controller, self, self.cells.table.names[place], header.mapToGlobal(at))

    def _show_row_menu(self, at: QPoint) -> None:
        controller, menu = self._controller, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, command in (("E&xclude rows", controller.exclude), ("&Include rows", controller.include)):
            entry = menu.addAction(text, partial(command, controller.selection))
            entry.setEnabled(len(controller.selection) > 0)
        menu.addSeparator()
        for text, handle in (
            ("&Copy", self.copy),
            ("&Paste here", self.paste),
            ("C&lear cells", self.delete),
        ):
            menu.addAction(text, handle)
        menu.popup(self.viewport().mapToGlobal(at))

    def _write(self, label: str, line: int, place: int, cells: Sequence[Sequence[str]]) -> None:
        """Lay rows of cells over the table, from this line and column on."""
        rows = tuple(self.cells.row_at(line + offset) for offset in range(len(cells)))
        columns = zip(self.cells.table.names[place:], zip(*cells, strict=True), strict=False)
        revise(self._controller, label, *(SetCells(name, rows, texts) for name, texts in columns))

    def edit_cell(self, line: int, place: int, text: str) -> None:
        self._write("Edit cell", line, place, [[text]])

    def copy(self) -> None:
        """Rows that were selected elsewhere, as by Select all rows, are copied whole."""
        if self.selected_block():
            super().copy()
        elif self.cells.selected.any():
            rows = self.cells.rows_at(np.arange(self.cells.table.n_rows))
            self.copy_cells(rows[self.cells.selected[rows]], range(len(self.cells.table.columns)))

    def delete(self) -> None:
        if (block := self.selected_block()) and self.within_limit(len(block[0]) * len(block[1])):
            self._write("Clear cells", block[0][0], block[1][0], [[""] * len(block[1])] * len(block[0]))

    def paste(self) -> None:
        text, at = QGuiApplication.clipboard().text(), self.currentIndex()
        if not text.strip() or not at.isValid() or not self.within_limit(text.count("\t") + text.count("\n")):
            return
        try:
            rows = list(csv.reader(io.StringIO(text, newline=None), "excel-tab"))
        except csv.Error:
            self._controller.report(Refusal("The clipboard does not hold cells."))
            return
        width = max(map(len, rows))
        if at.column() + width > len(self.cells.table.columns):
            self._controller.report(
                Refusal("The cells do not fit here. Add columns, or paste them as a new table.")
            )
            return
        self._write("Paste cells", at.row(), at.column(), [row + [""] * (width - len(row)) for row in rows])
