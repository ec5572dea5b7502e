"""Tail areas and quantiles of the test distributions. scipy.stats has them too, but is slow to import."""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from engine.arrays import Floats


def critical_value(level: float, df: float) -> float:
    """The two-sided quantile of Student's t, or of the normal for infinite df."""
    tail = (1 - level) / 2
    return -float(special.ndtri(tail) if np.isinf(df) else special.stdtrit(df, tail))


def critical_values(level: float, df: Floats) -> Floats:
    """The same for many df. Quantiles of t are slow, so those of a long array are interpolated in 1/df."""
    tail, smooth = (1 - level) / 2, (df >= 1) & (len(df) > 1000)
    values = np.empty(len(df))
    values[~smooth] = -special.stdtrit(df[~smooth], tail)
    if smooth.any():
        series = Chebyshev.interpolate(lambda at: np.log(-special.stdtrit(1 / at, tail)), 20, [0, 1])
        values[smooth] = np.exp(series(1 / df[smooth]))
    return values


def two_sided_p(statistic: Any, df: float | Floats) -> Any:
    size = np.abs(statistic)
    return 2 * (special.ndtr(-size) if np.isinf(df).all() else special.stdtr(df, -size))


def chi_squared_p(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, max(statistic, 0.0)))


def chi_squared_quantile(level: float, df: float) -> float:
    return float(special.chdtri(df, 1 - level))


def chi_squared_density(x: Any, df: float) -> Any:
    return np.exp(special.xlogy(df / 2 - 1, x) - x / 2 - special.gammaln(df / 2) - df / 2 * np.log(2))


def f_p(statistic: float, df: float, df_residual: float) -> float:
    if np.isinf(df_residual):
        return chi_squared_p(statistic * df, df)
    return float(special.fdtrc(df, df_residual, max(statistic, 0.0)))


def joint_cutoff(level: float, df: float) -> float:
    """The signed root's cut-off for two parameters together: the root of 2 F(2, df)."""
    log_tail = np.log1p(-level)
    return float(np.sqrt(-2 * log_tail if np.isinf(df) else df * np.expm1(-2 * log_tail / df)))


def wilson_limits(share: Any, n: Any, quantile: float) -> tuple[Any, Any]:
    """The score interval of a proportion, which stays between 0 and 1."""
    k = quantile**2 / n
    half = np.sqrt(k * share * (1 - share) + k**2 / 4)
    lower, upper = ((share + k / 2 + sign * half) / (1 + k) for sign in (-1, 1))
    return np.where(share > 0, lower, 0.0), np.where(share < 1, upper, 1.0)
