"""The form of a typed likelihood."""

from contextlib import suppress
from functools import partial

from engine.document import Document
from engine.models.conversion import variables_of
from engine.models.curves.editing import setting_of, with_setting
from engine.models.custom.conversion import template_columns
from engine.models.custom.density import read_density
from engine.models.custom.editing import fix_at_estimate, with_density, with_swapped
from engine.models.custom.spec import CustomModel
from engine.models.custom.templates import TEMPLATES, recognise
from engine.models.spec import Model
from engine.problems import Refusal
from engine.table.table import Table
from gui.controller import Controller
from gui.controls import ChoiceBox, ColumnBox
from gui.panels.model.curve.parameter_table import ParameterTable, with_typed_number
from gui.panels.model.form import ModelForm
from gui.panels.model.formula_box import FormulaBox
from gui.widgets import Label, tooltip

DENSITY_TIP = (
    "The logarithm of one row's density or probability. A name that is not a column is a parameter.\n"
    "lgamma(y + 1) is log(y!), and a comparison such as (y == 0) is 1 or 0."
)


class TypedForm(ModelForm):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._model, self._table = CustomModel(formula=""), Table((), 0)
        self._y: str | None = None
        self._x: str | None = None
        self.template, self.meaning = ChoiceBox(), Label(wrap=True, muted=True)
        self.response, self.predictor = ColumnBox(("number",)), ColumnBox(("number", "date"))
        self.formula = FormulaBox(lambda text: read_density(text, self._table))
        self.formula.editor.setAccessibleName("Log-density")
        self.formula.editor.setToolTip(tooltip(DENSITY_TIP))
        self.parameters = ParameterTable()
        self.rows.add("Template", self.template, "A log-density to begin from. Edit it below as you like.")
        self.rows.add("Response", self.response, "The column whose density it is.")
        self.rows.add("x", self.predictor, "The column that it depends on. A typed one may use more.")
        for part in (self.meaning, self.formula, self.parameters):
            self.rows.addRow(part)
        self.template.chosen.connect(self._choose_template)
        self.response.chosen.connect(lambda name: self._swap("Choose the response", self._y, name))
        self.predictor.chosen.connect(lambda name: self._swap("Choose x", self._x, name))
        self.formula.entered.connect(self._enter_formula)
        self.parameters.entered.connect(self._enter_number)
        self.parameters.switched.connect(self._fix)

    def show_model(self, model: Model, table: Table) -> None:
        assert isinstance(model, CustomModel)
        self._model, self._table, names = model, table, tuple[str, ...]()
        with suppress(Refusal):
            names = read_density(model.formula, table).parameters
        found = recognise(model.formula, table)
        self._y, self._x = template_columns(variables_of(model, table), table)
        options = [(each.title, each.title) for each in TEMPLATES]
        self.template.show_options(
            options if found else [(None, "Your own"), *options], found and found[0].title
        )
        self.meaning.setText(f"{found[0].meaning if found else ''} The log-density of one row:".strip())
        self.response.show_columns(table, self._y)
        self.predictor.show_columns(table, self._x)
        # In an expression of the user's own, which column plays which part is only a guess.
        self.rows.setRowVisible(self.response, found is not None)
        self.rows.setRowVisible(self.predictor, found is not None and self._x is not None)
        self.formula.show_formula(model.formula)
        self.parameters.show_parameters(model, dict.fromkeys(names, ""))

    def _choose_template(self, title: str | None) -> None:
        template = next((each for each in TEMPLATES if each.title == title), None)
        if template is None or self._y is None:
            return
        spare = (
            each.name for each in self._table.columns if each.kind != "category" and each.name != self._y
        )
        x = self._x or next(spare, None)
        self.controller.set_model(f"Choose {title}", template.applied(self._model, self._table, self._y, x))

    def _swap(self, label: str, old: str | None, new: str | None) -> None:
        if old and new:
            self.controller.set_model(label, with_swapped(self._model, old, new))

    def _enter_formula(self, text: str) -> None:
        self.controller.set_model("Change the log-density", with_density(self._model, text, self._table))

    def _enter_number(self, name: str, field: str, text: str) -> None:
        try:
            self.controller.set_model(f"Change {name}", with_typed_number(self._model, name, field, text))
        except Refusal as refusal:
            self.controller.report(refusal)
            self.show_model(self._model, self._table)

    def _fix(self, name: str, field: str, on: bool) -> None:
        label = f"{'Fix' if on else 'Free'} {name}"
        if on and setting_of(self._model, name).start is None:
            self.parameters.switches[name, field].setChecked(False)  # until it has a value
            self.controller.edit_on_worker(label, partial(_fix_at_estimate, self._model, name))
        else:
            self.controller.set_model(label, with_setting(self._model, name, fixed=on))


def _fix_at_estimate(model: CustomModel, name: str, document: Document) -> Document:
    if document.analysis.model != model:
        return document
    return document.with_analysis(model=fix_at_estimate(model, name, document.table, document.kept_rows()))
