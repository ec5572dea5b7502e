"""Profile likelihood limits of the SDs, correlations and sigma of a linear mixed model.

A limit is the extreme of its quantity among the parameters whose deviance is within the cut-off, which takes
one constrained search. The likelihood is always the restricted one, since that of ML fails with few groups.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from engine.arrays import Floats
from engine.inference.tails import chi_squared_quantile
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.search import Optimum, along

# Of the covariance of the effects and the residual variance: a value, and its derivatives in those two.
Quantity = Callable[[Floats, float], tuple[float, Floats, float]]


class Profile:
    """A point has the chart's coordinates, then the logarithm of σ² over its best value for that Σ."""

    def __init__(self, optimum: Optimum, level: float) -> None:
        self._optimum, self._df = optimum, optimum.solution.df(True)
        self._rise = chi_squared_quantile(level, 1)
        curvatures, axes = np.linalg.eigh(optimum.hessian)
        # The searches go in units that make the region about a unit ball.
        self._units = np.pad(axes * np.sqrt(2 * self._rise / curvatures.clip(1)), (0, 1))
        self._units[-1, -1] = np.sqrt(2 * self._rise / self._df)
        self._at = lru_cache(2)(self._evaluate)

    def sigma(self) -> Floats:
        zero = np.zeros_like(self._optimum.solution.covariance)
        return np.sqrt(self._extremes(lambda _, residual: (residual, zero, 1.0)))

    def of_term(self, to_raw: Floats, correlated: bool) -> Floats:
        """Of the SDs, then the correlations, of these combinations of the working effects."""
        lengths = np.linalg.norm(to_raw, axis=1, keepdims=True)
        rows = to_raw / lengths
        sds = np.sqrt([self._extremes(_variance(row)).clip(0) for row in rows])
        sds[sds[:, 0] < 1e-3 * sds[:, 1], 0] = 0.0
        pairs = zip(*np.triu_indices(len(rows) * correlated, 1), strict=True)
        # Beside a variance of zero, any correlation fits.
        correlations = [
            self._extremes(_correlation(rows[i], rows[j]))
            if sds[i, 0] and sds[j, 0]
            else np.array([-1.0, 1.0])
            for i, j in pairs
        ]
        return np.vstack([sds * lengths, *np.array(correlations).round(6).clip(-1, 1)])

    def _evaluate(self, scaled: tuple[float, ...]) -> tuple[float, Floats, Floats, Floats, float, Floats]:
        """The room left below the cut-off, the effects' covariance and σ², each with its derivatives."""
        *coordinates, excess = self._units @ scaled
        chart, point, df = self._optimum.chart, np.array(coordinates), self._df
        solution = Solution(self._optimum.solution.products, chart.covariance(point))
        directions = chart.directions(point)
        rise = solution.deviance(True) - self._optimum.deviance + df * (excess + np.expm1(-excess))
        slopes = np.append(along(directions, solution.gradient(True)), -df * np.expm1(-excess))
        residual = solution.rss / df * np.exp(excess)
        relative = np.append(-along(directions, solution.squares) / solution.rss, 1.0)
        changes = (
            np.append(directions, 0 * directions[:1], axis=0) + relative[:, None, None] * solution.covariance
        )
        room = 1 - rise / self._rise, -slopes @ self._units / self._rise
        return *room, residual * solution.covariance, residual * changes, residual, residual * relative

    def _measure(self, quantity: Quantity, point: Floats) -> tuple[float, Floats]:
        covariance, changes, residual, residual_changes = self._at(tuple(point))[2:]
        value, by_covariance, by_residual = quantity(covariance, residual)
        return value, (along(changes, by_covariance) + by_residual * residual_changes) @ self._units

    @np.errstate(all="ignore")
    def _extremes(self, quantity: Quantity) -> Floats:
        nearby = np.full(len(self._units), 0.02)  # at a variance of zero itself, every slope vanishes
        slopes = self._measure(quantity, nearby)[1]
        return np.array([self._extreme(quantity, sign, slopes / np.linalg.norm(slopes)) for sign in (-1, 1)])

    def _extreme(self, quantity: Quantity, sign: int, ascent: Floats) -> float:
        """NaN if the search fails."""
        from scipy.optimize import minimize  # which is slow to import

        room = {
            "type": "ineq",
            "fun": lambda x: self._at(tuple(x))[0],
            "jac": lambda x: self._at(tuple(x))[1],
        }
        for reach in (0.7, 0.2):
            start = sign * reach * ascent + 0.01
            unit = -sign * np.linalg.norm(self._measure(quantity, start)[1])

            def objective(point: Floats, unit: float = unit) -> tuple[float, Floats]:
                value, slopes = self._measure(quantity, point)
                return value / unit, slopes / unit

            options = {"ftol": 1e-9 if self._optimum.solution.products.small else 1e-4, "maxiter": 200}
            found = minimize(objective, start, jac=True, method="SLSQP", constraints=room, options=options)
            if found.success:
                return float(found.fun * unit)
        return np.nan


def _variance(row: Floats) -> Quantity:
    return lambda covariance, _: (float(row @ covariance @ row), np.outer(row, row), 0.0)


def _correlation(first: Floats, second: Floats) -> Quantity:
    def quantity(covariance: Floats, _: float) -> tuple[float, Floats, float]:
        a, b = (row / np.sqrt(row @ covariance @ row) for row in (first, second))
        value = float(a @ covariance @ b)
        return value, np.outer(a, b) - value * (np.outer(a, a) + np.outer(b, b)) / 2, 0.0

    return quantity
