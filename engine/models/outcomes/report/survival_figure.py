"""The Kaplan-Meier figure: steps, bands, censoring marks and the numbers at risk."""

from collections.abc import Callable, Iterator

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import Fit
from engine.models.outcomes.kaplan_meier import (
    KaplanMeier,
    Limits,
    beta_product_limits,
    log_limits,
    log_log_limits,
)
from engine.models.outcomes.report.survival_groups import SurvivalGroups
from engine.models.outcomes.times import events_of, time_response
from engine.numerics.subsample import stratified_rows
from engine.report.content import (
    AtRisk,
    Axis,
    Band,
    Choice,
    Control,
    Figure,
    Layer,
    Legend,
    Line,
    Points,
    Text,
)
from engine.report.scene import Scene
from engine.report.steps import shown_steps, step_heights, step_times
from engine.table.table import Table
from engine.wording import p_phrase, percent

FittedSurvival = Callable[[Fit, Table, Floats], Floats]  # of a table's rows at some times: rows by times

LIMITS: dict[str, tuple[str, Limits]] = {
    "beta": ("beta product", beta_product_limits),
    "log-log": ("Greenwood, log-log", log_log_limits),
    "log": ("Greenwood, log", log_limits),
}
LIMITS_TIP = "The beta product holds with few rows. R's survfit uses log, and SAS and Stata use log-log."
MOST_BANDED = 3  # curves whose bands are shown at first
MOST_MARKS = 1_000  # beyond which they would only thicken the curves
# For the log-rank test's text, as fractions of the plot.
TEXT_PLACES = (0.02, 0.07), (0.25, 0.93), (0.55, 0.6), (0.55, 0.45), (0.55, 0.3), (0.55, 0.07)
TEXT_WIDTH, TEXT_MARGIN = 0.45, 0.1
MOST_AVERAGED = 1_000  # rows of a group, for its fitted curve


def limits_choice(scene: Scene) -> Choice:
    """A model that asks for the textbook's intervals gets Greenwood's."""
    default = "beta" if scene.result.uncertainty.calibrated else "log"
    options = [(key, title.capitalize()) for key, (title, _) in LIMITS.items()]
    return scene.choice("survival-limits", "Limits", options, default, LIMITS_TIP)


def _axes(fit: Fit, rising: bool = False) -> tuple[Axis, Axis]:
    title = "Probability of the event" if rising else "Survival probability"
    return Axis(fit.sample.response.name, minimum=0.0), Axis(title, limits=(0.0, 1.0), minimum=0.0)


def model_figure(fit: Fit, key: str, layers: list[Layer], banded: bool) -> Figure:
    """Of the curves that a model gives."""
    event = f" ({outcome})" if (outcome := time_response(fit.sample).outcome) else ""
    caption = f"Curves show the share that the model expects to be without the event{event}."
    caption += f" Bands are pointwise {percent(fit.model.level)} confidence intervals." * banded
    ordered = sorted(layers, key=lambda layer: isinstance(layer, Line))
    return Figure(key, "", *_axes(fit), tuple(ordered), caption)


