"""The row that gives x errors too, for lines and curves."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from engine.formula.numbers import read_number
from engine.formula.rewriting import name_tokens
from engine.models.errors_in_x.spec import FOLDER, ErrorsInXModel
from engine.models.errors_in_x.variable import x_of
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import exact
from gui.controls import ChoiceBox, TextBox
from gui.panels.model.form import ModelForm

TIP = (
    "Least squares takes x as exact, which flattens the slope if it is not.\n"
    "Ratio of SDs: Deming regression. Ratio of CVs: the same, with errors in proportion to the size.\n"
    "Each row's SDs: York or orthogonal distance regression."
)
RATIO_TIP = "The SD (or CV) of y's errors over that of x's, not of their variances. 1 is equal errors."
CHOICES = (("exact", "None"), ("sd", "Ratio of SDs"), ("cv", "Ratio of CVs"), ("rows", "Each row's SDs"))


class ErrorsInX:
    """The ratio or the two columns appear under the choice, once that needs them."""

    def __init__(self, form: ModelForm[Any]) -> None:
        self._form = form
        self.choice, self.ratio = ChoiceBox(), TextBox()
        form.more_rows.add("Errors in x", self.choice, TIP)
        form.more_rows.add("Ratio, y to x", self.ratio, RATIO_TIP)
        self.x_sd, self.y_sd = (
            form.add_column(
                f"{axis}_sd", f"SD of {axis}", f"Each row's 1σ error in {axis}.", none="", more=True
            )
            for axis in "xy"
        )
        self.choice.chosen.connect(self._choose)
        self.ratio.entered.connect(self._enter_ratio)

    def show_model(self, model: ErrorsInXModel, table: Table, *displaced: QWidget) -> None:
        """The `displaced` rows under More options do not go with errors in x."""
        rows, by_ratio = self._form.more_rows, model.sd_ratio is not None
        by_row = model.has_errors_in_x and not by_ratio
        chosen = "rows" if by_row else "cv" if model.proportional else "sd" if by_ratio else "exact"
        self.choice.show_options(CHOICES if by_row or self._spare_columns() else CHOICES[:-1], chosen)
        self.ratio.show_text("" if model.sd_ratio is None else exact(model.sd_ratio))
        rows.setRowVisible(self.choice, model.has_errors_in_x or _applies(model, table))
        rows.setRowVisible(self.ratio, by_ratio)
        for box in (self.x_sd, self.y_sd):
            rows.setRowVisible(box, by_row)
        for control in displaced:
            rows.setRowVisible(control, not model.has_errors_in_x)

    def _spare_columns(self) -> list[str]:
        """Those that could hold SDs."""
        used = {token.text for token in name_tokens(self._form.model.formula)}
        return [
            each.name for each in self._form.table.columns if each.kind == "number" and each.name not in used
        ]

    def _likely_sds(self) -> tuple[str, str]:
        """Of x and y: the spare columns whose names hold theirs, as dose_sd does, or else the first."""
        table, spare = self._form.table, self._spare_columns()
        used = [token.text for token in name_tokens(self._form.model.formula) if token.text in table]
        x_sd = max(spare, key=lambda name: used[-1] in name, default="")
        return x_sd, max(
            [name for name in spare if name != x_sd], key=lambda name: used[0] in name, default=x_sd
        )

    def _choose(self, choice: str) -> None:
        old = self._form.model
        model = old.with_exact_x()
        if choice == "rows":
            x_sd, y_sd = self._likely_sds()
            model = replace(model, x_sd=x_sd, y_sd=y_sd)
        elif choice != "exact":
            model = replace(model, sd_ratio=old.sd_ratio or 1.0, proportional=choice == "cv")
        self._form.controller.set_model(
            "Choose the errors in x", model.with_options_for_errors_in_x() if model.has_errors_in_x else model
        )

    def _enter_ratio(self, text: str) -> None:
        try:
            model = replace(self._form.model, sd_ratio=read_number(text, "Ratio"))
            model.check()
        except Refusal as refusal:
            self._form.controller.report(refusal)
            self.show_model(self._form.model, self._form.table)
        else:
            self._form.controller.set_model("Set the ratio", model)


def _applies(model: ErrorsInXModel, table: Table) -> bool:
    with suppress(Refusal):
        one_curve = replace(model, sd_ratio=1.0).kind_folder == FOLDER and not model.group_columns
        return one_curve and x_of(model, table) is not None
    return False
