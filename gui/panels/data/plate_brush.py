"""The details of what was just put in the selected wells. Only those that apply are shown."""

from collections.abc import Collection
from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QSpinBox, QWidget

from engine.problems import Refusal
from engine.table.plates.painting import Brush, Direction, PlateMap, read_amount
from engine.table.plates.wells import Position
from engine.wording import exact

DIRECTIONS: dict[Direction, str] = {
    "down": "Down",
    "right": "To the right",
    "up": "Up",
    "left": "To the left",
}
MOST_FACTOR = 1e6


class BrushForm(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._brush = Brush("blank")
        self.name = QLineEdit(placeholderText="Automatic", maxLength=100)
        self.top, self.factor = QLineEdit("100"), QLineEdit("2")
        self.direction = QComboBox()
        self.direction.addItems(list(DIRECTIONS.values()))
        self.replicates = QSpinBox(maximum=24)
        self.replicates.setSpecialValueText("All")
        self.replicates.setToolTip("How many wells side by side, across the direction, hold the same")
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        for label, field in (
            ("&Name", self.name),
            ("&Top concentration", self.top),
            ("Dilution &factor", self.factor),
            ("&Direction", self.direction),
            ("&Replicates", self.replicates),
        ):
            field.setAccessibleName(label.replace("&", ""))
            self._form.addRow(label, field)
        for line in (self.name, self.top, self.factor):
            line.textEdited.connect(self.changed)
        self.direction.activated.connect(self.changed)
        self.replicates.valueChanged.connect(self.changed)
        self.hide()

    def start(self, brush: Brush, positions: Collection[Position], wells: PlateMap) -> None:
        """A series runs the longer way, and keeps the name and the top of one that it replaces."""
        self._brush, series = brush, brush.top is not None
        old = [wells[each] for each in positions if each in wells and wells[each].role == brush.role]
        names = {well.sample for well in old}
        self.name.setText(names.pop() if len(names) == 1 else "")
        if top := max((well.concentration or 0 for well in old), default=0):
            self.top.setText(exact(top))
        n_rows, n_columns = (len(set(each)) for each in zip(*positions, strict=True))
        self.direction.setCurrentText(DIRECTIONS["right" if n_columns > n_rows else "down"])
        with QSignalBlocker(self.replicates):
            self.replicates.setValue(brush.replicates)
        for field in (self.top, self.factor):
            self._form.setRowVisible(field, series)
        self.setVisible(brush.role in ("sample", "standard"))
        first = self.top if series else self.name
        if not self.isHidden():
            first.setFocus()
            first.selectAll()

    def brush(self) -> Brush:
        brush = replace(
            self._brush,
            name=self.name.text().strip(),
            direction=list(DIRECTIONS)[self.direction.currentIndex()],
            replicates=self.replicates.value(),
        )
        if brush.top is None:
            return brush
        top, factor = (read_amount(line.text().strip()) for line in (self.top, self.factor))
        if not top:
            raise Refusal("The top concentration must be a number above zero, without its unit.")
        if not factor or not 1 <= factor <= MOST_FACTOR:
            raise Refusal("The dilution factor must be a number from 1 to a million, such as 2 or 3.16.")
        return replace(brush, top=top, factor=factor)
