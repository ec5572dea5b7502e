"""The columns of a system of differential equations: that of the times, and what each other measures."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.formula.spelling import display
from engine.formula.tree import Node
from engine.models.curves.systems.choices import measurable
from engine.models.curves.systems.library import recognise_system
from engine.models.curves.systems.system import System
from engine.table.table import Table
from gui.controls import ColumnBox
from gui.panels.model.form import FormRows

_LONGEST_LABEL = 10


class SystemRows(QWidget):
    time_chosen = Signal(object)  # a column
    measured = Signal(object, object)  # a state or an expression of states, and a column or None

    def __init__(self) -> None:
        super().__init__()
        self._rows, self.time = FormRows(self), ColumnBox(("number",))
        self._boxes: list[ColumnBox] = []
        self._quantities: list[Node] = []
        self._rows.add("Time", self.time, "The column of times.")
        self.time.chosen.connect(self.time_chosen)

    def show_system(self, system: System, table: Table) -> None:
        columns, known = measurable(system), recognise_system(system)
        self._quantities = list(columns)
        self.time.show_columns(table, system.time)
        for place in range(len(self._boxes), len(columns)):
            self._boxes.append(box := ColumnBox(("number",), "Not measured"))
            self._rows.add("", box)
            box.chosen.connect(partial(self._choose, place))
        for place, box in enumerate(self._boxes):
            self._rows.setRowVisible(box, place < len(columns))
        others = table.select([name for name in table.names if name != system.time])
        for box, (quantity, column) in zip(self._boxes, columns.items(), strict=False):
            name = display(quantity)
            meaning = f" ({known.meaning(name)})" if known and known.meaning(name) else ""
            label = name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"
            self._rows.name(box, f"Measured {label}", f"The column that measures {name}{meaning}.")
            box.show_columns(others, column)

    def _choose(self, place: int, column: str | None) -> None:
        self.measured.emit(self._quantities[place], column)
