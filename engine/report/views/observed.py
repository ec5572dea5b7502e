"""Observed against predicted values."""

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import mean_of
from engine.report.content import Axis, Facts, Figure, Layer, Line, Page, Points
from engine.report.grouping import is_binary
from engine.report.point_styles import MEAN_SIZE
from engine.report.points import excluded_points, excluded_rows
from engine.report.scale import modelled_scale
from engine.report.scene import Scene, View
from engine.report.tables import key_facts


def observed_page(scene: Scene) -> Page:
    fit, title = scene.fit, modelled_scale(scene.fit).title
    fitted, y = scene.result.influence.fitted, fit.sample.y
    ends = np.array([fitted.min(), fitted.max()])
    layers: list[Layer] = [
        Line("reference", ends, ends, "Perfect fit", "muted", "dashed"),
        Points("rows", fitted, y, fit.sample.rows),
    ]
    x_title, caption = f"Predicted {title}", "On the dashed line, observed equals predicted."
    if mean_of(fit).family.proportions and is_binary(y):
        layers.append(_calibration(fitted, y))
        x_title = "Predicted probability"
        caption += " Calibration is the observed proportion in each quantile group of the predictions."
    if excluded := excluded_rows(scene):
        layers.append(excluded_points(excluded, excluded.fitted(fit), excluded.response))
    figure = Figure("observed", "", Axis(x_title), Axis(f"Observed {title}"), tuple(layers), caption)
    return Page((figure, Facts("statistics", "", tuple(key_facts(scene)))))


def _calibration(fitted: Floats, outcomes: Floats) -> Points:
    """Single outcomes are all 0 or 1; the observed share within bins of the predicted probability can be
    held against the line."""
    n_bins = int(np.clip(len(fitted) // 15, 2, 10))
    bins = np.searchsorted(np.quantile(fitted, np.arange(1, n_bins) / n_bins), fitted)
    sizes = np.bincount(bins)
    x, y = (np.bincount(bins, values)[sizes > 0] / sizes[sizes > 0] for values in (fitted, outcomes))
    return Points("calibration", x, y, None, "Calibration", 1, size=MEAN_SIZE)


VIEWS = (View("fit.observed", "Observed vs predicted", observed_page),)
