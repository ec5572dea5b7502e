"""The offer to stack replicates that stand side by side."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QVBoxLayout,
)

from engine.table.dataset import Dataset
from engine.table.replicates import suggested_stack
from engine.table.steps import Stack
from engine.wording import quoted
from gui import theme
from gui.controller import Controller
from gui.panels.data.intents import revise
from gui.panels.data.link_button import link_button
from gui.widgets import Label


class StackOffer(QFrame):
    """Shown while the table seems to hold replicates side by side."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._step: Stack | None = None
        self._label, button = Label(wrap=True), link_button("Stack replicates")
        self._label.setMinimumWidth(1)
        button.clicked.connect(self._stack)
        self.setObjectName("offer")
        theme.style(self, "#offer { background: $accent_wash; border-radius: 5px } QLabel { color: $ink }")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.setSpacing(3)
        layout.addWidget(self._label)
        layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        self.hide()

    def show_for(self, data: Dataset) -> None:
        stacked = any(isinstance(step, Stack) for step in data.steps)
        self._step = None if stacked else suggested_stack(data.table)
        if self._step:
            first, last = quoted(self._step.columns[0]), quoted(self._step.columns[-1])
            self._label.setText(f"{first} to {last} look like replicates. Stacked, they are fitted together.")
        self.setVisible(self._step is not None)

    def _stack(self) -> None:
        if self._step:
            revise(self._controller, "Stack replicates", self._step)
