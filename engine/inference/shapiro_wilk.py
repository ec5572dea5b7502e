"""The Shapiro-Wilk test of normality, by Royston's approximations (1995, Applied Statistics AS R94).

SciPy has it in scipy.stats, which takes longer to import than most models take to fit.
"""

import numpy as np
from numpy.polynomial.polynomial import polyval

from engine.arrays import Floats
from engine.formula.operations import special

FEWEST_ROWS, MOST_ROWS = 3, 5_000  # for which the approximations were made
_ndtr, _ndtri = special("ndtr"), special("ndtri")
# What the two outermost weights add to their normalized scores, as polynomials in 1/sqrt(n).
_CORRECTIONS = (
    (0, 0.221157, -0.147981, -2.071190, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)


def shapiro_wilk(values: Floats) -> tuple[float, float]:
    """W and its p-value, which are NaN for too few or too many values."""
    n = len(values)
    if not FEWEST_ROWS <= n <= MOST_ROWS:
        return np.nan, np.nan
    ordered = np.sort(values - values.mean())
    w = min(float((_weights(n) @ ordered) ** 2 / (ordered @ ordered)), 1.0)
    return w, _p_value(w, n) if w < 1 else 1.0


def _weights(n: int) -> Floats:
    if n == 3:
        return np.array([-1, 0, 1]) / np.sqrt(2)
    scores: Floats = _ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25))
    k = 2 if n > 5 else 1
    outer = scores[::-1][:k] / np.linalg.norm(scores) + [polyval(n**-0.5, c) for c in _CORRECTIONS[:k]]
    inner = scores[k:-k] * np.sqrt(1 - 2 * outer @ outer) / np.linalg.norm(scores[k:-k])
    return np.concatenate([-outer, inner, outer[::-1]])


def _p_value(w: float, n: int) -> float:
    if n == 3:  # exact
        return max(float(6 / np.pi * np.arcsin(np.sqrt(w)) - 2), 0.0)
    y = np.log1p(-w)
    if n <= 11:
        y = -np.log(0.459 * n - 2.273 - y)
        mean = polyval(n, (0.544, -0.39978, 0.025054, -6.714e-4))
        log_sd = polyval(n, (1.3822, -0.77857, 0.062767, -0.0020322))
    else:
        mean = polyval(np.log(n), (-1.5861, -0.31082, -0.083751, 0.0038915))
        log_sd = polyval(np.log(n), (-0.4803, -0.082676, 0.0030302))
    return float(_ndtr((mean - y) / np.exp(log_sd)))
