"""Confidence limits of the SDs, correlations and sigma of a linear mixed model.

A profile limit is the extreme of its quantity among the parameters whose deviance is within the cut-off,
which takes one constrained search. The likelihood is always the restricted one: ML fails with few groups.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers
from engine.models.calibration import Correction
from engine.models.mixed.design import RandomColumns
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.search import Optimum, along
from engine.models.mixed.linear.variance_errors import VarianceErrors
from engine.numerics.cholesky import floored_root
from engine.numerics.scaling import row_norms


@dataclass(frozen=True, eq=False)
class _Point:
    """Values at a point of the search, each followed by its derivatives in the coordinates."""

    rise: float  # of the deviance
    rises: Floats
    covariance: Floats  # of the working effects
    covariances: Floats
    residual: float  # σ²
    residuals: Floats


Quantity = Callable[[_Point], tuple[float, Floats]]


class VarianceLimits(ABC):
    """From the optimum of the restricted likelihood."""

    def __init__(self, optimum: Optimum) -> None:
        self._optimum, self._df = optimum, optimum.solution.df(True)

    def of_sigma(self, level: float) -> Floats:
        return np.sqrt(self._of_variance(lambda at: (at.residual, at.residuals), level, self._df))

    def of_term(self, term: RandomColumns, effects: Integers, level: float) -> Floats:
        """Of its SDs, then its correlations. `effects` are its places among those of all terms."""
        lengths, df = row_norms(term.to_raw)[:, None], self._df_between(term, effects)
        rows = term.to_raw / lengths @ np.eye(len(self._optimum.solution.covariance))[effects]
        sds = np.sqrt([self._of_variance(_variance(row), level, df).clip(0) for row in rows])
        sds[sds[:, 0] < 1e-3 * sds[:, 1], 0] = 0.0
        pairs = list(combinations(range(len(rows)), 2)) * term.correlated
        correlations = np.tile([-1.0, 1.0], (len(pairs), 1))
        for limits, (i, j) in zip(correlations, pairs, strict=True):
            if sds[i, 0] and sds[j, 0] and df > 1:  # beside a variance of zero, any correlation fits
                # By its distance from the nearer of ±1, which is tiny where a slope's origin is far away.
                sign = np.copysign(1, rows[i] @ self._optimum.solution.covariance @ rows[j])
                found = self._of_shortfall(_shortfall(rows[i], sign * rows[j]), level, df)
                shortfalls = np.where(np.isnan(found), [0, 2], found).clip(0, 2)
                limits[:] = np.sort(sign * (1 - shortfalls)).round(7)
        return np.vstack([sds * lengths, correlations])

    def _df_between(self, term: RandomColumns, effects: Integers) -> int:
        """The groups, less the fixed effects that are estimated between them, as a treatment's is."""
        solution = self._optimum.solution
        axes, root = np.eye(len(solution.covariance))[effects], floored_root(solution.gram[:-1, :-1])
        losses = root.T @ solution.information_losses(axes[:, :, None] * axes[:, None]) @ root
        # The effective rank of each effect's part in the covariance of the fixed effects.
        ranks = np.einsum("ijj->i", losses) ** 2 / np.sum(losses**2, axis=(1, 2)).clip(1e-300)
        return max(len(term.groups) - round(ranks.max()), 1)

    @abstractmethod
    def _of_variance(self, variance: Quantity, level: float, df: int) -> Floats: ...

    @abstractmethod
    def _of_shortfall(self, shortfall: Quantity, level: float, df: int) -> Floats: ...


def variance_limits(optimum: Optimum) -> VarianceLimits:
    """A profile takes some hundred solutions for each limit, which a large fit cannot afford."""
    return Profile(optimum) if optimum.solution.products.small else Wald(optimum)


class Wald(VarianceLimits):
    """From the standard errors, on scales that suit few groups too."""

    def __init__(self, optimum: Optimum) -> None:
        super().__init__(optimum)
        errors, residual = VarianceErrors.from_inside(optimum), optimum.residual_variance
        covariance, relative = optimum.solution.covariance, np.append(errors.of_sigma, np.sqrt(2 / self._df))
        changes = np.concatenate([errors.directions, [0 * covariance]]) + relative[:, None, None] * covariance
        self._estimate = _Point(
            0.0, 0 * relative, residual * covariance, residual * changes, residual, residual * relative
        )

    def _of_variance(self, variance: Quantity, level: float, df: int) -> Floats:
        """As for the variance of the groups' own estimates, which follows χ², less their known noise."""
        value, changes = variance(self._estimate)
        with_noise = row_norms(changes) * np.sqrt(df / 2)
        return value + with_noise * (df / special.chdtri(df, [(1 - level) / 2, (1 + level) / 2]) - 1)

    def _of_shortfall(self, shortfall: Quantity, level: float, df: int) -> Floats:
        """On Fisher's z, unless the error is so large that the correlation could be ±1."""
        value, changes = shortfall(self._estimate)
        margin = row_norms(changes) * special.stdtrit(df - 1, (1 + level) / 2)
        if margin >= value:
            return np.array([0, value + margin])
        reach = 2 * margin / (value * (2 - value))
        return 2 * special.expit(special.logit(value / 2) + np.array([-reach, reach]))


