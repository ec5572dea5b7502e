"""Observed against predicted values."""

import numpy as np

from engine.arrays import Floats
from engine.inference.classification.roc import TIE
from engine.inference.classification.trials import Trials, has_both_outcomes
from engine.models.fitted import Fit
from engine.report.content import Axis, Facts, Figure, Layer, Line, Page, Points, Whiskers
from engine.report.point_styles import MEAN_SIZE
from engine.report.points import excluded_points, excluded_rows, used_rows
from engine.report.scale import modelled_scale
from engine.report.scene import Scene, View, has_mean
from engine.report.tables import key_facts
from engine.wording import percent

MOST_BINS = 10


def observed_page(scene: Scene) -> Page:
    fit, title = scene.fit, modelled_scale(scene.fit).title
    fitted, y = scene.result.influence.fitted, fit.sample.y
    outcomes = has_both_outcomes(fit)
    ends = np.array([fitted.min(), fitted.max()])
    layers: list[Layer] = [
        Line("reference", ends, ends, "Perfect fit", "muted", "dashed"),
        *used_rows(fit).marked([Points("rows", fitted, y, fit.sample.rows, faint=outcomes)]),
    ]
    x_title, caption = f"Predicted {title}", "On the dashed line, observed equals predicted."
    if outcomes:
        layers += _calibration(fit, fitted)
        x_title = "Predicted probability"
        caption += (
            " Calibration is the observed proportion in each quantile group of the predictions, with its "
            f"{percent(fit.model.level)} Wilson interval. New rows may lie further from the line than these."
        )
    if excluded := excluded_rows(scene):
        layers += excluded.marked([excluded_points(excluded, excluded.fitted(fit), excluded.response)])
    figure = Figure("observed", "", Axis(x_title), Axis(f"Observed {title}"), tuple(layers), caption)
    return Page((figure, Facts("statistics", "", tuple(key_facts(scene)))))


def _calibration(fit: Fit, fitted: Floats) -> list[Layer]:
    """The observed share within quantile bins of the predicted probability, to hold against the line."""
    trials = Trials.of(fit)
    totals = trials.events + trials.non_events
    n_bins = int(np.clip(totals.sum() // 15, 2, MOST_BINS))
    edges = np.quantile(fitted, np.arange(1, n_bins) / n_bins, method="inverted_cdf")
    bins = np.searchsorted(edges + TIE, fitted)
    sizes = np.bincount(bins, totals)
    used = np.flatnonzero(sizes)
    x = np.bincount(bins, totals * fitted)[used] / sizes[used]
    y, lower, upper = np.transpose([trials.share_among(np.flatnonzero(bins == each)) for each in used])
    return [
        Whiskers("calibration-intervals", x, lower, upper, colour=1),
        Points("calibration", x, y, None, "Calibration", 1, size=MEAN_SIZE),
    ]


VIEWS = (
    View(
        "fit.observed", "Observed vs predicted", observed_page, lambda fit: has_mean(fit) and not fit.relative
    ),
)
