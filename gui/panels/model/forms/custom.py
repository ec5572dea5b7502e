"""The form of a custom likelihood."""

from contextlib import suppress

from engine.models.conversion import variables_of
from engine.models.custom.conversion import template_columns
from engine.models.custom.density import read_density
from engine.models.custom.spec import CustomModel
from engine.models.custom.templates import TEMPLATES, recognise
from engine.problems import Refusal
from engine.table.table import Table
from gui.controller import Controller
from gui.controls import ChoiceBox
from gui.panels.model.formula_box import FormulaBox
from gui.panels.model.parameter_form import ParameterForm
from gui.widgets import Label, tooltip

DENSITY_TIP = (
    "The logarithm of one row's density or probability. A name that is not a column is a parameter.\n"
    "lgamma(y + 1) is log(y!), and a comparison such as (y == 0) is 1 or 0."
)


class CustomForm(ParameterForm[CustomModel]):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.template, self.meaning = ChoiceBox(), Label(wrap=True, muted=True)
        self.formula = FormulaBox(lambda text: read_density(text, self.table))
        self.formula.editor.setAccessibleName("Log-density")
        self.formula.editor.setToolTip(tooltip(DENSITY_TIP))
        self.rows.add("Template", self.template, "A log-density to begin from. Edit it below as you like.")
        self.rows.add("Response", self.response, "The column whose density it is.")
        self.rows.add(
            "x", self.predictor, "The column that it depends on. A custom log-density may use more."
        )
        for part in (self.meaning, self.formula, self.parameters):
            self.rows.addRow(part)
        self.template.chosen.connect(self._choose_template)
        self.formula.entered.connect(self._enter_formula)

    def show_model(self, model: CustomModel, table: Table) -> None:
        super().show_model(model, table)
        names: tuple[str, ...] = ()
        with suppress(Refusal):
            names = read_density(model.formula, table).parameters
        found = recognise(model.formula, table)
        self.show_columns(*template_columns(variables_of(model, table), table))
        options = [(each.expression, each.title) for each in TEMPLATES]
        self.template.show_options(
            options if found else [(None, "Your own"), *options], found and found[0].expression
        )
        self.meaning.setText(f"{found[0].meaning if found else ''} The log-density of one row:".strip())
        # In an expression of the user's own, which column plays which part is only a guess.
        self.rows.setRowVisible(self.response, found is not None)
        self.rows.setRowVisible(self.predictor, found is not None and self.x_column is not None)
        self.formula.show_formula(model.formula)
        self.parameters.show_parameters(model, dict.fromkeys(names, ""))

    def _choose_template(self, expression: str | None) -> None:
        template = next((each for each in TEMPLATES if each.expression == expression), None)
        if template and self.y_column:
            x = self.x_column or next(iter(self.spare_columns()), None)
            model = template.applied(self.model, self.table, self.y_column, x)
            self.controller.set_model(f"Choose {template.title}", model)

    def _enter_formula(self, text: str) -> None:
        self.edit(
            "Change the log-density",
            lambda model: model.with_formula(text, read_density(text, self.table).parameters),
        )


FORM = CustomForm
