"""Fit a system as a curve, with a scatter for each measured column."""

from dataclasses import replace

import numpy as np

from engine.arrays import Integers, Mask
from engine.models.curves.fitting import CurveFit
from engine.models.curves.kind import fit_by_scatter
from engine.models.curves.scatter import Strata, fit_with_own_scatters
from engine.models.curves.setup import Setup, set_up
from engine.models.curves.spec import CurveModel
from engine.models.curves.systems.checks import check_dates, check_runs
from engine.models.curves.systems.measurements import Measurements
from engine.problems import Refusal, Remedy
from engine.table.table import Table


def fit_system(table: Table, model: CurveModel, keep: Mask | None) -> CurveFit:
    setup = set_up(table, model, keep)
    check_dates(model, setup)
    check_runs(setup)
    response = setup.sample.response
    if not isinstance(response, Measurements):
        return fit_by_scatter(table, model, setup)
    if model.scatter == "pooled" or model.weighting == "sd":
        return fit_by_scatter(table, model, setup, apart=False)
    if setup.sample.n_censored or model.errors != "normal":
        message = "A scatter for each measured column needs normal errors, and values that are not censored."
        raise Refusal(
            f"{message} Pool it only if the columns are alike.",
            Remedy("Pool the scatter", replace(model, scatter="pooled")),
        )
    strata = _strata(model, setup, response)
    # At first each column counts by its own spread, so that its unit does not matter.
    y, measured = setup.sample.y, response.measured(setup.sample.table)
    weights = np.ones(len(y)) if setup.sample.weights is None else setup.sample.weights
    sizes = []
    for mine in measured == np.arange(len(response.nodes))[:, None]:
        level = np.abs(y[mine]).mean() or 1.0
        variance = setup.problem.family.variance(np.array(level)) if setup.problem.family else 1.0
        sizes.append((y[mine].var() or level**2) * weights[mine].mean() / variance)
    return fit_with_own_scatters(model, setup, strata, 1 / np.array(sizes)[measured])


def _strata(model: CurveModel, setup: Setup, response: Measurements) -> Strata:
    """The measured columns; within each group, where groups have their own scatter."""
    layout, labels = setup.layout, response.labels
    if not model.separate_scatter or len(layout.levels) == 1:
        return Strata(response.column, labels, response.measured)
    names = [f"{label} in {level}" for level in layout.levels for label in labels]

    def cells(table: Table) -> Integers:
        groups, measured = layout.codes(table), response.measured(table)
        return np.where((groups < 0) | (measured < 0), -1, groups * len(labels) + measured)

    used = np.unique(cells(setup.sample.table))
    places = np.full(len(names) + 1, -1)
    places[used] = np.arange(len(used))
    column = f"{response.column} and {layout.group}"
    return Strata(column, tuple(names[each] for each in used), lambda table: places[cells(table)])
