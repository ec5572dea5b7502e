"""The choice of fitting censored responses or leaving them out, shown only where there are some."""

from typing import Any

from gui.controls import ChoiceBox
from gui.panels.model.form import ModelForm

TITLES: dict[str | None, str] = {"fit": "Fit them", "omit": "Leave them out"}
TIP = (
    "Rows whose response is a cell such as <0.5.\n"
    "Fit them: each counts by the probability of lying beyond its limit.\n"
    "Leave them out: this biases the fit, as they are the lowest or highest values."
)


def add_censored_choice(form: ModelForm[Any]) -> ChoiceBox:
    box = form.add_choice("censored", "Censored", TIP, TITLES)
    form.on_update(lambda: form.rows.setRowVisible(box, form.model.offers_censored(form.table)))
    return box
