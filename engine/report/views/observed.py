"""Observed against predicted values."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.inference.classification.roc import TIE
from engine.inference.classification.trials import Trials, has_both_outcomes
from engine.models.fitted import Fit
from engine.report.content import Axis, Facts, Figure, Layer, Line, Page, Points, Whiskers
from engine.report.key_facts import key_facts
from engine.report.point_styles import MEAN_SIZE
from engine.report.points import excluded_points, excluded_rows, used_points
from engine.report.scale import modelled_scale
from engine.report.scene import Scene, View, has_mean
from engine.wording import percent

MOST_BINS = 10
LEAST_SPAN_WITH_ROWS = 0.2  # rows at 0 and 1 would flatten the calibration of a rare outcome
CAPTION = "On the dashed line, observed equals predicted."


def observed_page(scene: Scene) -> Page:
    fit, title = scene.fit, modelled_scale(scene.fit).title
    fitted, outcomes = scene.result.influence.fitted, has_both_outcomes(fit)
    rows = used_points(fit, fitted, fit.sample.y, outcomes)
    if excluded := excluded_rows(scene):
        rows += excluded.marked([excluded_points(excluded, excluded.fitted(fit), excluded.response)])
    if outcomes:
        return _calibration_page(scene, rows)
    axes = Axis(f"Predicted {title}"), Axis(f"Observed {title}")
    figure = Figure("observed", "", *axes, (_diagonal(fitted), *rows), CAPTION)
    return Page((figure, Facts("statistics", "", tuple(key_facts(scene)))))


def _diagonal(predicted: Floats) -> Line:
    ends = np.array([predicted.min(), predicted.max()])
    return Line("reference", ends, ends, "Perfect fit", "muted", "dashed")


def _calibration_page(scene: Scene, rows: Sequence[Layer]) -> Page:
    fit, fitted = scene.fit, scene.result.influence.fitted
    x, y, lower, upper = _calibration(fit, fitted)
    with_rows = scene.toggle("observed.rows", "Rows", bool(upper.max() - lower.min() > LEAST_SPAN_WITH_ROWS))
    layers = (
        *([_diagonal(fitted), *rows] if with_rows.value else [_diagonal(x)]),
        Whiskers("calibration-intervals", x, lower, upper, colour=1),
        Points("calibration", x, y, None, "Calibration", 1, size=MEAN_SIZE),
    )
    caption = (
        f"{CAPTION} Calibration is the observed proportion in each quantile group of the predictions, with "
        f"its {percent(fit.model.level)} Wilson interval. New rows may lie further from the line than these."
    )
    axes = Axis("Predicted probability"), Axis(f"Observed {modelled_scale(fit).title}")
    figure = Figure("observed", "", *axes, layers, caption)
    return Page((figure, Facts("statistics", "", tuple(key_facts(scene)))), (with_rows,))


def _calibration(fit: Fit, fitted: Floats) -> Floats:
    """For quantile bins of the predictions: their mean, and the observed share with its two limits."""
    trials = Trials.of(fit)
    totals = trials.events + trials.non_events
    n_bins = int(np.clip(totals.sum() // 15, 2, MOST_BINS))
    edges = np.quantile(fitted, np.arange(1, n_bins) / n_bins, method="inverted_cdf")
    bins = np.searchsorted(edges + TIE, fitted)
    sizes = np.bincount(bins, totals)
    used = np.flatnonzero(sizes)
    x = np.bincount(bins, totals * fitted)[used] / sizes[used]
    return np.vstack([x, np.transpose([trials.share_among(np.flatnonzero(bins == each)) for each in used])])


VIEWS = (
    View(
        "fit.observed", "Observed vs predicted", observed_page, lambda fit: has_mean(fit) and not fit.relative
    ),
)
