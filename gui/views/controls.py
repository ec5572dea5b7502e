"""The strip above a page: the switch between sub-views, and the page's own controls."""

from collections.abc import Sequence
from typing import cast

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QWidget

from engine.document import Setting
from engine.report.content import Choice, Entry, Toggle
from gui.controller import Controller
from gui.controls import ChoiceBox, Segments, TextBox
from gui.views.flow import Flow
from gui.widgets import Label, literal, tooltip

SimpleControl = Choice | Toggle | Entry
Views = tuple[tuple[str, str], ...]  # ids and titles
WIDEST_CHOICE = 24  # characters


class ControlView(QWidget):
    def __init__(self, controller: Controller, control: SimpleControl) -> None:
        super().__init__()
        self._controller, self.control = controller, control
        self._label = Label(muted=True)
        self.field: ChoiceBox | QCheckBox | TextBox
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        if isinstance(control, Toggle):
            self.field = QCheckBox()
            self.field.clicked.connect(self._store)
        else:
            self.field = ChoiceBox() if isinstance(control, Choice) else TextBox()
            (self.field.chosen if isinstance(self.field, ChoiceBox) else self.field.entered).connect(
                self._store
            )
            layout.addWidget(self._label)
        layout.addWidget(self.field)

    def show_control(self, control: SimpleControl) -> None:
        self.control, field = control, self.field
        self._label.setText(control.label)
        self.setToolTip(tooltip(control.tooltip))
        field.setAccessibleName(control.label)
        if isinstance(control, Toggle) and isinstance(field, QCheckBox):
            field.setText(literal(control.label))
            field.setChecked(control.value)
        elif isinstance(control, Choice) and isinstance(field, ChoiceBox):
            field.show_options(control.options, control.value)
            longest = max((text for _, text in control.options), key=len, default="")[:WIDEST_CHOICE]
            field.setFixedWidth(field.fontMetrics().horizontalAdvance(longest) + 44)
        elif isinstance(control, Entry) and isinstance(field, TextBox):
            field.setPlaceholderText(control.placeholder)
            field.setFixedWidth(
                min(max(field.fontMetrics().horizontalAdvance(control.placeholder) + 24, 90), 260)
            )
            if not (field.hasFocus() and field.isModified()):  # a late reply must not undo the typing
                field.show_text(control.value)

    def _store(self, value: Setting) -> None:
        if isinstance(self.field, TextBox):
            self.field.setModified(False)
        self._controller.set_setting(f"Change {self.control.label}", self.control.key, value)


class ControlStrip(Flow):
    def __init__(self, controller: Controller) -> None:
        super().__init__(16, 6)
        self._controller = controller
        self._switches: dict[Views, Segments] = {}
        self.views: dict[tuple[type, str], ControlView] = {}

    def show_controls(self, views: Views, view: str, controls: Sequence[SimpleControl]) -> None:
        widgets: list[QWidget] = [self._switch(views, view)] if len(views) > 1 else []
        for control in controls:
            key = type(control), control.key
            if key not in self.views:
                self.views[key] = ControlView(self._controller, control)
            self.views[key].show_control(control)
            widgets.append(self.views[key])
        self.arrange(widgets)
        self.setVisible(bool(widgets))

    def _switch(self, views: Views, view: str) -> Segments:
        if views not in self._switches:
            switch = self._switches[views] = Segments([(each, title, "") for each, title in views])
            switch.setAccessibleName("Sub-views")
            switch.chosen.connect(self._controller.set_view)
            for button in switch.buttons.values():
                button.setStyleSheet("padding: 3px 9px")
                # A narrow window takes from each button in proportion to its length.
                button.setMinimumWidth(1)
                cast(QHBoxLayout, switch.layout()).setStretchFactor(button, button.sizeHint().width())
        self._switches[views].show_value(view)
        return self._switches[views]
