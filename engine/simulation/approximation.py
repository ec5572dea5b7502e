"""How far a normal approximation is off."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.distributions.library import NORMAL, Distribution

_PLACES = 4001


@dataclass(frozen=True)
class Approximation:
    mean: float
    sd: float
    error: float  # the largest, in a cumulative probability; for counts with the continuity correction
    at: float
    uncorrected_error: float | None  # of counts alone
    density_error: float


def approximate(distribution: Distribution, values: tuple[float, ...]) -> Approximation | None:
    if distribution.normal_approximation is None:
        return None
    mean, sd = map(float, distribution.normal_approximation(*values))

    def gaps(x: Floats, shift: float) -> Floats:
        return np.abs(distribution.probability(x, *values) - NORMAL.probability(x + shift, mean, sd))

    x = np.append(np.linspace(max(mean - 7 * sd - 1, 0), mean + 7 * sd + 1, _PLACES), 0.0)
    x = np.unique(np.floor(x)) if distribution.discrete else x
    errors = gaps(x, 0.5 * distribution.discrete)
    densities = np.abs(distribution.density(x, *values) - NORMAL.density(x, mean, sd))
    uncorrected = float(gaps(x, 0.0).max()) if distribution.discrete else None
    return Approximation(
        mean, sd, float(errors.max()), float(x[errors.argmax()]), uncorrected, float(densities.max())
    )
