"""The offer of a likely next step: to stack replicates, read labels as numbers, or order levels."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QVBoxLayout,
)

from engine.document import Document
from engine.formula.tree import names_in
from engine.models.conversion import variables_of
from engine.table.dataset import Dataset
from engine.table.ordering import order_by_meaning
from engine.table.quantities import is_unit, usual_unit
from engine.table.replicates import suggested_repeats, suggested_stack
from engine.table.steps import OrderLevels, SetKind, Stack, Step
from engine.wording import quoted
from gui import theme
from gui.controller import Controller
from gui.panels.data.intents import revise
from gui.panels.data.link_button import link_button
from gui.widgets import Label

MOST_COLUMNS = 200  # that are looked at for an offer
MOST_LABELS = 50


class Offer(NamedTuple):
    text: str
    label: str
    step: Step


def _offers(data: Dataset) -> Iterator[Offer]:
    stacks = [step for step in data.steps if isinstance(step, Stack)]
    if not stacks and (stack := suggested_repeats(data.table)):
        first, last = quoted(stack.columns[0]), quoted(stack.columns[-1])
        text = (
            f"{first} to {last} look like repeated measures of each row. Stacked, they are fitted together."
        )
        yield Offer(text, "Stack the times", stack)
    if not stacks and (stack := suggested_stack(data.table)):
        first, last = quoted(stack.columns[0]), quoted(stack.columns[-1])
        text = f"{first} to {last} look like replicates. Stacked, they are fitted together."
        yield Offer(text, "Stack replicates", stack)
    computed = dict(data.computed)
    settled = {step.column for step in data.steps if isinstance(step, OrderLevels | SetKind)}
    for column in data.table.columns[:MOST_COLUMNS]:
        if column.name in settled or not 1 < len(column.levels) <= MOST_LABELS:
            continue
        name = quoted(column.name)
        if levels := order_by_meaning(column.levels):
            text = f"{name} seems to run from {quoted(levels[0])} to {quoted(levels[-1])}."
            yield Offer(text, "Order by meaning", OrderLevels(column.name, levels))
        elif column.name not in computed and (unit := usual_unit(column.levels)) and is_unit(unit):
            text = f"The labels of {name} are amounts, which can be given in {unit}."
            yield Offer(text, "Read as numbers", SetKind(column.name, "number", unit))


class StepOffer(QFrame):
    """Shown while there is something to offer."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._offer: Offer | None = None
        self._label, self._button = Label(wrap=True), link_button("")
        self._label.setMinimumWidth(1)
        self._button.clicked.connect(self._take)
        self.setObjectName("offer")
        theme.style(self, "#offer { background: $accent_wash; border-radius: 5px } QLabel { color: $ink }")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.setSpacing(3)
        layout.addWidget(self._label)
        layout.addWidget(self._button, alignment=Qt.AlignmentFlag.AlignLeft)
        self.hide()

    def find_for(self, data: Dataset) -> None:
        self._offer = next(_offers(data), None)
        if self._offer:
            self._label.setText(self._offer.text)
            self._button.setText(self._offer.label)

    def show_beside(self, document: Document) -> None:
        """Columns that the response combines already, as `after - before` does, need no stacking."""
        step = self._offer.step if self._offer else None
        combined = False
        if isinstance(step, Stack):
            response = variables_of(document.analysis.model, document.table).response
            combined = set(step.columns) <= set(names_in(response))
        self.setVisible(step is not None and not combined)

    def _take(self) -> None:
        if self._offer:
            revise(self._controller, self._offer.label, self._offer.step)
