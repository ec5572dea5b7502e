"""Start, bound, fix or share each parameter of an equation."""

import math
from collections.abc import Collection, Mapping
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QSizePolicy, QWidget

from engine.models.parameters import ParameterModel
from engine.wording import exact
from gui.controls import TextBox
from gui.widgets import Label, tooltip

# (field, heading, placeholder, what it does)
NUMBERS = (
    (
        "start",
        "Value",
        "auto",
        "A start value, or with Fix the value to hold. Leave it empty to have it found.",
    ),
    ("lower", "Min", "−∞", "The lowest value allowed."),
    ("upper", "Max", "∞", "The highest value allowed."),
)
SWITCHES = (
    ("fixed", "Fix", "Hold the parameter at its value, instead of estimating it."),
    ("shared", "Share", "Estimate one value for all groups, instead of one for each."),
    ("varies", "Vary", "Varies by subject: each has its own value, scattered about the population's."),
)
LONGEST_NAME = 64  # pixels


class ParameterTable(QWidget):
    entered = Signal(str, str, str)  # parameter, field, text
    switched = Signal(str, str, bool)
    typing_start = Signal(str, str)  # parameter, the text so far

    def __init__(self) -> None:
        super().__init__()
        self.boxes: dict[tuple[str, str], TextBox] = {}
        self.switches: dict[tuple[str, str], QCheckBox] = {}
        self._labels: dict[str, Label] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(3)
        self._headings = {
            field: Label(text, muted=True, scale=0.9) for field, text, *_ in (*NUMBERS, *SWITCHES)
        }
        for column, (field, *_, tip) in enumerate((*NUMBERS, *SWITCHES), 1):
            self._headings[field].setToolTip(tooltip(tip))
            self._grid.addWidget(self._headings[field], 0, column, Qt.AlignmentFlag.AlignHCenter)
        for column, stretch in enumerate((4, 3, 3), 1):
            self._grid.setColumnStretch(column, stretch)

    def show_parameters(
        self,
        model: ParameterModel,
        meanings: Mapping[str, str],
        level: str | None = None,
        varying: Collection[str] = (),
    ) -> None:
        """`meanings` has every parameter, in order. With a `level`, shows what holds in that group.

        Only where some are `varying` by subject is that offered.
        """
        if list(meanings) != list(self._labels):
            self._build(list(meanings))
        grouped = bool(model.group_columns) and level is None
        self._headings["shared"].setVisible(grouped)
        self._headings["varies"].setVisible(bool(varying))
        for name, meaning in meanings.items():
            setting, general = model.setting_of(name, level), model.setting_of(name)
            editable = level is None or general.fixed or not general.shared
            self._labels[name].setToolTip(tooltip(f"{name}: {meaning}" if meaning else name))
            for field, _heading, placeholder, _tip in NUMBERS:
                self.boxes[name, field].setPlaceholderText(placeholder if editable else "shared")
                value = getattr(setting, field)
                self.boxes[name, field].show_text(
                    "" if value is None or (math.isinf(value) and field != "start") else exact(value)
                )
                self.boxes[name, field].setEnabled(editable)
            for field, on in (
                ("fixed", setting.fixed),
                ("shared", setting.shared),
                ("varies", name in varying),
            ):
                self.switches[name, field].setChecked(on)
            self.switches[name, "fixed"].setEnabled(editable)
            self.switches[name, "shared"].setVisible(grouped)
            self.switches[name, "shared"].setEnabled(not setting.fixed)
            self.switches[name, "varies"].setVisible(bool(varying))
            self.switches[name, "varies"].setEnabled(not general.fixed)

    def _build(self, names: list[str]) -> None:
        for widget in (*self._labels.values(), *self.boxes.values(), *self.switches.values()):
            widget.blockSignals(True)  # losing the focus must not enter a value for a parameter that is gone
            self._grid.removeWidget(widget)
            widget.hide()
            widget.deleteLater()
        self._labels, self.boxes, self.switches = {}, {}, {}
        for row, name in enumerate(names, 1):
            self._labels[name] = Label(
                self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, LONGEST_NAME)
            )
            self._labels[name].setMinimumWidth(16)
            self._grid.addWidget(self._labels[name], row, 0)
            for column, (field, heading, placeholder, tip) in enumerate(NUMBERS, 1):
                box = self.boxes[name, field] = TextBox(placeholder)
                box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
                box.entered.connect(partial(self.entered.emit, name, field))
                self._add(box, row, column, f"{heading} of {name}", tip)
            self.boxes[name, "start"].textEdited.connect(partial(self.typing_start.emit, name))
            for column, (field, heading, tip) in enumerate(SWITCHES, 1 + len(NUMBERS)):
                switch = self.switches[name, field] = QCheckBox()
                switch.clicked.connect(lambda on, name=name, field=field: self.switched.emit(name, field, on))
                self._add(switch, row, column, f"{heading} {name}", tip)
                self._grid.setAlignment(switch, Qt.AlignmentFlag.AlignCenter)

    def _add(self, control: QWidget, row: int, column: int, name: str, tip: str) -> None:
        control.setAccessibleName(name)
        control.setToolTip(tooltip(tip))
        self._grid.addWidget(control, row, column)
