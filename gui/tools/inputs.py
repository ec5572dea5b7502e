"""A tool's inputs, in titled groups."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from engine.report.content import Choice
from engine.simulation.inputs import InputGroup
from gui import theme
from gui.controls import ChoiceBox, OpenChoiceBox
from gui.panels.model.form import FormRows
from gui.widgets import Label


class InputsForm(QWidget):
    changed = Signal(str, str)  # key, value

    def __init__(self) -> None:
        super().__init__()
        self._rows = FormRows(self)
        self._rows.setContentsMargins(theme.SPACING, 0, theme.SPACING, theme.SPACING)
        self._listed: list[str] = []  # the key of each row
        self._boxes: dict[str, ChoiceBox] = {}

    def show_groups(self, groups: Sequence[InputGroup]) -> None:
        wanted = [name for group in groups for name in (group.key, *(each.key for each in group.inputs))]
        # Rows that stay are left in place, so that they keep the focus.
        for name in [name for name in self._listed if name not in wanted]:
            self._remove(name)
        for group in groups:
            if group.key not in self._listed:
                heading = Label(group.title, bold=True)
                heading.setContentsMargins(0, theme.SPACING, 0, 0)
                self._rows.addRow(heading)
                self._listed.append(group.key)
            for each in group.inputs:
                box = self._boxes.get(each.key)
                if box is None:
                    box = self._boxes[each.key] = ChoiceBox() if isinstance(each, Choice) else OpenChoiceBox()
                    box.chosen.connect(partial(self.changed.emit, each.key))
                    self._rows.add(each.label, box, each.tooltip)
                    self._listed.append(each.key)
                if isinstance(each, Choice):
                    box.show_options(each.options, each.value)
                elif isinstance(box, OpenChoiceBox):
                    box.show_texts(each.suggestions, each.value)
        if self._listed != wanted:
            self._put_in_order(wanted)

    def _take(self, name: str) -> list[QWidget]:
        taken = self._rows.takeRow(self._listed.index(name))
        self._listed.remove(name)
        return [widget for item in (taken.labelItem, taken.fieldItem) if item and (widget := item.widget())]

    def _remove(self, name: str) -> None:
        self._boxes.pop(name, None)
        for widget in self._take(name):
            widget.blockSignals(True)  # losing the focus must not enter a value for an input that is gone
            widget.hide()
            widget.deleteLater()

    def _put_in_order(self, wanted: list[str]) -> None:
        for place, name in enumerate(wanted):
            if self._listed[place] != name:
                self._rows.insertRow(place, *self._take(name))
                self._listed.insert(place, name)
        for first, second in pairwise(self._boxes[name] for name in wanted if name in self._boxes):
            QWidget.setTabOrder(first, second)
