"""The strip above a page: the switch between sub-views, and the page's own controls."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Generic, TypeVar, cast

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QPushButton, QWidget

from engine.document import Analysis, Document, Setting
from engine.document.settings import column_key
from engine.report.content import Choice, ColumnChoice, Entry, OpenTable, Toggle
from engine.table.dataset import Dataset
from gui.controller import Controller
from gui.controls import ChoiceBox, Segments, TextBox
from gui.views.column_choice import ColumnsButton
from gui.views.flow import FoldingFlow
from gui.widgets import Label, literal, tooltip

SimpleControl = Choice | Toggle | Entry | ColumnChoice | OpenTable
C = TypeVar("C", bound=SimpleControl)
Views = tuple[tuple[str, str], ...]  # ids and titles
WIDEST_CHOICE = 20  # characters


class ControlView(QWidget, Generic[C]):
    """A control in the strip, which stores what the user chooses under its key."""

    control: C
    field: QWidget

    def __init__(self, controller: Controller, *parts: QWidget) -> None:
        super().__init__()
        self._controller = controller
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part in parts:
            layout.addWidget(part)

    def show_control(self, control: C) -> None:
        self.control = control
        self.setToolTip(tooltip(control.tooltip))
        self.field.setAccessibleName(control.label)

    def store(self, value: Setting) -> None:
        self._controller.set_setting(f"Change {self.control.label}", self.control.key, value)


class ToggleView(ControlView[Toggle]):
    field: QCheckBox

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, field := QCheckBox())
        self.field = field
        field.clicked.connect(self._toggle)

    def show_control(self, control: Toggle) -> None:
        super().show_control(control)
        self.field.setText(literal(control.label))
        self.field.setChecked(control.value)

    def _toggle(self) -> None:
        self.store(self.field.isChecked())


class ChoiceView(ControlView[Choice]):
    field: ChoiceBox

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, label := Label(muted=True), field := ChoiceBox())
        self._label, self.field = label, field
        field.chosen.connect(self.store)

    def show_control(self, control: Choice) -> None:
        super().show_control(control)
        self._label.setText(control.label)
        self.field.show_options(control.options, control.value)
        longest = max((text for _, text in control.options), key=len, default="")[:WIDEST_CHOICE]
        self.field.setFixedWidth(self.field.fontMetrics().horizontalAdvance(longest) + 44)


class EntryView(ControlView[Entry]):
    field: TextBox

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, label := Label(muted=True), field := TextBox())
        self._label, self.field = label, field
        field.entered.connect(self._enter)
        field.stepped.connect(self._step)

    def show_control(self, control: Entry) -> None:
        super().show_control(control)
        self._label.setText(control.label)
        field = self.field
        field.setPlaceholderText(control.placeholder)
        field.setFixedWidth(
            min(max(field.fontMetrics().horizontalAdvance(control.placeholder) + 24, 90), 260)
        )
        if not (field.hasFocus() and field.isModified()):  # a late reply must not undo the typing
            field.show_text(control.value)

    def _enter(self, text: str) -> None:
        self.field.setModified(False)
        self.store(text)

    def _step(self, direction: int) -> None:
        """From the text in the box, which is ahead of the page while a key repeats."""
        if self.control.step:
            with suppress(ValueError):
                text = f"{min(max(float(self.field.text()) + direction * self.control.step, 0), 1):.6g}"
                self.field.show_text(text)
                self._enter(text)


class ColumnChoiceView(ControlView[ColumnChoice]):
    field: ColumnsButton

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, field := ColumnsButton())
        self.field = field
        field.ticked.connect(self._tick)

    def show_control(self, control: ColumnChoice) -> None:
        super().show_control(control)
        self.field.show_choice(control)

    def _tick(self, names: list[str], wanted: bool) -> None:
        settings = {column_key(self.control.key, name): wanted for name in names}
        self._controller.edit("Choose columns", lambda old: old.with_settings(settings))


class OpenTableView(ControlView[OpenTable]):
    field: QPushButton

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller, field := QPushButton())
        self.field = field
        field.clicked.connect(self._open)

    def show_control(self, control: OpenTable) -> None:
        super().show_control(control)
        self.field.setText(literal(control.label))

    def _open(self) -> None:
        if self._controller.results.stale:  # the table is of an earlier model, or other rows
            self._controller.announced.emit("These results are out of date")
        else:
            data = Dataset.from_table(self.control.name, self.control.table)
            self._controller.open(Document(data, (Analysis("Model 1", self.control.model),)), unsaved=True)


# `NewRows` is too large for the strip, and has its own editor below it.
CONTROL_VIEWS: dict[type, Callable[[Controller], ControlView[Any]]] = {
    Toggle: ToggleView,
    Choice: ChoiceView,
    Entry: EntryView,
    ColumnChoice: ColumnChoiceView,
    OpenTable: OpenTableView,
}


class ControlStrip(FoldingFlow):
    def __init__(self, controller: Controller) -> None:
        super().__init__(12, 6)
        self._controller = controller
        self._switches: dict[Views, Segments] = {}
        self.views: dict[tuple[type, str], ControlView[Any]] = {}

    def show_controls(self, views: Views, view: str, controls: Sequence[SimpleControl]) -> None:
        widgets: list[QWidget] = [self._switch(views, view)] if len(views) > 1 else []
        for control in controls:
            if type(control) not in CONTROL_VIEWS:
                raise TypeError(f"The control {type(control).__name__} has no widget.")
            key = type(control), control.key
            if key not in self.views:
                self.views[key] = CONTROL_VIEWS[type(control)](self._controller)
            self.views[key].show_control(control)
            widgets.append(self.views[key])
        self.folds = view == "fit"  # where the plot comes first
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
