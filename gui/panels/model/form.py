"""What the forms of all kinds of model share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QWidget

from gui import theme
from gui.widgets import Label, tooltip

if TYPE_CHECKING:
    from engine.models.spec import Model
    from engine.table.table import Table
    from gui.controller import Controller


class Rows(QFormLayout):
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
        label.setMinimumWidth(label.fontMetrics().horizontalAdvance("Covariance "))  # so that forms line up
        label.setToolTip(tooltip(tip))
        control.setToolTip(tooltip(tip))
        control.setAccessibleName(name)
        self.addRow(label, control)


class ModelForm(QWidget):
    """The controls of one kind of model. The dock scrolls it, and adds level, intervals and covariance.

    A form keeps no model of its own: a control calls `controller.change_model` from a signal that only
    the user causes, and `show_model` then sets every control.
    """

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller = controller
        self.rows = Rows(self)
        self.more = QWidget()  # the dock puts this under "More options"
        self.more_rows = Rows(self.more)

    def show_model(self, model: Model, table: Table) -> None:
        """Called whenever the current model is of this form's kind, and it or the table has changed."""
        raise NotImplementedError

    def unusual_options(self) -> list[str]:
        """A word for each thing under "More options" that is in use, for when they are folded away."""
        return []
