"""The form of a curve model."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QHBoxLayout, QWidget

from engine.formula.parser import is_formula
from engine.formula.statements import reads_as_system
from engine.formula.tree import names_in
from engine.models.conversion import convert
from engine.models.curves import editing
from engine.models.curves.equation import Equation, SystemEquation, read_equation
from engine.models.curves.quantities import number_columns, read_derived
from engine.models.curves.recognition import Match, recognise
from engine.models.curves.records import LibraryCurve
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems.library import LibrarySystem, recognise_system
from engine.models.curves.systems.system import System
from engine.models.groups import labelled
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from engine.table.table import Table
from gui.controls import ChoiceBox, ColumnBox
from gui.panels.model import repeated_in
from gui.panels.model.censored_choice import add_censored_choice
from gui.panels.model.errors_choice import add_errors_choice
from gui.panels.model.errors_in_x import ErrorsInX
from gui.panels.model.forms.curves import jobs
from gui.panels.model.forms.curves.derived_list import DerivedList
from gui.panels.model.forms.curves.group_choice import GroupChoice
from gui.panels.model.forms.curves.group_rows import GroupRows
from gui.panels.model.forms.curves.library_actions import adopt_curve, ask_to_keep
from gui.panels.model.forms.curves.library_dialog import LibraryButton, LibraryDialog
from gui.panels.model.forms.curves.mathematics import TypesetView
from gui.panels.model.forms.curves.sketches import StartPreview
from gui.panels.model.forms.curves.system_rows import SystemRows
from gui.panels.model.forms.curves.typed_equation import follow_typing, read_typed
from gui.panels.model.forms.linear import X_WEIGHTING_TIP, X_WEIGHTINGS
from gui.panels.model.formula_box import FormulaBox
from gui.panels.model.parameter_form import ParameterForm, with_number
from gui.widgets import tool_button

if TYPE_CHECKING:
    from gui.controller import Controller

CURVE_TIP = (
    "Choose from the library, or type any equation below.\n"
    "It may be a system: dA/dt = -k*A; A(0) = A0; conc = A. Shift+Enter starts a new line."
)
SETTINGS_TIP = "Choose a group to start, bound or fix a parameter in that group alone."
WEIGHTING_TIP = (
    "Relative weights: a row's variance is σ²/weight, with σ estimated.\n"
    "Known SDs: the column holds each row's standard deviation, and nothing is estimated about the scatter.\n"
    "1/y: the variance grows with the fitted value, as for counts.\n"
    "1/y²: the standard deviation grows with it, so that relative errors are equal.\n"
    f"{X_WEIGHTING_TIP}"
)
DERIVED_TIP = (
    "Any expression of the parameters. Summary gives its interval.\n"
    "It may use a column that has one value for each curve: clearance = dose*k/c0\n"
    "With groups, name one in brackets: ratio = ec50[Treated]/ec50[Control]"
)


class CurveForm(ParameterForm[CurveModel]):
    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self._equation: Equation | None = None  # None while the model's own does not suit the table
        self._second_column: str | None = None
        self.library, self.second = LibraryButton(), ColumnBox(("number",))
        self.suggest = tool_button(
            "auto-fix", "Suggest a curve", partial(controller.set_view, "fit.suggestions")
        )
        self.keep = tool_button(
            "bookmark-plus-outline", "Keep this equation in the library", partial(ask_to_keep, self)
        )
        self.formula = FormulaBox(
            lambda text: read_typed(text, self.table), lambda text: reads_as_system(text, self.table.names)
        )
        self.typeset = TypesetView()
        self.system_rows = SystemRows()
        self.preview, self.weighting = StartPreview(), ChoiceBox()
        self.derived = DerivedList(self._check_derived)
        self.settings_for = GroupChoice()
        self.subject = repeated_in.RepeatedInBox()
        self._lay_out()
        self.errors = add_errors_choice(self)
        self.censored = add_censored_choice(self)
        self._connect()

    def _lay_out(self) -> None:
        curve = QWidget()
        row = QHBoxLayout(curve)
        row.setContentsMargins(0, 0, 0, 0)
        row.setSpacing(2)
        self.formula.editor.setAccessibleName("Equation")
        row.addWidget(self.library, 1)
        row.addWidget(self.keep)
        row.addWidget(self.suggest)
        self.rows.add("Response", self.response, "The column that the curve should explain.")
        self.rows.add("x", self.predictor, "The column that it depends on. A custom equation may use more.")
        self.rows.add("Second column", self.second)
        self.rows.addRow(self.system_rows)
        self.rows.add("Curve", curve, CURVE_TIP)
        for part in (self.formula, self.typeset):
            self.rows.addRow(part)
        self.rows.add("Settings for", self.settings_for, SETTINGS_TIP)
        self.rows.addRow(self.parameters)
        self.rows.addRow(self.preview)
        self.rows.add(repeated_in.NAME, self.subject, repeated_in.TIP)
        self.groups = GroupRows(self)
        self.more_rows.add("Weighting", self.weighting, WEIGHTING_TIP)
        self.weights = self.add_column(
            "weights", "Column", "The column of weights or of standard deviations.", more=True
        )
        self.errors_in_x = ErrorsInX(self)
        self.more_rows.add("Derived", self.derived, DERIVED_TIP)

    def _connect(self) -> None:
        change = self.controller.change_model
        self.second.chosen.connect(lambda name: self._swap("Choose the column", self._second_column, name))
        self.system_rows.edited.connect(self.edit)
        self.library.clicked.connect(self._open_library)
        self.formula.editor.textChanged.connect(self._follow_typing)
        self.formula.entered.connect(self._enter_formula)
        self.parameters.typing_start.connect(self._follow_start)
        self.subject.chosen.connect(
            lambda name: self.edit("Choose the subjects", lambda old: old.with_subject(name))
        )
        self.settings_for.chosen.connect(lambda _: self._show_equation(self._equation))
        self.weighting.chosen.connect(lambda weighting: change("Choose the weighting", weighting=weighting))
        self.derived.changed.connect(lambda derived: change("Change the derived quantities", derived=derived))

    def show_model(self, model: CurveModel, table: Table) -> None:
        super().show_model(model, table)
        self._equation = None
        with suppress(Refusal):
            self._equation = read_equation(model.formula, table)
        self.formula.show_formula(model.formula)
        self._follow_typing()
        self._show_subjects(model, table)
        self.groups.show(self._equation)
        self.settings_for.show_groups(model, table)
        self.rows.setRowVisible(self.settings_for, bool(model.group))
        self._show_equation(self._equation)
        relative = "Relative weights" if model.weights else "Equal, or by a column"
        options = (
            ("relative", relative),
            ("sd", "Known SDs"),
            ("1/y", "1/y of the fit"),
            ("1/y^2", "1/y² of the fit"),
            *X_WEIGHTINGS,
        )
        self.weighting.show_options(options, model.weighting)
        self.errors_in_x.show_model(model, table, self.weights, self.weighting)
        self.derived.show_quantities(model.derived)
        self._show_start(model)

    @property
    def _system(self) -> System | None:
        return self._equation.system if isinstance(self._equation, SystemEquation) else None

    def _show_subjects(self, model: CurveModel, table: Table) -> None:
        taken = [*names_in(self._equation.left), *self._equation.columns] if self._equation else []
        self.subject.show_columns(table, model.subject, taken)
        self.rows.setRowVisible(self.subject, bool(model.subject) if self._system else self.subject.applies)
        self.rows.setRowVisible(
            self.errors, not (model.subject or model.has_errors_in_x) or model.errors != "normal"
        )

    def _enter_number(self, name: str, field: str, text: str) -> None:
        if field == "lower" and not text.strip() and self._system and name in self._system.positive:
            self.edit(
                f"Let {name} be negative", lambda old: old.with_setting(name, self.level, lower=-math.inf)
            )
        else:
            super()._enter_number(name, field, text)

    def _switch(self, name: str, field: str, on: bool) -> None:
        if field == "varies" and self._equation:
            names = self._equation.parameters
            label = f"{'Let' if on else 'Do not let'} {name} vary by subject"
            self.edit(label, lambda model: model.with_varying(name, on, names))
        else:
            super()._switch(name, field, on)

    @property
    def level(self) -> str | None:
        return self.settings_for.value

    def unusual_options(self) -> list[str]:
        weighted = self.model.weights is not None or self.model.weighting != "relative"
        in_use = {
            "weights": weighted,
            "errors in x": self.model.has_errors_in_x,
            "derived": self.model.derived,
        }
        return [name for name, used in in_use.items() if used]

    def _check_derived(self, text: str) -> None:
        if self._equation is None:
            raise Refusal("Mend the equation first.")
        group = self.model.group
        levels = labelled(self.table[group])[0] if group else ()
        read_derived(text, self._equation, levels, number_columns(self.table))

    def _first_column(self, names: Iterable[str]) -> str | None:
        return next((name for name in names if name in self.table), None)

    def _show_equation(self, equation: Equation | None) -> None:
        match, system = recognise(equation) if equation else None, self._system
        left, right = (names_in(equation.left), equation.columns) if equation else ((), ())
        left = names_in(system.observations[0].left) if system else left
        self.show_columns(self._first_column(left), match.x if match else self._first_column(right))
        self._show_second(match)
        self.response.setEnabled(equation is not None)
        self.predictor.setEnabled(self.x_column is not None)
        self._show_system(system)
        curve = self._library_curve()
        self.library.show_title(curve.title if curve else "Library…")
        self.keep.setVisible(equation is not None and match is None and system is None)
        names = equation.parameters if equation else ()
        meanings = {name: match.role(name).meaning if match else "" for name in names}
        if isinstance(curve, LibrarySystem):
            meanings = {name: curve.meaning(name) for name in names}
        varying = self.model.varying_among(names) if self.model.subject else ()
        model = self.model.with_positive(system.positive) if system else self.model
        self.parameters.show_parameters(model, meanings, self.level, varying)

    def _library_curve(self) -> LibraryCurve | None:
        if self._system:
            return recognise_system(self._system)
        match = self._equation and recognise(self._equation)
        return match.curve if match else None

    def _show_system(self, system: System | None) -> None:
        self.rows.setRowVisible(self.system_rows, system is not None)
        for box in (self.response, self.predictor):
            self.rows.setRowVisible(box, system is None)
        self.suggest.setVisible(system is None)
        if system:
            self.system_rows.show_system(system, self.table)

    def _show_second(self, match: Match | None) -> None:
        second = match.curve.second if match else None
        self._second_column = match.second if match else None
        self.rows.setRowVisible(self.second, second is not None)
        if second:
            self.rows.name(self.second, second.label, f"The second column: {second.meaning}.")
            self.second.show_columns(self.table, self._second_column)

    def _follow_typing(self) -> None:
        follow_typing(self.formula, self.typeset, self.table)

    def _enter_formula(self, text: str) -> None:
        if is_formula(text):
            linear = convert(LinearModel, self.model, self.table)
            self.controller.set_model("Edit the formula", replace(linear, formula=text.replace("\n", " ")))
        else:
            self.edit("Change the equation", lambda model: editing.with_formula(model, text, self.table))

    def _follow_start(self, name: str, text: str) -> None:
        with suppress(Refusal):
            self._show_start(with_number(self.model, name, "start", text, self.level))

    def _show_start(self, model: CurveModel) -> None:
        document = self.controller.document
        if document is None or all(each.start is None or each.fixed for each in model.parameters):
            self.controller.worker.drop("start curve")
            self.preview.show_figure(None)
            return
        work = partial(jobs.start_preview, document, model)
        self.controller.run("start curve", work, self.preview.show_figure)

    def _open_library(self) -> None:
        dialog = LibraryDialog(self, self._library_curve())
        dialog.chosen.connect(lambda chosen: adopt_curve(self, chosen, self._second_column))
        dialog.open()


FORM = CurveForm
