"""The columns of a system of differential equations: that of the times, and what each other measures."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.formula.spelling import display
from engine.models.curves.systems.choices import measurable, with_measured, with_time
from engine.models.curves.systems.library import recognise_system
from engine.models.curves.systems.system import System
from engine.table.table import Table
from gui.controls import ColumnBox
from gui.panels.model.form import FormRows

_LONGEST_LABEL = 10


class SystemRows(QWidget):
    edited = Signal(str, object)  # a label, and a function from the model to the new one

    def __init__(self) -> None:
        super().__init__()
        self._rows, self.time = FormRows(self), ColumnBox(("number", "date"))
        self._boxes: list[ColumnBox] = []
        self._rows.add("Time", self.time, "The column of times.")
        self.time.chosen.connect(self._choose_time)

    def show_system(self, system: System, table: Table) -> None:
        columns, known = measurable(system), recognise_system(system)
        self._system, self._table = system, table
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

    def _choose_time(self, name: str) -> None:
        self.edited.emit("Choose the time", lambda old: with_time(old, self._system, self._table, name))

    def _choose(self, place: int, column: str | None) -> None:
        quantity = list(measurable(self._system))[place]
        self.edited.emit(
            "Choose what is measured", lambda old: with_measured(old, self._system, quantity, column)
        )
