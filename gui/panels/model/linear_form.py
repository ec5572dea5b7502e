"""The form of a linear model."""

from engine.models.linear.spec import LinearModel
from engine.models.spec import Model
from engine.table.table import Table
from gui.controller import Controller
from gui.controls import Segments
from gui.panels.model.likelihood.errors_box import ErrorsBox
from gui.panels.model.term_form import TermForm

METHODS = (
    ("ols", "OLS", "Least squares: sigma from the residual degrees of freedom, and t intervals."),
    ("ml", "ML", "Maximum likelihood: the same line, with sigma from n, Fisher information and z intervals."),
)


class LinearForm(TermForm):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.method = Segments(METHODS)
        self.add_terms()
        self.errors = ErrorsBox(controller, self.rows)
        self.rows.add("Method", self.method, "Ordinary least squares, or maximum likelihood.")
        self.method.chosen.connect(lambda method: controller.change_model("Choose the method", method=method))

    def show_model(self, model: Model, table: Table) -> None:
        assert isinstance(model, LinearModel)
        super().show_model(model, table)
        self.errors.show_errors(model.errors)
        self.method.show_value(model.method)
        self.rows.setRowVisible(self.method, model.errors == "normal")  # the others are always by ML
