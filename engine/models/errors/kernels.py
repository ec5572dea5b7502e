"""Symmetric densities with a shape: log f(z) = constant(shape) - loss(z, shape).

Derivatives in the shape are taken in its logarithm.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import special
from engine.models.distributions.estimators import HALF_LOG_TWO_PI

_gammaln, _betaln, _digamma, _zeta = map(special, ("gammaln", "betaln", "digamma", "zeta"))

NEGLIGIBLE_SMOOTHING = 1e-9  # the smoothing of a kink that changes no digit of note


class Losses(NamedTuple):
    total: float
    total_by_shape: float
    total_by_shape_twice: float
    slope: Floats  # in z, row by row
    curvature: Floats
    slope_by_shape: Floats


@dataclass(frozen=True)
class Kernel:
    shape_name: str
    constant: Callable[[float], tuple[float, float, float]]  # with its two derivatives
    losses: Callable[[Floats, float, float], Losses]  # of z, the shape, and how far to smooth a kink
    information: Callable[[float], float]  # Fisher's, about the location, when the scale is 1
    lowest: float
    highest: float


def _student_constant(df: float) -> tuple[float, float, float]:
    if df > 200:  # the exact forms cancel
        first, third = -1 / (4 * df), (1 / df) ** 3 / 24
        return first + third - HALF_LOG_TWO_PI, -first - 3 * third, first + 9 * third
    half = df / 2
    rise = half * (_digamma(half + 0.5) - _digamma(half))
    bend = half * half * (_zeta(2, half + 0.5) - _zeta(2, half))
    return -_betaln(half, 0.5) - 0.5 * np.log(df), rise - 0.5, rise + bend


def _student_losses(z: Floats, df: float, _: float) -> Losses:
    squares = z * z
    inverse = 1 / (df + squares)
    logs, shares, damped = np.log1p(squares / df).sum(), squares * inverse, z * inverse
    share = shares.sum()
    return Losses(
        (df + 1) / 2 * logs,
        (df * logs - (df + 1) * share) / 2,
        df * (logs / 2 - share + (df + 1) / 2 * (shares @ inverse)),
        (df + 1) * damped,
        (df + 1) * inverse * (1 - 2 * shares),
        df * damped * (shares - inverse),
    )


def _power_constant(shape: float) -> tuple[float, float, float]:
    u = 1 / shape
    slope = u * _digamma(1 + u)
    return -np.log(2) - _gammaln(1 + u), slope, -slope - u * u * _zeta(2, 1 + u)


def _power_losses(z: Floats, shape: float, smoothing: float) -> Losses:
    squares = z * z + (smoothing**2 or 1e-280)
    logs = np.log(squares) * (shape / 2)
    powers = np.exp(logs)
    weights, weighted = shape * powers / squares, powers * logs
    slope, first = weights * z, weighted.sum()
    curvature = weights * (shape - 1 + (2 - shape) * smoothing**2 / squares)
    return Losses(powers.sum(), first, first + weighted @ logs, slope, curvature, slope * (1 + logs))


def _power_information(shape: float) -> float:
    """Below a shape of 1 Fisher's value promises more than samples keep, and at 1/2 it is infinite.

    There a Laplace distribution of the same mean distance stands in.
    """
    if shape < 1:
        return float(np.exp(2 * (_gammaln(1 / shape) - _gammaln(2 / shape))))
    return float(shape**2 * np.exp(_gammaln(2 - 1 / shape) - _gammaln(1 / shape)))


STUDENT = Kernel("df", _student_constant, _student_losses, lambda df: (df + 1) / (df + 3), 0.1, 1e8)
POWER = Kernel("shape", _power_constant, _power_losses, _power_information, 0.1, 100.0)
