"""What the forms of all kinds of model share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Generic, TypeVar, cast

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QWidget

from engine.models.options import marks_of
from engine.models.spec import Model
from engine.table.table import Table
from gui import theme
from gui.controller import Controller
from gui.controls import ChoiceBox, ColumnBox
from gui.widgets import Label, tooltip

M = TypeVar("M", bound=Model)


class FormRows(QFormLayout):
    """Labelled controls. A control takes its label as its accessible name."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setContentsMargins(0, 0, 0, 0)
        self.setHorizontalSpacing(theme.SPACING)
        self.setVerticalSpacing(theme.SPACING - 2)
        self.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.setLabelAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)

    def add(self, name: str, control: QWidget, tip: str = "") -> None:
        label = Label(name)
        label.setMinimumWidth(label.fontMetrics().horizontalAdvance("Frequencies "))  # so that forms line up
        self.addRow(label, control)
        self.name(control, name, tip)

    def name(self, control: QWidget, name: str, tip: str) -> None:
        label = cast(Label, self.labelForField(control))
        label.setText(name)
        label.setToolTip(tooltip(tip))
        control.setToolTip(tooltip(tip))
        control.setAccessibleName(name)


class ModelForm(QWidget, Generic[M]):
    """The controls of one kind of model. The dock scrolls it, and adds level, intervals and covariance.

    A control changes the model only from a signal that the user causes, and `show_model` then sets every
    control. A field of the spec that is a choice or a column takes one call of `add_choice` or `add_column`.
    """

    model: M

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller, self.table = controller, Table((), 0)
        self.rows = FormRows(self)
        self.more = QWidget()  # the dock puts this under "More options"
        self.more_rows = FormRows(self.more)
        self._updates: list[Callable[[], None]] = []

    def add_choice(
        self,
        field: str,
        name: str,
        tip: str,
        titles: Mapping[str | None, str] | None = None,
        more: bool = False,
    ) -> ChoiceBox:
        """Offers the values that have `titles`, and any other choices that the spec gives the field."""
        box, shown = ChoiceBox(), titles or {}

        def update() -> None:
            choices = [each for option in marks_of(self.model)[field].options for each in option.choices]
            options = [(each, shown.get(each, each or "")) for each in dict.fromkeys([*shown, *choices])]
            box.show_options(options, getattr(self.model, field))

        self._bind(box, field, update, name, tip, more)
        return box

    def add_column(
        self,
        field: str,
        name: str,
        tip: str,
        kinds: Sequence[str] = ("number",),
        none: str = "None",
        more: bool = False,
    ) -> ColumnBox:
        box = ColumnBox(kinds, none)
        self._bind(
            box, field, lambda: box.show_columns(self.table, getattr(self.model, field)), name, tip, more
        )
        return box

    def _bind(
        self, box: ChoiceBox, field: str, update: Callable[[], None], name: str, tip: str, more: bool
    ) -> None:
        (self.more_rows if more else self.rows).add(name, box, tip)
        label = f"Choose the {field.replace('_', ' ')}"
        box.chosen.connect(lambda value: self.controller.change_model(label, **{field: value}))
        self._updates.append(update)

    def on_update(self, update: Callable[[], None]) -> None:
        self._updates.append(update)

    def show_model(self, model: M, table: Table) -> None:
        """Called whenever the current model is of this form's kind, and it or the table has changed."""
        self.model, self.table = model, table
        for update in self._updates:
            update()

    def unusual_options(self) -> list[str]:
        """A word for each thing under "More options" that is in use, for when they are folded away."""
        return []
