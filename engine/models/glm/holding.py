"""Refit a GLM with some coefficients held, for profiles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.lazy import lazy
from engine.models.fitted import Estimates, Refit, constrain
from engine.models.glm.edge import (
    STEPS_BEFORE_BARRIER,
    descend_to_edge,
    has_edge,
    interior_point,
    near_edge,
)
from engine.models.glm.newton import descend
from engine.models.glm.objective import Objective, Point

# Of the deviance. The next step's gain is known without taking it, so the result is far closer.
TOLERANCE = 1e-5
MAX_STEPS = 60


@dataclass(frozen=True, eq=False)
class Holder:
    objective: Objective
    estimates: Estimates
    coefficients: Floats  # at the maximum, in the working basis
    root: Floats

    def __call__(self, held: Mapping[int, float], start: Floats) -> Refit:
        objective = self.objective
        nearest, free = constrain(self.estimates, held)
        suggested = nearest + free @ (self._places @ np.nan_to_num(start - self.estimates.values) @ free)
        origin, directions = self.coefficients + self.root @ nearest, self.root @ free
        point = objective.at(self.coefficients + self.root @ suggested)
        if not self._is_inside(point):
            point = objective.at(interior_point(objective, origin, directions))
        if np.isinf(point.deviance):
            return Refit(np.inf, start)
        steps = STEPS_BEFORE_BARRIER if has_edge(objective) else MAX_STEPS
        descent = descend(objective, point, directions, TOLERANCE / len(point.predictor), steps)
        if has_edge(objective) and not (descent.converged and self._is_inside(descent.point)):
            descent = descend_to_edge(objective, point.coefficients, directions, digits=7)
        step = descent.step * descent.converged
        place = np.linalg.solve(self.root, descent.point.coefficients + step - self.coefficients)
        deviance = descent.point.deviance - float(step @ descent.point.score)
        return Refit(deviance, self.estimates.values + self.estimates.root @ place)

    @lazy
    def _places(self) -> Floats:
        """Maps a change of the parameters to the root's coordinates."""
        root = np.nan_to_num(self.estimates.root)
        lengths = np.linalg.norm(root, axis=1)
        lengths[lengths == 0] = np.inf
        return np.linalg.pinv(root / lengths[:, None]) / lengths

    def _is_inside(self, point: Point) -> bool:
        if np.isinf(point.deviance):
            return False
        return not (has_edge(self.objective) and near_edge(self.objective, point.predictor, 1e-4).any())
