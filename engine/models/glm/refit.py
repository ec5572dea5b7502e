"""Refit a GLM with some coefficients held, for profiles."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.lazy import lazy
from engine.models.fitted import Estimates, Refit, constrain
from engine.models.glm.boundary import (
    STEPS_BEFORE_BARRIER,
    has_boundary,
    interior_point,
    irls_with_barrier,
    near_boundary,
)
from engine.models.glm.deviance import Deviance, Evaluation
from engine.models.glm.irls import irls
from engine.numerics.scaling import row_norms

# Of the deviance. The next step's gain is known without taking it, so the result is far closer.
TOLERANCE = 1e-5
MAX_STEPS = 60


@dataclass(frozen=True, eq=False)
class ConstrainedRefit:
    objective: Deviance
    estimates: Estimates
    coefficients: Floats  # at the maximum, in the working basis
    root: Floats

    def __call__(self, held: Mapping[int, float], start: Floats) -> Refit:
        objective = self.objective
        nearest, free = constrain(self.estimates, held)
        suggested = nearest + free @ (
            self._to_coordinates @ np.nan_to_num(start - self.estimates.values) @ free
        )
        origin, directions = self.coefficients + self.root @ nearest, self.root @ free
        point = objective.at(self.coefficients + self.root @ suggested)
        if not self._is_inside(point):
            point = objective.at(interior_point(objective, origin, directions))
        if np.isinf(point.deviance):
            return Refit(np.inf, start)
        steps = STEPS_BEFORE_BARRIER if has_boundary(objective) else MAX_STEPS
        result = irls(objective, point, directions, TOLERANCE / len(point.predictor), steps)
        if has_boundary(objective) and not (result.converged and self._is_inside(result.local)):
            result = irls_with_barrier(objective, point.coefficients, directions, digits=7)
        step = result.next_step * result.converged
        place = np.linalg.solve(self.root, result.values + step - self.coefficients)
        deviance = result.deviance - float(step @ result.local.score)
        return Refit(deviance, self.estimates.values + self.estimates.root @ place)

    @lazy
    def _to_coordinates(self) -> Floats:
        """Maps a change of the parameters to the root's coordinates."""
        root = np.nan_to_num(self.estimates.root)
        lengths = row_norms(root)
        lengths[lengths == 0] = np.inf
        return np.linalg.pinv(root / lengths[:, None]) / lengths

    def _is_inside(self, point: Evaluation) -> bool:
        if np.isinf(point.deviance):
            return False
        return not (
            has_boundary(self.objective) and near_boundary(self.objective, point.predictor, 1e-4).any()
        )
