"""The Predict tab: y from new rows, and x from a y."""

import numpy as np

from engine.formula.tree import Name
from engine.inference.influence import mean_of
from engine.inference.inverse import Inversion, invert
from engine.inference.prediction import extrapolated, no_limits_reason, weight_columns
from engine.models.fitted import Fit
from engine.problems import Refusal
from engine.report.content import Block, Cell, NewRows, Page, Paragraph
from engine.report.scale import original_scale
from engine.report.scene import Scene, View
from engine.report.sweep import Sweep, categories_of, sweep_of, typed_value, unreadable
from engine.report.tables import digits_for, grid, limit_cell
from engine.table.expressions import evaluate
from engine.table.table import Column, Table
from engine.wording import count, percent, quoted

MOST_SHOWN = 500


def new_rows(scene: Scene) -> Table:
    """The user's rows, with an empty column for each that the model reads and they lack."""
    given = scene.analysis.new_rows or Table((), 0)
    for name in (*mean_of(scene.fit).surface.columns, *weight_columns(scene.fit)):
        if name not in given:
            like = scene.table[name]
            gaps = np.full(given.n_rows, -1 if like.kind == "category" else np.nan, like.values.dtype)
            given = given.with_column(Column(name, like.kind, gaps, like.levels))
    return given


def prediction_columns(scene: Scene, table: Table, prefix: str = "") -> list[Column]:
    """A transformed response is given on its own scale, where the fit is a median."""
    found, scale, level = (
        scene.result.predictions(table),
        original_scale(scene.fit),
        percent(scene.model.level),
    )
    columns = {
        f"{prefix}{'median ' if scale.undo else ''}{scale.title}": scale(found.fit),
        f"SE of {scene.fit.sample.response_name}" if scale.undo else "SE": found.se,
        f"Lower {level} confidence": scale(found.lower),
        f"Upper {level} confidence": scale(found.upper),
    }
    if not no_limits_reason(scene.fit):
        columns[f"Lower {level} prediction"] = scale(found.predict_lower)
        columns[f"Upper {level} prediction"] = scale(found.predict_upper)
    return [
        Column(name, "number", values) for name, values in (columns | {"Leverage": found.leverage}).items()
    ]


def prediction_grid(scene: Scene, table: Table, most: int = MOST_SHOWN) -> Block:
    shown = table.take(slice(most))
    results, beyond = prediction_columns(scene, shown, "Predicted "), extrapolated(scene.fit, shown)
    inputs = shown.select(mean_of(scene.fit).surface.columns).columns
    meanings = {
        "confidence": "A limit for the mean.",
        "prediction": "A limit for one new observation.",
        "Leverage": "Of such a row; high far from the data.",
    }
    headings = [
        *(column.name for column in inputs),
        *(
            (column.name, meanings.get(column.name.split()[-1], "The fit, or its standard error."))
            for column in results
        ),
        ("Note", "Extrapolated: outside the range of a predictor, or of their combinations."),
    ]
    rows = [
        [
            *(
                Cell(column.text(row), column.values[row] if column.kind == "number" else None)
                for column in inputs
            ),
            *(
                limit_cell(
                    c.values[row],
                    4
                    if c.name.startswith(("SE", "Leverage"))
                    else digits_for(results[0].values[row], results[1].values[row]),
                )
                for c in results
            ),
            Cell(
                "incomplete or undefined"
                if np.isnan(results[0].values[row])
                else "extrapolated" * bool(beyond[row])
            ),
        ]
        for row in range(shown.n_rows)
    ]
    more = f"The first {most} of {count(table.n_rows, 'row')}; export the predictions for all. " * (
        table.n_rows > most
    )
    return grid("Predictions", headings, rows, (more + no_limits_reason(scene.fit)).strip())


def predict_page(scene: Scene) -> Page:
    table = new_rows(scene)
    controls = (NewRows("New rows", table),)
    if not table.n_rows and table.columns:
        return Page(
            (Paragraph("Type, paste or load rows above to see what the model predicts for them."),), controls
        )
    try:
        return Page((prediction_grid(scene, table if table.columns else Table((), 1)),), controls)
    except Refusal as refusal:
        return Page((), controls, (refusal.notice(),))


def inverse_page(scene: Scene) -> Page:
    sweep, scale = sweep_of(scene, "inverse"), original_scale(scene.fit)
    entry = scene.entry(
        "inverse", scale.title, "one or more values", "Separate several values with spaces or semicolons."
    )
    controls = (entry, *sweep.controls)
    if sweep.x is None or not sweep.continuous:
        return Page((Paragraph("Choose a numeric predictor to solve for."),), controls)
    texts = entry.value.replace(";", " ").replace(", ", " ").split()[:50]
    if not texts:
        return Page(
            (
                Paragraph(
                    f"Type a value of {quoted(scale.title)} to find the {quoted(sweep.x.name)} that gives it."
                ),
            ),
            controls,
        )
    response = Column(scale.title, "number", np.empty(0))
    if faulty := [text for text in texts if np.isnan(typed_value(response, text))]:
        return Page((), controls, (unreadable(faulty[0], response),))
    if not scene.thorough:
        return Page((), controls, pending="Solving")
    rows = [
        row
        for text in texts
        for group in sweep.groups
        for row in _inverse_rows(scene, sweep, text, typed_value(response, text), group)
    ]
    level = percent(scene.model.level)
    headings = [
        scale.title,
        *([sweep.colour.name] if sweep.colour else []),
        (sweep.x.name, "Where the fitted curve has this value."),
        *(
            (f"{side} {level}, mean", "Where the confidence band has this value: for a true mean.")
            for side in ("Lower", "Upper")
        ),
        *(
            (f"{side} {level}, observation", "Where the prediction band has it: for one new measurement.")
            for side in ("Lower", "Upper")
        ),
        "Note",
    ]
    return Page((grid("Inverse prediction", headings, rows, sweep.held_sentence()),), controls, sweep.notices)


def _inverse_rows(scene: Scene, sweep: Sweep, text: str, y: float, group: str | None) -> list[list[Cell]]:
    x, scale = sweep.x, original_scale(scene.fit)
    assert x is not None
    lead = [Cell(text, y), *([Cell(group)] if group else [])]
    if scale.undo and isinstance(scale.node, Name):
        y = evaluate(scene.fit.sample.response_node, Table.of([Column.of_numbers(scale.node.name, [y])]))[0]
    low, high = x.values.min(), x.values.max()

    def cells(found: Inversion) -> list[Cell]:
        values = (found.x, *found.mean_interval, *found.observation_interval)
        digits = digits_for(found.x, (found.mean_interval[1] - found.mean_interval[0]) / 4)
        shown = [
            Cell(x.spell(v)) if x.kind == "date" and np.isfinite(v) else limit_cell(v, digits) for v in values
        ]
        return [*lead, *shown, Cell("" if low <= found.x <= high else "extrapolated")]

    solutions = invert(lambda at: scene.result.predictions(sweep.table(at, group)), y, low, high)
    return [cells(found) for found in solutions] or [
        [*lead, *[Cell.of(None)] * 5, Cell("the curve never has this value")]
    ]


def _has_numeric_predictor(fit: Fit) -> bool:
    return fit.mean is not None and bool(set(fit.mean.surface.columns) - categories_of(fit))


VIEWS = (
    View("Predict", "Predict", predict_page),
    View("Predict", "Inverse prediction", inverse_page, _has_numeric_predictor),
)
