"""Penalized nonlinear least squares: the first of Lindstrom and Bates's two steps.

Subject i's parameters are the population's plus `factor @ u[i]`, and |u[i]|² is added to its sum of squares.
Each u[i] is solved for at any values of the population's, which leaves a small problem in those alone.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.curves.problem import CurveData, CurveProblem
from engine.numerics.linearized import Linearized, qr_triangle
from engine.progress import checkpoint

_MOST_STEPS, _MOST_HALVINGS = 50, 12
_TOLERANCE = 1e-11  # of a step's gain, over the variance of a row


@dataclass(frozen=True, eq=False)
class SubjectRows:
    data: CurveData
    groups: Integers  # of each row
    subjects: Integers  # of each row

    @property
    def n_subjects(self) -> int:
        return int(self.subjects.max()) + 1

    def products(self, left: Floats, right: Floats) -> Floats:
        """Each subject's `left @ right.T`, where the rows lie along the last axis."""
        return np.array([[np.bincount(self.subjects, a * b) for b in right] for a in left]).transpose(2, 0, 1)


@dataclass(frozen=True, eq=False, kw_only=True)
class PenalizedProblem(CurveProblem):
    rows: SubjectRows
    weights: Floats
    varying: Integers  # places among the function's parameters
    factor: Floats  # a root of the effects' covariance over that of a row
    start: Floats  # of u: subjects by effects
    _best: list[tuple[float, Floats]] = field(default_factory=list, init=False)  # the next start

    @cached_property
    def linear(self) -> Mask:
        return np.zeros(len(self.free), bool)

    def evaluate(self, values: Floats, u: Floats) -> tuple[Floats, Floats]:
        """Each row's own curve, and its derivatives: the function's parameters by rows."""
        rows = self.rows
        own = values[self.slots].T[:, rows.groups]
        own[self.varying] += (self.factor @ u.T)[:, rows.subjects]
        slopes = np.empty_like(own)
        mean = self.function.value_and_jacobian(self.inputs(rows.data, own), slopes)
        return np.broadcast_to(mean, rows.data.n), slopes

    def weights_at(self, values: Floats, u: Floats) -> Floats:
        """Those that follow the fitted values are taken from each subject's own curve."""
        if self.family is None:
            return self.weights
        stated = 1.0 if self.rows.data.weights is None else self.rows.data.weights
        return stated / self.family.variance(self.evaluate(values, u)[0])

    def in_estimates(self, slopes: Floats) -> Floats:
        """From derivatives in the function's parameters to those in the estimates of all groups."""
        spread = np.zeros((len(self.free), slopes.shape[1]))
        np.put_along_axis(spread, self.slots[self.rows.groups].T, slopes, axis=0)
        return spread

    def _weighted(self, values: Floats, u: Floats) -> tuple[Floats, Floats, Floats]:
        """Each subject's penalized sum of squares, infinite if undefined; the residuals; the derivatives."""
        mean, slopes = self.evaluate(values, u)
        root = np.sqrt(self.weights)
        residuals, slopes = root * (self.rows.data.y - mean), root * slopes
        faulty = self.undefined(mean) | ~np.isfinite(slopes).all(axis=0)
        squares = np.bincount(self.rows.subjects, np.where(faulty, np.inf, residuals**2))
        return squares + (u**2).sum(axis=1), residuals, slopes

    def _regress(self, slopes: Floats, targets: Floats, u: Floats) -> tuple[Floats, Floats, Floats]:
        """Each subject's ridge regression of the targets, of which the last is the residuals, on the
        derivatives in u. Gives those derivatives, the right-hand sides and the coefficients."""
        design = self.factor.T @ slopes[self.varying]
        right = self.rows.products(design, targets)
        right[:, :, -1] -= u
        information = self.rows.products(design, design) + np.eye(len(design))
        return design, right, np.linalg.solve(information, right)

    def modes(self, values: Floats) -> Floats:
        """Each subject's best u, by Gauss-Newton steps that are halved until they gain."""
        u = self._best[0][1] if self._best else self.start
        squares, residuals, slopes = self._weighted(values, u)
        if np.isinf(squares).any():
            u = np.where(np.isinf(squares)[:, None], 0.0, u)
            squares, residuals, slopes = self._weighted(values, u)
        moving = np.ones(len(u), bool)
        for _ in range(_MOST_STEPS * bool(np.isfinite(squares).all())):
            checkpoint()
            _, gradient, step = (each[..., 0] for each in self._regress(slopes, residuals[None], u))
            gain = (gradient * step).sum(axis=1)
            moving &= gain > _TOLERANCE * squares.sum() / self.n
            if not moving.any():
                break
            lengths = moving.astype(float)
            for halving in range(_MOST_HALVINGS + 1):
                trial = self._weighted(values, u + lengths[:, None] * step)
                if not (short := squares - trial[0] < 0.25 * lengths * gain).any():
                    break
                lengths[short] *= 0.5 * (halving < _MOST_HALVINGS - 1)
            u, (squares, residuals, slopes) = u + lengths[:, None] * step, trial
            moving &= lengths > 0
        return u

    def linearize(self, values: Floats) -> Linearized:
        u = self.modes(values)
        squares, residuals, slopes = self._weighted(values, u)
        if np.isinf(deviance := float(squares.sum())):
            return Linearized(values, np.inf, np.zeros((1, len(values) + 1)))
        self._best[:] = [min([*self._best, (deviance, u)], key=lambda each: each[0])]
        stack = np.vstack([self.in_estimates(slopes), residuals])
        design, _, absorbed = self._regress(slopes, stack, u)
        for each, coefficients in zip(design, absorbed.transpose(1, 2, 0), strict=True):
            stack -= each * coefficients[:, self.rows.subjects]
        absorbed[:, :, -1] += u
        triangle = qr_triangle(np.vstack([stack.T, -absorbed.reshape(-1, len(stack))]))
        return Linearized(values, deviance, triangle)
