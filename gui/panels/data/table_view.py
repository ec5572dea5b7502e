"""The table of cells. It draws only what is on screen, and shares its selection with the plots."""

import csv
import io
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import (
    QEvent,
    QItemSelection,
    QItemSelectionModel,
    QItemSelectionRange,
    QModelIndex,
    QPoint,
    Qt,
)
from PySide6.QtGui import QFont, QFontMetrics, QGuiApplication, QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from engine.arrays import Integers, Mask
from engine.document import Document
from engine.problems import Refusal
from engine.table.overview import sorted_rows
from engine.table.table import Column
from gui import theme
from gui.controller import Controller
from gui.panels.data.cell_editor import CellEditor, is_enter
from gui.panels.data.column_menu import show_column_menu
from gui.panels.data.table_model import TableModel

MOST_CELLS = 20_000  # to copy, paste or clear at once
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
Keys = QKeySequence.StandardKey


class TableView(QTableView):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self.cells = controller, TableModel(controller)
        self._shown: Document | None = None
        self._sorting: tuple[int, bool] | None = None  # the column, and whether descending
        self._syncing = False
        self._tabs: tuple[int, int, int] | None = None  # the first column; the line and column reached
        self.setModel(self.cells)
        editor = CellEditor(self)
        editor.entered.connect(self._next_line)
        self.setItemDelegate(editor)
        self.setAccessibleName("Table")
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        theme.style(self, STYLE)
        lines, header = self.verticalHeader(), self.horizontalHeader()
        lines.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        lines.setDefaultSectionSize(self.fontMetrics().height() + 6)
        lines.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        # Qt's header asks the model about every row to see whether a whole column is selected.
        for each in (lines, header):
            each.setSelectionModel(QItemSelectionModel(self.cells, each))
            each.setHighlightSections(False)
        header.setDefaultSectionSize(NARROWEST)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        header.sectionClicked.connect(self._sort)
        for widget, show_menu in ((self, self._show_row_menu), (header, self._show_column_menu)):
            widget.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            widget.customContextMenuRequested.connect(show_menu)
        self.cells.modelReset.connect(lambda: self._show_order(None, None))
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
            self.cells.show_table(new.table, old is None or old.data.imported is not new.data.imported)
            self._syncing = False
            if not self.currentIndex().isValid():  # so that the first key typed has a cell to go to
                self.selectionModel().setCurrentIndex(
                    self.cells.index(0, 0), QItemSelectionModel.SelectionFlag.NoUpdate
                )
            if (
                old is None
                or old.table.names != new.table.names
                or old.data.imported is not new.data.imported
            ):
                self._fit_headings()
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

    def _fit_headings(self) -> None:
        font = QFont(self.font())
        font.setWeight(QFont.Weight.DemiBold)
        metrics = QFontMetrics(font)
        for place, name in enumerate(self.cells.table.names):
            width = metrics.horizontalAdvance(name[:WIDEST]) + HEADING_MARGIN
            self.setColumnWidth(place, min(max(width, NARROWEST), WIDEST))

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
        for part in self._selection():
            lines[part.top() : part.bottom() + 1] = True
        marks = np.zeros_like(lines)
        marks[self.cells.rows_at(np.flatnonzero(lines))] = True
        self._syncing = True
        self._controller.select(np.flatnonzero(marks))
        self._syncing = False

    def _selection(self) -> list[QItemSelectionRange]:
        selection: QItemSelection = self.selectionModel().selection()
        return [selection.at(index) for index in range(selection.count())]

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
            ("&Copy", self._copy),
            ("&Paste here", self._paste),
            ("C&lear cells", self._clear),
        ):
            menu.addAction(text, handle)
        menu.popup(self.viewport().mapToGlobal(at))

    def _command_for(self, event: QKeyEvent) -> Callable[[], None] | None:
        commands = ((Keys.Copy, self._copy), (Keys.Paste, self._paste), (Keys.Delete, self._clear))
        return next((command for keys, command in commands if event.matches(keys)), None)

    def event(self, event: QEvent) -> bool:
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and self._command_for(event)
        ):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if command := self._command_for(event):
            command()
        elif is_enter(event):
            self._next_line()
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

    def _next_line(self) -> None:
        """As in a spreadsheet, so that a table can be typed a row at a time."""
        line = min(self.currentIndex().row() + 1, self.cells.rowCount() - 1)
        place, self._tabs = max(self._first_place(), 0), None
        self.setCurrentIndex(self.cells.index(line, place))

    def _block(self) -> tuple[range, range] | None:
        """The lines and columns of the cells last selected, unless they are too many."""
        parts = self._selection()
        if not parts:
            return None
        lines = range(parts[-1].top(), min(parts[-1].bottom() + 1, self.cells.table.n_rows))
        places = range(parts[-1].left(), parts[-1].right() + 1)
        return (lines, places) if lines and self._few_enough(len(lines) * len(places)) else None

    def _few_enough(self, n_cells: int) -> bool:
        if n_cells > MOST_CELLS:
            self._controller.report(
                Refusal(
                    f"The table copies, pastes or clears up to {MOST_CELLS:,} cells at once. "
                    "For more, export the data or paste it as a new table."
                )
            )
        return n_cells <= MOST_CELLS

    def _copy(self) -> None:
        if block := self._block():
            columns, text = [self.cells.table.columns[place] for place in block[1]], io.StringIO()
            rows = ([_copied(column, self.cells.row_at(line)) for column in columns] for line in block[0])
            csv.writer(text, "excel-tab", lineterminator="\n").writerows(rows)
            QGuiApplication.clipboard().setText(text.getvalue())

    def _clear(self) -> None:
        if block := self._block():
            self.cells.write("Clear cells", block[0][0], block[1][0], [[""] * len(block[1])] * len(block[0]))

    def _paste(self) -> None:
        text, at = QGuiApplication.clipboard().text(), self.currentIndex()
        if not text.strip() or not at.isValid() or not self._few_enough(text.count("\t") + text.count("\n")):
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
        self.cells.write(
            "Paste cells", at.row(), at.column(), [row + [""] * (width - len(row)) for row in rows]
        )


def _copied(column: Column, row: int) -> str:
    """A label that a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    text = column.text(row)
    return f"'{text}" if column.kind == "category" and len(text) > 1 and text[0] in "=+-@" else text
