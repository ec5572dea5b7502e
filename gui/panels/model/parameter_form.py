"""What the forms share whose formula names its own parameters."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar, cast

from engine.document import Document
from engine.formula.numbers import read_number
from engine.models.parameters import ParameterModel
from engine.problems import Refusal
from gui.controller import Controller
from gui.controls import ColumnBox
from gui.panels.model.form import ModelForm
from gui.panels.model.parameter_table import ParameterTable

M = TypeVar("M", bound=ParameterModel)


class ParameterForm(ModelForm[M]):
    """Subclasses lay these controls out, and call `show_columns` from `show_model`."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(controller)
        self.y_column: str | None = None
        self.x_column: str | None = None
        self.response, self.predictor = ColumnBox(("number",)), ColumnBox(("number", "date"))
        self.parameters = ParameterTable()
        self.response.chosen.connect(lambda name: self._swap("Choose the response", self.y_column, name))
        self.predictor.chosen.connect(lambda name: self._swap("Choose x", self.x_column, name))
        self.parameters.entered.connect(self._enter_number)
        self.parameters.switched.connect(self._switch)

    @property
    def level(self) -> str | None:
        """The group whose settings are being edited; None for all."""
        return None

    def show_columns(self, y: str | None, x: str | None) -> None:
        self.y_column, self.x_column = y, x
        self.response.show_columns(self.table, y)
        self.predictor.show_columns(self.table, x)

    def spare_columns(self) -> list[str]:
        """Those that could be x."""
        return [
            each.name for each in self.table.columns if each.kind != "category" and each.name != self.y_column
        ]

    def edit(self, label: str, change: Callable[[M], M]) -> None:
        """After a refusal, the controls go back to what the model holds."""
        try:
            self.controller.set_model(label, change(self.model))
        except Refusal as refusal:
            self.controller.report(refusal)
            self.show_model(self.model, self.table)

    def _swap(self, label: str, old: str | None, new: str | None) -> None:
        if old and new:
            self.edit(label, lambda model: model.with_columns_swapped(old, new))

    def _enter_number(self, name: str, field: str, text: str) -> None:
        label = f"Change {self.model.setting_of(name, self.level).label}"
        self.edit(label, lambda model: with_number(model, name, field, text, self.level))

    def _switch(self, name: str, field: str, on: bool) -> None:
        setting = self.model.setting_of(name, self.level)
        label = f"{('Free', 'Fix')[on] if field == 'fixed' else ('Separate', 'Share')[on]} {setting.label}"
        if field == "fixed" and on and setting.start is None:
            self.parameters.switches[name, field].setChecked(False)  # until it has a value
            self.controller.edit_on_worker(label, partial(_fix_at_estimate, self.model, name, self.level))
        else:
            self.edit(label, lambda model: model.with_setting(name, self.level, **{field: on}))


def with_number(model: M, name: str, field: str, text: str, level: str | None = None) -> M:
    """An empty box means no value, and a parameter with no value is no longer fixed."""
    value = read_number(text, name) if text.strip() else None
    released = {"fixed": False} if field == "start" and value is None else {}
    return model.with_setting(name, level, **{field: value, **released})


def _fix_at_estimate(model: ParameterModel, name: str, level: str | None, document: Document) -> Document:
    from engine.models.fitting import fit_model  # on the worker, as SciPy is slow to import

    if document.analysis.model != model:
        return document
    fit = fit_model(document.table, model, document.kept_rows())
    return document.with_analysis(
        model=cast(ParameterModel, fit.model_as_fitted).fixed_at_estimate(name, fit.estimates, level)
    )
