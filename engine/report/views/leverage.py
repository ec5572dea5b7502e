"""The Leverage tab: how hard each x pulls on the fit, and which rows use that pull."""

import numpy as np

from engine.arrays import Floats
from engine.inference.influence import largest
from engine.inference.prediction import Predictions, predict
from engine.inference.statistics import is_gaussian
from engine.models.fitted import Fit, mean_of
from engine.report.content import Axis, Block, Cell, Colour, Facts, Figure, Layer, Line, Page, Points, Rule
from engine.report.points import row_points, used_rows
from engine.report.scene import Scene, View, has_mean
from engine.report.sweep import AVERAGED, Sweep, sweep_of
from engine.report.tables import fact, grid

KEY = "leverage"
LISTED_ROWS = 10
MOST_DFBETAS = 8


def _facts(fit: Fit, sweep: Sweep, drawn: Floats, average: float) -> Facts:
    over = "over 100 evenly spaced values of x" if sweep.continuous else "over the levels"
    facts = (
        fact("Minimum", float(np.nanmin(drawn)), "The lowest leverage drawn, of a row or of the curve.", 3),
        fact("Maximum", float(np.nanmax(drawn)), "The highest leverage drawn, of a row or of the curve.", 3),
        fact("Average over x", average, f"The mean of the curve {over}.", 3),
        fact(
            "Rows' mean, p/n",
            fit.estimates.rank / fit.sample.n,
            "The rows' own leverages always average parameters / rows.",
            3,
        ),
    )
    return Facts("statistics", "", facts)


def leverage_page(scene: Scene) -> Page:
    fit, sweep = scene.fit, sweep_of(scene, KEY)
    own = scene.result.influence.leverage
    values = sweep.grid()
    # By the delta method, whose limits are made of the parts that this page shows.
    curves = [
        predict(scene.fit, scene.result.uncertainty, sweep.table(values, group)) for group in sweep.groups
    ]
    along = np.array([curve.leverage[AVERAGED if sweep.continuous else slice(None)] for curve in curves])
    along = along[np.isfinite(along)] if np.isfinite(along).any() else np.array([np.nan])
    layers: list[Layer] = [
        *row_points(sweep, used_rows(fit), own, "Rows", jitter=False),
        Rule("average", "y", float(along.mean()), "Average over x"),
    ]
    if sweep.continuous:
        layers += [
            Line(
                "curve",
                sweep.places(values),
                curve.leverage,
                sweep.group_label(index) or "Leverage at x",
                sweep.colour_of(index),
                series=sweep.series(index),
            )
            for index, curve in enumerate(curves)
        ]
    drawn = np.concatenate([own, *(curve.leverage for curve in curves if sweep.continuous)])
    caption = sweep.held_sentence()
    if sweep.moves_rows or fit.model.weight_columns or fit.model.x_weighting:
        caption += " Each row has its own leverage, so it need not lie on the curve."
    blocks: list[Block] = [
        _facts(fit, sweep, drawn, float(along.mean())),
        Figure(KEY, "Leverage", sweep.axis(), Axis("Leverage h"), tuple(layers), caption.strip()),
    ]
    if is_gaussian(fit) and sweep.x is not None:
        blocks.append(_components(scene, sweep, curves[0]))
    return Page(tuple(blocks), sweep.controls, sweep.notices)


def _components(scene: Scene, sweep: Sweep, curve: Predictions) -> Figure:
    x = sweep.places(sweep.grid())
    total = (curve.predict_upper - curve.fit) / scene.result.uncertainty.critical
    parts: list[tuple[str, str, Floats, Colour]] = [
        ("observation", "New observation, σ√(1+h)", total, 1),
        ("scatter", "Scatter, σ", np.sqrt(np.maximum(total - curve.se, 0)) * np.sqrt(total + curve.se), 2),
        ("mean", "Mean, σ√h", curve.se, 0),
    ]
    layers: list[Layer] = [
        Line(part, x, y, label, colour) if sweep.continuous else Points(part, x, y, None, label, colour)
        for part, label, y, colour in parts
    ]
    caption = f"For {sweep.colour.name} = {sweep.groups[0]}." if sweep.colour else ""
    y_axis = Axis(
        "Standard error",
        limits=(0.0, 1.08 * float(np.nanmax(total))) if np.nanmax(total, initial=0) > 0 else None,
    )
    return Figure(
        "components", "Components of prediction error", sweep.axis(), y_axis, tuple(layers), caption
    )


