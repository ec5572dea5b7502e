"""Means whose groups each have a variance of their own: Welch's t and F, and the test for needing them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.arrays import Floats
from engine.inference.means.grid import ReferenceGrid
from engine.inference.statistics import is_gaussian
from engine.inference.tails import chi_squared_p
from engine.models.fitted import mean_of
from engine.models.groups import group_places
from engine.problems import Refusal
from engine.wording import quoted

if TYPE_CHECKING:
    from engine.inference.result import Result

MOST_GROUPS = 100
LEAST_DF = 0.5  # of a group's residuals
DOUBTFUL_P, UNEQUAL_SIZES = 0.2, 1.5


@dataclass(frozen=True, eq=False)
class VarianceShares:
    """The covariance of the means as a sum of shares that were estimated independently."""

    covariances: Floats  # share by mean by mean
    df: Floats  # of each share

    def df_along(self, weights: Floats) -> Floats:
        """Welch and Satterthwaite's, for each row of weights."""
        variances = np.array([(weights @ each * weights).sum(axis=1) for each in self.covariances])
        return 1 / ((1 / self.df) @ (variances / variances.sum(axis=0)) ** 2)

    def f_test(self, weights: Floats, values: Floats) -> tuple[float, int, float]:
        """Johansen's F that these combinations are zero, and its df. For independent means it is Welch's."""
        shares = weights @ self.covariances @ weights.T
        inverse = np.linalg.pinv(shares.sum(axis=0), 1e-13, hermitian=True)
        shares = inverse @ shares
        traces = np.einsum("kii->k", shares)
        q = round(traces.sum())
        a = float((np.einsum("kij,kji->k", shares, shares) + traces**2) @ (1 / self.df)) / 2
        f = float(values @ inverse @ values) / (q + 2 * a - 6 * a / (q + 2))
        return f, q, q * (q + 2) / (3 * a) if a else np.inf


def no_welch_reason(result: Result, grid: ReferenceGrid) -> str:
    """Empty if the cells can each have their own variance."""
    fit = result.fit
    if fit.random or fit.design is None or not is_gaussian(fit) or fit.model.robust:
        return "Welch's form is for linear models by least squares, without random terms or robust errors."
    if grid.size > MOST_GROUPS:
        return f"Welch's form is limited to {MOST_GROUPS} groups."
    variances, df = cell_variances(result, grid)
    lacking = (df < LEAST_DF) | ~(variances > 1e-20 * mean_of(fit).dispersion)
    if (lacking := lacking & (grid.sizes > 0)).any():
        name = quoted(grid.names[np.argmax(lacking)])
        return f"Welch's form needs the scatter of each group, and {name} has none."
    return ""


def cell_variances(result: Result, grid: ReferenceGrid) -> tuple[Floats, Floats]:
    """Of the residuals in each cell, with their df. NaN where a cell has none."""
    influence = result.influence
    df = np.bincount(grid.cells, 1 - influence.leverage, grid.size).astype(float)
    squares = np.bincount(grid.cells, influence.pearson**2, grid.size)
    return squares / np.where(df >= LEAST_DF, df, np.nan), df


def equal_scatter_p(result: Result, grid: ReferenceGrid) -> float:
    """Bartlett's test. It also reacts to heavy tails, where Welch's form costs little."""
    variances, df = cell_variances(result, grid)
    variances, df = variances[variances > 0], df[variances > 0]
    if (q := len(df) - 1) < 1:
        return np.nan
    statistic = float(df @ np.log(np.average(variances, weights=df) / variances))
    return chi_squared_p(statistic / (1 + ((1 / df).sum() - 1 / df.sum()) / (3 * q)), q)


def pooling_is_doubtful(result: Result, grid: ReferenceGrid) -> bool:
    """With few rows a test at 5% misses scatter that spoils pooled intervals, above all in unequal groups."""
    sizes = grid.sizes[grid.sizes > 0]
    return bool(sizes.max() >= UNEQUAL_SIZES * sizes.min()) or equal_scatter_p(result, grid) < DOUBTFUL_P


def welch_shares(result: Result, grid: ReferenceGrid, gradient: Floats) -> VarianceShares:
    """A sandwich whose variances are those of the cells."""
    if reason := no_welch_reason(result, grid):
        raise Refusal(reason)
    variances, df = cell_variances(result, grid)
    table, surface = result.fit.sample.table, mean_of(result.fit).surface
    used, covariances = np.flatnonzero(variances > 0), []
    for cell in used:
        rows = np.flatnonzero(grid.cells == cell)
        weights = result.influence.information[rows]
        gram = surface.cross_products(table.take(rows), weights, weights)[0]
        covariances.append(variances[cell] * gradient @ gram @ gradient.T)
    return VarianceShares(np.array(covariances), df[used])


def part_shares(result: Result, gradient: Floats) -> VarianceShares:
    """Of groups that were fitted one by one, each of which has its own dimensions of the gradient."""
    fit, covariances, df = result.fit, [], []
    places = group_places(fit.sample.table[fit.model.group_columns[0]], [part.level for part in fit.parts])
    for place in np.unique(places):
        rows = fit.sample.table.take(np.flatnonzero(places == place))
        own = gradient * np.nan_to_num(mean_of(fit).surface.gradient(rows)).any(axis=0)
        covariances.append(own @ result.uncertainty.middle @ own.T)
        df.append(np.inf if result.uncertainty.intervals == "z" else fit.parts[place].df)
    return VarianceShares(np.array(covariances), np.array(df))
