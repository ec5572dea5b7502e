"""The Predict tab of a time to an event: each new row's survival at a time, its median time and its curve."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Generic, TypeVar, cast

import numpy as np

from engine.arrays import Floats
from engine.inference.prediction import Predictions, extrapolated
from engine.models.outcomes.fitting import OutcomeFit
from engine.models.outcomes.report.survival_figure import model_figure
from engine.models.outcomes.report.survival_groups import strata_of
from engine.report.content import Block, Cell, CellSource, Figure, Grid, Layer, Page
from engine.report.fit_plot import MOST_BANDS
from engine.report.grouping import MOST_COLOURS
from engine.report.predicted import new_rows, without_unseen_levels
from engine.report.scene import Scene, View
from engine.report.tables import grid, input_cell
from engine.report.views import predict
from engine.table.expressions import columns_in
from engine.table.table import Column, Table
from engine.wording import count, percent, rounded, trimmed

F = TypeVar("F", bound=OutcomeFit)


@dataclass(frozen=True)
class SurvivalPredictions(Generic[F]):
    """What a kind supplies for it."""

    # Each row's survival at its own time, and its median time: both as estimates, lower and upper limits.
    estimate: Callable[[F, Scene, Table, Floats], tuple[Floats, Floats]]
    # The layers of one row's curve: with a band or not, and with this label, colour and series.
    curve: Callable[[F, Scene, Table, bool, str, int, str], Iterable[Layer]]
    # A further column of the table: its heading with {} for the level, its tooltip and a row's cell.
    heading: str
    tooltip: str
    cell: Callable[[Predictions, int], Cell]

    @property
    def view(self) -> View:
        return replace(predict.VIEWS[0], build=self._page)

    def further_columns(self, fit: F, scene: Scene, table: Table) -> dict[str, Column]:
        times, level = _times(fit, table), percent(fit.model.level)
        columns = {"time": Column.of_numbers("At time", times)}
        for name, found in zip(("survival", "median"), self.estimate(fit, scene, table, times), strict=True):
            keys = name, f"{name}_lower", f"{name}_upper"
            titles = name.capitalize(), f"Lower {level} of {name}", f"Upper {level} of {name}"
            columns |= dict(zip(keys, map(Column.of_numbers, titles, found), strict=True))
        return columns

    def _page(self, scene: Scene) -> Page:
        page, fit = predict.predict_page(scene), cast(F, scene.fit)
        if not any(isinstance(block, Grid) for block in page.blocks):  # it asks for rows, or refuses them
            return page
        table = without_unseen_levels(scene, new_rows(scene))[0]
        figure = self._figure(fit, scene, table.take(slice(MOST_COLOURS)))
        blocks: tuple[Block, ...] = self._grid(fit, scene, table), figure
        return replace(page, blocks=blocks)

    def _grid(self, fit: F, scene: Scene, whole: Table) -> Grid:
        table, level = whole.take(slice(predict.MOST_SHOWN)), percent(fit.model.level)
        found, beyond, times = scene.result.predictions(table), extrapolated(fit, table), _times(fit, table)
        survival, medians = self.estimate(fit, scene, table, times)
        beyond |= np.isfinite(survival[0]) & (times > fit.sample.y.max())
        inputs = table.select([*fit.mean.surface.columns, *filter(None, [strata_of(fit)])]).columns

        def cells(row: int) -> list[Cell]:
            incomplete = np.isnan(medians[0, row])
            return [
                *(input_cell(column, row) for column in inputs),
                self.cell(found, row),
                Cell(trimmed(times[row]), times[row]),
                interval_cell(survival[:, row], "The row is incomplete, or no row was followed so long."),
                median_cell(medians[:, row]),
                Cell("incomplete or undefined" if incomplete else "extrapolated" * bool(beyond[row])),
            ]

        headings = [
            *(column.name for column in inputs),
            (self.heading.format(level), self.tooltip),
            ("At time", f"Type another under {fit.sample.response.name}, in the new rows."),
            (f"Survival ({level} CI)", "The chance of being without the event at that time."),
            (f"Median time ({level} CI)", "When that chance falls to a half."),
            ("Note", "Extrapolated: outside the range of the times, a predictor, or their combinations."),
        ]
        caption = f"The first {table.n_rows} of {count(whole.n_rows, 'row')}; export the predictions for all."
        rows = map(cells, range(table.n_rows))
        return grid("predictions", "Predictions", headings, rows, caption * (whole.n_rows > table.n_rows))

    def _figure(self, fit: F, scene: Scene, table: Table) -> Figure:
        banded, layers = table.n_rows <= MOST_BANDS, list[Layer]()
        for row in range(table.n_rows):
            label = f"New row {row + 1}"
            layers += self.curve(fit, scene, table.take(slice(row, row + 1)), banded, label, row, label)
        return model_figure(fit, "predictions", layers, banded)


def further_inputs(fit: OutcomeFit) -> list[str]:
    return [*filter(None, [strata_of(fit)]), *columns_in(fit.sample.response.node, fit.sample.table)]


def _times(fit: OutcomeFit, table: Table) -> Floats:
    """Each row's own, or else about the median of the data's."""
    response, times = fit.sample.response, np.full(table.n_rows, rounded(float(np.median(fit.sample.y)), 2))
    if not all(
        name in table and not table[name].levels for name in columns_in(response.node, fit.sample.table)
    ):
        return times
    given = response.values(table)
    return np.where(np.isnan(given), times, given)


def interval_cell(numbers: Floats, reason: str = "The row is incomplete.") -> Cell:
    if np.isnan(numbers[0]):
        return Cell.absent(reason)
    return Cell.of(numbers[0], 3) if np.isnan(numbers).any() else Cell.of_interval(numbers, 3, 1.0)


def median_cell(median: Floats) -> Cell:
    if np.isnan(median[0]):
        return Cell.absent("The row is incomplete.")
    if not (known := tuple(median[np.isfinite(median)].tolist())):
        return Cell("not reached", np.inf)
    pattern = "{} ({} to {})".format(*("{}" if np.isfinite(each) else "not reached" for each in median))
    text = pattern.format(*(trimmed(each, 4) for each in known))
    return Cell(text, median[0], source=CellSource(pattern, known))
