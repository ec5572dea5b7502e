"""Each row's log-likelihood, in log(mu), the logit of an extra zero, and perhaps log(theta)."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.special import digamma, zeta

from engine.arrays import Floats
from engine.models.families import stirling_remainder
from engine.models.outcomes.rows import Rows, RowTerms

COUNT, ZEROS, THETA = range(3)  # the arguments
LARGEST_EXPONENT = 300.0
# A plain count's log-likelihood, with its first and second derivatives by argument.
_Count = tuple[Floats, dict[int, Floats], dict[tuple[int, int], Floats]]


class InflatedTerms:
    def __init__(self, y: Floats) -> None:
        self._y, self._log_y = y, np.log(np.maximum(y, 1.0))
        # The gamma functions depend on the counts alone, of which few differ.
        self._distinct = np.unique(y)
        self._codes = np.searchsorted(self._distinct, y)
        self._saturated = np.where(self._distinct, stirling_remainder(np.maximum(self._distinct, 1.0)), 0.0)
        self._saturated -= np.log(np.maximum(self._distinct, 1.0))
        self._gamma_terms = lru_cache(1)(self._find_gamma_terms)

    def __call__(self, rows: Rows, arguments: Sequence[Floats]) -> RowTerms:
        """A mixture's derivatives are its components', weighted by the chance that the row is from each."""
        log_mean = np.minimum(arguments[COUNT], LARGEST_EXPONENT)
        if len(arguments) > THETA:
            value, first, second = self._negative_binomial(rows, log_mean, float(np.exp(arguments[THETA][0])))
        else:
            value, first, second = self._poisson(rows, log_mean)
        logit, zero = arguments[ZEROS], np.flatnonzero(self._y[rows] == 0)
        log_total, extra, rest = _softplus(logit)
        gain, is_extra, is_count = _softplus(logit[zero] - value[zero])
        spread = is_extra * is_count
        value[zero] = np.where(is_extra > 0.5, logit[zero] - np.log(is_extra), value[zero] + gain)
        slopes = {j: each[zero] for j, each in first.items()}
        for (j, k), each in second.items():
            each[zero] = is_count * each[zero] + spread * slopes[j] * slopes[k]
        for j, slope in slopes.items():
            first[j][zero] = is_count * slope
            second[j, ZEROS] = np.zeros(len(value))
            second[j, ZEROS][zero] = -spread * slope
        first[ZEROS], second[ZEROS, ZEROS] = -extra, -extra * rest
        first[ZEROS][zero] += is_extra
        second[ZEROS, ZEROS][zero] += spread
        return RowTerms(value - log_total, [first[j] for j in range(len(arguments))], second)

    def _poisson(self, rows: Rows, log_mean: Floats) -> _Count:
        y, mean = self._y[rows], np.exp(log_mean)
        value = self._saturated[self._codes[rows]] + y * (log_mean - self._log_y[rows]) + (y - mean)
        return value, {COUNT: y - mean}, {(COUNT, COUNT): -mean}

    def _negative_binomial(self, rows: Rows, log_mean: Floats, theta: float) -> _Count:
        """Written about the mean y, so that neither huge counts nor a huge theta cancel."""
        y, mean, codes = self._y[rows], np.exp(log_mean), self._codes[rows]
        saturated, slope, curvature = (each[codes] for each in self._gamma_terms(theta))
        own, total = y + theta, mean + theta
        gap, share, log_ratio = (mean - y) / total, mean / total, np.log1p((mean - y) / own)
        value = saturated + y * (log_mean - self._log_y[rows]) - own * log_ratio
        by_count, by_theta = -theta * gap, theta * (slope + gap - log_ratio)
        second = {
            (COUNT, COUNT): -theta * share * own / total,
            (COUNT, THETA): by_count * share,
            (THETA, THETA): by_theta + theta * theta * (curvature + gap * gap / own),
        }
        return value, {COUNT: by_count, THETA: by_theta}, second

    def _find_gamma_terms(self, theta: float) -> Floats:
        """For each distinct count, the log-likelihood where it is the mean, and two derivatives in theta."""
        remainders = _remainders(np.append(self._distinct + theta, theta))
        terms = remainders[:, -1:] - remainders[:, :-1]
        terms[0] += self._saturated
        return terms


def _remainders(x: Floats) -> Floats:
    """`stirling_remainder` and its first two derivatives, by their series where the terms would cancel."""
    r, small = 1 / x, x < 100
    slope, curvature = r / 2 + r**2 / 12 - r**4 / 120, -(r**2) / 2 - r**3 / 6 + r**5 / 30
    slope[small], curvature[small] = np.log(x[small]) - digamma(x[small]), r[small] - zeta(2, x[small])
    return np.array([stirling_remainder(x), slope, curvature])


def _softplus(x: Floats) -> tuple[Floats, Floats, Floats]:
    """log(1 + exp(x)), expit(x) and expit(-x), from one exponential."""
    odds = np.exp(np.minimum(x, LARGEST_EXPONENT))
    rest = 1 / (1 + odds)
    return np.log1p(odds) + np.maximum(x - LARGEST_EXPONENT, 0.0), odds * rest, rest
