"""What the forms of linear models and GLMs share: everything about a ~ formula."""

from dataclasses import replace
from typing import TypeVar

from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QWidget

from engine.formula.parser import is_formula, parse_equation
from engine.formula.special_terms import split_options
from engine.formula.spelling import display, quote_name
from engine.formula.tree import Name
from engine.models.conversion import convert
from engine.models.curves.spec import CurveModel
from engine.models.glm.conversion import with_typed_formula
from engine.models.glm.spec import GeneralizedModel
from engine.models.spec import Model, TermModel
from engine.problems import Notice, Refusal, Remedy
from engine.table.scales import is_rating
from engine.table.table import Table
from engine.wording import quoted
from gui import theme
from gui.controller import Controller
from gui.controls import ChoiceBox, ColumnBox, OpenChoiceBox
from gui.panels.model.form import ModelForm
from gui.panels.model.formula_box import FormulaBox
from gui.panels.model.terms import edits
from gui.panels.model.terms.edits import PLAIN, RESPONSE_SHAPES, Formula, Shape
from gui.panels.model.terms.grouping_rows import GroupingRows
from gui.panels.model.terms.predictors import Predictors
from gui.widgets import tooltip

UNREADABLE = Formula(Name(""), (), True)
FORMULA_TIP = (
    "The same model in Wilkinson notation; the controls follow what you type.\n"
    "y ~ x + g      two predictors\ny ~ x*g      with their interaction\n"
    "log(y) ~ poly(x, 2) + spline(t, 3) + C(dose)\n`body mass` ~ x - 1      no intercept\n"
    "y ~ x + (1 + x | subject)      each subject has its own intercept and slope\n"
    "Surv(time, status) ~ x + strata(g)      a time to an event"
)


M = TypeVar("M", bound=TermModel)


