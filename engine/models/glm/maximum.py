"""Find a GLM's maximum, wherever it lies: inside the range, on its edge or at infinity."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.models.design.design import Design
from engine.models.families import POISSON, negative_binomial
from engine.models.glm.edge import STEPS_BEFORE_BARRIER, descend_to_edge, has_edge, near_edge
from engine.models.glm.newton import Descent, descend
from engine.models.glm.objective import Objective, Point
from engine.models.glm.separation import Separation, find_separation
from engine.models.glm.starts import starting_points
from engine.models.glm.theta import ThetaSolver

THETA_ROUNDS = 100


@dataclass(frozen=True, eq=False)
class Maximum:
    objective: Objective
    descent: Descent
    separation: Separation | None = None
    on_edge: bool = False
    theta: float | None = None


def maximize(design: Design, objective: Objective) -> Maximum:
    if objective.family.name == "negative-binomial":
        return _with_theta(design, objective)
    found = [_from_point(design, objective, point) for point in starting_points(objective)]
    return min(found, key=lambda maximum: maximum.descent.point.deviance)


def _from_point(design: Design, objective: Objective, start: Point) -> Maximum:
    separation = None

    def runs_off(_: Point, step: Floats) -> bool:
        nonlocal separation
        separation = find_separation(design, objective, step)
        return separation is not None

    check = runs_off if objective.family.discrete else None
    if not has_edge(objective):
        descent = descend(objective, start, runs_off=check)
        return Maximum(objective, descent, separation)
    descent = descend(objective, start, max_steps=STEPS_BEFORE_BARRIER, runs_off=check)
    if descent.converged and not near_edge(objective, descent.point.predictor).any():
        return Maximum(objective, descent, separation)
    descent = descend_to_edge(objective, start.coefficients)
    on_edge = bool(near_edge(objective, descent.point.predictor).any())
    if not on_edge:
        descent = descend(objective, descent.point, runs_off=check)
    return Maximum(objective, descent, separation, on_edge)


def _with_theta(design: Design, objective: Objective) -> Maximum:
    """Alternate between theta and the coefficients, which are nearly independent, from the Poisson fit."""
    solver = ThetaSolver(objective.response, objective.weights)
    poisson = maximum = maximize(design, replace(objective, family=POISSON))
    theta, last_change = np.inf, np.inf
    for _ in range(THETA_ROUNDS):
        point = maximum.descent.point
        previous, theta = theta, solver.solve(objective.link.mean(point.predictor), theta)
        if np.isinf(theta):
            return replace(poisson, theta=theta)
        change = abs(previous / theta - 1)
        if change < 1e-9 or last_change <= change < 1e-4:  # converged, or as near as rounding allows
            return replace(maximum, theta=previous, separation=maximum.separation or poisson.separation)
        objective, last_change = replace(objective, family=negative_binomial(theta)), change
        maximum = _from_point(design, objective, objective.at(point.coefficients))
    return replace(maximum, theta=theta, descent=replace(maximum.descent, converged=False))
