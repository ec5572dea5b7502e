"""Summaries of one column, and correlations of two. They need no model."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import permutations

import numpy as np
from scipy import special

from engine.arrays import Floats, Integers, Mask

NAN = float("nan")
MOST_PERMUTED = 8  # rows, up to which Spearman's p-value is exact


@dataclass(frozen=True)
class Summary:
    n: int
    mean: float = NAN
    limits: tuple[float, float] = (NAN, NAN)
    sd: float = NAN
    quartiles: tuple[float, ...] = (NAN,) * 5  # with the minimum and the maximum


@dataclass(frozen=True)
class Correlation:
    """`r` is NaN with fewer than three rows or a constant column, and its limits with fewer than four."""

    n: int
    r: float = NAN
    limits: tuple[float, float] = (NAN, NAN)
    p: float = NAN


def summarize(values: Floats, level: float) -> Summary:
    """Of the values that are present, with Student's t interval and linearly interpolated quartiles."""
    values = values[~np.isnan(values)]
    if not (n := len(values)):
        return Summary(0)
    unit = _unit(values)
    values = values / unit
    quartiles = tuple((unit * np.quantile(values, np.linspace(0, 1, 5))).tolist())
    if n == 1:
        return Summary(1, quartiles[0], quartiles=quartiles)
    offsets = values - values[0]  # so that a constant column has an SD of exactly zero
    mean, sd = unit * float(values[0] + offsets.mean()), unit * float(offsets.std(ddof=1))
    half = float(special.stdtrit(n - 1, (1 + level) / 2)) * (sd / math.sqrt(n))
    return Summary(n, mean, (mean - half, mean + half), sd, quartiles)


def pearson(x: Floats, y: Floats, level: float) -> Correlation:
    """Of the complete pairs, with Fisher's z interval."""
    both = _complete(x, y)
    n, r = int(np.count_nonzero(both)), _product_moment(x[both], y[both])
    return Correlation(n) if math.isnan(r) else Correlation(n, r, _fisher(r, n, level), _t_test(r, n))


def dense_ranks(values: Floats) -> Floats:
    """0 for the least value, 1 for the next and so on, and NaN where missing."""
    return np.where(np.isnan(values), np.nan, np.unique(values, return_inverse=True)[1])


def spearman(x: Floats, y: Floats, level: float) -> Correlation:
    """Of the complete pairs of two columns' `dense_ranks`, which spare each pair a sort.

    The interval has Bonett and Wright's (2000) variance. With few rows the coefficient moves in steps and is
    often exactly 1, so the interval is widened by half a step, as a continuity correction.
    """
    both = _complete(x, y)
    x, y = _midranks(x[both].astype(np.intp)), _midranks(y[both].astype(np.intp))
    n, r = len(x), _product_moment(x, y)
    if math.isnan(r):
        return Correlation(n)
    half_step, variance = 6 / (n**3 - n), 1 + r**2 / 2
    lower = _fisher(max(r - half_step, -1), n, level, variance)[0]
    upper = _fisher(min(r + half_step, 1), n, level, variance)[1]
    if n <= MOST_PERMUTED:
        return Correlation(n, r, (lower, upper), _permutation_test(x, y))
    # No order of the rows is rarer than one in n!, though the t approximation would say so.
    return Correlation(n, r, (lower, upper), max(_t_test(r, n), 2 * math.exp(-math.lgamma(n + 1))))


def _unit(values: Floats) -> float:
    """A power of two to divide by, so that no square overflows or underflows."""
    return math.ldexp(1, math.frexp(max(values.max(), -values.min()))[1] - 1)


def _complete(x: Floats, y: Floats) -> Mask:
    return ~(np.isnan(x) | np.isnan(y))


def _midranks(dense: Integers) -> Floats:
    ties = np.bincount(dense)
    return (ties.cumsum() - (ties - 1) / 2)[dense]


def _product_moment(x: Floats, y: Floats) -> float:
    if len(x) < 3 or x.min() == x.max() or y.min() == y.max():
        return NAN
    x, y = x / _unit(x), y / _unit(y)
    x -= x.mean()
    y -= y.mean()
    return float(np.clip(x @ y / math.sqrt((x @ x) * (y @ y)), -1, 1))


def _fisher(r: float, n: int, level: float, variance: float = 1) -> tuple[float, float]:
    if n < 4:
        return NAN, NAN
    if abs(r) == 1:
        return r, r
    half = float(special.ndtri((1 + level) / 2)) * math.sqrt(variance / (n - 3))
    return math.tanh(math.atanh(r) - half), math.tanh(math.atanh(r) + half)


def _t_test(r: float, n: int) -> float:
    return float(special.betainc((n - 2) / 2, 0.5, (1 - r) * (1 + r)))


def _permutation_test(x: Floats, y: Floats) -> float:
    """Centred midranks are multiples of a half, so that equal sums compare as equal."""
    x, y = x - x.mean(), y - y.mean()
    return float(np.mean(np.abs(y[_orders(len(y))] @ x) >= abs(x @ y)))


@cache
def _orders(n: int) -> Integers:
    return np.array(list(permutations(range(n))))
