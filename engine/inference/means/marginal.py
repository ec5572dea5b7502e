"""Average marginal effects: what a predictor does to the mean, averaged over the rows as they are."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.inference.means.adjusted import Estimated, wald_table
from engine.inference.means.grid import Levels, categories_of, nudged
from engine.inference.means.multiplicity import UNADJUSTED
from engine.models.fitted import Fit, mean_of
from engine.numerics.scaling import unit_rows
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.table import Table

if TYPE_CHECKING:
    from engine.inference.result import Result

MOST_EFFECTS = 200


def marginal_effects(result: Result) -> Estimated:
    """In the units of the response: per unit of a number, and for each level against the reference."""
    fit, uncertainty = result.fit, result.uncertainty
    if not fit.joint or not mean_of(fit).surface.columns:
        raise Refusal("Marginal effects need predictors, and one joint fit of all the rows.")
    names, found = zip(*_effects(fit), strict=True)
    values, gradient = np.array(found)[:, 0], np.array(found)[:, 1:]
    gradient, exponents = unit_rows(gradient)
    se = np.ldexp(np.sqrt(np.abs((gradient @ uncertainty.middle * gradient).sum(axis=1))), exponents)
    if fit.separated:  # the delta method would take the rows that are predicted with certainty at their word
        se[:] = np.nan
    if uncertainty.clusters:
        se[~uncertainty.clusters.has_variance(gradient)] = np.nan
    with np.errstate(divide="ignore", invalid="ignore"):
        df = uncertainty.df_along(np.nan_to_num(gradient))
    return wald_table(result, names, fit.units.to_response(values), fit.units.to_response(se), df, UNADJUSTED)


def _effects(fit: Fit) -> Iterator[tuple[str, Floats]]:
    table, categories = fit.sample.table.select(mean_of(fit).surface.columns), categories_of(fit)
    factors = {
        each.name: Levels.of(each)
        for each in table.columns
        if each.name in categories or ((each.values == 0) | (each.values == 1)).all()
    }
    if sum(len(factors[name].labels) - 1 if name in factors else 1 for name in table.names) > MOST_EFFECTS:
        raise Refusal(f"Marginal effects are limited to {MOST_EFFECTS} numbers and levels.")
    for name in table.names:
        if not (levels := factors.get(name)):
            high, low, step = nudged(table, name, table)
            yield name, _average(fit, high, 1 / step) - _average(fit, low, 1 / step)
            continue
        averages = {
            label: _average(fit, table.with_column(levels.values.take(np.full(table.n_rows, code))), 1.0)
            for code, label in enumerate(levels.labels)
        }
        reference = fit.model.labels.get(name, "")
        first = averages.pop(reference := reference if reference in averages else levels.labels[0])
        yield from ((f"{name}: {label} - {reference}", each - first) for label, each in averages.items())


@np.errstate(all="ignore")
def _average(fit: Fit, table: Table, factors: Floats | float) -> Floats:
    """Of each row's mean times its factor, and then its gradient."""
    checkpoint()
    mean = mean_of(fit).working
    eta = np.where(
        mean.surface.estimable(table), fit.units.of_predictor(mean.surface.predictor(table)), np.nan
    )
    mu = mean.link.mean(eta)
    gradient = mean.surface.moments(table, factors * mean.link.slope(eta, mu))
    return np.append(np.sum(factors * mu), gradient) / table.n_rows
