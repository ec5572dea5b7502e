"""Unknowns read off the curve, as table columns for the page and the export alike."""

from dataclasses import astuple

import numpy as np

from engine.inference.inverse import Inversion, invert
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
NOTES = ("", "extrapolated", "not reached")
NOT_REACHED = Inversion(np.nan, (np.nan, np.nan), (np.nan, np.nan))
MOST_UNKNOWNS = 5_000


def unknowns_sweep(scene: Scene) -> Sweep:
    return sweep_of(scene, "inverse", ("Solve for", "For each"))


def unknowns(scene: Scene) -> Table:
    """The user's rows: first the measured response, then whatever labels them."""
    name, given = original_scale(scene.fit).title, scene.analysis.unknowns or Table((), 0)
    if name not in given:
        given = given.with_column(Column(name, "number", np.full(given.n_rows, np.nan)))
    if len(given.columns) == 1:
        label = "Label" if name == "Sample" else "Sample"
        given = given.with_column(Column(label, "category", np.full(given.n_rows, -1, np.int32)))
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
    for row in np.flatnonzero(~np.isnan(targets)):
        checkpoint(row / given.n_rows)
        for code, group in enumerate(sweep.groups):
            solutions = _solve(scene, sweep, group, modelled[row], low, high) or [NOT_REACHED]
            found += [(row, code, *np.hstack(astuple(each))) for each in solutions]
    rows, codes, *results = np.array(found).reshape(-1, 7).T
    names = [x.name, *(f"{side} {level}, {band}" for band in BANDS for side in ("Lower", "Upper"))]
    notes = np.select([np.isnan(results[0]), (results[0] < low) | (results[0] > high)], [2, 1])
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


def _solve(
    scene: Scene, sweep: Sweep, group: str | None, y: float, low: float, high: float
) -> list[Inversion]:
    return invert(lambda at: scene.result.predictions(sweep.table(at, group)), y, low, high)
