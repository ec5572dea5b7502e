"""A form's rows for a response in categories: the order or reference, and what means are of."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from engine.models.family_choices import ResponseSort
from engine.models.glm.spec import GeneralizedModel
from engine.models.outcomes.ordinal.order import shown_order
from engine.table.table import Column
from gui.controller import Controller
from gui.controls import ChoiceBox
from gui.order_list import OrderList
from gui.panels.model.form import FormRows

MOST_SHOWN = 5  # levels, before the list scrolls


class LevelRows:
    def __init__(self, controller: Controller, rows: FormRows, more_rows: FormRows) -> None:
        self.controller, self._rows, self._more_rows = controller, rows, more_rows
        self.order, self.reference, self.event = OrderList("Order"), ChoiceBox(), ChoiceBox()
        self.order.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._order_row = self._with_buttons()
        rows.add("Order", self._order_row, "The lowest level comes first. Drag a level to move it.")
        rows.add("Reference", self.reference, "The level that the odds of the others are against.")
        more_rows.add("Means of", self.event, "The probability that means and marginal effects are of.")
        change = controller.change_model
        self.order.reordered.connect(lambda: change("Order the levels", order=self.order.order, event=None))
        self.reference.chosen.connect(self._choose_reference)
        self.event.chosen.connect(lambda level: change("Choose the level", event=level))

    def show(self, model: GeneralizedModel, response: Column | None) -> None:
        in_levels = model.family_choice.sort is ResponseSort.CATEGORY
        ordered = "order" in model.family_choice.fields
        levels = shown_order(model, response) if in_levels and response else ()
        self._rows.setRowVisible(self._order_row, bool(levels) and ordered)
        self._rows.setRowVisible(self.reference, bool(levels) and not ordered)
        self._more_rows.setRowVisible(self.event, bool(levels))
        if not levels or not response:
            return
        self._name, self._references = response.name, dict(model.references)
        self.order.show_order(levels)
        height = self.order.sizeHintForRow(0) * max(min(len(levels), MOST_SHOWN), 3)
        self.order.setFixedHeight(height + 2 * self.order.frameWidth())
        self.reference.show_options(
            [(each, each) for each in levels], self._references.get(self._name, levels[0])
        )
        events = (
            [(each, f"≥ {each}") for each in levels[1:]] if ordered else [(each, each) for each in levels]
        )
        self.event.show_options(
            [(None, "The upper half" if ordered else "The last level"), *events], model.event
        )

    def _with_buttons(self) -> QWidget:
        row, buttons = QWidget(), QVBoxLayout()
        for button in self.order.buttons:
            buttons.addWidget(button)
        buttons.addStretch()
        layout = QHBoxLayout(row)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.order, 1)
        layout.addLayout(buttons)
        return row

    def _choose_reference(self, level: str) -> None:
        references = tuple({**self._references, self._name: level}.items())
        self.controller.change_model("Choose the reference level", references=references)
