"""Adjusted means or slopes, and the estimate, test and interval of any combination of them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.spelling import split_names
from engine.formula.tree import Apply
from engine.inference.means.grid import ReferenceGrid, categories_of
from engine.inference.means.multiplicity import UNADJUSTED, Multiplicity
from engine.inference.means.welch import VarianceShares, part_shares, welch_shares
from engine.inference.predictive import mean_at
from engine.lazy import lazy
from engine.models.fitted import Fit, mean_of
from engine.numerics.roots import invert_increasing
from engine.numerics.scaling import row_norms
from engine.problems import Refusal
from engine.wording import listing, quoted

if TYPE_CHECKING:
    import pandas as pd

    from engine.inference.result import Result

LOG_BASES = {"log": np.e, "ln": np.e, "log10": 10.0, "log2": 2.0}
# Under separation, a standard error on the link's scale beyond this is that of an infinite estimate.
DIVERGENT = 50.0


class Gap(IntEnum):
    """What an estimate lacks."""

    NONE = 0
    NOT_ESTIMABLE = 1
    INFINITE = 2
    NO_INTERVAL = 3


@dataclass(frozen=True, eq=False)
class Estimated:
    """A table of means, contrasts or effects. NaN stands for what cannot be computed."""

    name: tuple[str, ...]
    estimate: Floats
    se: Floats
    df: Floats
    statistic: Floats
    p: Floats
    lower: Floats
    upper: Floats
    gap: Integers

    def columns(self, tested: bool = True) -> dict[str, Any]:
        left_out = ("gap",) if tested else ("gap", "statistic", "p")
        return {name: values for name, values in vars(self).items() if name not in left_out}

    def frame(self, tested: bool = True) -> pd.DataFrame:
        import pandas as pd  # slow to import, and only scripts want frames

        return pd.DataFrame(self.columns(tested))

    def exponentiated(self, base: float) -> Estimated:
        with np.errstate(over="ignore", invalid="ignore"):
            estimate, lower, upper = base**self.estimate, base**self.lower, base**self.upper
            return replace(
                self, estimate=estimate, se=self.se * estimate * np.log(base), lower=lower, upper=upper
            )


def has_intervals(result: Result) -> bool:
    """Those of an exact fit would only reflect rounding."""
    return not (result.uncertainty.calibration.withheld or result.no_bands_reason or result.exact)


def wald_table(
    result: Result, names: Sequence[str], values: Floats, se: Floats, df: Floats, family: Multiplicity
) -> Estimated:
    """Calibrated tests and intervals, which hold together for the family."""
    calibration = result.uncertainty.calibration
    known = np.isfinite(values) & np.isfinite(se) & (df > 0)
    known &= has_intervals(result)
    unit = se[known] / np.sqrt(calibration.wald)
    statistic, p, margin = np.full((3, len(values)), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic[known] = values[known] / unit
    p[known] = family.p(statistic[known], df[known])
    margin[known] = family.critical(result.uncertainty.level, df[known]) * unit
    gap = np.select([np.isnan(values), ~known], [Gap.NOT_ESTIMABLE, Gap.NO_INTERVAL], Gap.NONE)
    df = np.where(known, df, np.nan)
    return Estimated(tuple(names), values, se, df, statistic, p, values - margin, values + margin, gap)


class AdjustedMeans:
    """By one predictor, perhaps within another. Other categories count equally, and numbers are held."""

    def __init__(
        self,
        result: Result,
        by: Sequence[str],
        slope: str = "",
        welch: bool = False,
        held: Mapping[str, float] | None = None,
    ) -> None:
        fit = result.fit
        _check(fit, by, slope)
        self.result, self.fit, self.slope, self.welch = result, fit, slope, welch
        self.grid = ReferenceGrid(fit, by, held or {})
        values, gradient = self.grid.average(slope)
        # Zeros stand in for what is unknown, so that it spoils only the combinations that need it.
        self.estimable, self._determined = np.isfinite(values), np.isfinite(row_norms(gradient))
        self.values = np.where(self.estimable, values, 0.0)
        self.gradient = np.where(self._determined[:, None], gradient, 0.0)
        self.shares: VarianceShares | None = None
        if welch:
            self.shares = welch_shares(result, self.grid, self.gradient)
        elif fit.parts:
            self.shares = part_shares(result, self.gradient)

    @property
    def log_base(self) -> float | None:
        """Of a response that is modelled as its logarithm, whose means are then geometric."""
        node = self.fit.sample.response.node
        plain = mean_of(self.fit).link.name == "identity" and not self.slope
        return LOG_BASES.get(node.operation) if plain and isinstance(node, Apply) else None

    @property
    def ratio_base(self) -> float | None:
        """If contrasts are ratios, the base whose powers they are."""
        return np.e if mean_of(self.fit).link.ratio and not self.slope else self.log_base

    def covariance(self, weights: Floats) -> Floats:
        """Of combinations of the means, in the working units."""
        if self.shares:
            return np.asarray(weights @ self.shares.covariances.sum(axis=0) @ weights.T)
        gradient = weights @ self.gradient
        return gradient @ self.result.uncertainty.middle @ gradient.T

    def without_rounding(self, weights: Floats) -> Floats:
        """With zeros for the contrasts that the model rules out, as between slopes that it makes parallel."""
        sizes = np.abs(weights) @ row_norms(self.gradient)
        ruled_out = (row_norms(weights @ self.gradient) < 1e-9 * sizes) & (self.gaps(weights) == Gap.NONE)
        return np.where(ruled_out[:, None], 0.0, weights)

    def gaps(self, weights: Floats) -> Integers:
        needed, gradient, clusters = weights != 0, weights @ self.gradient, self.result.uncertainty.clusters
        size, undetermined = row_norms(gradient), needed[:, ~self._determined].any(axis=1)
        if clusters:  # a mean that rests on one cluster has no scatter between clusters
            undetermined |= ~clusters.has_variance(gradient)
        if self.slope:
            size = size * self.fit.sample.table[self.slope].values.std()
        conditions = [
            needed[:, ~self.estimable].any(axis=1),
            (size > DIVERGENT) & self.fit.separated,
            undetermined,
        ]
        return np.select(conditions, [Gap.NOT_ESTIMABLE, Gap.INFINITE, Gap.NO_INTERVAL], Gap.NONE)

    @np.errstate(divide="ignore", invalid="ignore")
    def combine(self, names: Sequence[str], weights: Floats, family: Multiplicity) -> Estimated:
        """On the scale of the link."""
        gap, uncertainty = self.gaps(weights), self.result.uncertainty
        if self.shares:
            variance = (weights @ self.shares.covariances.sum(axis=0) * weights).sum(axis=1)
            df = self.shares.df_along(weights)
        else:
            gradient = weights @ self.gradient
            variance = (gradient @ uncertainty.middle * gradient).sum(axis=1)
            df = uncertainty.df_along(gradient)
        values = np.where(np.isin(gap, (Gap.NOT_ESTIMABLE, Gap.INFINITE)), np.nan, weights @ self.values)
        se = np.where(gap, np.nan, np.ldexp(np.sqrt(variance), self.fit.units.predictor))
        found = wald_table(self.result, names, values, se, df, family)
        return replace(found, gap=np.where(gap, gap, found.gap))

    @lazy
    def table(self) -> Estimated:
        """Means on the scale of the response, or slopes on that of the link. Each interval stands alone."""
        found = self.combine(self.grid.names, np.eye(self.grid.size), UNADJUSTED)
        if self.slope:
            return found
        if self.log_base:
            return found.exponentiated(self.log_base)
        mean, eta = mean_of(self.fit), found.estimate
        with np.errstate(all="ignore"):
            mu = mean.link.mean(eta)
            lower, upper = np.sort([mean_at(mean, end, eta) for end in (found.lower, found.upper)], axis=0)
            se = found.se * np.abs(mean.link.slope(eta, mu))
        for cell in np.flatnonzero(found.gap == Gap.INFINITE).tolist():
            mu[cell], lower[cell], upper[cell] = self._at_boundary(cell)
        return replace(found, estimate=mu, se=se, lower=lower, upper=upper)

    def _at_boundary(self, cell: int) -> tuple[float, float, float]:
        """The mean and limits of a cell whose responses are all zero, or all successes.

        The far limit gives that outcome half the probability that the level leaves, as Garwood's and
        Clopper and Pearson's do. It needs the rows' distances from the cell's mean to be determined.
        """
        mean, sample, rows = mean_of(self.fit), self.fit.sample, np.flatnonzero(self.grid.cells == cell)
        y, domain = sample.y[rows], mean.family.domain
        if self.fit.outcome or not len(y) or np.ptp(y) or y[0] not in (domain.lower, domain.upper):
            return np.nan, np.nan, np.nan
        table = sample.table.select(mean.surface.columns).take(rows)
        if (row_norms(mean.surface.gradient(table) - self.gradient[cell]) > DIVERGENT).any():
            return np.nan, np.nan, np.nan
        offsets, sign = mean.surface.predictor(table) - self.values[cell], 1 if y[0] == domain.lower else -1
        weights = np.ones(len(y)) if sample.weights is None else sample.weights[rows]

        def chance_of_another_outcome(at: Floats, _: Integers) -> Floats:
            deviance = mean.family.unit_deviance(y, mean.link.mean(sign * at[0] + offsets)) @ weights
            return np.full(1, -np.expm1(-deviance / (2 * mean.dispersion)))

        probability = (1 + self.fit.model.level) / 2
        with np.errstate(all="ignore"):
            far = sign * invert_increasing(chance_of_another_outcome, probability, np.zeros(1), np.ones(1))
        limit = mean.link.mean(far)[0]
        return y[0], min(y[0], limit), max(y[0], limit)


def predictors_named(text: str) -> list[str]:
    """From "g" or "g | h". Backticks keep a name with a bar in it whole."""
    return split_names(text, "|")


def _check(fit: Fit, by: Sequence[str], slope: str) -> None:
    columns = mean_of(fit).surface.columns
    if not fit.joint:
        raise Refusal("There are too many groups for adjusted means. Filter the rows to fewer groups.")
    if len(by) not in (1, 2) or len(set(by)) < len(by):
        raise Refusal("Means are by one category, or by one within another, as in “g | h”.")
    for name in (*by, *[slope] * bool(slope)):
        if name not in columns:
            known = f"only {listing([*map(quoted, columns)])}" if columns else "nor any other"
            raise Refusal(f"The model has no predictor {quoted(name)}, {known}.")
    if slope in (*categories_of(fit), *by):
        raise Refusal(f"{quoted(slope)} is taken as a category here, so it has no slope.")
