"""The document's table for Qt, a cell at a time, with a spare row at the end to type in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QFont

from engine.arrays import Integers, Mask
from engine.table.steps import SetCells
from engine.table.table import Column, Table
from gui import theme
from gui.controller import Controller
from gui.panels.data.column_list import ROOT, Index
from gui.panels.data.intents import revise
from gui.widgets import tooltip

Role = Qt.ItemDataRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
_EDITABLE = _READ_ONLY | Qt.ItemFlag.ItemIsEditable
# Qt asks for seven roles a cell, and looking up an enum's member costs more than the answer.
_DISPLAY, _EDIT, _TIP, _ALIGN, _FONT, _INK, _PAPER = (
    role.value
    for role in (
        Role.DisplayRole,
        Role.EditRole,
        Role.ToolTipRole,
        Role.TextAlignmentRole,
        Role.FontRole,
        Role.ForegroundRole,
        Role.BackgroundRole,
    )
)


class TableModel(QAbstractTableModel):
    """A line is a row as it is shown, which differs from its position while the table is sorted."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.table = Table((), 0)
        self.computed: dict[str, str] = {}
        self.order: Integers | None = None
        self.kept: Mask | None = None
        self.selected: Mask = np.zeros(0, bool)
        self._n_lines = 0
        self._struck = QFont()
        self._struck.setStrikeOut(True)

    def show_table(self, table: Table, anew: bool) -> None:
        if anew or len(table.columns) != len(self.table.columns) or table.n_rows < self.table.n_rows:
            self.beginResetModel()
            self.table, self.order, self._n_lines = table, None, table.n_rows + 1
            self.endResetModel()
        else:  # the cursor and an open editor stay where they are
            self.table = table
            self._grow(table.n_rows + 1)
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(table.columns) - 1)

    def _grow(self, n_lines: int) -> None:
        if n_lines > self._n_lines:
            self.beginInsertRows(ROOT, self._n_lines, n_lines - 1)
            self._n_lines = n_lines
            self.endInsertRows()

    def row_at(self, line: int) -> int:
        return int(self.order[line]) if self.order is not None and line < len(self.order) else line

    def rows_at(self, lines: Integers) -> Integers:
        rows = lines.copy()
        if self.order is not None:
            inside = lines < len(self.order)
            rows[inside] = self.order[lines[inside]]
        return rows

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._n_lines

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        computed = index.isValid() and self.table.columns[index.column()].name in self.computed
        return _READ_ONLY if computed else _EDITABLE

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        column, row = self.table.columns[index.column()], self.row_at(index.row())
        if role == _ALIGN:
            return None if column.kind == "category" else _RIGHT
        if row >= self.table.n_rows:
            return "" if role == _EDIT else None
        if role in (_DISPLAY, _EDIT):
            return column.text(row) if role == _EDIT else _brief(column, row)
        if role == _PAPER and row < len(self.selected) and self.selected[row]:
            return theme.live_colour("accent_wash")
        if role in (_FONT, _INK, _TIP) and self._is_left_out(row):
            looks = {_FONT: self._struck, _INK: theme.live_colour("muted"), _TIP: "Excluded or filtered out"}
            return looks[role]
        return None

    def _is_left_out(self, row: int) -> bool:
        return self.kept is not None and row < len(self.kept) and not self.kept[row]

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _TIP):
            return None
        if orientation == Qt.Orientation.Vertical:
            row = self.row_at(section)
            return None if role == _TIP else str(row + 1) if row < self.table.n_rows else "+"
        name = self.table.columns[section].name
        described = f"{name} = {self.computed[name]}" if name in self.computed else name
        return name if role == _DISPLAY else tooltip(f"{described}\nClick to sort; right-click to rename.")

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        if value != self.data(index, _EDIT):
            self.write("Edit cell", index.row(), index.column(), [[value]])
        return True

    def write(self, label: str, line: int, place: int, cells: Sequence[Sequence[str]]) -> None:
        """Lay rows of cells over the table, from this line and column on."""
        rows = tuple(self.row_at(line + offset) for offset in range(len(cells)))
        columns = zip(self.table.names[place:], zip(*cells, strict=True), strict=False)
        # At once, so that typing can go on before the edit is made.
        self._grow(min(line + len(cells), self._n_lines) + 1)
        revise(self._controller, label, *(SetCells(name, rows, texts) for name, texts in columns))


def _brief(column: Column, row: int) -> str:
    text = column.text(row)
    return (
        f"{column.values[row]:.8g}"
        if column.kind == "number" and len(text) > 12 and "." in text
        else text[:200]
    )
