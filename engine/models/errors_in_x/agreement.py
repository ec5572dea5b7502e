"""How well two methods agree: Passing-Bablok regression, and Bland and Altman's limits of agreement."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, ndtri, stdtrit

from engine.arrays import Floats
from engine.problems import Refusal
from engine.progress import checkpoint

MOST_RANKED_ROWS = 5000  # the slopes of all their pairs take 100 MB
TIED = 1e-14  # of the values: a difference this small comes from writing decimals in binary


@np.errstate(all="ignore")
def passing_bablok(x: Floats, y: Floats, level: float) -> Floats:
    """The intercept and the slope, each as its estimate and two limits (Passing and Bablok, 1983)."""
    n = len(x)
    if n > MOST_RANKED_ROWS:
        raise Refusal(f"Passing-Bablok regression takes at most {MOST_RANKED_ROWS:,} rows.")
    slopes = _pair_slopes(x, y)
    total, below = len(slopes), np.count_nonzero(slopes < -1)
    if 2 * np.count_nonzero(slopes < 0) >= total:
        raise Refusal("Passing-Bablok regression needs two methods that rise together.")
    margin = ndtri((1 + level) / 2) * np.sqrt(n * (n - 1) * (2 * n + 5) / 18)
    outside = int((total - margin) / 2 + 0.5) - 1  # slopes on each side of the interval
    places = below + np.array([(total - 1) // 2, total // 2, outside, total - 1 - outside])
    slopes.partition(within := places.clip(0, total - 1))
    low, high, lower, upper = np.where(places < total, slopes[within], np.inf)
    if np.isinf(slope := (low + high) / 2):
        raise Refusal("Passing-Bablok regression finds no slope, since most pairs of rows have the same x.")
    if outside < 0:
        lower, upper = -np.inf, np.inf
    intercept = np.median(y - slope * x)
    return np.array(
        [[intercept, *_intercept_limits(x, y, (lower, slope, upper), level)], [slope, lower, upper]]
    )


def _intercept_limits(x: Floats, y: Floats, slopes: tuple[float, ...], level: float) -> tuple[float, float]:
    """The intercepts at the slope's limits. Those hardly differ if x lies on both sides of zero, so the
    median's own interval is then added."""
    if not np.isfinite(slopes).all():
        return -np.inf, np.inf
    spread = ndtri((1 + level) / 2) / (2 * np.sqrt(len(x))) * (x.min() < 0 < x.max())
    ends = np.quantile(y - np.outer(slopes, x), np.clip([0.5 - spread, 0.5 + spread], 0, 1), axis=1)
    return ends.min(), ends.max()


def _pair_slopes(x: Floats, y: Floats) -> Floats:
    """Without those of -1, or of identical rows. A vertical pair's is infinite."""
    slopes, filled, sizes = np.empty(len(x) * (len(x) - 1) // 2), 0, np.abs(x) + np.abs(y)
    for row in range(1, len(x)):
        checkpoint()
        run, rise = x[row] - x[:row], y[row] - y[:row]
        own = np.where(run == 0, np.inf, rise / run)[np.abs(run + rise) > TIED * sizes[row]]
        slopes[filled : filled + len(own)] = own
        filled += len(own)
    return slopes[:filled]


@dataclass(frozen=True, eq=False)
class Agreement:
    """All but `differences` are an estimate and its two confidence limits."""

    differences: Floats
    bias: Floats
    lower_limit: Floats
    upper_limit: Floats


def bland_altman(x: Floats, y: Floats, level: float, scale: str = "difference") -> Agreement:
    """Of y - x, of that as a "percent" of the pair's mean, or of the "ratio", by way of its logarithm."""
    if scale == "difference":
        return _agreement(y - x, level)
    if min(x.min(), y.min()) <= 0:
        raise Refusal("Percentages and ratios need values above zero.")
    if scale == "percent":
        return _agreement(200 * (y - x) / (x + y), level)
    return Agreement(*map(np.exp, vars(_agreement(np.log(y / x), level)).values()))


def _agreement(differences: Floats, level: float) -> Agreement:
    """The limits' intervals are by Zou's MOVER method, which holds with few rows."""
    n, tail = len(differences), (1 + level) / 2
    bias, sd, z = differences.mean(), differences.std(ddof=1), ndtri(tail)
    sd_errors = np.sqrt((n - 1) / chdtri(n - 1, [1 - tail, tail])) - 1
    inward, outward = z * sd * np.hypot(1 / np.sqrt(n), sd_errors)
    reach = z * sd + np.array([0, -inward, outward])
    margin = stdtrit(n - 1, tail) * sd / np.sqrt(n)
    return Agreement(
        differences, bias + np.array([0, -margin, margin]), bias - reach[[0, 2, 1]], bias + reach
    )
