"""Take a curve from the library, or keep the user's own equation in it."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog

from engine.formula.spelling import quote_name
from engine.models.curves import editing
from engine.models.curves.doses import look_like_log_doses, takes_doses
from engine.models.curves.library import LOG_DOSE_CURVE
from engine.models.curves.records import LibraryCurve
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems import choices
from engine.models.curves.systems.library import LibrarySystem
from engine.problems import Refusal
from engine.wording import quoted
from gui.edits import Scope
from gui.panels.model.forms.curves import jobs, own_curves
from gui.panels.model.parameter_form import ParameterForm


def adopt_curve(form: ParameterForm[CurveModel], chosen: LibraryCurve, second_column: str | None) -> None:
    model, response, spare = form.model, form.y_column, form.spare_columns()
    if len(spare) < 1 + (response is None):
        form.controller.report(Refusal("A curve needs two columns of numbers."))
        return
    if response is None:
        model = replace(model, formula=f"{quote_name(spare[-1])} = a")
    x = form.x_column or spare[0]
    if isinstance(chosen, LibrarySystem):
        system = choices.with_system(model, chosen, form.table, x, response or spare[-1])
        form.edit(f"Choose {chosen.title}", lambda _: system)
        return
    if chosen.second:
        adopt = partial(jobs.with_two_column_curve, model, chosen, x, response or spare[-1], second_column)
        form.controller.edit_on_worker(f"Choose {chosen.title}", adopt, Scope.TABLE)
        return
    if second_column and not model.group:  # its curves stay apart
        model = replace(model, group=second_column)
    curve = LOG_DOSE_CURVE if takes_doses(chosen) and look_like_log_doses(form.table[x].values) else chosen
    adopted = editing.with_design(editing.with_curve(model, curve, x, form.table.names), curve, form.table)
    form.edit(f"Choose {curve.title}", lambda _: adopted)
    if curve is not chosen:
        form.controller.announced.emit(f"Chose {quoted(curve.title)}, as {quoted(x)} has negative values")


def ask_to_keep(form: ParameterForm[CurveModel]) -> None:
    dialog = QInputDialog(form)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setWindowTitle("Keep in the library")
    dialog.setLabelText("A name for this equation:")
    dialog.textValueSelected.connect(partial(_keep, form))
    dialog.open()


def _keep(form: ParameterForm[CurveModel], title: str) -> None:
    def store(curve: LibraryCurve) -> None:
        try:
            own_curves.keep(curve)
        except Refusal as refusal:
            form.controller.report(refusal)
        else:
            form.controller.announced.emit(f"Kept {quoted(curve.title)} in the library")

    if document := form.controller.document:
        work = partial(jobs.as_own_curve, document, form.model, title.strip() or form.model.formula)
        form.controller.run("keep equation", work, store, label="Keeping the equation")
