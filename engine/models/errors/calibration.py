"""Calibration for errors that are not normal, whether or not they have the distribution that was chosen.

An estimated shape adapts to the very residuals that it is judged by, so the information matrix and Λ both
promise too much. No theory gives the excess for few rows. The factors here were fitted to simulations, and
tests/benchmarks/coverage.py measures them on others.
"""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from engine.arrays import Floats
from engine.models.calibration import Calibration, Correction, for_estimated_scale

_BANDWIDTH = 0.8  # Hall and Sheather's is 0.97, which pads the intervals of under 30 rows
_SHAPE_BARTLETT = 1.1
_WINSORIZING = 3.0  # times the 0.7 quantile of the residuals' sizes


@dataclass(frozen=True)
class _Excess:
    """The most by which an estimated shape inflates each statistic, and the residual df at which it does.

    Pairs are a constant, and what each parameter of the location adds to it.
    """

    worst_df: tuple[float, float]
    ratio: float
    variance: float
    shape: tuple[float, float]
    prior_df: float  # for each parameter: the weight of the winsorized variance against the information's
    least_df: int  # with fewer, the shape's interval would be nearly its whole range, and is withheld


_EXCESS = {
    "student-t": _Excess((5, 1), 0.5, 0.15, (0.25, 0.0), 30, 12),
    "generalized-normal": _Excess((16, 3), 0.95, 0.4, (1.1, 0.22), 60, 20),
}


def calibrate(name: str, residuals: Floats, rank: int, variance: float) -> Calibration:
    """From the weighted residuals, the location's rank, and its variance by the information matrix."""
    if name in _EXCESS:
        calibration = _estimated_shape(_EXCESS[name], residuals, rank, variance)
    else:
        calibration = _median_regression(residuals, rank, variance)
    return replace(calibration, error_margin=cache(partial(_error_margin, residuals, calibration.df)))


def with_shape_first(calibration: Calibration, name: str, n: int) -> Calibration:
    """For the estimates of the distribution itself, whose shape comes first if it has one.

    A shape that has run to a limit has no interval. Those that have not need only a small Bartlett factor.
    """
    if name not in _EXCESS:
        return replace(calibration, variance=1.0)
    enough = calibration.df >= _EXCESS[name].least_df
    plain = Correction.for_estimated_scale(n, calibration.df, _SHAPE_BARTLETT)
    return replace(calibration, variance=1.0, parameters={0: plain if enough else None})


def _error_margin(residuals: Floats, df: float, level: float, quantile: float) -> float:
    """A fitted shape says little of the tails. Given enough rows, an order statistic does (Wilks, 1941)."""
    n = len(residuals)
    place = (n + 1) * level - 1
    if place > n - 1:
        return quantile * float(np.sqrt(residuals @ residuals / df))
    return float(np.quantile(np.abs(residuals), max(place, 0) / (n - 1)) * np.sqrt(n / df))


def _estimated_shape(excess: _Excess, residuals: Floats, rank: int, variance: float) -> Calibration:
    n, df = len(residuals), max(len(residuals) - rank, 1)
    x = df / (excess.worst_df[0] + excess.worst_df[1] * rank)
    share = 2 * x / (1 + x * x)  # with very few rows the shape runs to a limit, and with many it settles
    shape_bartlett = 1 + share * (excess.shape[0] + excess.shape[1] * rank)
    calibration = for_estimated_scale(n, rank, 1 + share * excess.ratio, shape_bartlett)
    weight = excess.prior_df * rank / (excess.prior_df * rank + df)
    ratio = _winsorized_variance(residuals, rank) / variance
    inflation = (weight * ratio + 1 - weight) * (1 + share * excess.variance)
    return replace(calibration, variance=inflation, wald=1.0)


def _winsorized_variance(residuals: Floats, rank: int) -> float:
    """Least squares' variance, kept from being ruled by a few far rows."""
    sizes, n = np.abs(residuals), len(residuals)
    ceiling = _WINSORIZING * np.quantile(sizes, (rank + 0.7 * (n - rank - 1)) / (n - 1))
    return float(np.sum(np.minimum(sizes, ceiling or np.inf) ** 2)) / max(n - rank, 1)


def _median_regression(residuals: Floats, rank: int, variance: float) -> Calibration:
    """Koenker and Bassett's test: the rise in the sum of distances, over half the sparsity."""
    n, df = len(residuals), max(len(residuals) - rank, 1)
    distance = float(np.abs(residuals).mean())
    half_sparsity = _sparsity(residuals, rank) / 2 or distance  # tied residuals have no density
    # Λ = 2n log(ratio of the sums), so the rise in the sum is n * distance * (exp(Λ/2n) - 1).
    correction = Correction(distance / half_sparsity * (1 + 1 / df), 2 * n)
    shape = for_estimated_scale(n, rank).shape
    return Calibration(df, half_sparsity**2 / variance, 1.0, correction, correction, shape)


def _sparsity(residuals: Floats, rank: int) -> float:
    """1 / the density at the median, as a difference quotient of quantiles (Hall and Sheather, 1988).

    The fit passes through `rank` rows, of which only one counts.
    """
    free = residuals[np.argpartition(np.abs(residuals), rank - 1)[rank - 1 :]] if rank > 1 else residuals
    bandwidth = min(_BANDWIDTH * len(free) ** (-1 / 3), 0.5)
    low, high = np.quantile(free, [0.5 - bandwidth, 0.5 + bandwidth])
    return float(high - low) / (2 * bandwidth)