class TermForm(ModelForm[M]):
    """Subclasses add their own rows, and then call `add_terms`."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.formula = UNREADABLE
        self.response, self.response_shape = ColumnBox(), ChoiceBox()
        self.predictors = Predictors(controller)
        self.formula_box = FormulaBox(self._check)
        self.intercept = QCheckBox("Fit an intercept")
        self.offset = OpenChoiceBox("None")
        self.rows.add("Response", self._response_row(), "The column to explain or predict.")

        self.response.chosen.connect(self._choose_response)
        self.response_shape.chosen.connect(self._choose_response_shape)
        self.predictors.edited.connect(self._edit)
        self.predictors.reference_chosen.connect(self._choose_reference)
        self.predictors.code_ticked.connect(self._offer_category)
        self.formula_box.entered.connect(self._enter)
        self.intercept.clicked.connect(self._choose_intercept)
        self.offset.chosen.connect(self._choose_offset)

    def add_terms(self) -> None:
        self.groupings = GroupingRows(self.rows, self.more_rows)
        self.groupings.edited.connect(self._edit)
        self.rows.addRow(self.predictors)
        self.rows.addRow(self.formula_box)
        self.formula_box.editor.setToolTip(tooltip(FORMULA_TIP))
        self.intercept.setToolTip(tooltip("Without one, a line is forced through zero."))
        self.more_rows.addRow(self.intercept)
        self.weights = self.add_column(
            "weights", "Weights", "Precision weights: a row's variance is sigma² / weight.", more=True
        )
        self.more_rows.add(
            "Offset", self.offset, "A column or expression that is added with its coefficient fixed at 1."
        )

    def show_model(self, model: M, table: Table) -> None:
        super().show_model(model, table)
        try:
            self.formula = Formula.read(model.formula)
        except Refusal:  # the view says why; choosing a response starts afresh
            self.formula = UNREADABLE
        self._show_response()
        self.predictors.show_formula(self.formula, table, dict(model.references))
        self.groupings.show_formula(self.formula, table, model.takes_random_terms)
        for control in (self.groupings.first, self.groupings.folded, self.predictors):
            control.setEnabled(self.formula is not UNREADABLE)
        self.intercept.setEnabled(bool(self.formula.terms) or not self.formula.intercept)
        self.intercept.setChecked(self.formula.intercept)
        self.formula_box.show_formula(model.formula)
        numbers = [quote_name(column.name) for column in table.columns if column.kind == "number"]
        self.offset.show_texts(["", *numbers], model.offset or "")

    def unusual_options(self) -> list[str]:
        in_use = {"no intercept": not self.formula.intercept, "weights": self.model.weights}
        return [name for name, used in {**in_use, "offset": self.hides_offset}.items() if used]

    @property
    def hides_offset(self) -> bool:
        """Whether there is an offset that shows only under "More options"."""
        return bool(self.model.offset)

    def with_response(self, model: M, name: str) -> Model:
        """The model, made to suit the column that has just become its response."""
        in_levels = self.table[name].kind == "category" or is_rating(self.table[name])
        return convert(GeneralizedModel, model, self.table) if in_levels else model

    def _choose_offset(self, expression: str) -> None:
        self.controller.change_model("Set the offset", offset=expression or None)

    @property
    def shaped_response(self) -> tuple[str, Shape] | None:
        found = edits.recognize(self.formula.response, RESPONSE_SHAPES)
        return found if found and found[0] in self.table else None

    def _response_row(self) -> QWidget:
        self.response.setAccessibleName("Response")
        self.response_shape.setAccessibleName("Transform of the response")
        self.response_shape.setToolTip(tooltip("Fit the response as it is, or a transform of it."))
        self.response_shape.setMinimumContentsLength(3)
        row = QWidget()
        layout = QHBoxLayout(row)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(theme.SPACING // 2)
        layout.addWidget(self.response, 1)
        layout.addWidget(self.response_shape)
        return row

    def _show_response(self) -> None:
        name, shape = self.shaped_response or (display(self.formula.response), PLAIN)
        self.response.show_columns(self.table, name)
        options = [(str(index), each.label) for index, each in enumerate(RESPONSE_SHAPES)]
        self.response_shape.show_options(options, str(RESPONSE_SHAPES.index(shape)))
        self.response_shape.setEnabled(bool(self.shaped_response) and self.table[name].kind == "number")

    def _choose_response(self, name: str) -> None:
        old, shape = self.shaped_response or ("", PLAIN)
        if name != old and name in self.table:
            formula = edits.change_response(
                self.formula, name, shape if self.table[name].kind == "number" else PLAIN
            )
            model = self.with_response(replace(self.model, formula=formula.text), name)
            self.controller.set_model("Choose the response", model)

    def _choose_response_shape(self, index: str) -> None:
        if self.shaped_response:
            response = RESPONSE_SHAPES[int(index)].of(Name(self.shaped_response[0]))
            self._edit("Transform the response", replace(self.formula, response=response))

    def _choose_intercept(self, wanted: bool) -> None:
        self._edit(f"{'Add' if wanted else 'Remove'} the intercept", replace(self.formula, intercept=wanted))

    def _choose_reference(self, column: str, level: str) -> None:
        references = {**dict(self.model.references), column: level}
        self.controller.change_model("Choose the reference level", references=tuple(references.items()))

    def _offer_category(self, name: str) -> None:
        if edits.column_shapes(self.formula).get(name) is PLAIN:
            model = replace(self.model, formula=edits.reshape(self.formula, name, edits.CATEGORY).text)
            message = (
                f"{quoted(name)} is fitted as a slope. If its few whole numbers are codes, it is a category."
            )
            self.controller.report(
                Notice("code", message, (Remedy("Make it a category", model),), serious=False)
            )

    def _edit(self, label: str, formula: Formula) -> None:
        try:
            Formula.read(formula.text)
        except Refusal as refusal:  # past a limit of size
            self.controller.report(refusal)
        else:
            if formula != self.formula:
                self.controller.set_model(label, self.model.with_formula(formula.text))

    def _check(self, text: str) -> None:
        if "=" in text and not is_formula(text):
            parse_equation(text)
        else:
            Formula.read(split_options(text)[0]).check_columns(self.table)

    def _enter(self, text: str) -> None:
        if is_formula(text):
            self.controller.set_model("Edit the formula", with_typed_formula(self.model, text))
        else:
            curve = convert(CurveModel, self.model, self.table)
            self.controller.set_model("Edit the formula", replace(curve, formula=text))
