"""Unknowns read off the curve, as table columns for the page and the export alike."""

from collections.abc import Callable
from dataclasses import astuple
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.inference.inverse import Inversion, invert
from engine.inference.new_weights import weight_rule
from engine.inference.prediction import Predictions, no_limits_reason
from engine.models.fitted import mean_of
from engine.models.response import positive_numbers
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.report.predicted import beside
from engine.report.scale import original_scale
from engine.report.scene import Scene
from engine.report.sweep import Sweep, sweep_of
from engine.table.expressions import evaluate, numbers_of
from engine.table.table import Column, Table
from engine.wording import percent

BANDS = ("mean", "observation")
NOTES = ("", "extrapolated", "not reached", "weight unknown")
NOT_REACHED = Inversion(np.nan, (np.nan, np.nan), (np.nan, np.nan))
MOST_UNKNOWNS = 5_000


def unknowns_sweep(scene: Scene) -> Sweep:
    return sweep_of(scene, "inverse", ("Solve for", "For each"), numbers_as_levels=False)


def unknowns(scene: Scene) -> Table:
    """The user's rows: first the measured response, then whatever labels them."""
    name, given = original_scale(scene.fit).title, scene.analysis.unknowns or Table((), 0)
    if name not in given:
        given = given.with_column(Column(name, "number", np.full(given.n_rows, np.nan)))
    if len(given.columns) == 1:
        label = "Label" if name == "Sample" else "Sample"
        given = given.with_column(Column(label, "category", np.full(given.n_rows, -1, np.int32)))
    if (weights := scene.model.weights) and weights not in (
        *given.names,
        *mean_of(scene.fit).surface.columns,
    ):
        given = given.with_column(Column(weights, "number", np.full(given.n_rows, np.nan)))
    return given.select([name, *given.names])


def solved_unknowns(scene: Scene) -> Table:
    """A row for each unknown, group and solution: the user's columns, then x, its four limits and a note."""
    sweep, given, level = unknowns_sweep(scene), unknowns(scene), percent(scene.model.level)
    if sweep.x is None or not sweep.continuous:
        raise Refusal("Choose a numeric predictor to solve for.")
    if given.n_rows > MOST_UNKNOWNS:
        raise Refusal(f"Inverse prediction takes up to {MOST_UNKNOWNS:,} rows at a time.")
    x, targets = sweep.x, numbers_of(given.columns[0])
    low, high, found = x.values.min(), x.values.max(), []
    modelled = evaluate(scene.fit.sample.response.node, given) if original_scale(scene.fit).undo else targets
    weigh, least = (
        _weighing(scene, x.name, given),
        0.0 if low >= 0 and scene.kind.log_x(scene.fit) else -np.inf,
    )
    for row in np.flatnonzero(~np.isnan(targets)):
        checkpoint(row / given.n_rows)
        for code, group in enumerate(sweep.groups):
            predict_at = partial(_predict, scene, sweep, group, weigh(int(row)))
            solutions = invert(predict_at, modelled[row], low, high, least) or [NOT_REACHED]
            found += [(row, code, *np.hstack(astuple(each))) for each in solutions]
    rows, codes, *results = np.array(found).reshape(-1, 7).T
    names = [x.name, *(f"{side} {level}, {band}" for band in BANDS for side in ("Lower", "Upper"))]
    beyond = (results[0] < low) | (results[0] > high)
    unweighted = np.isnan(results[3]) & ~np.isnan(results[1]) & (not no_limits_reason(scene.fit))
    notes = np.select([np.isnan(results[0]), beyond, unweighted], [2, 1, 3])
    added = [
        *(
            [Column(sweep.colour.name, "category", codes.astype(np.int32), sweep.colour.levels)]
            if sweep.colour
            else []
        ),
        *(Column(name, x.kind, values) for name, values in zip(names, results, strict=True)),
        Column("Note", "category", notes.astype(np.int32), NOTES),
    ]
    return beside(given.take(rows.astype(np.intp)), added)


def _weighing(scene: Scene, x: str, given: Table) -> Callable[[int], Callable[[Table], Table]]:
    """For an unknown's row, what weights it: by its own weight, else by its x, else with NaN."""
    name, rule = scene.model.weights, weight_rule(scene.fit, x)
    if not name or name in mean_of(scene.fit).surface.columns:
        return lambda row: lambda table: table
    own = positive_numbers(given, name)

    def by_own(row: int, table: Table) -> Table:
        return table.with_column(Column(name, "number", np.full(table.n_rows, own[row])))

    return lambda row: rule if rule and np.isnan(own[row]) else partial(by_own, row)


def _predict(
    scene: Scene, sweep: Sweep, group: str | None, weighted: Callable[[Table], Table], at: Floats
) -> Predictions:
    return scene.result.predictions(weighted(sweep.table(at, group)))
