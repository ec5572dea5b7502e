"""Observed against predicted values."""

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import mean_of
from engine.report.content import Axis, Facts, Figure, Layer, Line, Page, Points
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
    if mean_of(fit).family.proportions and ((y == 0) | (y == 1)).all():
        layers.append(_calibration(fitted, y))
    if excluded := excluded_rows(scene):
        layers.append(excluded_points(excluded, excluded.fitted(fit), excluded.response))
    figure = Figure("observed", "", Axis(f"Predicted {title}"), Axis(f"Observed {title}"), tuple(layers))
    return Page((Facts("statistics", "", tuple(key_facts(scene))), figure))


def _calibration(fitted: Floats, outcomes: Floats) -> Points:
    """Single outcomes are all 0 or 1; the observed share within bins of the predicted probability can be
    held against the line."""
    n_bins = int(np.clip(len(fitted) // 15, 2, 10))
    bins = np.searchsorted(np.quantile(fitted, np.arange(1, n_bins) / n_bins), fitted)
    sizes = np.bincount(bins)
    x, y = (np.bincount(bins, values)[sizes > 0] / sizes[sizes > 0] for values in (fitted, outcomes))
    return Points("calibration", x, y, None, "Calibration", 1)


VIEWS = (View("fit.observed", "Observed vs predicted", observed_page),)