class KaplanMeierFigure:
    def __init__(self, scene: Scene, groups: SurvivalGroups, fitted: FittedSurvival | None) -> None:
        self.fit, self.groups, self.level = scene.fit, groups, scene.model.level
        self.censored = ~events_of(scene.fit.sample)
        n_censored, few = scene.fit.sample.n_censored, len(groups.curves) <= MOST_BANDED
        self.many = n_censored > MOST_MARKS
        self.limits = limits_choice(scene)
        self.bands = scene.toggle("bands", "Bands", few, "Pointwise confidence bands.")
        self.marks = scene.toggle("marks", "Censoring marks", not self.many)
        self.at_risk = scene.toggle("at-risk", "Numbers at risk", True)
        self.rising = scene.toggle("rising", "Cumulative events", False, "One minus the survival.")
        model = scene.toggle(
            "fitted", "Fitted curves", True, "The model's survival, averaged over each group."
        )
        self.fitted = fitted if model.value else None
        self.controls: tuple[Control, ...] = (
            self.bands,
            *[model] * bool(fitted),
            *[self.marks] * bool(n_censored),
            self.at_risk,
            self.rising,
            self.limits,
        )

    @property
    def method(self) -> Limits:
        return LIMITS[self.limits.value][1]

    def figure(self) -> Figure:
        layers = [
            layer for index, curve in enumerate(self.groups.curves) for layer in self._layers(index, curve)
        ]
        rising, test = self.rising.value, self.groups.test
        if test and test.df:
            layers.append(self._test_text(test.p))
        legend = Legend("auto" if test else "none")
        return Figure("kaplan-meier", "", *_axes(self.fit, rising), tuple(layers), self._caption(), legend)

    def _test_text(self, p: float) -> Text:
        """At the first of a few places that no curve comes near."""
        curves, name = self.groups.curves, "Stratified log-rank" if self.groups.strata else "Log-rank"
        end = max(curve.end for curve in curves)

        def crossings(place: tuple[float, float]) -> int:
            ends = (curve.survival(end * (place[0] + np.array([0, TEXT_WIDTH]))) for curve in curves)
            return sum(last - TEXT_MARGIN < place[1] < first + TEXT_MARGIN for first, last in ends)

        x, y = min(TEXT_PLACES, key=crossings)
        return Text(
            "log-rank", f"{name} {p_phrase(p)}", x, 1 - y if self.rising.value else y, anchor=(0, 0.5)
        )

    def _height(self, survival: Floats) -> Floats:
        return 1 - survival if self.rising.value else survival

    def _layers(self, index: int, curve: KaplanMeier) -> Iterator[Layer]:
        grouping, sample, places = self.groups.grouping, self.fit.sample, self.groups.places[index]
        label, colour, series = grouping.label(index), grouping.colours[index], grouping.levels[index]
        if self.bands.value:
            # The limits move at censored times too.
            times = np.unique(curve.exits[shown_steps(len(curve.exits))])[:-1]
            limits = curve.limits(np.append(0.0, times), self.level, self.method)
            lower, upper = np.repeat(np.sort(self._height(limits), axis=0), 2, axis=1)
            faint = len(grouping.levels) > 1
            yield Band(
                "confidence", step_times(times, curve.end), lower, upper, "", colour, faint, series=series
            )
        times = curve.times[shown_steps(len(curve.times))]
        heights = self._height(step_heights(curve.survival(times)))
        yield Line("survival", step_times(times, curve.end), heights, label, colour, series=series)
        if self.fitted:
            times = curve.end * np.linspace(0, 1, 150) ** 2  # closer at first, where a curve can be steep
            rows = sample.table.take(places[stratified_rows(len(places), MOST_AVERAGED)])
            average = self._height(self.fitted(self.fit, rows, times).mean(axis=0))
            yield Line("fit", times, average, "", colour, "dashed", 1.0, series=series)
        if self.marks.value and len(marked := places[self.censored[places]]):
            marked = marked[stratified_rows(len(marked), MOST_MARKS)]
            x, rows_marked = sample.y[marked], sample.rows[marked]
            y = self._height(curve.survival(x))
            yield Points("censored", x, y, rows_marked, "", colour, symbol="tick", series=series)
        if self.at_risk.value:
            yield AtRisk("at-risk", curve.exits, label, colour, series=series)

    def _caption(self) -> str:
        name, method = self.groups.grouping.name, LIMITS[self.limits.value][0]
        bands = f", with pointwise {percent(self.level)} confidence bands ({method})" * self.bands.value
        text = f"Kaplan-Meier estimate{f's by {name}' * bool(name)}{bands}."
        if self.marks.value and self.censored.any():
            text += f" Ticks mark {'a sample of the ' * self.many}censored times."
        return text + " Dashed curves are the model's." * bool(self.fitted)
