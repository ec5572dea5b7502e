"""The table that some import options give, under a row in which each column's kind is chosen."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from engine.table.table import Kind, Table
from gui import theme
from gui.editable_table import DISPLAY, TIP, Index, Role
from gui.panels.data.raw_cells import LONGEST_TEXT, PreviewTable
from gui.widgets import tooltip

KIND_NAMES: dict[Kind, str] = {"number": "Number", "category": "Category", "date": "Date"}
NO_TABLE = Table((), 0)


class ResultModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table = NO_TABLE
        self.kinds: Mapping[str, Kind] = {}  # those that the user chose
        self.settable: Collection[str] = ()  # the columns whose kind is an option

    def rowCount(self, parent: Index | None = None) -> int:
        return self.table.n_rows + bool(self.table.columns)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return (f"{section:,}" if section else "Kind") if role == DISPLAY else None
        if role not in (DISPLAY, TIP):
            return None
        name = self.table.columns[section].name[:LONGEST_TEXT]
        return name if role == DISPLAY else tooltip(name)

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        column = self.table.columns[index.column()]
        if index.row():
            return column.text(index.row() - 1)[:LONGEST_TEXT] if role == DISPLAY else None
        if column.name not in self.settable:
            return {
                DISPLAY: KIND_NAMES[column.kind],
                Role.ForegroundRole.value: theme.live_colour("muted"),
            }.get(role)
        if role == DISPLAY:
            return f"{KIND_NAMES[column.kind]}{'' if column.name in self.kinds else ' (auto)'} ▾"
        return theme.live_colour("accent") if role == Role.ForegroundRole.value else None


class ResultView(PreviewTable):
    kind_chosen = Signal(str, object)  # the column's name, and a Kind or None

    def __init__(self) -> None:
        self.cells = ResultModel()
        super().__init__(
            self.cells, "The resulting table", "Space chooses the kind of the column at the cursor."
        )
        header = self.horizontalHeader()
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("Category (auto) ▾") + 16)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.clicked.connect(lambda index: None if index.row() else self._offer_kinds(index.column()))

    def show_table(self, table: Table, kinds: Mapping[str, Kind], settable: Collection[str]) -> None:
        column, scrolled = self.currentIndex().column(), self.horizontalScrollBar().value()
        same_columns = table.names == self.cells.table.names
        self.cells.beginResetModel()
        self.cells.table, self.cells.kinds, self.cells.settable = table, kinds, settable
        self.cells.endResetModel()
        if same_columns:
            self.setCurrentIndex(self.cells.index(0, column))
        self.horizontalScrollBar().setValue(scrolled if same_columns else 0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self._offer_kinds(self.currentIndex().column())
        else:
            super().keyPressEvent(event)

    def _offer_kinds(self, place: int) -> None:
        name = self.cells.table.columns[place].name
        if name not in self.cells.settable:
            return
        index, menu = self.cells.index(0, place), QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for kind, text in [(None, "Automatic"), *KIND_NAMES.items()]:
            entry = menu.addAction(text)
            entry.triggered.connect(partial(self._choose, name, kind))
            entry.setCheckable(True)
            entry.setChecked(kind == self.cells.kinds.get(name))
        self.scrollTo(index)
        menu.popup(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))

    def _choose(self, name: str, kind: Kind | None, _checked: bool = False) -> None:
        self.kind_chosen.emit(name, kind)
