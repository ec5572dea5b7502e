"""What an accelerated failure time model predicts for new rows."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats
from engine.inference.prediction import Predictions
from engine.inference.result import Result
from engine.models.outcomes.fitting import OutcomeFit
from engine.models.outcomes.report.survival_predictions import SurvivalPredictions
from engine.models.outcomes.survival.fitting import median_of
from engine.report.content import Band, Cell, Layer, Line
from engine.report.scene import Scene
from engine.table.table import Table
from engine.wording import trimmed

CURVE_POINTS = 200


def survival_limits(result: Result, table: Table, times: Floats) -> Floats:
    """Each row's survival at its time, with its lower and upper limits."""
    median, quantile = median_of(result.fit), result.uncertainty.quantile
    found = [median.survival(table, times[:, None], side * quantile)[:, 0] for side in (0, -1, 1)]
    return np.where(median.estimable(table), found, np.nan)


def _estimate(fit: OutcomeFit, scene: Scene, table: Table, times: Floats) -> tuple[Floats, Floats]:
    found = scene.result.predictions(table)
    return survival_limits(scene.result, table, times), np.array([found.fit, found.lower, found.upper])


def _curve(
    fit: OutcomeFit, scene: Scene, row: Table, banded: bool, label: str, colour: int, series: str
) -> Iterator[Layer]:
    times = fit.sample.y.max() * np.linspace(0, 1, CURVE_POINTS) ** 2
    survival, lower, upper = survival_limits(scene.result, row.take(np.zeros(len(times), np.intp)), times)
    if not np.isnan(survival).any():
        yield from [Band("confidence", times, lower, upper, colour=colour, series=series)] * banded
        yield Line("fit", times, survival, label, colour, series=series)


def _new_time_cell(found: Predictions, row: int) -> Cell:
    lower, upper = found.predict_lower[row], found.predict_upper[row]
    if np.isnan(lower):
        return Cell.absent("The row is incomplete.")
    return Cell(f"{trimmed(lower, 3)} to {trimmed(upper, 3)}", lower)


PREDICTIONS = SurvivalPredictions(
    _estimate, _curve, "{} prediction interval", "Where the time of one new event will lie.", _new_time_cell
)
