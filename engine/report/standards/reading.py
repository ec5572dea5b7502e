"""Find the unknowns among the table's rows, and read them off the curve of their group."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.means.grid import categories_of
from engine.inference.new_weights import weight_rule
from engine.inference.replicates import replicate_groups
from engine.inference.standard_curve import StandardCurve
from engine.inference.statistics import has_normal_errors
from engine.models.fitted import Fit, mean_of
from engine.models.response import positive_numbers
from engine.report.scene import Scene
from engine.table.expressions import evaluate
from engine.table.table import Column, Table


@dataclass(frozen=True, eq=False)
class Readings:
    estimate: Floats
    lower: Floats
    upper: Floats
    flag: list[str]  # empty, below, above, ambiguous or no-curve


def standards_x(fit: Fit) -> str | None:
    """The only numeric predictor of a fit with independent normal errors."""
    if fit.mean is None or not has_normal_errors(fit) or fit.random or len(fit.sample.response.parts) > 1:
        return None
    names = list(set(fit.mean.surface.columns) - categories_of(fit))
    return names[0] if len(names) == 1 and fit.sample.table[names[0]].kind == "number" else None


def group_names(fit: Fit) -> list[str]:
    """The columns that tell one curve from another."""
    return [name for name in mean_of(fit).surface.columns if name != standards_x(fit)]


def responses(scene: Scene, rows: Integers) -> Floats:
    """On the model's scale."""
    return evaluate(scene.fit.sample.response.node, scene.table.take(rows))


def unknown_rows(scene: Scene) -> Integers:
    """The rows with a response and no x, but for those that the user has left out."""
    if not scene.fit.sample.n_dropped or (x := standards_x(scene.fit)) is None:
        return np.empty(0, np.intp)
    keep, missing = scene.document.kept_rows(), scene.table[x].empty
    rows = np.flatnonzero(missing if keep is None else missing & keep)
    return rows[np.isfinite(responses(scene, rows))]


def curves_for(scene: Scene, rows: Integers) -> Iterator[tuple[Integers, Integers]]:
    """For each group that has standards: its places among these rows, and among the fit's."""
    both = np.concatenate([rows, scene.fit.sample.rows])
    codes = replicate_groups([scene.table[name].values[both] for name in group_names(scene.fit)], len(both))
    ours, fitted = codes[: len(rows)], codes[len(rows) :]
    for code in np.intersect1d(ours, fitted):
        yield np.flatnonzero(ours == code), np.flatnonzero(fitted == code)


def curve_of(scene: Scene, standards: Integers, weight: float = np.nan) -> StandardCurve:
    """Through the fit's rows at these places. Without a `weight`, the weights column is continued along x."""
    fit, mean, x = scene.fit, mean_of(scene.fit), standards_x(scene.fit) or ""
    name = fit.model.weights
    rule = weight_rule(fit, x) if np.isnan(weight) or name == x else None

    def table(at: Floats) -> Table:
        rows = fit.sample.table.take(np.full(len(at), standards[0]))
        if name:
            rows = rows.with_column(Column(name, "number", np.full(len(at), weight)))
        return rows.with_column(Column(x, "number", at))

    @np.errstate(all="ignore")
    def mean_at(at: Floats) -> Floats:
        return mean.link.mean(mean.surface.predictor(table(at)))

    return StandardCurve(
        mean_at,
        lambda at: scene.result.predictions(rule(table(at)) if rule else table(at)),
        fit.sample.table[x].values[standards],
    )


def read_samples(scene: Scene, samples: Sequence[Integers] | Integers) -> Readings:
    """Each sample is the rows of its replicates, whose mean response is read off the curve."""
    rows, sizes = np.concatenate(list(samples)), np.array([len(each) for each in samples])
    codes = np.repeat(np.arange(len(sizes)), sizes)
    y = np.bincount(codes, responses(scene, rows)) / sizes
    weight, variances = np.nan, np.ones(len(rows))
    if (name := scene.model.weights) and np.isfinite(own := positive_numbers(scene.table, name)[rows]).all():
        weight = float(np.median(own))
        variances = scene.model.precision(np.array([weight])) / scene.model.precision(own)
    replicates = sizes**2 / np.bincount(codes, variances)
    found, flags = np.full((3, len(y)), np.nan), np.full(len(y), "no-curve", object)
    for places, standards in curves_for(scene, rows[np.cumsum(sizes) - 1]):
        curve = curve_of(scene, standards, weight)
        x, flags[places] = curve.solve(y[places])
        if np.isfinite(x).any():
            found[:, places] = x, *curve.limits(x, y[places], replicates[places])
    return Readings(found[0], found[1], found[2], flags.tolist())
