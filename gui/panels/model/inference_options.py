"""The frequencies, level, kind of intervals and covariance, which every kind of model has."""

from PySide6.QtWidgets import QWidget

from engine.formula.numbers import read_number
from engine.models.spec import COVARIANCES, Model
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import percent, quoted
from gui.controller import Controller
from gui.controls import ChoiceBox, ColumnBox, OpenChoiceBox, Option
from gui.panels.model.form import FormRows

LEVELS = (0.8, 0.9, 0.95, 0.99, 0.999)
INTERVALS: tuple[Option, ...] = (
    (None, "Automatic"),
    ("profile", "Profile likelihood"),
    ("bootstrap", "Bootstrap"),
    ("wald", "Wald (t or z)"),
    ("z", "Wald (always z)"),
)
INTERVALS_TIP = (
    "How confidence intervals, and the p-values beside them, are made.\n"
    "Automatic: t for least squares. For other models the profile likelihood, or Wald beyond 10,000 rows "
    "or 50 parameters; both are calibrated for few rows where the model needs it.\n"
    "Profile likelihood: follows the likelihood, and need not be symmetric.\n"
    "Bootstrap: the profile likelihood, with its cut-off found by seeded resampling. It is slow.\n"
    "Wald: the textbook's estimate ± t or z standard errors, which can be too narrow with few rows."
)
FREQUENCIES_TIP = "A column of counts: each row stands for that many observations, as in a frequency table."
COVARIANCE_TIP = (
    "Robust standard errors hold under heteroscedasticity (uneven scatter); HC3 is the safest with few rows. "
    "They imply Wald intervals."
)
CLUSTER_TIP = (
    "A column such as the subject or the school, within whose levels rows may be alike. "
    "The estimates stay the same, and their standard errors become cluster-robust (CR2)."
)


class InferenceOptions(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._model, self._table = Model(formula=""), Table((), 0)
        self.level, self.intervals, self.covariance = OpenChoiceBox(), ChoiceBox(), ChoiceBox()
        self.cluster = ColumnBox(("category", "number", "date"), "None")
        self.frequencies, self.more = ColumnBox(("number",), "None"), QWidget()
        FormRows(self).add("Level", self.level, "The confidence level of every interval and band.")
        self._rows = FormRows(self.more)
        self._rows.add("Frequencies", self.frequencies, FREQUENCIES_TIP)
        self._rows.add("Intervals", self.intervals, INTERVALS_TIP)
        self._rows.add("Covariance", self.covariance, COVARIANCE_TIP)
        self._rows.add("Clusters", self.cluster, CLUSTER_TIP)
        change = controller.change_model
        self.frequencies.chosen.connect(lambda name: change("Choose the frequencies", frequencies=name))
        self.level.chosen.connect(self._choose_level)
        self.intervals.chosen.connect(lambda kind: change("Choose the intervals", intervals=kind))
        self.covariance.chosen.connect(self._choose_covariance)
        self.cluster.chosen.connect(self._choose_cluster)

    def show_model(self, model: Model, table: Table) -> None:
        self._model, self._table = model, table
        self.frequencies.show_columns(table, model.frequencies)
        self.level.show_texts([percent(level) for level in LEVELS], percent(model.level))
        barred = ("profile",) * model.robust + ("bootstrap",) * bool(model.cluster)
        offered = {None, *model.interval_kinds}.difference(barred)
        self.intervals.show_options([pair for pair in INTERVALS if pair[0] in offered], model.intervals)
        titles = [
            (name, "From the model" if name == "model" else f"Robust, {name.upper()}") for name in COVARIANCES
        ]
        self.covariance.show_options(
            [("model", "Robust, CR2")] if model.cluster else titles, model.covariance
        )
        self.covariance.setEnabled(not model.cluster)
        self._rows.setRowVisible(self.covariance, model.robust or model.can_be_robust)
        self.cluster.show_columns(table, model.cluster)
        self._rows.setRowVisible(self.cluster, bool(model.cluster) or model.can_cluster)

    def unusual_options(self) -> list[str]:
        intervals, covariance = self._model.intervals, self._model.covariance
        words = [
            self._model.frequencies and "frequencies",
            intervals and f"{intervals} intervals",
            covariance != "model" and covariance.upper(),
            self._model.cluster and "clusters",
        ]
        return [word for word in words if word]

    def _choose_level(self, text: str) -> None:
        try:
            self._controller.change_model("Set the level", level=read_level(text))
        except Refusal as refusal:
            self._controller.report(refusal)
        self.show_model(self._model, self._table)

    def _choose_covariance(self, covariance: str) -> None:
        intervals = (
            None if covariance != "model" and self._model.intervals == "profile" else self._model.intervals
        )
        self._controller.change_model("Choose the covariance", covariance=covariance, intervals=intervals)

    def _choose_cluster(self, name: str | None) -> None:
        intervals = None if self._model.intervals in ("profile", "bootstrap") else self._model.intervals
        self._controller.change_model(
            "Choose the clusters", cluster=name, covariance="model", intervals=intervals
        )


def read_level(text: str) -> float:
    """95%, 95 and 0,95 are all the same level."""
    try:
        number = read_number(text.replace(",", ".").replace("%", ""), "Level")
    except Refusal:
        number = 0
    level = round(number / 100, 12) if "%" in text or number > 1 else number
    # Below a half it is nearly always a significance level, typed by mistake.
    if not 0.5 <= level < 1:
        raise Refusal(f"{quoted(text)} is no confidence level. Give one from 50% to below 100%, such as 95%.")
    return level
