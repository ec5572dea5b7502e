"""Outliers from a curve, at a stated false discovery rate.

As in ROUT (Motulsky and Brown), a robust fit ranks the rows. The farthest are then left out one after
another, as in Rosner's generalized ESD test, and each gets the F test of the fall in the sum of squares.
That allows for leverage and for few rows, which a residual over a robust scale does not.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from engine.arrays import Floats, Integers, Mask
from engine.models.curves.fitting import CurveFit
from engine.models.curves.problem import CurveProblem
from engine.numerics.least_squares import ROUGH, levenberg_marquardt
from engine.progress import checkpoint

LEAST_DF = 3  # that must remain for the scatter when a row is left out
_MOST_SHARE = 0.3  # of the rows can be outliers
_SUSPECT = 2.0  # robust standard deviations; a nearer row is not tested
_REFIT_ROWS = 500  # with more, one row hardly moves the curve
_REWEIGHTINGS = 12
_ROUNDING = 1e-9  # of the responses: a scatter below this is none
# Shares of the rate, for the farthest row and for each that farther ones may mask. Set by simulation.
_FIRST_SHARE, _MASKED_SHARE = 0.7, 0.25


@dataclass(frozen=True, eq=False)
class Outliers:
    """By row, in the order of `rows`."""

    rows: Integers  # positions in the table
    y: Floats
    fitted: Floats  # by the robust fit
    distance: Floats  # the weighted residual, over the SD of the rows that are not flagged
    p: Floats  # with the farther rows left out; NaN for a row that was not tested
    flagged: Mask


def can_be_tested(fit: CurveFit) -> bool:
    return fit.sample.n - fit.problem.free.sum() > LEAST_DF


@np.errstate(all="ignore")
def find_outliers(fit: CurveFit, rate: float) -> Outliers:
    """For rows that have one scatter, apart from their weights."""
    places = np.argsort(fit.layout.codes(fit.sample.table), kind="stable")  # as the problem has them
    curve = _Curve(fit.problem, fit.sample.y[places])
    starts = fit.estimates.values, fit.start.values
    values = min((curve.robust_fit(start) for start in starts), key=curve.robust_scale)
    residuals, n = curve.residuals(values), len(places)
    sizes, most = np.abs(residuals), min(int(_MOST_SHARE * n), curve.df - LEAST_DF)
    suspects = np.argsort(-sizes)[: min(most, max(np.sum(sizes > _SUSPECT * curve.robust_scale(values)), 1))]
    squares, df = curve.sums_of_squares(values, suspects), curve.df - np.arange(len(suspects) + 1)
    variances = np.maximum(squares / df, curve.least_scale(values) ** 2)
    p, flagged = np.full(n, np.nan), np.zeros(n, bool)
    p[suspects] = fdtrc(1, df[1:], np.maximum(-np.diff(squares), 0) / variances[1:])
    found = _n_discoveries(p[suspects], n, rate)
    flagged[suspects[:found]] = True
    distance = residuals / np.sqrt(variances[found])
    return Outliers(fit.sample.rows[places], curve.y, curve.mean(values), distance, p, flagged)


def _n_discoveries(p: Floats, n: int, rate: float) -> int:
    """Up to the last row that passes a Bonferroni limit; then on, while rows pass Benjamini and Hochberg's.

    The second limit alone would flag clean data too often, as each row left out shrinks the scatter.
    """
    ranks = np.arange(1, len(p) + 1)
    sure = p <= np.where(ranks == 1, _FIRST_SHARE, _MASKED_SHARE) * rate / n
    if not (found := int(ranks[sure].max(initial=0))):
        return 0
    return found + int(np.cumprod(p[found:] <= _FIRST_SHARE * rate * ranks[found:] / n).sum())


@dataclass(frozen=True, eq=False)
class _Curve:
    """A problem whose rows can be weighted anew. Its arrays run through one group after another."""

    problem: CurveProblem
    y: Floats

    @property
    def df(self) -> int:
        return len(self.y) - int(self.problem.free.sum())

    def mean(self, values: Floats) -> Floats:
        problem = self.problem
        return np.concatenate(
            [
                np.broadcast_to(problem.function.value(problem.inputs(rows, values[slots])), rows.n)
                for rows, slots in zip(problem.groups, problem.slots, strict=True)
            ]
        )

    def weights(self, values: Floats) -> Floats:
        groups, family = self.problem.groups, self.problem.family
        given = np.concatenate([rows.row_weights for rows in groups])
        return given if family is None else given / family.variance(self.mean(values))

    def residuals(self, values: Floats) -> Floats:
        return (self.y - self.mean(values)) * np.sqrt(self.weights(values))

    def least_scale(self, values: Floats) -> float:
        return _ROUNDING * float(np.mean(np.abs(self.y) * np.sqrt(self.weights(values))))

    def robust_scale(self, values: Floats) -> float:
        """ROUT's robust standard deviation of the residuals. Infinite where the curve is undefined."""
        scale = np.quantile(np.abs(self.residuals(values)), 0.6827) * len(self.y) / self.df
        return max(float(scale), self.least_scale(values)) if np.isfinite(scale) else np.inf

    def robust_fit(self, values: Floats) -> Floats:
        """Cauchy errors, which are Student's t on one degree of freedom, by iterative reweighting."""
        for _ in range(_REWEIGHTINGS):
            checkpoint()
            scale = self.robust_scale(values)
            weights = self.weights(values) / (1 + (self.residuals(values) / scale) ** 2)
            before, values = values, self._refit(values, weights, 5)[0]
            if not self.problem.distance(values, before) > 0.05 * scale:
                break
        return values

    def sums_of_squares(self, values: Floats, suspects: Integers) -> Floats:
        """With none of the suspects left out, then the first, the first two, and so on."""
        weights = self.weights(values)
        kept = weights.copy()
        kept[suspects] = 0
        values, least = self._refit(values, kept)
        if len(self.y) > _REFIT_ROWS:
            added = (weights * (self.y - self.mean(values)) ** 2)[suspects[::-1]]
            return least + np.append(0, np.cumsum(added))[::-1]
        squares = [least]
        for row in suspects[::-1]:
            checkpoint()
            kept[row] = weights[row]
            values, total = self._refit(values, kept)
            squares.append(total)
        return np.array(squares[::-1])

    def _refit(self, start: Floats, weights: Floats, steps: int = 60) -> tuple[Floats, float]:
        groups = self.problem.groups
        parts = np.split(weights, np.cumsum([rows.n for rows in groups])[:-1])
        weighted = tuple(replace(rows, weights=part) for rows, part in zip(groups, parts, strict=True))
        solution = levenberg_marquardt(
            replace(self.problem, groups=weighted, family=None), start, ROUGH, steps
        )
        return solution.values, solution.deviance
