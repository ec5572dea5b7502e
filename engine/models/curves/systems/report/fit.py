"""The Fit tab of a system: every measured column against time, with a curve for each run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.tree import Number
from engine.models.curves.equation import SystemEquation
from engine.models.curves.fitting import CurveFit
from engine.models.curves.report.group_table import SHOWN_KEY, group_table
from engine.report.content import Block, Control, Facts, Page, Paragraph
from engine.report.fit_plot import FitPlot
from engine.report.grouping import MOST_COLOURS, Grouping
from engine.report.held_values import typical
from engine.report.key_facts import key_facts
from engine.report.overlays import chosen_overlays
from engine.report.paper_table import estimates_table
from engine.report.scale import Scale, original_scale
from engine.report.scene import Scene, View, always
from engine.report.sweep import GRID_POINTS, Sweep
from engine.report.tables import shown_parameters
from engine.report.views.fit import KEY, band_notices, chosen_scale, reading_blocks
from engine.table.table import Column, Table

_ALIKE = 10  # the ratio of sizes within which measured columns share an axis by default


@dataclass(frozen=True, eq=False, kw_only=True)
class _Series(Grouping):
    """A curve for each row of `keys`, which holds a group, covariates and what was measured."""

    keys: Table

    def label(self, index: int) -> str:
        return self.levels[index]

    def codes(self, table: Table) -> Integers:
        found = np.full(table.n_rows, -1)
        for index in range(self.keys.n_rows):
            same = [table[each.name].values == each.values[index] for each in self.keys.columns]
            found[np.all(same, axis=0)] = index
        return found


@dataclass(frozen=True, eq=False)
class _TimeCourse(Sweep):
    series_drawn: _Series | None
    start: float  # of the curves

    def grid(self) -> Floats:
        assert self.x is not None
        return super().grid() if self.log else np.linspace(self.start, self.x.values.max(), GRID_POINTS)

    def table(self, grid: Floats, group: str | None) -> Table:
        table, series = super().table(grid, None), self.series_drawn
        if series:
            place = series.levels.index(group) if group else 0
            for column in series.keys.take(np.full(len(grid), place)).columns:
                table = table.with_column(column)
        return table

    def drawn(self, table: Table) -> Mask | None:
        return self.series_drawn.codes(table) >= 0 if self.series_drawn else None


def fit_page(scene: Scene) -> Page:
    fit, controls = scene.fit_as(CurveFit), list[Control]()
    scale = chosen_scale(scene, controls)
    overlays, notices = chosen_overlays(scene, original_scale(fit), controls)
    keys, shown = _shown_runs(scene, fit, controls)
    plots = {
        key: FitPlot(scene, _time_course(scene, fit, key, own), own_scale, overlays)
        for key, own, own_scale in _panels(scene, fit, keys, scale, controls)
    }
    parameters, pending = shown_parameters(scene)
    results: Sequence[Block] = (
        [group_table(scene.result, parameters).grid(scene, shown=shown)]
        if fit.parts
        else [Facts("statistics", "", tuple(key_facts(scene))), estimates_table(scene)]
    )
    blocks = (
        Paragraph("equation", scene.kind.equation(fit), headline=True),
        *(plot.figure(key) for key, plot in plots.items()),
        *results,
        *reading_blocks(scene),
    )
    controls = [*next(iter(plots.values())).controls, *controls]
    return Page(blocks, tuple(controls), (*notices, *scene.result.notices, *band_notices(scene)), pending)


def _distinct(table: Table) -> Table:
    if not table.columns:
        return table.take(slice(1))
    cells = np.column_stack([column.values for column in table.columns])
    return table.take(np.unique(cells, axis=0, return_index=True)[1])


def _labels(keys: Table, columns: Sequence[Column]) -> list[str]:
    def part(column: Column, row: int) -> str:
        return column.text(row) if column.kind == "category" else f"{column.name} = {column.text(row)}"

    return [", ".join(part(column, row) for column in columns) for row in range(keys.n_rows)]


def _naming(keys: Table) -> list[Column]:
    """The first columns that together tell these rows apart."""
    names: list[str] = []
    for name in keys.names:
        if _distinct(keys.select([*names, name])).n_rows > _distinct(keys.select(names)).n_rows:
            names.append(name)
    return [keys[name] for name in names]


def _shown_runs(scene: Scene, fit: CurveFit, controls: list[Control]) -> tuple[Table, str]:
    """The key of each curve to draw, and the one run or group that is chosen, if any."""
    equation, stack = fit.layout.equation, fit.layout.measurements
    names = [*fit.model.group_columns, *equation.columns[1:]]
    keys = _distinct(fit.sample.table.select([*names, *([stack.column] if stack else [])]))
    labels = keys[names[0]].texts() if fit.parts else _labels(keys, _naming(keys.select(names)))
    runs = list(dict.fromkeys(labels))
    if len(runs) < 2:
        return keys, ""
    options = [("", "All runs")] * (len(runs) <= MOST_COLOURS) + [(each, each) for each in runs]
    controls.append(choice := scene.choice(SHOWN_KEY, "Show", options, tooltip="The run that is drawn."))
    return keys.take(np.flatnonzero([choice.value in ("", each) for each in labels])), choice.value


def _panels(
    scene: Scene, fit: CurveFit, keys: Table, scale: Scale, controls: list[Control]
) -> list[tuple[str, Table, Scale]]:
    """The id, the curves and the vertical scale of each figure."""
    if not (stack := fit.layout.measurements):
        return [(KEY, keys, scale)]
    measured, own = stack.measured(fit.sample.table), stack.measured(keys)
    sizes = [np.abs(fit.sample.y[measured == index]).max() for index in range(len(stack.nodes))]
    alike = max(sizes) <= _ALIKE * min(sizes) and keys.n_rows <= len(sizes)
    apart = scene.toggle("apart", "A plot for each column", not alike, "Each with its own vertical axis.")
    if not fit.sample.n_censored:  # arrows are matched to rows within one column
        controls.append(apart)
        if not apart.value:
            return [(KEY, keys, scale)]
    return [
        (
            f"{KEY}-{index + 1}" if index else KEY,
            keys.take(np.flatnonzero(own == index)),
            replace(scale, title=stack.labels[index]),
        )
        for index in np.unique(own).tolist()
    ]


def _time_course(scene: Scene, fit: CurveFit, key: str, keys: Table) -> Sweep:
    assert isinstance(fit.layout.equation, SystemEquation)
    system, labels = fit.layout.equation.system, tuple(_labels(keys, _naming(keys)))
    time, colours = fit.sample.table[system.time], tuple(place % MOST_COLOURS for place in range(len(labels)))
    series = _Series("", labels, colours, keys=keys) if keys.columns else None
    first, last = time.values.min(), time.values.max()
    near = isinstance(system.start, Number) and 0 < first - system.start.value < last - first
    start = system.start.value if near and isinstance(system.start, Number) else first
    held = {name: typical(fit, name, False) for name in fit.model.weight_columns}
    log = bool(scene.analysis.style(key).x.log)
    return _TimeCourse(time, (), series if len(labels) > 1 else None, held, (), log, (), (), series, start)


VIEWS = (View("fit", "Fit", fit_page, in_report=always),)
