"""Links that let finite coefficients take a mean out of its range, such as the identity for counts."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.glm.deviance import Deviance, Evaluation
from engine.models.glm.irls import irls, stopped_at
from engine.numerics.result import OptimizeResult

STEPS_BEFORE_BARRIER = 15


def has_boundary(objective: Deviance) -> bool:
    """Whether the maximum can lie where a mean touches the end of its range."""
    family, link = objective.family, objective.link.name
    return family.discrete and (link in ("identity", "sqrt") or (link == "log" and family.proportions))


def near_boundary(objective: Deviance, predictor: Floats, share: float = 1e-8) -> Mask:
    mean = objective.link.mean(predictor)
    at_zero = (mean < share * mean.max()) & (objective.response == 0) & (objective.link.name != "log")
    return at_zero | (objective.family.proportions & (mean > 1 - share) & (objective.response == 1))


def irls_with_barrier(
    objective: Deviance, start: Floats, free: Floats | None = None, digits: int = 11
) -> OptimizeResult[Evaluation]:
    """An interior-point method, since plain steps stall at the boundary. Moving responses off it by a little
    makes a log barrier, which is then lowered to nothing."""
    y, domain = objective.response, objective.family.domain
    inward = (y == domain.lower) * 1.0 - (y == domain.upper)
    path, steps = [start], 0
    for barrier in 10.0 ** -np.arange(1, digits + 1):
        softened = replace(objective, response=y + barrier * inward)
        # The solutions approach their limit in proportion to the barrier, which foretells the next.
        point = softened.at(path[-1] + (path[-1] - path[-2]) / 10 if len(path) > 2 else path[-1])
        if np.isinf(point.deviance):
            point = softened.at(path[-1])
        result = irls(softened, point, free, tolerance=1e-4 * barrier / len(y))
        steps += result.steps
        path.append(result.values)
    return stopped_at(objective.at(path[-1]), np.zeros_like(start), result.converged, steps)


def interior_point(objective: Deviance, origin: Floats, directions: Floats) -> Floats:
    """From `origin` along the columns of `directions`, the coefficients that keep all predictors furthest
    inside their range, by linear programming. If none are inside, neither is the result."""
    from scipy.optimize import linprog  # slow to import, and rarely needed

    basis, link, domain, n = objective.basis, objective.link, objective.family.domain, len(objective.response)
    if link.name in ("logit", "probit", "cloglog") or (
        link.name == "log" and not objective.family.proportions
    ):
        return origin
    with np.errstate(all="ignore"):
        scale = float(
            np.clip(np.abs(link.predictor(np.abs(objective.response).mean())) or 1.0, 1e-300, 1e300)
        )
    block = basis.block(slice(0, n))
    columns = block.times(basis.padded(directions.T)).T
    norms = np.maximum(np.abs(columns).max(axis=0), 1e-300)
    fixed = (
        block.times(basis.padded(origin)) + (0 if objective.offset is None else objective.offset)
    ) / scale
    if not (np.isfinite(fixed).all() and np.isfinite(columns).all()):
        return origin
    # Each side is sign * predictor + margin <= limit.
    sides = [(1.0, 0.0)] if link.name == "log" else [(-1.0, 0.0)]
    if link.name == "identity" and np.isfinite(domain.upper):
        sides.append((1.0, domain.upper / scale))
    solution = linprog(
        np.append(np.zeros(len(norms)), -1.0),
        np.vstack([np.column_stack([sign * columns / norms, np.ones(n)]) for sign, _ in sides]),
        np.concatenate([limit - sign * fixed for sign, limit in sides]),
        bounds=[(None, None)] * len(norms) + [(None, 1.0)],
    )
    return origin + directions @ (solution.x[:-1] * scale / norms) if solution.success else origin
