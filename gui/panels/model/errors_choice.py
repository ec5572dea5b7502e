"""The choice of an error distribution, for linear models and curves."""

from typing import Any

from gui.controls import ChoiceBox
from gui.panels.model.form import ModelForm

TITLES: dict[str | None, str] = {
    "normal": "Normal",
    "student-t": "Student t",
    "laplace": "Laplace",
    "generalized-normal": "Generalized normal",
}
TIP = (
    "How the rows scatter about the fit.\n"
    "Student t: heavy tails, so that outliers count for little.\n"
    "Laplace: fits the median.\n"
    "Generalized normal: from sharply peaked to flat, with the shape estimated."
)


def add_errors_choice(form: ModelForm[Any]) -> ChoiceBox:
    return form.add_choice("errors", "Errors", TIP, TITLES)
