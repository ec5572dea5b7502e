"""The Predict tab: the response at rows that the user gives."""

from dataclasses import replace

import numpy as np

from engine.inference.prediction import Predictions, extrapolated, level_predictions, no_limits_reason
from engine.models.fitted import Fit, categories_in, mean_of
from engine.problems import Notice, Refusal
from engine.report.content import Axis, Cell, Figure, Grid, Layer, NewRows, Page, Paragraph, Points, Whiskers
from engine.report.predicted import (
    needed_columns,
    new_rows,
    prediction_columns,
    stacked_rows,
    subject_columns,
    without_unseen_levels,
)
from engine.report.scale import original_scale
from engine.report.scene import Scene, View, has_rows
from engine.report.tables import digits_for, grid, input_cell, limit_cell
from engine.table.table import Table
from engine.wording import count, fixed, percent, row_listing

MOST_SHOWN = 500
# By the last word of a result's name.
MEANINGS = {
    "confidence": "A limit for the mean.",
    "prediction": "A limit for one new observation.",
    "Leverage": "Of such a row; high far from the data.",
}


def predict_page(scene: Scene) -> Page:
    table = new_rows(scene)
    controls = (NewRows("New rows", table, needed=needed_columns(scene)),)
    if not table.columns:  # a constant needs no rows to be predicted
        table = Table((), 1)
    if not table.n_rows:
        return Page(
            (Paragraph("prompt", "Type, paste or load rows above to see what the model predicts for them."),),
            controls,
        )
    table, notices = without_unseen_levels(scene, stacked_rows(scene, table))
    try:
        results, figures = prediction_grid(scene, table), _figure(scene, table.take(slice(MOST_SHOWN)))
    except Refusal as refusal:
        return Page((), controls, (refusal.notice(),))
    beyond = np.unique(np.flatnonzero(extrapolated(scene.fit, table)) // len(scene.fit.sample.response.parts))
    message = f"Extrapolated: new {row_listing(beyond)}. Beyond the data, the model itself may not hold."
    notices += [Notice("extrapolated", message)] if len(beyond) else []
    return Page((results, *figures), controls, tuple(notices))


def prediction_grid(scene: Scene, table: Table, most: int = MOST_SHOWN) -> Grid:
    shown = table.take(slice(most))
    found = _level_grid(scene, shown) if scene.fit.categories else _mean_grid(scene, shown)
    first = f"The first {most} of {count(table.n_rows, 'row')}; export the predictions for all. "
    return replace(found, caption=(first * (table.n_rows > most) + found.caption).strip())


def _level_grid(scene: Scene, shown: Table) -> Grid:
    inputs = shown.select(mean_of(scene.fit).surface.columns).columns
    levels, beyond = categories_in(scene.fit).levels, extrapolated(scene.fit, shown)
    found = level_predictions(scene.fit, scene.result.uncertainty, shown)

    def probability(of: Predictions, row: int) -> Cell:
        value, lower, upper = (fixed(each[row], 3) for each in (of.fit, of.lower, of.upper))
        return Cell(f"{value} ({lower} to {upper})", of.fit[row])

    def cells(row: int) -> list[Cell]:
        given, p = [input_cell(column, row) for column in inputs], [each.fit[row] for each in found]
        if np.isnan(p).any():
            return [*given, *[Cell("")] * (len(levels) + 1), Cell("incomplete or undefined")]
        likeliest, note = Cell(levels[int(np.argmax(p))]), Cell("extrapolated" if beyond[row] else "")
        return [*given, likeliest, *(probability(each, row) for each in found), note]

    headings = [
        *(column.name for column in inputs),
        "Most likely",
        *(f"P({each})" for each in levels),
        "Note",
    ]
    caption = f"Each probability has its {percent(scene.model.level)} confidence interval."
    return grid("predictions", "Predictions", headings, map(cells, range(shown.n_rows)), caption)


def _mean_grid(scene: Scene, shown: Table) -> Grid:
    found, beyond = scene.result.predictions(shown), extrapolated(scene.fit, shown)
    results = prediction_columns(scene, found, "Predicted")
    further = scene.kind.further_predictions(scene.fit, scene, shown).values()
    subjects = [name for name in subject_columns(scene) if name in shown]
    inputs = shown.select([*mean_of(scene.fit).surface.columns, *subjects]).columns
    whom = _subject_notes(scene.fit, shown)

    def cells(row: int) -> list[Cell]:
        digits = digits_for(found.fit[row], found.se[row])
        note = (
            "incomplete or undefined" if np.isnan(found.fit[row]) else "extrapolated" if beyond[row] else ""
        )
        value, se, *others = (column.values[row] for column in results)
        limits, leverage = (
            (others, []) if scene.fit.random or scene.fit.outcome else (others[:-1], others[-1:])
        )
        return [
            *(input_cell(column, row) for column in inputs),
            Cell.of(value, digits),
            Cell.of(se),
            *(limit_cell(limit, digits) for limit in limits),
            *(Cell.of(each, 3) for each in leverage),
            *(Cell.of(column.values[row], 3) for column in further),
            Cell(", ".join(filter(None, [whom[row], note]))),
        ]

    headings = [
        *(column.name for column in inputs),
        *((c.name, MEANINGS.get(c.name.split()[-1], "The fit, or its standard error.")) for c in results),
        *(column.name for column in further),
        ("Note", "Extrapolated: outside the range of a predictor, or of their combinations."),
    ]
    caption = scene.result.no_bands_reason or no_limits_reason(scene.fit)
    if scene.fit.random:
        caption += " A known subject has its own effects. A new or blank one gets the population's value."
    return grid("predictions", "Predictions", headings, map(cells, range(shown.n_rows)), caption.strip())


def _subject_notes(fit: Fit, table: Table) -> list[str]:
    """For each row, which of its groups the fit has not seen."""
    notes: list[list[str]] = [[] for _ in range(table.n_rows)]
    for effects in {each.group: each for each in fit.random}.values():
        known, columns = set(effects.levels), [table[name] for name in effects.grouping if name in table]
        for row, note in enumerate(notes):
            if ":".join(column.text(row) for column in columns) not in known:
                note.append(f"new {effects.group}")
    return [", ".join(note) for note in notes]


def _figure(scene: Scene, table: Table) -> list[Figure]:
    found, scale, level = (
        scene.result.predictions(table),
        original_scale(scene.fit),
        percent(scene.model.level),
    )
    if np.isnan(found.fit).all():
        return []
    x = np.arange(1.0, table.n_rows + 1)
    layers: list[Layer] = [
        Whiskers("confidence", x, scale(found.lower), scale(found.upper), f"{level} confidence"),
        Points("fit", x, scale(found.fit), None, "Predicted"),
    ]
    caption = f"Coloured bars are {level} confidence intervals." * (not np.isnan(found.lower).all())
    if not np.isnan(found.predict_lower).all():
        caption += f" Grey bars are {level} prediction intervals, for one new observation."
        ends = scale(found.predict_lower), scale(found.predict_upper)
        layers.insert(0, Whiskers("prediction", x, *ends, f"{level} prediction", "muted"))
    return [
        Figure("predictions", "", new_row_axis(len(x)), Axis(scale.title), tuple(layers), caption.strip())
    ]


def new_row_axis(n_rows: int) -> Axis:
    ticks = tuple((place, fixed(place, 0)) for place in np.arange(1.0, n_rows + 1, -(-n_rows // 12)))
    return Axis("New row", "category", ticks, limits=(0.4, n_rows + 0.6))


VIEWS = (
    View(
        "predict",
        "Predict",
        predict_page,
        in_report=lambda scene: has_rows(scene.analysis.new_rows),
        needs_joint_fit=False,
    ),
)
