"""The quantities that a user derives from a curve's parameters."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from engine.models.curves.quantities import label_and_expression
from gui.panels.model.formula_box import FormulaBox
from gui.widgets import Label, tool_button, tooltip

Quantities = tuple[tuple[str, str], ...]


class DerivedList(QWidget):
    changed = Signal(object)  # the new Quantities

    def __init__(self, check: Callable[[str], object]) -> None:
        super().__init__()
        self._quantities: Quantities = ()
        self._check = check
        self._rows: list[QWidget] = []
        self.box = FormulaBox(self._read)
        self.box.editor.setAccessibleName("New derived quantity")
        self.box.editor.setPlaceholderText("half-life = ln(2)/k")
        self.box.show_formula("")
        self.box.entered.connect(self._add)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(0)
        self._layout.addWidget(self.box)

    def show_quantities(self, quantities: Quantities) -> None:
        if quantities == self._quantities:
            return
        self._quantities = quantities
        for row in self._rows:
            row.hide()
            row.deleteLater()
        self._rows = [self._row(name, text) for name, text in quantities]
        for place, row in enumerate(self._rows):
            self._layout.insertWidget(place, row)

    def _row(self, name: str, text: str) -> QWidget:
        row, label = QWidget(), Label(text if name == text else f"{name} = {text}")
        label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        label.setToolTip(tooltip(label.text()))
        layout = QHBoxLayout(row)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(label, 1)
        layout.addWidget(tool_button("close", f"Remove {name}", partial(self._remove, name)))
        return row

    def _read(self, text: str) -> tuple[str, str]:
        name, expression = label_and_expression(text)
        self._check(expression.rjust(len(text)))  # so that a mistake keeps its place
        return name.strip() or expression.strip(), expression.strip()

    def _add(self, text: str) -> None:
        name, expression = self._read(text)
        self.box.show_formula("")
        self.changed.emit(tuple({**dict(self._quantities), name: expression}.items()))

    def _remove(self, name: str) -> None:
        self.changed.emit(tuple(pair for pair in self._quantities if pair[0] != name))
