"""Refit a GLM with some coefficients held, for profiles."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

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
DAMPING = 1e-8  # of the cross-product of the columns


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
        point = self._start(self.coefficients + self.root @ suggested, directions)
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

    def _start(self, suggested: Floats, directions: Floats) -> Evaluation:
        return self.objective.at(suggested)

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


@dataclass(frozen=True, eq=False)
class _DampedDeviance(Deviance):
    damping: Floats

    def at(self, coefficients: Floats, expected: bool = False, assumed: Floats | None = None) -> Evaluation:
        point = super().at(coefficients, expected, assumed)
        return replace(point, information=point.information + self.damping)


@dataclass(frozen=True, eq=False)
class SeparatedRefit(ConstrainedRefit):
    """With Levenberg's damping, and a second start that has not run off.

    Along a separating direction the score and the information are both rounding errors, and Newton's step is
    their ratio. Undamped, it would carry the estimates so far that no later refit could come back.
    """

    objective: _DampedDeviance

    @classmethod
    def of(cls, plain: Deviance, estimates: Estimates, coefficients: Floats, root: Floats) -> Self:
        gram = plain.basis.cross_products(plain.weights, plain.response)[0]
        parts = plain.basis, plain.family, plain.link, plain.response, plain.weights, plain.offset
        return cls(_DampedDeviance(*parts, DAMPING * gram), estimates, coefficients, root)

    def _start(self, suggested: Floats, directions: Floats) -> Evaluation:
        """The better of the suggested start and the one whose predictors are nearest to zero."""
        axes, gram = np.linalg.qr(directions)[0], self.objective.damping
        nearest = suggested - axes @ np.linalg.solve(axes.T @ gram @ axes, axes.T @ gram @ suggested)
        return min(map(self.objective.at, (suggested, nearest)), key=lambda point: point.deviance)
