"""Inverse prediction: the x that gives a typed y."""

from dataclasses import replace

import numpy as np

from engine.inference.inverse import Inversion, invert
from engine.models.fitted import Fit
from engine.report.content import Cell, Figure, Grid, Page, Paragraph, Rule
from engine.report.scale import original_scale
from engine.report.scene import Scene, View
from engine.report.sweep import Sweep, categories_of, sweep_of, typed_value, unreadable
from engine.report.tables import digits_for, grid, limit_cell
from engine.report.views.fit import fit_page
from engine.table.expressions import evaluate
from engine.table.table import Column, Table
from engine.wording import percent, quoted

BANDS = {
    "mean": "Where the confidence band has this value: for a true mean.",
    "observation": "Where the prediction band has this value: for one new measurement.",
}


def inverse_page(scene: Scene) -> Page:
    sweep, title = sweep_of(scene, "inverse", ("Solve for", "For each")), original_scale(scene.fit).title
    entry = scene.entry("inverse", title, "one or more values", "Separate values with spaces or semicolons.")
    controls = (entry, *sweep.controls)
    if sweep.x is None or not sweep.continuous:
        return Page((Paragraph("Choose a numeric predictor to solve for."),), controls)
    texts = entry.value.replace(";", " ").replace(", ", " ").split()
    if not texts:
        prompt = f"Type a value of {quoted(title)} to find the {quoted(sweep.x.name)} that gives it."
        return Page((Paragraph(prompt),), controls)
    response = Column(title, "number", np.empty(0))
    targets = {text: typed_value(response, text) for text in texts}
    if faulty := [text for text, value in targets.items() if np.isnan(value)]:
        return Page((), controls, (unreadable(faulty[0], response),))
    if not scene.thorough:
        return Page((), controls, pending="Solving")
    return Page(
        (_solutions(scene, sweep, sweep.x, targets), _figure(scene, targets)), controls, sweep.notices
    )


def _figure(scene: Scene, targets: dict[str, float]) -> Figure:
    """The Fit view's picture, crossed at the values asked for."""
    plain = scene.document.with_setting("original", True)
    figure = next(block for block in fit_page(Scene(plain)).blocks if isinstance(block, Figure))
    rules = (Rule("y", y, colour=1) for y in targets.values())
    return replace(figure, layers=(*figure.layers, *rules))


def _solutions(scene: Scene, sweep: Sweep, x: Column, targets: dict[str, float]) -> Grid:
    level = percent(scene.model.level)
    headings = [
        original_scale(scene.fit).title,
        *([sweep.colour.name] if sweep.colour else []),
        (x.name, "Where the fitted curve has this value."),
        *((f"{side} {level}, {band}", BANDS[band]) for band in BANDS for side in ("Lower", "Upper")),
        "Note",
    ]
    rows = [
        [Cell(text, y), *([] if group is None else [Cell(group)]), *cells]
        for text, y in targets.items()
        for group in sweep.groups
        for cells in _solve(scene, sweep, x, y, group)
    ]
    return grid("Inverse prediction", headings, rows, sweep.held_sentence())


def _solve(scene: Scene, sweep: Sweep, x: Column, y: float, group: str | None) -> list[list[Cell]]:
    scale, low, high = original_scale(scene.fit), x.values.min(), x.values.max()
    if scale.undo:
        y = evaluate(scene.fit.sample.response_node, Table.of([Column.of_numbers(scale.title, [y])]))[0]

    def cells(found: Inversion) -> list[Cell]:
        digits = digits_for(found.x, (found.mean_interval[1] - found.mean_interval[0]) / 4)
        shown = [
            Cell(x.spell(value)) if x.kind == "date" and np.isfinite(value) else limit_cell(value, digits)
            for value in (found.x, *found.mean_interval, *found.observation_interval)
        ]
        return [*shown, Cell("" if low <= found.x <= high else "extrapolated")]

    solutions = invert(lambda at: scene.result.predictions(sweep.table(at, group)), y, low, high)
    return [*map(cells, solutions)] or [[*[Cell.of(None)] * 5, Cell("not reached")]]


def _has_numeric_predictor(fit: Fit) -> bool:
    return fit.mean is not None and bool(set(fit.mean.surface.columns) - categories_of(fit))


VIEWS = (View("Predict", "Inverse prediction", inverse_page, _has_numeric_predictor),)
