"""The distribution calculator's window."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.problems import Refusal
from engine.report.content import Page
from engine.simulation.calculator import Calculator
from engine.simulation.calculator_page import calculator_page
from engine.simulation.inputs import InputGroup
from gui.controller import Controller
from gui.tools.dialog import ToolDialog


class CalculatorDialog(ToolDialog):
    def __init__(self, window: QWidget, main: Controller) -> None:
        super().__init__(window, main, "Distribution calculator")
        self.add_button(
            "Sample into a new table",
            "table-plus",
            "Open a random sample in place of the present data",
            lambda: self.open_in_window(Calculator(self.settings).new_table),
        )
        self._column_button = self.add_button(
            "Sample into a new column",
            "table-column-plus-after",
            "Add a random value to every row of the open table",
            self._add_column,
        )
        main.document_changed.connect(self._follow_document)
        self._follow_document()

    def groups(self) -> Sequence[InputGroup]:
        return Calculator(self.settings).groups()

    def page_maker(self) -> Callable[[], Page]:
        return partial(calculator_page, Calculator(self.settings))

    def _follow_document(self) -> None:
        self._column_button.setEnabled(self.main.document is not None)

    def _add_column(self) -> None:
        calculator = Calculator(self.settings)
        try:
            calculator.sample(1)
        except Refusal as refusal:
            self.controller.report(refusal)
            return
        self.main.edit_on_worker("Add a random column", calculator.with_new_column)
        self.controller.announced.emit("Added to the table")
