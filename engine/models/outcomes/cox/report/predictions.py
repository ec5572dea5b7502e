"""What a Cox model predicts for new rows: their relative hazards, survival and median times."""

import numpy as np

from engine.arrays import Floats
from engine.models.outcomes.cox.fitting import CoxFit
from engine.models.outcomes.cox.report.curves import curve_layers
from engine.models.outcomes.cox.report.survival import curves_of
from engine.models.outcomes.report.survival_predictions import SurvivalPredictions, interval_cell
from engine.report.scene import Scene
from engine.table.table import Table


def _estimate(fit: CoxFit, scene: Scene, table: Table, times: Floats) -> tuple[Floats, Floats]:
    survival, medians = np.full((2, 3, table.n_rows), np.nan)
    for places, curves in curves_of(fit, scene.result.uncertainty, table):
        survival[:, places], medians[:, places] = curves.at(times[places]), curves.medians()
    return survival, medians


PREDICTIONS = SurvivalPredictions(
    _estimate,
    curve_layers,
    "Relative hazard ({} CI)",
    "Against a row with the average of each predictor, in its stratum.",
    lambda found, row: interval_cell(np.array([found.fit[row], found.lower[row], found.upper[row]])),
)
