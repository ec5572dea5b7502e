"""Plain pictures of a curve over its rows: for the start preview and the gallery."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.curves.fitting import CurveFit, fit_curve
from engine.models.curves.setup import set_up
from engine.models.curves.spec import CurveModel
from engine.numerics.subsample import stratified_rows
from engine.problems import Refusal
from engine.report.content import Axis, Figure, Layer, Line, Points
from engine.table.table import Column, Table

SKETCH_ROWS, GRID_POINTS = 150, 240
MOST_DRAWN_GROUPS = 16
_PREVIEW_ROWS = 2000


def numeric_columns(fit: CurveFit) -> list[str]:
    return [name for name in fit.layout.equation.columns if fit.sample.table[name].kind != "category"]


def response_limits(y: Floats) -> tuple[float, float] | None:
    """The rows with a margin, so that a wild curve cannot flatten them."""
    margin = 0.15 * float(np.ptp(y))
    return (float(y.min()) - margin, float(y.max()) + margin) if margin else None


def as_started(table: Table, model: CurveModel, keep: Mask | None) -> CurveFit:
    """The curve at the user's start values, with the other parameters at their best. Of a few rows only."""
    rows = set_up(table, model, keep).sample.rows
    few = np.zeros(table.n_rows, bool)
    few[rows[stratified_rows(len(rows), _PREVIEW_ROWS)]] = True
    held = (
        each if each.start is None else replace(each, fixed=True, lower=None, upper=None)
        for each in model.parameters
    )
    return fit_curve(table, replace(model, parameters=tuple(held)), few)


def curve_lines(fit: CurveFit, values: Floats, log: bool) -> list[Layer]:
    """A line for each group and measured column; with several predictors, the value at each row."""
    table, layout, name = fit.sample.table, fit.layout, numeric_columns(fit)[0]
    x = table[name].values
    if len(layout.equation.columns) > 1:
        few = table.take(stratified_rows(table.n_rows, SKETCH_ROWS))
        return [Points("curve", few[name].values, layout.mean(values, few), None, "", 1, hollow=True)]
    grid = (
        np.geomspace(x[x > 0].min(), x.max(), GRID_POINTS)
        if log
        else np.linspace(x.min(), x.max(), GRID_POINTS)
    )
    codes, lines = layout.codes(table), list[Layer]()
    measured = fit.sample.response.measured(table)
    curves = codes if measured is None else codes + measured * len(layout.levels)
    for first in np.unique(curves, return_index=True)[1][:MOST_DRAWN_GROUPS]:
        group = int(codes[first])
        rows = table.take(np.full(GRID_POINTS, first)).with_column(Column(name, "number", grid))
        y = layout.mean(values, rows)
        lines.append(
            Line(
                "curve",
                grid,
                np.where(np.isfinite(y), y, np.nan),
                "",
                group if layout.group else 1,
                series=layout.levels[group] if measured is None else str(curves[first]),
            )
        )
    return lines


def sketch(fit: CurveFit, title: str) -> Figure:
    """On a log axis if x spans orders of magnitude, as doses do."""
    name, few = numeric_columns(fit)[0], fit.sample.take(stratified_rows(fit.sample.n, SKETCH_ROWS))
    x, y = few.table[name].values, few.y
    log = bool(x.min() >= 0 and 0 < 12 * np.median(x) < x.max())
    shown = x > 0 if log else np.ones(len(x), bool)
    layers = (
        Points("rows", x[shown], y[shown], colour="muted"),
        *curve_lines(fit, fit.estimates.values, log),
    )
    return Figure(
        "sketch", title, Axis(name, log=log), Axis(few.response.name, limits=response_limits(y)), layers
    )


def start_sketch(table: Table, model: CurveModel, keep: Mask | None) -> Figure | None:
    try:
        fit = as_started(table, model, keep)
    except Refusal:
        return Figure("sketch", "No curve at these values", Axis(""), Axis(""), ())
    if not numeric_columns(fit):
        return None
    figure = sketch(fit, "Start curve")
    return replace(figure, title="Start curve, on a log x axis") if figure.x.log else figure
