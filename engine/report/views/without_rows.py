"""The fit beside the same model without the rows that stand out. Neither the model nor the data change."""

from contextlib import suppress

import numpy as np

from engine.arrays import Integers
from engine.document.store import FitStore
from engine.inference.checks import WITHOUT_KEY, WITHOUT_VIEW, influential_places, outlying_places
from engine.inference.result import Result
from engine.models.fitted import mean_of
from engine.problems import Refusal
from engine.report.content import Block, Cell, Figure, Grid, Layer, Line, Page, Paragraph, Points
from engine.report.points import (
    dodge,
    held_caption,
    partial_responses,
    response_axis,
    row_places,
    row_points,
    used_rows,
)
from engine.report.scale import original_scale
from engine.report.scene import Scene, View
from engine.report.sweep import Sweep, sweep_of
from engine.report.tables import digits_for, grid
from engine.wording import row_listing

MOST_KEPT_CELLS = 10_000_000  # the second fit holds a copy of the rows, so a larger one goes with the page
ADVICE = (
    "The model still uses every row, since influence alone is no reason to exclude one. "
    "If the conclusion depends on it, report both fits."
)


def without_rows_page(scene: Scene) -> Page:
    fit, influence = scene.fit, scene.result.influence
    sets = {
        "influential": influential_places(fit, influence),
        "outlier": outlying_places(fit, influence),
        "most-influential": influence.most_influential(1),
    }
    titles = {
        "influential": "Influential rows",
        "outlier": "Outliers",
        "most-influential": "The most influential row",
    }
    choice = scene.choice(WITHOUT_KEY, "Without", [(key, titles[key]) for key in sets if len(sets[key])])
    places = sets[choice.value]
    rows = np.unique(fit.sample.rows[places])
    label, subset = f"Without {row_listing(rows, 3)}", np.zeros(scene.table.n_rows, bool)
    subset[fit.sample.rows] = True
    subset[rows] = False
    store = scene.store if fit.sample.n * len(fit.sample.table.columns) <= MOST_KEPT_CELLS else FitStore()
    try:
        other = store.result_for(scene.document, scene.model, subset)
    except Refusal as refusal:
        return Page(
            (Paragraph("problem", f"{label} the model cannot be fitted. {refusal.message}"),), (choice,)
        )
    sweep = sweep_of(scene, "without")
    blocks: tuple[Block, ...] = (
        Paragraph("introduction", ADVICE),
        *([] if fit.relative else [_figure(scene, sweep, other, places, label)]),
        _estimates(scene, other, label),
    )
    return Page(blocks, (choice,) if fit.relative else (choice, *sweep.controls))


def _figure(scene: Scene, sweep: Sweep, other: Result, places: Integers, label: str) -> Figure:
    scale, rows = original_scale(scene.fit), used_rows(scene.fit)
    y = scale(partial_responses(scene.fit, sweep, rows))
    layers: list[Layer] = [*row_points(sweep, rows, y)]
    at = sweep.grid() if sweep.x else np.zeros(2)
    x = sweep.places(at) if sweep.x else scene.fit.sample.rows[[0, -1]] + 1.0
    for index, group in enumerate(sweep.groups):
        table, series, shifted = sweep.table(at, group), sweep.series(index), x + dodge(sweep, index)
        colour = sweep.colour_of(index) if len(sweep.groups) > 1 else 1
        for result in (scene.result, other):
            mean = mean_of(result.fit)
            with suppress(Refusal), np.errstate(all="ignore"):  # a level may have gone with the rows
                curve = scale(mean.link.mean(mean.surface.predictor(table)))
                if result is other:
                    layers.append(Line("without", shifted, curve, label, colour, "dashed", series=series))
                else:
                    layers.append(
                        Line(
                            "fit",
                            shifted,
                            curve,
                            sweep.group_label(index) or "All rows",
                            sweep.colour_of(index),
                            series=series,
                        )
                    )
    left_out = scene.fit.sample.rows[places]
    layers.append(Points("left-out", row_places(sweep, rows)[places], y[places], left_out, "Left out", "ink"))
    caption = (
        f"The fit is solid with all rows, and dashed without those left out. {held_caption(scene.fit, sweep)}"
    )
    y_axis = response_axis(scene.fit, sweep, scale)
    return Figure("without", "", sweep.axis(), y_axis, tuple(layers), caption.strip())


def _estimates(scene: Scene, other: Result, label: str) -> Grid:
    full, reduced = scene.result.wald_estimates, other.wald_estimates
    # If a reference level goes with the rows, like names no longer mean the same.
    names = list(reduced.name) if _references(scene.result) == _references(other) else []
    rows = []
    for index, name in enumerate(full.name):
        value, error = full.estimate[index], full.se[index]
        digits = digits_for(value, error)
        cells = [Cell(name), Cell.of(value, digits), Cell.of(error)]
        if name in names:
            moved, moved_error = reduced.estimate[names.index(name)], reduced.se[names.index(name)]
            change = (moved - value) / error if error > 0 else np.nan
            cells += [Cell.of(moved, digits), Cell.of(moved_error), Cell.of(change, 2)]
        else:
            cells += [Cell.absent("The other rows do not estimate this.")] * 3
        rows.append(cells)
    headings = [
        "Parameter",
        "All rows",
        "SE",
        label,
        "SE",
        ("Change in SEs", "In standard errors of the fit to all rows."),
    ]
    return grid("estimates-without", "", headings, rows)


def _references(result: Result) -> list[str]:
    design = result.fit.design
    return [factor.levels[factor.reference] for factor in design.layout.factors] if design else []


VIEWS = (
    View(
        WITHOUT_VIEW,
        "Fit without rows",
        without_rows_page,
        lambda fit: bool(fit.mean) and fit.df_residual > 1,
    ),
)
