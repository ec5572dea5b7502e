"""Recognise a dose-response experiment in a table, before anything is fitted."""

import numpy as np

from engine.arrays import Floats
from engine.formula.tree import Name
from engine.models.curves.library import LIBRARY
from engine.models.curves.spec import CurveModel
from engine.models.variables import Variables
from engine.numerics.subsample import stratified_rows
from engine.table.roles import MOST_EXAMINED, SAMPLE, is_named, sampled_values, word_set
from engine.table.table import Column, Table

_FEWEST_DOSES, _MOST_DOSES = 5, 48
_LEAST_RANGE = 30  # of the highest dose over the lowest
_STRAIGHT = 0.98  # the R² from which a line will do
_EXAMINED_GROUPS, _EXAMINED_ROWS = 24, 20_000
_HILL_SLOPES = np.array([0.5, 0.7, 1, 1.4, 2, 4])
REPLICATE_WORDS = word_set("replicate rep repeat trial row well")
_SUBSTRATE_WORDS = word_set("substrate")


def dose_response_model(table: Table, variables: Variables) -> CurveModel | None:
    """A four-parameter logistic for each series, if x is a dilution series and the response levels off.

    Where x is named as a substrate, it is the Michaelis-Menten curve.
    """
    numeric = [name for name in variables.predictors if table[name].kind != "category"]
    if not numeric:  # a category of few levels can be the likelier predictor
        others = (each for each in table.columns[:MOST_EXAMINED] if Name(each.name) != variables.response)
        numeric = [
            each.name for each in others if each.kind == "number" and is_log_spaced(sampled_values(each))
        ]
    if len(numeric) != 1 or not isinstance(variables.response, Name) or variables.response.name not in table:
        return None
    x, y = table[numeric[0]], table[variables.response.name]
    if x.kind != "number" or y.kind != "number" or not is_log_spaced(sampled_values(x)):
        return None
    few = _examined_rows(table)
    named = [few[name] for name in variables.predictors if name != x.name]
    group = _series_column(few[x.name], named or [each for each in few.columns if not _is_replicate(each)])
    series = _series(few[x.name], few[y.name], group)
    n_straight = sum(_unexplained(doses[None], response)[0] < 1 - _STRAIGHT for doses, response in series)
    if sum(_is_sigmoid(*each) for each in series) <= n_straight:
        return None
    formula = four_parameter_logistic(table, x.name, y.name)
    if is_named(x, _SUBSTRATE_WORDS) or x.name.startswith("[S]"):
        saturation = next(curve for curve in LIBRARY if curve.names == ("Vmax", "Km"))
        formula = saturation.formula(variables.response, x.name, table.names)
    return CurveModel(formula=formula, group=group.name if group else None)


def four_parameter_logistic(table: Table, x: str, y: str) -> str:
    """Its equation, with an IC50 if the response falls."""
    few = table.select([x, y]).take(stratified_rows(table.n_rows, _EXAMINED_ROWS))
    known = ~(few[x].missing | few[y].missing)
    ranks = np.unique(few[x].values[known], return_inverse=True)[1]
    falls = known.any() and (ranks - ranks.mean()) @ few[y].values[known] < 0
    names = {"bottom", "top", "hill", "ic50" if falls else "ec50"}
    curve = next(curve for curve in LIBRARY if curve.listed and set(curve.names) == names)
    return curve.formula(Name(y), x, table.names)


def is_log_spaced(x: Floats) -> bool:
    """Whether the values, but for a blank, rise by like factors, as 1, 3, 10, 30 do."""
    doses = np.unique(x[x != 0])
    if not _FEWEST_DOSES <= len(doses) <= _MOST_DOSES or not 0 < doses[0] <= doses[-1] / _LEAST_RANGE:
        return False
    steps = np.diff(np.log(doses))
    usual = np.median(steps)
    return bool(usual > np.log(1.3) and np.mean(np.abs(steps / usual - 1) < 0.45) >= 0.7)


def _examined_rows(table: Table) -> Table:
    """Of a large table, whole series from among its many, in whatever order its rows come."""
    if table.n_rows <= _EXAMINED_ROWS:
        return table
    series = (each for each in table.columns if 0 < len(each.levels) <= table.n_rows / _FEWEST_DOSES)
    rows = np.arange(table.n_rows)
    if finest := max(series, key=lambda column: len(column.levels), default=None):
        rows = rows[finest.values <= max(len(finest.levels) * _EXAMINED_ROWS // len(rows), _EXAMINED_GROUPS)]
    return table.take(rows[stratified_rows(len(rows), _EXAMINED_ROWS)])


def _is_replicate(column: Column) -> bool:
    return is_named(column, REPLICATE_WORDS)


def _series_column(x: Column, columns: list[Column]) -> Column | None:
    """The finest category whose levels mostly have a series of doses each."""

    def has_series(column: Column) -> bool:
        known = ~(x.missing | column.missing)
        doses, places = np.unique(x.values[known], return_inverse=True)
        pairs = np.unique(column.values[known].astype(np.int64) * len(doses) + places)
        counts = np.unique(pairs // max(len(doses), 1), return_counts=True)[1]
        return len(counts) > 1 and bool(np.median(counts) >= _FEWEST_DOSES)

    categories = [column for column in columns if column.kind == "category"][:MOST_EXAMINED]
    return max(filter(has_series, categories), key=lambda column: len(column.levels), default=None)


def _series(x: Column, y: Column, group: Column | None) -> list[tuple[Floats, Floats]]:
    """The doses and responses of the first few groups."""
    known = np.isfinite(x.values) & np.isfinite(y.values) & (x.values >= 0)
    codes = np.zeros(len(known), int) if group is None else group.values
    members = (np.flatnonzero(known & (codes == code)) for code in np.unique(codes)[:_EXAMINED_GROUPS])
    few = (rows[stratified_rows(len(rows), SAMPLE // 4)] for rows in members if len(rows) > _FEWEST_DOSES)
    return [(x.values[rows], y.values[rows]) for rows in few if x.values[rows].any()]


@np.errstate(all="ignore")
def _unexplained(predictors: Floats, y: Floats) -> Floats:
    """1 - R² of the line on each row of `predictors`."""
    centred, y = predictors - predictors.mean(axis=1, keepdims=True), y - y.mean()
    return 1 - np.nan_to_num((centred @ y) ** 2 / ((centred**2).sum(axis=1) * (y @ y)))


@np.errstate(all="ignore")
def _is_sigmoid(x: Floats, y: Floats) -> bool:
    """Whether the best logistic on a grid has its middle among the doses, and clearly beats a line."""
    low, high = x[x > 0].min(), x.max()
    middles = np.geomspace(low / 10, high * 10, 40)
    shapes = 1 / (1 + (middles[:, None, None] / x) ** _HILL_SLOPES[:, None])
    left = _unexplained(shapes.reshape(-1, len(x)), y).reshape(len(middles), -1).min(axis=1)
    line, best = _unexplained(x[None], y)[0], left.min()
    f = (line - best) / 2 / (best / (len(x) - 4))
    return bool(low < middles[left.argmin()] < 2 * high and best < 0.3 and line > 1 - _STRAIGHT and f > 8)
