"""The document's table for Qt: sorted, with the selected rows shaded and the excluded ones struck out."""

from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont

from engine.arrays import Integers, Mask
from engine.table.table import Column
from gui import theme
from gui.editable_table import DISPLAY, EDITABLE, READ_ONLY, TIP, EditableModel, Index, Role

_FONT, _INK, _PAPER = Role.FontRole.value, Role.ForegroundRole.value, Role.BackgroundRole.value


class TableModel(EditableModel):
    def __init__(self) -> None:
        super().__init__()
        self.computed: dict[str, str] = {}
        self.order: Integers | None = None
        self.kept: Mask | None = None
        self.selected: Mask = np.zeros(0, bool)
        self._struck = QFont()
        self._struck.setStrikeOut(True)

    def row_at(self, line: int) -> int:
        return int(self.order[line]) if self.order is not None and line < len(self.order) else line

    def rows_at(self, lines: Integers) -> Integers:
        rows = lines.copy()
        if self.order is not None:
            inside = lines < len(self.order)
            rows[inside] = self.order[lines[inside]]
        return rows

    def flags(self, index: Index) -> Qt.ItemFlag:
        computed = index.isValid() and self.table.columns[index.column()].name in self.computed
        return READ_ONLY if computed else EDITABLE

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role not in (_PAPER, _FONT, _INK, TIP):
            return super().data(index, role)
        row = self.row_at(index.row())
        if role == _PAPER:
            return (
                theme.live_colour("accent_wash") if row < len(self.selected) and self.selected[row] else None
            )
        if self.kept is not None and row < len(self.kept) and not self.kept[row]:
            return {_FONT: self._struck, _INK: theme.live_colour("muted"), TIP: "Excluded or filtered out"}[
                role
            ]
        censored = self.table.columns[index.column()].censored
        if role == TIP and censored and censored.at(row):
            return "Censored: the value lies beyond this limit"
        return None

    def describe(self, column: Column) -> str:
        expression = f" = {self.computed[column.name]}" if column.name in self.computed else ""
        label = f"\n{column.label}" if column.label else ""
        return f"{column.name}{expression}{label}\nClick to sort; right-click to rename."
