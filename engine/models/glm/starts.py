"""Start values for a GLM, all of them inside the family's range."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.families import Family
from engine.models.glm.boundary import has_boundary, interior_point
from engine.models.glm.deviance import Deviance, Evaluation
from engine.models.glm.irls import irls
from engine.models.glm.quasi_newton import quasi_newton
from engine.models.links import Link
from engine.numerics.cholesky import floored_root
from engine.problems import Refusal

# With many rows, Newton's first steps are taken on a sample of about this many.
PILOT_ROWS = 30_000
PILOT_STEPS = 12
WIDE, WIDE_CELLS = 30, 500_000  # the columns and cells from which quasi-Newton steps save time
QUASI_NEWTON_STEPS = 20


def typical_mean(family: Family, link: Link, y: Floats, weights: Floats | None) -> float:
    """The average response, or something near it that the link can take."""
    mean = float(np.average(y, weights=weights))
    if family.discrete:
        nudge = 0.5 / len(y)
        return mean if 0 < mean < family.domain.upper else abs(mean - nudge)
    if link.name == "identity" or mean > 0 or (link.name == "inverse" and mean < 0):
        return mean
    return float(np.abs(y).mean()) or 1.0


def is_convex(objective: Deviance) -> bool:
    """Whether the deviance has one minimum only, so that one start is enough."""
    family, link = objective.family, objective.link
    if family.name in ("gamma", "negative-binomial") and link.name == "log":
        return True
    return objective.canonical or (family.discrete and family.name != "negative-binomial")


def starting_points(objective: Deviance, root: Floats | None = None) -> list[Evaluation]:
    """`root` is that of the design's own cross-product."""
    sampled = len(objective.response) > 3 * PILOT_ROWS and objective.basis.rank < PILOT_ROWS / 30
    point = _constant_start(objective, root) if root is not None and _is_wide(objective) else None
    point = point or (_pilot_start(objective) if sampled else None)
    return [point] if point else _own_starts(objective)


def _is_wide(objective: Deviance) -> bool:
    """Whether the information is most of the cost of a pass over the rows. That of coded levels is cheap."""
    basis = objective.basis
    return basis.row_size >= basis.rank >= WIDE and len(objective.response) * basis.rank > WIDE_CELLS


def _constant_start(objective: Deviance, root: Floats) -> Evaluation | None:
    """With the same mean in every row, the information is a multiple of the design's cross-product."""
    family, link, offset = objective.family, objective.link, objective.offset
    unbounded = link.tails and not has_boundary(objective)
    if not (unbounded and is_convex(objective) and objective.basis.matrix.layout.terms.intercept):
        return None
    mean = np.full(1, typical_mean(family, link, objective.response, objective.weights))
    level, start = link.predictor(mean), np.zeros(len(root))
    start[0] = level[0] - (0.0 if offset is None else offset.mean())
    information = objective.unit_terms(mean, level, expected=True)[2][0]
    return quasi_newton(objective, start, root / np.sqrt(information), QUASI_NEWTON_STEPS)


def _own_starts(objective: Deviance) -> list[Evaluation]:
    rank = objective.basis.rank
    points = (objective.at(start) for start in _candidates(objective))
    valid = (point for point in points if np.isfinite(point.deviance))
    first = next(valid, None) or objective.at(interior_point(objective, np.zeros(rank), np.eye(rank)))
    if not np.isfinite(first.deviance):
        raise Refusal(
            f"With the {objective.link.name} link, no coefficients keep every fitted mean in the range of "
            f"the {objective.family.name} family. Add an intercept, or use another link."
        )
    return [first] if is_convex(objective) else [first, *valid]


def _pilot_start(objective: Deviance) -> Evaluation | None:
    pilot = _pilot(objective)
    results = [irls(pilot, point, tolerance=1e-4, max_steps=PILOT_STEPS) for point in _own_starts(pilot)]
    best = min(results, key=lambda result: result.deviance)
    if not best.converged:  # such as when a rare level has no events in the sample
        return None
    start, point = best.values + best.next_step, None
    if objective.basis.row_size >= objective.basis.rank:  # the sample's information on coded levels is rough
        steps = QUASI_NEWTON_STEPS if _is_wide(objective) else 1
        point = quasi_newton(objective, start, floored_root(best.local.information), steps)
    point = point or objective.at(start)
    # Extreme rows that the sample missed can leave the start far off.
    return point if point.deviance < 1.5 * best.deviance else None


def _pilot(objective: Deviance) -> Deviance:
    """A sample that is rich in rare levels and rare events, weighted to stand for all the rows."""
    n = len(objective.response)
    strata = [*objective.basis.matrix.codes.values(), *[objective.response > 0] * objective.family.discrete]
    chances = np.full(1, PILOT_ROWS / n, np.float32)
    for codes in strata:
        sizes = np.bincount(codes)
        wanted = np.minimum(PILOT_ROWS / (3 * len(sizes)) / np.maximum(sizes, 1), 1)
        if wanted[sizes > 0].max() > PILOT_ROWS / n:
            chances = np.maximum(chances, wanted[codes.astype(np.intp)])
    rows = np.flatnonzero(np.random.default_rng(0).random(n, np.float32) < chances)
    pilot = objective.of_rows(rows)
    weights = 1 / np.broadcast_to(chances, n)[rows].astype(float)
    return replace(pilot, weights=weights if pilot.weights is None else weights * pilot.weights)


def _regress(objective: Deviance, target: Floats, weights: Floats | None) -> Floats:
    offset = 0.0 if objective.offset is None else objective.offset
    gram, moments = objective.basis.cross_products(weights, target - offset)
    if not np.isfinite(gram).all():
        return np.full(len(moments), np.nan)
    root = floored_root(gram)
    return root @ (moments @ root)


def _candidates(objective: Deviance) -> Iterator[Floats]:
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
