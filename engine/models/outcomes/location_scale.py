"""The likelihood of y = location + scale * error, where a row's y may be known only to lie in a range.

A row has a lower and an upper bound: equal where it was seen, and infinite on a side that is open.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr, ndtri

from engine.arrays import Floats
from engine.models.design.design import Design
from engine.models.outcomes.coordinates import Coordinates, Further, Predictor
from engine.models.outcomes.rows import RowLikelihood, Rows, RowTerms
from engine.models.outcomes.solution import Solution, solve

MOST_STARTING_Z = 8.0  # an extreme value's density falls so fast that a far row would swamp the start


@dataclass(frozen=True)
class StandardDistribution:
    """Of the error, with a location of 0 and a scale of 1."""

    log_density: Callable[[Floats], tuple[Floats, Floats, Floats]]  # with its first two derivatives
    log_cdf: Callable[[Floats], Floats]
    log_sf: Callable[[Floats], Floats]
    quantile: Callable[[Floats], Floats]


def _extreme_value_density(z: Floats) -> tuple[Floats, Floats, Floats]:
    power = np.exp(z)
    return z - power, 1 - power, -power


NORMAL = StandardDistribution(
    lambda z: (-0.5 * (z * z + np.log(2 * np.pi)), -z, np.full(len(z), -1.0)),
    log_ndtr,
    lambda z: log_ndtr(-z),
    ndtri,
)
# The smallest extreme value: the logarithm of a Weibull variable.
EXTREME_VALUE = StandardDistribution(
    _extreme_value_density,
    lambda z: np.log(-np.expm1(-np.exp(z))),
    lambda z: -np.exp(z),
    lambda p: np.log(-np.log1p(-p)),
)


@np.errstate(all="ignore")
def censored_terms(
    errors: StandardDistribution, lower: Floats, upper: Floats, location: Floats, log_scale: Floats
) -> RowTerms:
    """Each row's log-likelihood, with its derivatives in the location and the log of the scale."""
    precision = np.exp(-log_scale)
    z = (lower - location) * precision
    value, slope, curvature = errors.log_density(z)
    mixed = curvature * z + slope
    terms = np.array([value - log_scale, -slope, -slope * z - 1, curvature, mixed, mixed * z])
    if len(censored := np.flatnonzero(lower != upper)):
        ends = (upper[censored] - location[censored]) * precision[censored]
        terms[:, censored] = _range_terms(errors, z[censored], ends)
    second = {(0, 0): terms[3] * precision**2, (0, 1): terms[4] * precision, (1, 1): terms[5]}
    return RowTerms(terms[0], (terms[1] * precision, terms[2]), second)


def _range_terms(errors: StandardDistribution, low: Floats, high: Floats) -> Floats:
    """The log of P(low < error < high) and its five derivatives, with the location in units of the scale."""
    terms = np.zeros((6, len(low)))
    terms[0] = value = _log_probability(errors, low, high)
    for sign, ends in ((-1.0, low), (1.0, high)):
        closed = np.flatnonzero(np.isfinite(ends))
        z = ends[closed]
        log_density, slope, _ = errors.log_density(z)
        ratio = sign * np.exp(log_density - value[closed])
        slope = np.where(ratio == 0, 0.0, slope)
        mixed = ratio * (1 + z * slope)
        terms[1:, closed] += np.array([-ratio, -ratio * z, ratio * slope, mixed, mixed * z])
    terms[3:] -= terms[[1, 1, 2]] * terms[[1, 2, 2]]
    return terms


def _log_probability(errors: StandardDistribution, low: Floats, high: Floats) -> Floats:
    """As a difference within the nearer tail, which keeps its digits."""
    if np.isposinf(high).all():
        return errors.log_sf(low)
    right = np.isposinf(high) | (low > 0)
    larger = np.where(right, errors.log_sf(low), errors.log_cdf(high))
    smaller = np.where(right, errors.log_sf(high), errors.log_cdf(low))
    return larger + np.log(-np.expm1(smaller - larger))


def solve_location_scale(
    design: Design, errors: StandardDistribution, lower: Floats, upper: Floats, jacobian: Floats | None = None
) -> tuple[RowLikelihood, Solution]:
    """The design is posed for `starting_values`, less its offset. The scale is the last parameter.

    `jacobian` is added to each row's log-likelihood, where y is a transform of what was observed.
    """
    weights = design.sample.weights

    def terms(rows: Rows, arguments: Sequence[Floats]) -> RowTerms:
        location, log_scale = arguments
        if weights is not None:
            log_scale = log_scale - 0.5 * np.log(weights[rows])
        found = censored_terms(errors, lower[rows], upper[rows], location, log_scale)
        if jacobian is not None:
            found.log_likelihood[:] += jacobian[rows]
        return found

    def likelihood_in(unit: float) -> RowLikelihood:
        return RowLikelihood(Coordinates([Predictor(design, unit=unit)], [Further("sigma", True)]), terms)

    start = np.append(design.conditioned.solution, 0.0)
    residuals = starting_values(lower, upper) - likelihood_in(1.0).arguments(start)[0]
    unit = np.sqrt(np.average(residuals**2, weights=weights)) or 1.0
    residuals *= 1.0 if weights is None else np.sqrt(weights)
    scale = max(np.sqrt(np.mean(residuals**2)), np.abs(residuals).max() / MOST_STARTING_Z) or 1.0
    start[-1], likelihood = np.log(scale), likelihood_in(scale if weights is None else unit)
    return likelihood, solve(likelihood.coordinates, likelihood, start)


def starting_values(lower: Floats, upper: Floats) -> Floats:
    """A finite bound of each row, for a start by least squares."""
    values = np.where(np.isfinite(lower), lower, upper)
    known = np.isfinite(values)
    return np.where(known, values, values[known].mean())
