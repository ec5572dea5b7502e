"""Inverse prediction: the x that gives a measured y."""

from dataclasses import replace

import numpy as np

from engine.inference.means.grid import categories_of
from engine.inference.statistics import has_normal_errors
from engine.models.fitted import Fit
from engine.problems import Refusal
from engine.report.content import Cell, Figure, Grid, NewRows, Page, Paragraph, Points
from engine.report.fit_plot import FitPlot
from engine.report.scale import original_scale
from engine.report.scene import Scene, View, has_rows
from engine.report.sweep import Sweep, sweep_of
from engine.report.tables import digits_for, grid, input_cell, limit_cell
from engine.report.unknowns import solved_unknowns, unknowns, unknowns_sweep
from engine.report.views.fit import KEY, band_notices
from engine.table.table import Table
from engine.wording import count, quoted

MOST_SHOWN = 500
FOR_A_MEAN = "Where the confidence band has this value: for a true mean."
FOR_ONE = "Where the prediction band has this value: for one new measurement."
MEANINGS = (
    "Where the fitted curve has this value.",
    *(FOR_A_MEAN, FOR_A_MEAN, FOR_ONE, FOR_ONE),
    "Extrapolated: outside the range of the data. Not reached: the curve never has this value. "
    "Weight unknown: the weights do not follow x, so one measurement has limits only if you give its weight.",
)


def inverse_page(scene: Scene) -> Page:
    sweep, given = unknowns_sweep(scene), unknowns(scene)
    controls = (*sweep.controls, NewRows("Unknowns", given, "unknowns", needed=given.names[:1]))
    if sweep.x is not None and given.columns[0].missing.all():
        prompt = (
            f"Type, paste or load values of {quoted(given.names[0])} to find their {quoted(sweep.x.name)}."
        )
        return Page((Paragraph("prompt", prompt),), controls)
    if not scene.thorough:
        return Page((), controls, pending="Solving")
    try:
        solved = solved_unknowns(scene)
    except Refusal as refusal:
        return Page((), controls, (refusal.notice(),))
    return Page(
        (_grid(solved, sweep), _figure(scene, solved)), controls, (*sweep.notices, *band_notices(scene))
    )


def _grid(solved: Table, sweep: Sweep) -> Grid:
    *results, notes = solved.columns[-len(MEANINGS) :]
    inputs = [column for column in solved.columns[: -len(MEANINGS)] if not column.missing.all()]

    def cells(row: int) -> list[Cell]:
        x, lower, upper, *_ = values = [column.values[row] for column in results]
        digits, dated = digits_for(x, (upper - lower) / 4), results[0].kind == "date"
        shown = (
            Cell(results[0].spell(v)) if dated and np.isfinite(v) else limit_cell(v, digits) for v in values
        )
        return [*(input_cell(column, row) for column in inputs), *shown, Cell(notes.text(row))]

    headings = [
        *(column.name for column in inputs),
        *zip(solved.names[-len(MEANINGS) :], MEANINGS, strict=True),
    ]
    caption = sweep.held_sentence()
    if solved.n_rows > MOST_SHOWN:
        caption = f"The first {MOST_SHOWN} of {count(solved.n_rows, 'row')}; export them for all. {caption}"
    return grid(
        "unknowns",
        "Inverse prediction",
        headings,
        map(cells, range(min(solved.n_rows, MOST_SHOWN))),
        caption.strip(),
    )


def _figure(scene: Scene, solved: Table) -> Figure:
    """The Fit view's picture, with the unknowns on its curve."""
    sweep = sweep_of(scene, KEY, numbers_as_levels=False)
    figure = FitPlot(scene, sweep, original_scale(scene.fit)).figure(KEY)
    x, y = solved.columns[-len(MEANINGS)].values, solved.columns[0].values
    return replace(
        figure, layers=(*figure.layers, Points("unknowns", x, y, None, "Unknowns", "ink", hollow=True))
    )


def _has_numeric_predictor(fit: Fit) -> bool:
    if fit.random or (fit.outcome and not has_normal_errors(fit)):  # its limits know only the scatter of rows
        return False
    if len(fit.sample.response.parts) > 1:
        return False
    return fit.mean is not None and bool(set(fit.mean.surface.columns) - categories_of(fit))


VIEWS = (
    View(
        "predict.inverse",
        "Inverse prediction",
        inverse_page,
        _has_numeric_predictor,
        in_report=lambda scene: has_rows(scene.analysis.unknowns),
    ),
)
