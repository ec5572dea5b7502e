"""Start values for a GLM, all of them inside the family's range."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats
from engine.models.families import Family
from engine.models.generalized.edge import interior_point
from engine.models.generalized.newton import descend, floored_root
from engine.models.generalized.objective import Objective, Point
from engine.models.links import Link
from engine.problems import Refusal

# With many rows, Newton's first steps are taken on a sample of about this many.
PILOT_ROWS = 30_000
PILOT_STEPS = 12


def typical_mean(family: Family, link: Link, y: Floats, weights: Floats | None) -> float:
    """The average response, or something near it that the link can take."""
    mean = float(np.average(y, weights=weights))
    if family.discrete:
        nudge = 0.5 / len(y)
        return mean if 0 < mean < family.domain.upper else abs(mean - nudge)
    if link.name == "identity" or mean > 0 or (link.name == "inverse" and mean < 0):
        return mean
    return float(np.abs(y).mean()) or 1.0


def is_convex(objective: Objective) -> bool:
    """Whether the deviance has one minimum only, so that one start is enough."""
    family, link = objective.family, objective.link
    if family.name in ("gamma", "negative-binomial") and link.name == "log":
        return True
    return objective.canonical or (family.discrete and family.name != "negative-binomial")


def starting_points(objective: Objective) -> list[Point]:
    n, rank = len(objective.response), objective.basis.rank
    pilot = _pilot_start(objective) if n > 3 * PILOT_ROWS else None
    if pilot is not None:
        return [pilot]
    points = (objective.at(start) for start in _candidates(objective))
    valid = (point for point in points if np.isfinite(point.deviance))
    first = next(valid, None) or objective.at(interior_point(objective, np.zeros(rank), np.eye(rank)))
    if not np.isfinite(first.deviance):
        raise Refusal(
            f"With the {objective.link.name} link, no coefficients keep every fitted mean in the range of "
            f"the {objective.family.name} family. Add an intercept, or use another link."
        )
    return [first] if is_convex(objective) else [first, *valid]


def _pilot_start(objective: Objective) -> Point | None:
    n = len(objective.response)
    # One row at random from each stretch: spread out, and blind to any period in the rows' order.
    stride = n // PILOT_ROWS
    rows = np.arange(0, n - stride + 1, stride)
    pilot = objective.of_rows(rows + np.random.default_rng(0).integers(stride, size=len(rows)))
    descents = [
        descend(pilot, point, tolerance=1e-9, max_steps=PILOT_STEPS) for point in starting_points(pilot)
    ]
    best = min(descents, key=lambda descent: descent.point.deviance)
    if not best.converged:  # such as when a rare level has no events in the sample
        return None
    point = objective.at(best.point.coefficients)
    # A level that the sample missed leaves the start far off for its rows.
    return point if point.deviance / n < 1.5 * best.point.deviance / len(rows) else None


def _regress(objective: Objective, target: Floats, weights: Floats | None) -> Floats:
    offset = 0.0 if objective.offset is None else objective.offset
    gram, moments = objective.basis.cross_products(weights, target - offset)
    if not np.isfinite(gram).all():
        return np.full(len(moments), np.nan)
    root = floored_root(gram)
    return root @ (moments @ root)


def _candidates(objective: Objective) -> Iterator[Floats]:
    """One scoring step from means near the responses, then from means nearer their average."""
    family, link, y = objective.family, objective.link, objective.response
    mean = typical_mean(family, link, y, objective.weights)
    prior = 1.0 if objective.weights is None else objective.weights
    for share in (0.25 if family.discrete else 0.0, 0.6):
        with np.errstate(all="ignore"):
            mu = y + share * (0.5 - y) if family.proportions and share < 0.5 else y + share * (mean - y)
            if family.normal:  # responses on the wrong side of zero only get little weight
                mu = np.where(mu * mean > 0, mu, 1e-3 * mean)
            eta = link.predictor(mu)
            slope = link.slope(eta, mu)
            start = _regress(
                objective, eta + (y - mu) / slope * bool(share), prior * slope**2 / family.variance(mu)
            )
        yield start
    level = link.predictor(np.full(len(y), mean))
    offset = np.zeros(1) if objective.offset is None else objective.offset
    for anchor in dict.fromkeys((offset.mean(), offset.min(), offset.max())):
        yield _regress(objective, level + offset - anchor, objective.weights)
