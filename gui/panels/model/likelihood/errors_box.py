"""The choice of an error distribution, for linear models and curves."""

from gui.controller import Controller
from gui.controls import ChoiceBox
from gui.panels.model.form import Rows

OPTIONS = (
    ("normal", "Normal"),
    ("student-t", "Student t"),
    ("laplace", "Laplace"),
    ("generalized-normal", "Generalized normal"),
)
TIP = (
    "How the rows scatter about the fit.\n"
    "Student t: heavy tails, so that outliers count for little.\n"
    "Laplace: fits the median.\n"
    "Generalized normal: from sharply peaked to flat, with the shape estimated."
)


class ErrorsBox(ChoiceBox):
    def __init__(self, controller: Controller, rows: Rows) -> None:
        super().__init__()
        rows.add("Errors", self, TIP)
        self.chosen.connect(lambda errors: controller.change_model("Choose the errors", errors=errors))

    def show_errors(self, errors: str) -> None:
        self.show_options(OPTIONS, errors)
