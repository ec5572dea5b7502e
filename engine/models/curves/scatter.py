"""A scatter for each group of one joint fit, by weighting each group's rows by its precision."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import special
from engine.models.calibration import Calibration, Correction
from engine.models.curves.fitting import CurveFit, assemble, fit_setup, null_deviance
from engine.models.curves.problem import CurveData
from engine.models.curves.setup import Setup, members
from engine.models.curves.spec import CurveModel
from engine.models.families import normal_log_likelihood
from engine.models.fitted import GroupScatter
from engine.numerics.least_squares import EXACT, bounded_least_squares
from engine.problems import Refusal, Remedy
from engine.table.table import Table
from engine.wording import quoted

_MOST_ROUNDS, _SETTLED = 50, 1e-7
_EXACT = 1e-28  # a group's sum of squares, as a share of its responses', that is only rounding

Weighted = Callable[[Setup, Floats], CurveFit]  # fits a setup that has been given the groups' precisions


def fit_with_shared_parameters(model: CurveModel, setup: Setup) -> CurveFit:
    """Iteratively reweighted. A group's df are its rows less their leverages, as in REML."""
    fit, places = fit_setup(model, setup), members(setup)
    _check_groups(model, setup)
    before: Floats = np.ones(len(places))

    def weighted(setup: Setup, _: Floats) -> CurveFit:
        solution = bounded_least_squares(setup.problem, fit.estimates.values, EXACT)
        return assemble(model, setup, fit.match, fit.start, solution)

    for _ in range(_MOST_ROUNDS):
        leverages = np.square(_whitened_gradient(fit)).sum(axis=1)
        df = np.array([len(rows) - leverages[rows].sum() for rows in places])
        squares = [
            setup.problem.only(rows).linearize(fit.estimates.values[slots]).rss
            for rows, slots in zip(setup.problem.groups, setup.layout.slots, strict=True)
        ]
        fit = with_group_scatter(setup, np.array(squares), df, weighted)
        assert fit.scatter is not None
        if np.allclose(fit.scatter.precisions, before, rtol=_SETTLED, atol=0):
            break
        before = fit.scatter.precisions
    return fit


def _check_groups(model: CurveModel, setup: Setup) -> None:
    """A group that the curve can pass through exactly would win an infinite weight."""
    counts = setup.problem.free[setup.layout.slots].sum(axis=1)
    for level, rows, n_free in zip(setup.layout.levels, setup.problem.groups, counts, strict=True):
        if rows.n <= n_free:
            message = f"The group {quoted(level)} has too few rows for a scatter of its own."
            raise Refusal(message, Remedy("Pool the scatter", replace(model, scatter="pooled")))


def with_group_scatter(setup: Setup, squares: Floats, df: Floats, weighted: Weighted) -> CurveFit:
    """From each group's sum of squares and df. A precision of 1 is that of the pooled variance."""
    sample, layout, groups = setup.sample, setup.layout, setup.problem.groups
    codes, stated = layout.codes(sample.table), 1.0 if sample.weights is None else sample.weights
    exact = squares <= _EXACT * np.bincount(codes, stated * sample.y**2)
    with np.errstate(all="ignore"):
        precisions = np.where(exact, 1.0, squares.sum() / df.sum() / (squares / df))

    def of_rows(table: Table) -> Floats:
        return np.append(precisions, np.nan)[layout.codes(table)]

    groups = tuple(
        CurveData(
            rows.columns, rows.y, np.full(rows.n, each) if rows.weights is None else each * rows.weights
        )
        for rows, each in zip(groups, precisions.tolist(), strict=True)
    )
    reweighted = replace(sample, weights=stated * precisions[codes])
    fit = weighted(
        replace(setup, sample=reweighted, problem=replace(setup.problem, groups=groups)), precisions
    )
    fit = replace(fit, scatter=GroupScatter(str(layout.group), precisions, of_rows, sample.weights))
    likelihood = replace(
        fit.likelihood,
        maximum=_log_likelihood(setup, squares),
        n_parameters=fit.estimates.rank + len(df),
        null_deviance=partial(null_deviance, setup),
        calibration=partial(_calibrate, fit, setup, df),
    )
    return replace(fit, likelihood=likelihood)


def _log_likelihood(setup: Setup, squares: Floats) -> float | None:
    if setup.problem.family is not None:
        return None
    each = zip(squares, setup.problem.groups, strict=True)
    return float(sum(normal_log_likelihood(rss, rows.n, rows.weights) for rss, rows in each))


@np.errstate(all="ignore")
def _whitened_gradient(fit: CurveFit) -> Floats:
    """Rows by rank, with orthonormal columns."""
    weights = 1.0 if fit.sample.weights is None else fit.sample.weights
    information = np.broadcast_to(weights / fit.mean.family.variance(fit.mean.fitted), fit.sample.n)
    return np.nan_to_num(fit.mean.surface.gradient(fit.sample.table) * np.sqrt(information)[:, None])


@np.errstate(all="ignore")
def _calibrate(fit: CurveFit, setup: Setup, df: Floats) -> Calibration:
    """A parameter has Satterthwaite's df, and an allowance for the weights being estimates.

    A function of several parameters gets the widest of these corrections and that of the smallest group.
    """
    level, total, root = fit.model.level, fit.df_residual, np.nan_to_num(fit.estimates.root)
    gradient = _whitened_gradient(fit)
    units = root.T / np.linalg.norm(root, axis=1)
    shares, sensitivities = np.empty((2, len(df), len(root)))
    for group, rows in enumerate(members(setup)):
        moves = gradient[rows] @ units
        shares[group] = np.square(moves).sum(axis=0)  # of each estimate's variance
        # Kackar and Harville's term: how far the estimate moves with this group's weight.
        sensitivities[group] = shares[group] - np.square(gradient[rows].T @ moves).sum(axis=0)

    def correction(own_df: float, inflation: float = 1.0) -> Correction:
        pooled, own = special("stdtrit")(np.array([total, own_df]), (1 + level) / 2)
        return Correction(float((pooled / own) ** 2 / inflation))

    # 4/df is Meier's first-order term, which alone covers 89% with groups of five rows. The higher ones were
    # chosen by simulating a shared slope in 2 to 12 groups of 3 to 30 rows.
    inflations = 1 + np.maximum(sensitivities, 0).T @ (4 / df + 20 / df**2 + 100 / df**3)
    # With a df or two, some group's scatter is tiny by chance, and that group takes all the weight.
    shared = np.unique(setup.layout.slots[0][setup.layout.slots[0] == setup.layout.slots[-1]])
    inflations[shared] += 1.5 * (len(df) - 1) * (shares.T**2 @ df**-4.0)[shared]
    own_df = 1 / (shares.T**2 @ (1 / df))
    parameters = {
        int(index): correction(own_df[index], inflations[index]) for index in np.flatnonzero(own_df > 0)
    }
    least = min([correction(df.min()), *parameters.values()], key=lambda each: each.slope)
    # Each further scatter costs a likelihood ratio test about one df (Bartlett's correction).
    bartlett = total / max(total - len(df) + 1, 1)
    comparison = Correction.for_estimated_scale(fit.sample.n, total, bartlett)
    return Calibration(total, wald=least.slope, profile=least, comparison=comparison, parameters=parameters)