class Profile(VarianceLimits):
    """A point has the local coordinates, then the logarithm of σ² over its best value for that Σ."""

    def __init__(self, optimum: Optimum) -> None:
        super().__init__(optimum)
        curvatures, axes = np.linalg.eigh(optimum.hessian)
        # The searches go in units that make a 95% region about a unit ball.
        self._units = np.pad(axes * np.sqrt(8 / curvatures.clip(2)), (0, 1))
        self._units[-1, -1] = np.sqrt(8 / self._df)
        self._at = lru_cache(2)(self._evaluate)

    def _of_variance(self, variance: Quantity, level: float, df: int) -> Floats:
        return self._extremes(variance, _sd_cutoff(level, df))

    def _of_shortfall(self, shortfall: Quantity, level: float, df: int) -> Floats:
        return self._extremes(shortfall, _correlation_cutoff(level, df))

    def _evaluate(self, scaled: tuple[float, ...]) -> _Point:
        coordinates, df, local = self._units @ scaled, self._df, self._optimum.local
        point, excess = coordinates[:-1], coordinates[-1]
        solution = Solution(self._optimum.solution.products, local.covariance(point))
        directions = np.tensordot(self._units[:-1].T, local.directions(point), 1)
        rise = solution.deviance(True) - self._optimum.deviance + df * (excess + np.expm1(-excess))
        rises = along(directions, solution.gradient(True)) - df * np.expm1(-excess) * self._units[-1]
        residual = solution.rss / df * np.exp(excess)
        relative = self._units[-1] - along(directions, solution.squares) / solution.rss
        changes = residual * (directions + relative[:, None, None] * solution.covariance)
        return _Point(rise, rises, residual * solution.covariance, changes, residual, residual * relative)

    @np.errstate(all="ignore")
    def _extremes(self, quantity: Quantity, cutoff: float) -> Floats:
        """NaN where the search fails."""
        # At a variance of zero itself every slope vanishes, so the searches start beside the estimate.
        slopes = quantity(self._at((0.02,) * len(self._units)))[1]
        ascent = slopes / row_norms(slopes)
        limits = np.full(2, np.nan)
        for side, sign in enumerate((-1, 1)):
            for reach in (0.7, 0.2, 1.5):
                if np.isnan(limits[side]):
                    limits[side] = self._extreme(quantity, cutoff, sign, sign * reach * ascent + 0.01)
        return limits

    def _extreme(self, quantity: Quantity, cutoff: float, sign: int, start: Floats) -> float:
        from scipy.optimize import minimize  # which is slow to import

        origin, slopes = quantity(self._at(tuple(start)))
        unit = -sign * row_norms(slopes)
        stretch = np.hypot(1, origin / unit)  # so that the objective starts with a slope of 1

        def objective(point: Floats) -> tuple[float, Floats]:
            """Far out it must grow no faster than the deviance, which is like a variance's logarithm."""
            value, slopes = quantity(self._at(tuple(point)))
            return np.arcsinh(value / unit) * stretch, slopes / unit * stretch / np.hypot(1, value / unit)

        room = {
            "type": "ineq",
            "fun": lambda point: 1 - self._at(tuple(point)).rise / cutoff,
            "jac": lambda point: -self._at(tuple(point)).rises / cutoff,
        }
        options = {"ftol": 1e-9, "maxiter": 100}
        found = minimize(objective, start, jac=True, method="SLSQP", constraints=room, options=options)
        return quantity(self._at(tuple(found.x)))[0] if found.success else np.nan


def _sd_cutoff(level: float, df: int) -> float:
    """With Bartlett's correction for the variance of a sample."""
    return float(special.chdtri(1, 1 - level)) * (1 + 1 / (3 * df))


def _correlation_cutoff(level: float, df: int) -> float:
    """The one that is exact for a correlation of zero between effects that are observed without error."""
    return Correction.for_estimated_scale(df, df - 1).undo(special.stdtrit(df - 1, (1 - level) / 2) ** 2)


def _variance(row: Floats) -> Quantity:
    return lambda at: (float(row @ at.covariance @ row), at.covariances @ row @ row)


def _shortfall(first: Floats, second: Floats) -> Quantity:
    """1 - the correlation, without cancellation."""

    def quantity(at: _Point) -> tuple[float, Floats]:
        a, b = (row / np.sqrt(row @ at.covariance @ row) for row in (first, second))
        value = float((a - b) @ at.covariance @ (a - b)) / 2
        slopes = np.outer(a - b, a - b) - value * (np.outer(a, a) + np.outer(b, b))
        return value, along(at.covariances, slopes / 2)

    return quantity
