"""Maximum likelihood for the distributions whose likelihood is simple.

Each objective takes the logarithm of a positive parameter, and works with ratios so that units do not matter.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import special
from engine.models.families import stirling_remainder
from engine.models.maximum import Held, Maximum, covariance_root
from engine.numerics.blocks import sum_blocks
from engine.numerics.maximize import ROUGH, Bounds, Derivatives, Objective, maximize
from engine.numerics.selection import median

HALF_LOG_TWO_PI = 0.5 * np.log(2 * np.pi)
_gammaln, _digamma, _zeta = special("gammaln"), special("digamma"), special("zeta")
_ValueAndDerivatives = tuple[float, Callable[[], Derivatives]]


def _evaluation(
    log_likelihood: float, gradient: list[float], hessian: list[list[float]], n: float = 1
) -> _ValueAndDerivatives:
    return n * log_likelihood, lambda: (n * np.array(gradient), n * np.array(hessian))


def _maximum(objective: Objective, start: list[float], positive: tuple[int, ...]) -> Maximum:
    logged = np.array([index in positive for index in range(len(start))])

    def working(values: Floats) -> Floats:
        return np.log(values, out=values.copy(), where=logged)

    def natural(point: Floats) -> Floats:
        return np.exp(point, out=point.copy(), where=logged)

    bounds = Bounds.none(len(start), np.where(logged, 2.0, np.inf))
    initial = working(first := np.array(start))
    result = maximize(objective, initial, bounds)
    values = first if np.array_equal(result.values, initial) else natural(result.values)

    def hold(held: Held, near: Floats) -> tuple[float, Floats]:
        near = np.where(np.isfinite(working(near)), near, values)
        near[list(held)] = list(held.values())
        point = working(near)
        found = maximize(objective, point, bounds.holding({index: point[index] for index in held}), ROUGH)
        return found.log_likelihood, natural(found.values)

    root = covariance_root(-result.local) * np.where(logged, values, 1.0)[:, None]
    return Maximum(
        values=values, root=root, log_likelihood=result.log_likelihood, hold=hold, positive=positive
    )


def _mean_and_sd(x: Floats) -> tuple[float, float]:
    mean = float(x.mean())
    squares = sum_blocks(lambda rows: np.array([(gaps := x[rows] - mean) @ gaps]), len(x), 8)
    return mean, float(np.sqrt(squares[0] / len(x)))


def _normal(x: Floats, constant: float) -> Maximum:
    mean, sd = _mean_and_sd(x)

    def objective(point: Floats) -> _ValueAndDerivatives:
        s = np.exp(point[1])
        d = (mean - point[0]) / s
        squares = (sd / s) ** 2 + d * d
        log_likelihood = constant - point[1] - HALF_LOG_TWO_PI - squares / 2
        hessian = [[-1 / s**2, -2 * d / s], [-2 * d / s, -2 * squares]]
        return _evaluation(log_likelihood, [d / s, squares - 1], hessian, len(x))

    return _maximum(objective, [mean, sd], (1,))


def normal(x: Floats) -> Maximum:
    return _normal(x, 0.0)


def lognormal(x: Floats) -> Maximum:
    logs = np.log(x)
    return _normal(logs, -float(logs.mean()))


def exponential(x: Floats) -> Maximum:
    mean = float(x.mean())

    def objective(point: Floats) -> _ValueAndDerivatives:
        ratio = mean / np.exp(point[0])
        return _evaluation(-point[0] - ratio, [ratio - 1], [[-ratio]], len(x))

    return _maximum(objective, [mean], (0,))


def poisson(x: Floats) -> Maximum:
    mean = float(x.mean())
    if x.max() < len(x):  # few different counts
        times = np.bincount(x.astype(np.intp))
        factorials = float(times @ _gammaln(np.arange(len(times)) + 1.0)) / len(x)
    else:
        factorials = float(_gammaln(x + 1).mean())

    def objective(point: Floats) -> _ValueAndDerivatives:
        rate = np.exp(point[0])
        return _evaluation(mean * point[0] - rate - factorials, [mean - rate], [[-rate]], len(x))

    return _maximum(objective, [mean], (0,))


def gamma(x: Floats) -> Maximum:
    mean = float(x.mean())

    def gaps(rows: slice) -> Floats:
        ratios = x[rows] / mean
        return np.array([(ratios - 1 - np.log(ratios)).sum()])

    gap = float(sum_blocks(gaps, len(x), 8)[0]) / len(x)  # log(mean) - mean(log), with no cancelling

    def objective(point: Floats) -> _ValueAndDerivatives:
        k, s = np.exp(point)
        ratio = mean / (k * s)
        lost = k * (gap + (ratio - 1 - np.log(ratio)))
        log_likelihood = float(stirling_remainder(k)) - lost - np.log(mean) + gap
        excess = np.log(k) - _digamma(k) if k < 1e3 else 1 / (2 * k) + 1 / (12 * k * k)
        slope = k * (excess - gap + np.log(ratio))
        hessian = [[slope - k * k * _zeta(2, k), -k], [-k, -k * ratio]]
        return _evaluation(log_likelihood, [slope, k * (ratio - 1)], hessian, len(x))

    shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)  # Minka's approximation
    maximum = _maximum(objective, [shape, mean / shape], (0, 1))
    # The mean is independent of the shape. That gives the root even where the Hessian is all but singular.
    k, s = maximum.values
    information = k * k * _zeta(2, k) - k if k < 1e4 else 0.5 + 1 / (6 * k)
    root = np.array([[k, 0], [-s, s]]) / np.sqrt([len(x) * information, len(x) * k])
    return replace(maximum, root=root)


def weibull(x: Floats) -> Maximum:
    logs, n = np.log(x), len(x)
    mean, sd = _mean_and_sd(logs)

    def objective(point: Floats) -> _ValueAndDerivatives:
        k = np.exp(point[0])

        def moments(rows: slice) -> Floats:
            t = k * (logs[rows] - point[1])
            powers = np.exp(t)
            return np.array([powers.sum(), powers @ t, (powers * t) @ t])

        (m0, m1, m2), t = sum_blocks(moments, n, 8) / n, k * (mean - point[1])
        mixed = k * (m0 - 1 + m1)
        hessian = [[t - m1 - m2, mixed], [mixed, -k * k * m0]]
        return _evaluation(point[0] + t - m0 - mean, [1 + t - m1, k * (m0 - 1)], hessian, n)

    # The logarithms have an extreme-value distribution, whose moments give a start, unless one is far out.
    shape = min(np.pi / np.sqrt(6) / sd, (np.log(n) + 3) / (logs.max() - mean))
    return _maximum(objective, [shape, np.exp(mean + np.euler_gamma / shape)], (0, 1))


def laplace(x: Floats) -> Maximum:
    """The likelihood has a kink at the median, so the standard errors are from the expected information."""
    middle, n = median(x), len(x)

    def hold(held: Held, _: Floats) -> tuple[float, Floats]:
        location = held.get(0, middle)
        distance = sum_blocks(lambda rows: np.array([np.abs(x[rows] - location).sum()]), n, 8)[0] / n
        scale = held.get(1, distance)
        return float(-n * (np.log(2 * scale) + distance / scale)), np.array([location, scale])

    log_likelihood, values = hold({}, x)
    root = np.eye(2) * values[1] / np.sqrt(n)
    return Maximum(values=values, root=root, log_likelihood=log_likelihood, hold=hold, positive=(1,))
