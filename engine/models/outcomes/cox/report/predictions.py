"""The Predict tab: each new row's relative hazard, its survival at a time, and its median time."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.inference.prediction import extrapolated
from engine.models.outcomes.cox.fitting import CoxFit
from engine.models.outcomes.cox.report.curves import curve_layers, survival_figure
from engine.models.outcomes.cox.report.survival import curves_of
from engine.report.content import Block, Cell, Figure, Grid, Layer, Page
from engine.report.fit_plot import MOST_BANDS
from engine.report.grouping import MOST_COLOURS
from engine.report.predicted import new_rows, without_unseen_levels
from engine.report.scene import Scene
from engine.report.tables import grid, input_cell
from engine.report.views.predict import MOST_SHOWN, predict_page
from engine.table.expressions import columns_in
from engine.table.table import Column, Table
from engine.wording import count, percent, rounded, trimmed


def further_inputs(fit: CoxFit) -> list[str]:
    return [*filter(None, [fit.model.strata]), *columns_in(fit.response.node, fit.sample.table)]


def _survival(fit: CoxFit, scene: Scene, table: Table) -> tuple[Floats, Floats, Floats]:
    """Each row's time, which is about the median of the data's where it has none; its survival and median."""
    times = np.full(table.n_rows, rounded(float(np.median(fit.sample.y)), 2))
    if all(name in table and not table[name].levels for name in columns_in(fit.response.node, scene.table)):
        given = fit.response.values(table)
        times = np.where(np.isnan(given), times, given)
    survival, medians = np.full((2, 3, table.n_rows), np.nan)
    for places, curves in curves_of(fit, scene.result.uncertainty, table):
        survival[:, places], medians[:, places] = curves.at(times[places]), curves.medians()
    return times, survival, medians


def further_columns(fit: CoxFit, scene: Scene, table: Table) -> dict[str, Column]:
    (times, survival, medians), level = _survival(fit, scene, table), percent(fit.model.level)
    columns = {"time": Column.of_numbers("At time", times)}
    for name, found in ("survival", survival), ("median", medians):
        keys = name, f"{name}_lower", f"{name}_upper"
        titles = name.capitalize(), f"Lower {level} of {name}", f"Upper {level} of {name}"
        columns |= dict(zip(keys, map(Column.of_numbers, titles, found), strict=True))
    return columns


def survival_page(fit: CoxFit, scene: Scene) -> Page:
    page = predict_page(scene)
    if not any(isinstance(block, Grid) for block in page.blocks):  # it asks for rows, or refuses them
        return page
    table = without_unseen_levels(scene, new_rows(scene))[0]
    blocks: tuple[Block, ...] = _grid(fit, scene, table), _figure(fit, scene, table.take(slice(MOST_COLOURS)))
    return replace(page, blocks=blocks)


def _grid(fit: CoxFit, scene: Scene, whole: Table) -> Grid:
    table, interval = whole.take(slice(MOST_SHOWN)), f"({percent(fit.model.level)} CI)"
    found, beyond = scene.result.predictions(table), extrapolated(fit, table)
    hazards, (times, survival, medians) = (
        np.array([found.fit, found.lower, found.upper]),
        _survival(fit, scene, table),
    )
    inputs = table.select([*fit.mean.surface.columns, *filter(None, [fit.model.strata])]).columns

    def cells(row: int) -> list[Cell]:
        note = "incomplete or undefined" if np.isnan(medians[0, row]) else "extrapolated" * bool(beyond[row])
        return [
            *(input_cell(column, row) for column in inputs),
            _interval_cell(hazards[:, row], "The row is incomplete."),
            Cell(trimmed(times[row]), times[row]),
            _interval_cell(survival[:, row], "The row is incomplete, or no row was followed so long."),
            median_cell(medians[:, row]),
            Cell(note),
        ]

    headings = [
        *(column.name for column in inputs),
        (f"Relative hazard {interval}", "Against a row with the average of each predictor, in its stratum."),
        ("At time", f"Type another under {fit.response.name}, in the new rows."),
        (f"Survival {interval}", "The chance of being without the event at that time."),
        (f"Median time {interval}", "When that chance falls to a half."),
        ("Note", "Extrapolated: outside the range of a predictor, or of their combinations."),
    ]
    caption = f"The first {MOST_SHOWN} of {count(whole.n_rows, 'row')}; export the predictions for all."
    rows = map(cells, range(table.n_rows))
    return grid("predictions", "Predictions", headings, rows, caption * (whole.n_rows > MOST_SHOWN))


def _interval_cell(numbers: Floats, reason: str) -> Cell:
    if np.isnan(numbers[0]):
        return Cell.absent(reason)
    return Cell.of(numbers[0], 3) if np.isnan(numbers).any() else Cell.of_interval(numbers, 3, 1.0)


def median_cell(median: Floats) -> Cell:
    if np.isnan(median[0]):
        return Cell.absent("The row is incomplete.")
    texts = [trimmed(each) if np.isfinite(each) else "not reached" for each in median]
    return Cell("{} ({} to {})".format(*texts) if np.isfinite(median).any() else texts[0], median[0])


def _figure(fit: CoxFit, scene: Scene, table: Table) -> Figure:
    banded, layers = table.n_rows <= MOST_BANDS, list[Layer]()
    for row in range(table.n_rows):
        label = f"New row {row + 1}"
        layers += curve_layers(fit, scene, table.take(slice(row, row + 1)), banded, label, row, label)
    return survival_figure(fit, "predictions", layers, banded)
