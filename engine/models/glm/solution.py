"""Find a GLM's maximum, wherever it lies: inside the range, on its boundary or at infinity."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.models.design.design import Design
from engine.models.families import POISSON, negative_binomial
from engine.models.glm.boundary import STEPS_BEFORE_BARRIER, has_boundary, irls_with_barrier, near_boundary
from engine.models.glm.deviance import Deviance, Evaluation
from engine.models.glm.irls import irls
from engine.models.glm.separation import Separation, find_separation
from engine.models.glm.starts import starting_points
from engine.models.glm.theta import ThetaSolver
from engine.numerics.result import OptimizeResult

THETA_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class GlmSolution:
    objective: Deviance
    result: OptimizeResult[Evaluation]
    separation: Separation | None = None
    on_boundary: bool = False
    theta: float | None = None


def solve_glm(design: Design, objective: Deviance) -> GlmSolution:
    if objective.family.name == "negative-binomial":
        return _with_theta(design, objective)
    starts = starting_points(objective, design.conditioned.root)
    found = [_from_point(design, objective, point) for point in starts]
    return min(found, key=lambda solution: solution.result.deviance)


def _from_point(design: Design, objective: Deviance, start: Evaluation) -> GlmSolution:
    separation = None

    def diverges(_: Evaluation, step: Floats) -> bool:
        nonlocal separation
        separation = find_separation(design, objective, step)
        return separation is not None

    check = diverges if objective.family.discrete else None
    if not has_boundary(objective):
        result = irls(objective, start, diverges=check)
        return GlmSolution(objective, result, separation)
    result = irls(objective, start, max_steps=STEPS_BEFORE_BARRIER, diverges=check)
    if result.converged and not near_boundary(objective, result.local.predictor).any():
        return GlmSolution(objective, result, separation)
    result = irls_with_barrier(objective, start.coefficients)
    on_boundary = bool(near_boundary(objective, result.local.predictor).any())
    if not on_boundary:
        result = irls(objective, result.local, diverges=check)
    return GlmSolution(objective, result, separation, on_boundary)


def _with_theta(design: Design, objective: Deviance) -> GlmSolution:
    """Alternate between theta and the coefficients, which are nearly independent, from the Poisson fit."""
    solver = ThetaSolver(objective.response, objective.weights)
    poisson = solution = solve_glm(design, replace(objective, family=POISSON))
    theta, last_change = np.inf, np.inf
    for _ in range(THETA_ROUNDS):
        point = solution.result.local
        previous, theta = theta, solver.solve(objective.link.mean(point.predictor), theta)
        if np.isinf(theta):
            return replace(poisson, theta=theta)
        change = abs(previous / theta - 1)
        if change < 1e-9 or last_change <= change < 1e-4:  # converged, or as near as rounding allows
            return replace(solution, theta=previous, separation=solution.separation or poisson.separation)
        objective, last_change = replace(objective, family=negative_binomial(theta)), change
        solution = _from_point(design, objective, objective.at(point.coefficients))
    return replace(solution, theta=theta, result=replace(solution.result, converged=False))
