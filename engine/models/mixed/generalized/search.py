"""Find the maximum of the integrated likelihood, from the fit of the GLM without random terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats
from engine.models.mixed.generalized.laplace import Laplace
from engine.numerics.maximize import ROUGH, Bounds, Derivatives, Objective, maximize
from engine.numerics.result import OptimizeResult

# In units of the predictor. Beyond this SD, every group's outcome is as good as certain.
LARGEST_SD = 25.0
ZERO_SD = 1e-4
LARGEST_THETA = 1e5  # times the mean count; there the extra variance is lost in rounding
ENOUGH_NODES = 150
QUADRATURE_ERROR = 5e-4  # of the log-likelihood, for up to 100 groups
TOLERANCE = 1e-10
DIFFERENCE = 1e-5


@dataclass(frozen=True, eq=False)
class IntegratedMaximum:
    laplace: Laplace  # it gives the parameters their meaning, whichever way the integral was taken
    point: Floats
    value: float
    hessian: Floats
    converged: bool
    n_nodes: int  # 1 for Laplace's approximation

    def value_at(self, point: Floats) -> float:
        return _objective(self.laplace, self.n_nodes)(point)[0]

    def refit(self, start: Floats, held: dict[int, float]) -> "IntegratedMaximum":
        """With some parameters held, and only as closely as a profile needs."""
        objective = _objective(self.laplace, self.n_nodes, self.hessian)
        found = maximize(objective, start, _bounds(self.laplace).holding(held), 1e-5, 50)
        return replace(self, point=found.values, value=found.log_likelihood, converged=found.converged)


def find_maximum(laplace: Laplace, start: Floats, held: dict[int, float]) -> IntegratedMaximum:
    bounds = _bounds(laplace).holding(held)
    if len(laplace.z) == 1 and laplace.random[0].term.effects.intercept:
        found, n_nodes = _by_quadrature(laplace, start, bounds)
    else:
        near = maximize(_objective(laplace, 1), start, bounds, 1e-3 * ROUGH)
        found, n_nodes = maximize(partial(_with_differences, laplace), near.values, bounds, ROUGH, 30), 1
    point = found.values + 0.0
    factors = point[laplace.factor_places]
    factors[np.abs(factors) < ZERO_SD] = 0
    return IntegratedMaximum(laplace, point, found.log_likelihood, found.local, found.converged, n_nodes)


def _bounds(laplace: Laplace) -> Bounds:
    upper, max_step = np.full(laplace.size, np.inf), np.full(laplace.size, 3.0)
    upper[laplace.factor_places], max_step[laplace.factor_places] = LARGEST_SD, 1.0
    if laplace.conditional.theta is not None:
        upper[-1] = np.log(LARGEST_THETA * max(laplace.conditional.glm.response.mean(), 1.0))
    return Bounds(-upper, upper, max_step)


def _by_quadrature(laplace: Laplace, point: Floats, bounds: Bounds) -> tuple[OptimizeResult[Floats], int]:
    """The nodes are doubled until that hardly changes the likelihood. The last rule is far closer still."""
    error = QUADRATURE_ERROR * max(len(laplace.random[0].groups) / 100, 1)
    n_nodes = 7 if len(laplace.conditional.glm.response) > 5000 else 11
    while True:
        coarse = maximize(partial(laplace.quadrature, n_nodes), point, bounds, 1e-2, 25)
        point, n_nodes = coarse.values, 2 * n_nodes + 1
        change = laplace.quadrature(n_nodes, point)[0] - coarse.log_likelihood
        if abs(change) < error or n_nodes > ENOUGH_NODES:
            return maximize(partial(laplace.quadrature, n_nodes), point, bounds, TOLERANCE, 50), n_nodes


def _objective(laplace: Laplace, n_nodes: int, hessian: Floats | None = None) -> Objective:
    return partial(laplace.quadrature, n_nodes) if n_nodes > 1 else _QuasiNewton(laplace, hessian)


def _with_differences(laplace: Laplace, point: Floats) -> tuple[float, Callable[[], Derivatives]]:
    value, gradient = laplace(point)
    return value, lambda: (slope := gradient(), _differenced(laplace, point, slope))


def _differenced(laplace: Laplace, point: Floats, gradient: Floats) -> Floats:
    """The Hessian, by forward differences of the exact gradient."""
    moved = np.array([laplace(point + step)[1]() for step in DIFFERENCE * np.eye(len(point))])
    hessian = (moved - gradient) / DIFFERENCE
    return (hessian + hessian.T) / 2


class _QuasiNewton:
    """BFGS updates of the Hessian, which is differenced afresh wherever the likelihood is not concave."""

    def __init__(self, laplace: Laplace, hessian: Floats | None) -> None:
        self._laplace, self._hessian = laplace, hessian
        self._last: tuple[Floats, Floats] | None = None

    def __call__(self, point: Floats) -> tuple[float, Callable[[], Derivatives]]:
        value, gradient = self._laplace(point)
        return value, lambda: self._derivatives(point, gradient())

    def _derivatives(self, point: Floats, gradient: Floats) -> Derivatives:
        hessian = self._hessian
        if hessian is not None and self._last:
            step, change = point - self._last[0], gradient - self._last[1]
            predicted = hessian @ step
            added, removed = (np.outer(each, each) / (each @ step) for each in (change, predicted))
            hessian = hessian + (added - removed) if max(change @ step, predicted @ step) < 0 else None
        self._hessian = _differenced(self._laplace, point, gradient) if hessian is None else hessian
        self._last = point, gradient
        return gradient, self._hessian
