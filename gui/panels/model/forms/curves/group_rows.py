"""The rows of a curve's form that choose its groups, their scatter, and the standard among them."""

from contextlib import suppress

from engine.models.curves.equation import Equation, SystemEquation
from engine.models.curves.recognition import recognise
from engine.models.curves.spec import CurveModel
from engine.models.groups import labelled
from engine.problems import Refusal
from gui.controls import ChoiceBox, ColumnBox
from gui.panels.model.parameter_form import ParameterForm

GROUPS_TIP = "Fit a curve to each level of this column. Parameters can be shared."
SCATTER_TIP = (
    "Each one's own: a noisy or flat group or measured column leaves the others' intervals as they are.\n"
    "Pooled: one σ for all. It gives narrower intervals from few rows, if the groups do scatter alike."
)


class GroupRows:
    def __init__(self, form: ParameterForm[CurveModel]) -> None:
        self._form = form
        self._measures_several = False
        self.column = ColumnBox(("category", "number"), "None")
        self.scatter, self.standard = ChoiceBox(), ChoiceBox()
        form.rows.add("Groups", self.column, GROUPS_TIP)
        form.rows.add("Scatter", self.scatter, SCATTER_TIP)
        form.rows.add("Standard", self.standard, "The group that the others' potencies are relative to.")
        self.column.chosen.connect(
            lambda name: form.edit("Choose the group", lambda old: old.with_group(name))
        )
        self.scatter.chosen.connect(self._choose_scatter)
        self.standard.chosen.connect(self._choose_standard)

    def show(self, equation: Equation | None) -> None:
        model = self._form.model
        self._measures_several = (
            isinstance(equation, SystemEquation) and len(equation.system.observations) > 1
        )
        self.column.show_columns(self._form.table, model.group)
        self._form.rows.setRowVisible(self.column, bool(model.group) or not model.has_errors_in_x)
        self._show_scatter(model)
        self._show_standard(model, equation)

    def _show_scatter(self, model: CurveModel) -> None:
        several = self._measures_several
        separate = model.scatter != "pooled" if several else model.separate_scatter
        options = (("separate", f"Each {'column' if several else 'group'}'s own"), ("pooled", "Pooled"))
        self.scatter.show_options(options, "separate" if separate else "pooled")
        # Other errors and population curves have one scatter, so there is then nothing to choose.
        choice = bool(model.group) and model.errors == "normal" and not model.subject
        self._form.rows.setRowVisible(self.scatter, several or separate or choice)

    def _show_standard(self, model: CurveModel, equation: Equation | None) -> None:
        match, table, levels = equation and recognise(equation), self._form.table, list[str]()
        if match and match.curve.potency and model.group and model.group in table:
            with suppress(Refusal):
                levels = labelled(table[model.group])[0]
        self._form.rows.setRowVisible(self.standard, len(levels) > 1)
        if model.group and levels:
            chosen = dict(model.references).get(model.group, levels[0])
            self.standard.show_options([(level, level) for level in levels], chosen)

    def _choose_scatter(self, scatter: str) -> None:
        if self._measures_several and scatter == "separate":
            self._form.controller.change_model("Choose the scatter", scatter=None)
        else:
            self._form.edit("Choose the scatter", lambda old: old.with_scatter(scatter))

    def _choose_standard(self, level: str) -> None:
        references = ((self._form.model.group, level),)
        self._form.controller.change_model("Choose the standard", references=references)
