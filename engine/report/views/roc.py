"""The ROC curve of a yes/no response, and its classifications at a threshold."""

from math import floor, log10

import numpy as np

from engine.arrays import Floats
from engine.inference.classification.roc import Classifications, Roc
from engine.inference.classification.trials import has_both_outcomes
from engine.problems import Notice
from engine.report.content import Axis, Cell, Entry, Facts, Figure, Grid, Line, Page, Points, Rule
from engine.report.facts import area_facts
from engine.report.key_facts import event_facts
from engine.report.point_styles import MEAN_SIZE
from engine.report.scene import Scene, View
from engine.report.tables import digits_for, grid
from engine.wording import percent, quoted, rounded, trimmed

THRESHOLD = "threshold"
MOST_CORNERS = 2000  # of a curve as it is drawn
RULE = "A row is predicted to have the event if its probability is at least this. Up and Down change it."
MEASURES = {
    "sensitivity": "Of the events, the share that is predicted.",
    "specificity": "Of the non-events, the share that is predicted.",
    "positive_predictive_value": "Of the predicted events, the share that happened.",
    "negative_predictive_value": "Of the predicted non-events, the share that were non-events.",
    "accuracy": "Of all outcomes, the share that is predicted.",
}


def roc_page(scene: Scene) -> Page:
    roc = scene.result.roc
    assert roc is not None
    threshold, notices = _threshold(scene, roc)
    found = roc.classify(threshold)
    # Rare events need a shorter axis and finer steps.
    top = min(max(1.1 * roc.probabilities[-1], 1.1 * threshold), 1.0)
    step = 10.0 ** (floor(log10(max(roc.probabilities[-1], 1e-12) / 2)) - 1)
    blocks = (
        _roc_figure(scene, roc, found),
        _threshold_figure(roc, threshold, top),
        Facts("statistics", "", (*event_facts(scene.fit), *area_facts(scene))),
        _measures_grid(scene, found, threshold),
        _counts_grid(scene, found),
    )
    return Page(
        blocks, (Entry(THRESHOLD, "Threshold", trimmed(threshold), tooltip=RULE, step=step),), notices
    )


def _threshold(scene: Scene, roc: Roc) -> tuple[float, tuple[Notice, ...]]:
    """By default a half, or the share of events where a half would put all rows in one class."""
    events, rest = roc.trials.events.sum(), roc.trials.non_events.sum()
    default = (
        0.5 if roc.probabilities[0] < 0.5 <= roc.probabilities[-1] else rounded(events / (events + rest), 3)
    )
    if not (text := str(scene.settings.get(THRESHOLD, "")).strip()):
        return default, ()
    try:
        typed = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        typed = np.nan
    if 0 <= typed <= 1:
        return typed, ()
    message = (
        f"The threshold is a probability from 0 to 1, not {quoted(text)}, so {trimmed(default)} is used."
    )
    return default, (Notice("threshold", message),)


def _roc_figure(scene: Scene, roc: Roc, found: Classifications) -> Figure:
    # Evenly along the curve, so that no part of it is drawn coarsely.
    length = roc.specificities - roc.sensitivities
    corners = np.arange(len(length))
    if len(corners) > MOST_CORNERS:
        corners = np.unique(np.searchsorted(length, np.linspace(-1, 1, MOST_CORNERS)))
    ends, x, y = np.array([0.0, 1.0]), 1 - found.specificity[:1], found.sensitivity[:1]
    layers = (
        Line("reference", ends, ends, "Chance", "muted", "dashed"),
        Line("roc", 1 - roc.specificities[corners], roc.sensitivities[corners], "ROC"),
        Points("threshold", x, y, None, "Threshold", "ink", size=MEAN_SIZE),
    )
    caption = "Of the rows that were fitted, which flatters the model."
    caption += " By the fixed effects alone, as for new subjects." * bool(scene.fit.random)
    return Figure("roc", "", Axis("1 − specificity"), Axis("Sensitivity"), layers, caption)


def _threshold_figure(roc: Roc, threshold: float, top: float) -> Figure:
    x = np.linspace(0, top, MOST_CORNERS)
    steps = np.searchsorted(roc.probabilities, x)
    layers = (
        Line("sensitivity", x, roc.sensitivities[steps], "Sensitivity", 1),
        Line("specificity", x, roc.specificities[steps], "Specificity", 2),
        Rule("threshold", "x", threshold, "Threshold", "ink", movable=True, setting=THRESHOLD),
    )
    axis = Axis("Threshold of the predicted probability")
    return Figure("thresholds", "", axis, Axis("Share predicted rightly"), layers, "Drag the dashed line.")


def _measures_grid(scene: Scene, found: Classifications, threshold: float) -> Grid:
    def cells(share: Floats) -> list[Cell]:
        if np.isnan(share[0]):
            return [Cell.absent("No row is predicted so.")] * 3
        return [Cell.of(value, digits_for(share[0], (share[2] - share[1]) / 2, least=3)) for value in share]

    level = percent(scene.model.level)
    rows = (
        [Cell(name.replace("_", " ").capitalize(), tooltip=meaning), *cells(getattr(found, name))]
        for name, meaning in MEASURES.items()
    )
    caption = (
        "A threshold that is chosen on these rows does less well on new ones. Predictive values hold only "
        "where the event is as common as it is here."
    )
    headings = ["Measure", "Estimate", *((f"{end} {level}", "Wilson's limit.") for end in ("Lower", "Upper"))]
    return grid("measures", f"At a threshold of {trimmed(threshold)}", headings, rows, caption)


def _counts_grid(scene: Scene, found: Classifications) -> Grid:
    counts = np.column_stack([found.counts, found.counts.sum(axis=1)])
    counts = np.vstack([counts, counts.sum(axis=0)])
    rows = (
        [Cell(name), *(Cell.of(round(value) if np.isclose(value, round(value)) else value) for value in row)]
        for name, row in zip(("Event", "Non-event", "Total"), counts, strict=True)
    )
    event = scene.fit.sample.response.event
    headings = ["Predicted", "Observed event", "Observed non-event", "Total"]
    return grid(
        "classifications", "Classifications", headings, rows, f"The event is {event}." if event else ""
    )


def _methods(scene: Scene) -> str:
    return (
        "The area under the ROC curve has a score interval based on DeLong's variance, and was corrected for "
        "optimism by approximate leave-pair-out cross-validation. Sensitivity, specificity and predictive "
        "values have Wilson intervals."
    )


VIEWS = (View("fit.roc", "ROC", roc_page, has_both_outcomes, methods=_methods),)
