"""Distributions fitted to values of which some are censored: each of those counts by its tail's area."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from engine.arrays import Floats, Sides
from engine.models.distributions.library import GENERALIZED_NORMAL, LAPLACE, STUDENT_T, Distribution
from engine.models.fitted import Remark
from engine.models.maximum import Held, Maximum, covariance_root
from engine.numerics.maximize import ROUGH, Bounds, Derivatives, maximize
from engine.problems import Notice

_DIFFERENCE = 1e-4  # in a logarithm, or in scales of a location
_DF = (0.5, 1e4)  # of Student's t: below it the likelihood can be unbounded, and above it is the normal's


def unsuited_reason(distribution: Distribution) -> str:
    """Why it cannot be fitted to censored values; empty if it can."""
    if distribution.discrete or distribution in (LAPLACE, GENERALIZED_NORMAL):
        return "Censored values are fitted only by continuous distributions whose density has no sharp peak."
    return ""


def censored_maximum(distribution: Distribution, x: Floats, sides: Sides, first: Floats) -> Maximum:
    """From `first`, the estimates that take each limit for a value."""
    of_values = _log_likelihood(distribution, x, sides)
    positive = np.array([parameter.positive for parameter in distribution.parameters])
    bounds = Bounds.none(len(first), 2.0)
    if distribution is STUDENT_T:
        first = np.array([np.clip(first[0], 3, 30), first[1], x.std()])
        bounds.lower[0], bounds.upper[0] = np.log(_DF / first[0])

    def values_at(point: Floats) -> Floats:
        """A location moves in units of the scale, which is the last parameter."""
        return np.where(positive, first * np.exp(point), first + first[-1] * point)

    def point_of(values: Floats) -> Floats:
        return np.where(positive, np.log(values / first), (values - first) / first[-1])

    def log_likelihood(point: Floats) -> float:
        return of_values(values_at(point))

    def objective(point: Floats) -> tuple[float, Callable[[], Derivatives]]:
        value = log_likelihood(point)
        return value, lambda: _differences(log_likelihood, point, value)

    found = maximize(objective, np.zeros(len(first)), bounds, 1e-12)
    values, free = values_at(found.values), (found.values > bounds.lower) & (found.values < bounds.upper)

    def hold(held: Held, near: Floats) -> tuple[float, Floats]:
        wanted = values.copy()
        wanted[list(held)] = list(held.values())
        point = point_of(wanted)
        start = point_of(near) if np.isfinite(near).all() else point
        refit = maximize(objective, start, bounds.holding({index: point[index] for index in held}), ROUGH)
        return refit.log_likelihood, values_at(refit.values)

    root = np.zeros((len(values), np.count_nonzero(free)))
    root[free] = covariance_root(-found.local[free][:, free])
    notices = [] if found.converged else [Notice("not-converged", "The fit did not converge.")]
    if not free.all():
        message = "The df stopped at the end of its range, so it has no standard error."
        notices.append(Notice("at-bound", message, serious=bool(found.values[0] < 0)))
    return Maximum(
        values=values,
        root=root * np.where(positive, values, first[-1])[:, None],
        log_likelihood=found.log_likelihood,
        hold=hold,
        positive=tuple(np.flatnonzero(positive).tolist()),
        limits={0: (_DF[0], np.inf)} if distribution is STUDENT_T else {},
        remarks={} if free.all() else {0: Remark.INFINITE if found.values[0] > 0 else Remark.AT_BOUND},
        notices=tuple(notices),
    )


def _log_likelihood(distribution: Distribution, x: Floats, sides: Sides) -> Callable[[Floats], float]:
    """As a function of the parameters. The tail beyond each distinct limit is computed once."""
    observed = x[sides == 0]
    below, above = (np.unique(x[sides == side], return_counts=True) for side in (-1, 1))

    def at(values: Floats) -> float:
        tails = below[1] @ np.log(distribution.cdf(below[0], *values))
        tails += above[1] @ np.log(distribution.sf(above[0], *values))
        return float(distribution.log_density(observed, *values).sum() + tails)

    return at


def _differences(function: Callable[[Floats], float], point: Floats, value: float) -> Derivatives:
    """Central differences, since tails such as the gamma's have no closed derivative in their shape."""
    steps = _DIFFERENCE * np.eye(len(point))
    up, down = (np.array([function(point + sign * step) for step in steps]) for sign in (1, -1))
    bends = up + down - 2 * value
    hessian = np.diag(bends)
    for j, k in combinations(range(len(point)), 2):
        both = function(point + steps[j] + steps[k]) + function(point - steps[j] - steps[k]) - 2 * value
        hessian[j, k] = hessian[k, j] = (both - bends[j] - bends[k]) / 2
    return (up - down) / (2 * _DIFFERENCE), hessian / _DIFFERENCE**2


def turnbull_masses(sides: Sides) -> Floats:
    """The probability at each value, in order, by Turnbull's self-consistency algorithm.

    With censoring on one side this is the Kaplan-Meier estimate. A censored row keeps a mass only where no
    uncensored value lies beyond it.
    """
    before = np.cumsum(sides == 0)
    below, above = (sides < 0) & (before > 0), (sides > 0) & (before < before[-1])
    placed = ~(below | above)
    masses = placed / placed.sum()
    for _ in range(500):
        through = np.cumsum(masses)
        shares = np.cumsum(np.divide(above, 1 - through + masses, out=np.zeros(len(sides)), where=above))
        shares += np.cumsum(np.divide(below, through, out=np.zeros(len(sides)), where=below)[::-1])[::-1]
        masses, earlier = (placed + masses * shares) / len(sides), masses
        if np.abs(np.cumsum(masses - earlier)).max() < 1e-6:
            break
    return masses
