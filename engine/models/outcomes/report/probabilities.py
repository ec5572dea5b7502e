"""The Fit and Predict tabs of a response in categories: the probability of each level."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.inference.prediction import Predictions, level_predictions
from engine.models.fitted import categories_in
from engine.report.content import (
    Axis,
    Band,
    Facts,
    Figure,
    Layer,
    Line,
    Page,
    Paragraph,
    Points,
    Whiskers,
)
from engine.report.grouping import has_at_most
from engine.report.key_facts import key_facts
from engine.report.paper_table import estimates_table
from engine.report.point_styles import MEAN_SIZE
from engine.report.points import DODGE, group_codes, used_rows
from engine.report.predicted import new_rows, without_unseen_levels
from engine.report.scene import Scene, View, always
from engine.report.sweep import Sweep, sweep_of
from engine.report.tables import shown_parameters
from engine.report.views import predict
from engine.report.views.fit import KEY, reading_blocks
from engine.table.categories import codes_among
from engine.table.table import Table
from engine.wording import percent

MOST_BINS, ROWS_PER_BIN = 10, 20
MOST_BANDS = 5  # that are drawn unless the user says otherwise


def fit_page(scene: Scene) -> Page:
    sweep, levels = sweep_of(scene, KEY, ("Against", "Panels by")), categories_in(scene.fit).levels
    bands = scene.toggle("confidence", "Confidence", len(levels) <= MOST_BANDS, "Of each probability.")
    shares = scene.toggle("shares", "Observed shares", True, "Of each level, among rows with a similar x.")
    blocks = (
        Paragraph("equation", scene.kind.equation(scene.fit), headline=True),
        _figure(scene, sweep, bands.value, shares.value),
        Facts("statistics", "", tuple(key_facts(scene))),
        estimates_table(scene),
        *reading_blocks(scene),
    )
    controls = (*sweep.controls[:2], bands, shares, *sweep.controls[2:])
    return Page(blocks, controls, (*sweep.notices, *scene.result.notices), shown_parameters(scene)[1])


def _figure(scene: Scene, sweep: Sweep, bands: bool, shares: bool) -> Figure:
    grid = sweep.grid()
    layers: list[Layer] = []
    for index, group in enumerate(sweep.groups):
        found = level_predictions(scene.fit, scene.result.uncertainty, sweep.table(grid, group))
        own = _probability_layers(scene, found, sweep.places(grid), sweep.continuous, bands)
        own += _share_layers(scene, sweep, index) if shares else []
        layers += [replace(layer, series=sweep.group_label(index)) for layer in own]
    marks = "Bands" if sweep.continuous else "Bars"
    caption = [
        f"{marks} are {percent(scene.model.level)} confidence intervals." * bands,
        f"Open symbols are the observed shares{', whatever the held columns' * bool(sweep.adjusted)}."
        * shares,
        sweep.held_sentence(),
    ]
    x = (
        sweep.axis()
        if sweep.x is not None
        else Axis("", "category", ((0.0, "All rows"),), limits=(-0.6, 0.6))
    )
    y = _probability_axis(scene)
    return Figure(KEY, "", x, y, tuple(layers), " ".join(filter(None, caption)), panels=bool(sweep.colour))


def _probability_axis(scene: Scene) -> Axis:
    return Axis(f"P({categories_in(scene.fit).name} = level)", limits=(0.0, 1.0))


def _dodge(code: float, n_levels: int) -> float:
    return (code - (n_levels - 1) / 2) * DODGE / n_levels


def _probability_layers(
    scene: Scene, found: list[Predictions], x: Floats, continuous: bool, bands: bool
) -> list[Layer]:
    layers: list[Layer] = []
    for code, (level, each) in enumerate(zip(categories_in(scene.fit).levels, found, strict=True)):
        at = x if continuous else x + _dodge(code, len(found))
        if bands:
            limits = Band if continuous else Whiskers
            layers.append(limits(f"confidence of {level}", at, each.lower, each.upper, colour=code))
        layers.append(
            Line(f"fit of {level}", at, each.fit, level, code)
            if continuous
            else Points(f"fit of {level}", at, each.fit, None, level, code, size=MEAN_SIZE)
        )
    return layers


def _share_layers(scene: Scene, sweep: Sweep, group: int) -> list[Layer]:
    """At each level or value of x, or else in groups of rows between its quantiles."""
    categories = categories_in(scene.fit)
    rows = np.flatnonzero(group_codes(sweep, used_rows(scene.fit)) == group)
    if not len(rows):
        return []
    x: Floats = np.zeros(len(rows))
    n_levels = len(categories.levels)
    if sweep.x is not None:
        x = (1.0 * codes_among(sweep.x, sweep.levels) if sweep.levels else sweep.places(sweep.x.values))[rows]
    if sweep.x is None or sweep.levels or has_at_most(sweep.x, MOST_BINS):
        bins = np.searchsorted(np.unique(x), x)
    else:
        n_bins = int(np.clip(len(rows) // ROWS_PER_BIN, 2, MOST_BINS))
        bins = np.searchsorted(np.quantile(x, np.arange(1, n_bins) / n_bins), x)
    sizes = np.bincount(bins)
    counts = np.bincount(bins * n_levels + categories.codes[rows], minlength=len(sizes) * n_levels)
    shares = counts.reshape(-1, n_levels)[sizes > 0] / sizes[sizes > 0, None]
    centres = np.bincount(bins, x)[sizes > 0] / sizes[sizes > 0]
    beside = 0.0 if sweep.continuous else 1.0  # each stands a little to the right of its estimate
    return [
        Points(
            f"share of {level}",
            centres + beside * _dodge(code + 0.3, n_levels),
            shares[:, code],
            colour=code,
            hollow=True,
        )
        for code, level in enumerate(categories.levels)
    ]


def predict_page(scene: Scene) -> Page:
    """The general page, with a figure of all levels."""
    page = predict.predict_page(scene)
    if not any(isinstance(block, Figure) for block in page.blocks):
        return page
    table = new_rows(scene)
    table = without_unseen_levels(scene, table if table.columns else Table((), 1))[0]
    table = table.take(slice(predict.MOST_SHOWN))
    found = level_predictions(scene.fit, scene.result.uncertainty, table)
    layers = _probability_layers(scene, found, np.arange(1.0, table.n_rows + 1), False, True)
    x = predict.new_row_axis(table.n_rows)
    figure = Figure("predictions", "", x, _probability_axis(scene), tuple(layers))
    return replace(page, blocks=(page.blocks[0], figure))


VIEWS = (View("fit", "Fit", fit_page, in_report=always), replace(predict.VIEWS[0], build=predict_page))
