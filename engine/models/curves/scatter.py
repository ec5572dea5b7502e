"""A scatter for each group or measured column of one joint fit, by weighting its rows by its precision."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.operations import special
from engine.models.calibration import Calibration, Correction
from engine.models.curves.fitting import CurveFit, assemble, fit_setup, null_deviance
from engine.models.curves.layout import ParameterLayout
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


@dataclass(frozen=True, eq=False)
class Strata:
    """The sets of rows that each have a scatter of their own."""

    column: str
    labels: tuple[str, ...]
    codes: Callable[[Table], Integers]  # -1 for a row that is in none

    @staticmethod
    def of_groups(layout: ParameterLayout) -> "Strata":
        return Strata(str(layout.group), layout.levels, layout.codes)


def fit_with_own_scatters(
    model: CurveModel, setup: Setup, strata: Strata, first: Floats | None = None
) -> CurveFit:
    """Iteratively reweighted, from the rows' `first` precisions. A stratum's df are its rows less their
    leverages, as in REML."""
    sample, codes = setup.sample, strata.codes(setup.sample.table)
    fit = fit_setup(model, setup if first is None else _reweighted(setup, first))
    _check_strata(model, fit, strata)
    before: Floats = np.ones(len(strata.labels))
    settled = max(_SETTLED, 1e4 * setup.problem.function.accuracy)

    def weighted(setup: Setup, _: Floats) -> CurveFit:
        solution = bounded_least_squares(setup.problem, fit.estimates.values, EXACT)
        return assemble(model, setup, fit.match, fit.start, solution)

    for _ in range(_MOST_ROUNDS):
        df = np.bincount(codes, 1 - np.square(_whitened_gradient(fit)).sum(axis=1)).astype(float)
        each = (sample.y - fit.mean.fitted) ** 2 / fit.mean.family.variance(fit.mean.fitted)
        squares = np.bincount(codes, each * (1.0 if sample.weights is None else sample.weights)).astype(float)
        fit = with_group_scatter(setup, squares, df, weighted, strata)
        assert fit.scatter is not None
        if np.allclose(fit.scatter.precisions, before, rtol=settled, atol=0):
            break
        before = fit.scatter.precisions
    return fit


def _check_strata(model: CurveModel, fit: CurveFit, strata: Strata) -> None:
    """A stratum that the curve can pass through exactly would win an infinite weight."""
    codes, groups = strata.codes(fit.sample.table), fit.layout.codes(fit.sample.table)
    for code in np.flatnonzero(np.bincount(codes) <= fit.problem.free.sum()):
        rows = np.flatnonzero(codes == code)
        moving = fit.problem.free[np.unique(fit.layout.slots[groups[rows]])].sum()
        if fit.layout.measurements:  # a measured column need not depend on every parameter
            slopes = fit.mean_and_jacobian(fit.estimates.values, fit.sample.table.take(rows))[1]
            moving = slopes[:, fit.problem.free].any(axis=0).sum()
        if len(rows) <= moving:
            noun = "" if fit.layout.measurements else "The group "
            message = f"{noun}{quoted(strata.labels[code])} has too few rows for a scatter of its own."
            raise Refusal(message, Remedy("Pool the scatter", replace(model, scatter="pooled")))


def _reweighted(setup: Setup, precisions: Floats) -> Setup:
    """With each observation's weight multiplied by its precision."""
    sample = setup.sample
    groups = tuple(
        CurveData(rows.columns, rows.y, precisions[own] * (1.0 if rows.weights is None else rows.weights))
        for rows, own in zip(setup.problem.groups, members(setup), strict=True)
    )
    weights = precisions * (1.0 if sample.weights is None else sample.weights)
    return replace(
        setup, sample=replace(sample, weights=weights), problem=replace(setup.problem, groups=groups)
    )


def with_group_scatter(
    setup: Setup, squares: Floats, df: Floats, weighted: Weighted, strata: Strata | None = None
) -> CurveFit:
    """From the sum of squares and df of each stratum, by default of each group. A precision of 1 is that of
    the pooled variance."""
    sample, strata = setup.sample, strata or Strata.of_groups(setup.layout)
    codes, stated = strata.codes(sample.table), 1.0 if sample.weights is None else sample.weights
    exact = squares <= _EXACT * np.bincount(codes, stated * sample.y**2)
    with np.errstate(all="ignore"):
        precisions = np.where(exact, 1.0, squares.sum() / df.sum() / (squares / df))

    def of_rows(table: Table) -> Floats:
        return np.append(precisions, np.nan)[strata.codes(table)]

    reweighted = _reweighted(setup, precisions[codes])
    fit = weighted(reweighted, precisions)
    fit = replace(
        fit, scatter=GroupScatter(strata.column, precisions, of_rows, sample.weights, strata.labels)
    )
    likelihood = replace(
        fit.likelihood,
        maximum=_log_likelihood(setup, squares, codes),
        n_parameters=fit.estimates.rank + len(df),
        # Measured columns may differ in their units, so their squares add up only when weighted.
        null_deviance=partial(null_deviance, reweighted if setup.layout.measurements else setup),
        calibration=partial(_calibrate, fit, codes, df),
    )
    return replace(fit, likelihood=likelihood)


def _log_likelihood(setup: Setup, squares: Floats, codes: Integers) -> float | None:
    if setup.problem.family is not None:
        return None
    weights, each = setup.sample.weights, zip(squares, np.bincount(codes).tolist(), strict=True)
    total = sum(normal_log_likelihood(rss, n, None) for rss, n in each)
    return float(total + (0.0 if weights is None else np.log(weights).sum() / 2))


@np.errstate(all="ignore")
def _whitened_gradient(fit: CurveFit) -> Floats:
    """Rows by rank, with orthonormal columns."""
    weights = 1.0 if fit.sample.weights is None else fit.sample.weights
    information = np.broadcast_to(weights / fit.mean.family.variance(fit.mean.fitted), fit.sample.n)
    return np.nan_to_num(fit.mean.surface.gradient(fit.sample.table) * np.sqrt(information)[:, None])


@np.errstate(all="ignore")
def _calibrate(fit: CurveFit, codes: Integers, df: Floats) -> Calibration:
    """A parameter has Satterthwaite's df, and an allowance for the weights being estimates.

    A function of several parameters gets the widest of these corrections and that of the smallest group.
    """
    level, total, root = fit.model.level, fit.df_residual, np.nan_to_num(fit.estimates.root)
    gradient = _whitened_gradient(fit)
    units = root.T / np.linalg.norm(root, axis=1)
    shares, sensitivities = np.empty((2, len(df), len(root)))
    order = np.argsort(codes, kind="stable")
    for group, rows in enumerate(np.split(order, np.cumsum(np.bincount(codes))[:-1])):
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
    shared = np.unique(fit.layout.slots[0][fit.layout.slots[0] == fit.layout.slots[-1]])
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
