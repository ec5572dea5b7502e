"""Put the rows of a fit on a sweep's axis."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, Sides
from engine.formula.spelling import display
from engine.inference.means.grid import categories_of
from engine.models.censoring import values_and_sides
from engine.models.fitted import Fit, mean_of
from engine.report.arrows import with_arrows
from engine.report.content import Axis, Layer, Points
from engine.report.grouping import is_binary
from engine.report.scale import Scale
from engine.report.scene import Scene
from engine.report.sweep import Sweep
from engine.table.categories import codes_among
from engine.table.table import Table

DODGE = 0.7  # the width over which colours stand side by side at one level
GOLDEN = 0.6180339887


@dataclass(frozen=True, eq=False)
class PlottedRows:
    table: Table
    positions: Integers
    response: Floats
    predictor: Floats
    sides: Sides | None = None  # where some responses are only limits

    def fitted(self, fit: Fit) -> Floats:
        with np.errstate(all="ignore"):
            return mean_of(fit).link.mean(self.predictor)

    def take(self, places: Integers) -> "PlottedRows":
        table, sides = self.table.take(places), None if self.sides is None else self.sides[places]
        return PlottedRows(
            table, self.positions[places], self.response[places], self.predictor[places], sides
        )

    def marked(self, layers: list[Layer], scale: Scale | None = None) -> list[Layer]:
        """Layers of these rows, with the censored ones as arrows. A falling scale turns them round."""
        sides = self.sides
        if sides is not None and scale and scale.undo:
            falls = scale(self.response + 1e-6 * (np.abs(self.response) + 1e-3)) < scale(self.response)
            sides = np.where(falls, -sides, sides)
        return with_arrows(layers, self.positions, sides)


def used_rows(fit: Fit) -> PlottedRows:
    return PlottedRows(
        fit.sample.table, fit.sample.rows, fit.sample.y, mean_of(fit).predictor, fit.sample.sides
    )


def used_points(fit: Fit, x: Floats, y: Floats, faint: bool = False) -> list[Layer]:
    """The rows used, at these places. Each of several measured columns has its colour."""
    rows, response = used_rows(fit), fit.sample.response
    if (measured := response.measured(rows.table)) is None:
        return rows.marked([Points("rows", x, y, rows.positions, faint=faint)])
    layers = []
    for part, label in enumerate(map(display, response.parts)):
        own = np.flatnonzero(measured == part)
        points = Points("rows", x[own], y[own], rows.positions[own], label, part, series=label)
        layers += rows.take(own).marked([points])
    return layers


def excluded_rows(scene: Scene) -> PlottedRows | None:
    return placeable_rows(scene, scene.document.excluded)


def placeable_rows(scene: Scene, positions: Integers) -> PlottedRows | None:
    """Those of these rows that the model can predict: complete, and of levels that it has seen."""
    if not len(positions):
        return None
    fit, known = scene.fit, scene.fit.sample.table
    given = scene.table.select(name for name in known.names if name in scene.table).take(positions)
    table, places = fit.sample.response.stacked(given)
    positions = positions[places]
    placeable = np.ones(len(positions), bool)
    categories = categories_of(fit)
    for column in table.select(mean_of(fit).surface.columns).columns:
        placeable &= ~column.missing
        if column.name in categories:
            placeable &= np.isin(column.values, np.unique(known[column.name].values))
    if not placeable.any():
        return None
    table = table.take(np.flatnonzero(placeable))
    response, sides = fit.sample.response.values(table), None
    if fit.model.fits_censored:
        response, sides = values_and_sides(fit.sample.response.node, table)
    response = np.where(np.isfinite(response), response, np.nan)
    return PlottedRows(table, positions[placeable], response, mean_of(fit).surface.predictor(table), sides)


def rows_are_moved(fit: Fit, sweep: Sweep) -> bool:
    """A 0/1 outcome means nothing at any other height, and infinite estimates would move rows anywhere."""
    return sweep.moves_rows and not is_binary(fit.sample.y) and not fit.separated


def response_axis(fit: Fit, sweep: Sweep, scale: Scale) -> Axis:
    response, table = fit.sample.response, fit.sample.table
    if mean_of(fit).family.proportions and is_binary(fit.sample.y):
        plain = response.title in table
        return Axis(f"P({response.title} = 1)" if plain else response.title, limits=(0.0, 1.0))
    dated = response.name in table and table[response.name].kind == "date"
    # In the title, since an exported figure has no caption to say so.
    return Axis(scale.title + ", adjusted" * rows_are_moved(fit, sweep), "date" if dated else "number")


def held_caption(fit: Fit, sweep: Sweep) -> str:
    """What is held, and what that does to the rows."""
    sentences = [sweep.held_sentence()]
    if sweep.colour is not None and sweep.colour.values is not None:
        sentences.append(f"Rows take the colour of the nearest {sweep.colour.name}.")
    if rows_are_moved(fit, sweep):
        sentences.append("Rows are adjusted to these values (partial residuals).")
    elif sweep.moves_rows:
        sentences.append("Rows are drawn as observed.")
    return " ".join(filter(None, sentences))


def partial_responses(fit: Fit, sweep: Sweep, rows: PlottedRows) -> Floats:
    """Each response as it would be at the held values, keeping its residual."""
    if not rows_are_moved(fit, sweep):
        return rows.response
    mean = mean_of(fit)
    link, held = mean.link, mean.surface.predictor(sweep.rows_as_held(rows.table))
    with np.errstate(all="ignore"):
        own = rows.fitted(fit)
        residual = rows.response - own
        if mean.family.proportions and link.name not in ("identity", "log"):
            return link.mean(held + residual / link.slope(rows.predictor, own))
        there = link.mean(held)
        if mean.family.normal or link.name == "identity":
            return there + residual
        return there + residual * (there / own)


def slot_width(sweep: Sweep) -> float:
    """The room of one colour at one level."""
    return DODGE / len(sweep.groups)


def dodge(sweep: Sweep, group: int | Integers) -> float | Floats:
    return (group - (len(sweep.groups) - 1) / 2) * slot_width(sweep) if sweep.levels else 0.0


def group_codes(sweep: Sweep, rows: PlottedRows) -> Integers:
    if sweep.colour is None:
        return np.zeros(len(rows.positions), np.intp)
    return sweep.colour.codes(rows.table)


def with_curves(sweep: Sweep, rows: PlottedRows) -> PlottedRows:
    """Without the rows of the groups that are not drawn."""
    drawn = sweep.drawn(rows.table)
    return rows if drawn is None else rows.take(np.flatnonzero(drawn))


def row_places(sweep: Sweep, rows: PlottedRows, jitter: bool = True) -> Floats:
    if sweep.x is None:
        return rows.positions + 1.0
    if sweep.continuous:
        return sweep.places(rows.table[sweep.x.name].values)
    places = codes_among(rows.table[sweep.x.name], sweep.levels) + dodge(sweep, group_codes(sweep, rows))
    # The jitter follows from the row's number, so that a point stays put through refits.
    return places + jitter * ((rows.positions * GOLDEN) % 1 - 0.5) * 0.6 * slot_width(sweep)


def excluded_points(rows: PlottedRows, x: Floats, y: Floats) -> Points:
    return Points("excluded", x, y, rows.positions, "Excluded", "muted", hollow=True)


def row_points(
    sweep: Sweep, rows: PlottedRows, y: Floats, label: str = "", jitter: bool = True
) -> list[Points]:
    """One layer for each colour."""
    x = row_places(sweep, rows, jitter)
    if sweep.colour is None:
        return [Points("rows", x, y, rows.positions, label)]
    codes = group_codes(sweep, rows)
    members = (np.flatnonzero(codes == code) for code in range(len(sweep.groups)))
    return [
        Points(
            "rows",
            x[inside],
            y[inside],
            rows.positions[inside],
            sweep.group_label(code),
            sweep.colour_of(code),
            series=sweep.series(code),
        )
        for code, inside in enumerate(members)
    ]