def influence_page(scene: Scene) -> Page:
    fit, influence = scene.fit, scene.result.influence
    rows, cooks = fit.sample.rows, influence.cooks
    sizes = np.sqrt(np.nan_to_num(cooks) / max(float(np.nanmax(cooks, initial=0)), 1e-300))
    layers = (
        Rule("lower", "y", -2),
        Rule("upper", "y", 2),
        Rule("high-leverage", "x", 2 * float(influence.leverage.mean())),
        Points("rows", influence.leverage, influence.studentized, rows, sizes=sizes),
    )
    caption = "Area shows Cook's distance. Lines mark ±2 and twice the mean leverage."
    residual = "Quantile residual" if fit.outcome else "Studentized residual"
    if fit.random:
        caption += " Leverage counts the random effects too, and Cook's distance only the fixed effects."
    bubbles = Figure("influence", "Influence", Axis("Leverage h"), Axis(residual), layers, caption)
    by_row = Figure(
        "cooks",
        "Cook's distance",
        Axis("Row", whole=True),
        Axis("Cook's distance"),
        (Points("rows", rows + 1.0, cooks, rows),),
    )
    return Page((bubbles, by_row, _influence_grid(scene)))


def _influence_grid(scene: Scene) -> Block:
    fit, influence = scene.fit, scene.result.influence
    places = influence.most_influential(LISTED_ROWS)
    dfbetas = influence.dfbetas(places)
    shown = np.sort(largest(np.abs(np.nan_to_num(dfbetas)).max(axis=0), MOST_DFBETAS))
    exact = is_gaussian(fit) and mean_of(fit).link.name == "identity" and not fit.random
    one_step = "" if exact else " A one-step approximation."
    of_mean = (
        ("Leverage", "The share of the row's fitted value that comes from its own response."),
        ("Studentized", f"The residual in standard deviations of the fit without this row.{one_step}"),
    )
    of_outcome = (
        ("Leverage", "The row's share of the information about the estimates."),
        ("Quantile residual", "Where the response falls in its fitted distribution, on the normal scale."),
    )
    headings = [
        "Row",
        *(of_outcome if fit.outcome else of_mean),
        ("Cook's D", f"How far all estimates move without this row; above 0.5 is large.{one_step}"),
        ("DFFITS", f"How many standard errors the row moves its own fitted value.{one_step}"),
        *(
            (
                f"DFBETAS {fit.estimates.names[index]}",
                f"How many standard errors the row moves this estimate.{one_step}",
            )
            for index in shown
        ),
    ]
    columns = np.column_stack(
        [getattr(influence, name)[places] for name in ("leverage", "studentized", "cooks", "dffits")]
    )
    rows = [
        [Cell(str(row + 1), row + 1), *(Cell.of(round(value, 8), 3) for value in (*values, *betas[shown]))]
        for row, values, betas in zip(fit.sample.rows[places].tolist(), columns, dfbetas, strict=True)
    ]
    return grid("influence", "The most influential rows", headings, rows)


def _has_leverage_curve(fit: Fit) -> bool:
    """With an `Outcome`, a row's leverage can depend on its response, so it is no function of x."""
    return has_mean(fit) and not fit.outcome


VIEWS = (
    View("leverage", "Leverage", leverage_page, _has_leverage_curve),
    View("leverage.influence", "Influence", influence_page, _has_leverage_curve),
    View("leverage", "Influence", influence_page, lambda fit: bool(fit.outcome)),
)
