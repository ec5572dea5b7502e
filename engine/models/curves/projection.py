"""Many candidates at once, as arrays: variable projection (Golub and Pereyra) solves for the linear
parameters of each, and Levenberg-Marquardt steps with Kaufman's Jacobian improve the others."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.curves.problem import CurveData, CurveProblem
from engine.progress import checkpoint

_CELLS = 2**14  # candidates times rows that are worked on together, so that they stay in the cache
_RIDGE = 1e-14
_MANY = 100  # systems of equations


def linear_among(problem: CurveProblem, allowed: Mask) -> Mask:
    """Which of the allowed parameters can be solved for, while the others stand still."""
    names = problem.function.parameters
    linear = problem.function.linear_among(_marked(names, allowed))
    return np.array([name in linear for name in names])


def _marked(names: tuple[str, ...], marks: Mask) -> tuple[str, ...]:
    return tuple(name for name, marked in zip(names, marks, strict=True) if marked)


class Projection:
    """For a problem of one group. Candidates are rows of values for all its parameters.

    The linear parameters come back solved for, without regard to their bounds.
    """

    def __init__(self, problem: CurveProblem, rows: CurveData, linear: Mask) -> None:
        self._problem, self.rows = problem, rows
        self.linear, self.nonlinear = linear, problem.free & ~linear
        names = problem.function.parameters
        self._basis, self._slopes = problem.function.separated(
            _marked(names, linear), _marked(names, self.nonlinear)
        )

    def score(self, candidates: Floats, own: CurveData | None = None) -> tuple[Floats, Floats]:
        """The candidates completed, and their residual sums of squares: infinite where undefined.

        `own` is a stack that gives each candidate rows of its own.
        """
        values, rss = self._in_pieces(lambda piece, rows: self._project(piece, rows)[:2], candidates, own)
        return values, rss

    def score_against(self, candidates: Floats, responses: Floats) -> Floats:
        """The residual sum of squares of each candidate (rows) for each row of responses (columns)."""
        weighted = responses if self.rows.weights is None else responses * np.sqrt(self.rows.weights)
        squares = np.einsum("ij,ij->i", weighted, weighted)

        def scores(values: Floats, rows: CurveData) -> tuple[Floats]:
            stack = _stacked(self._basis(self._inputs(values, rows)), len(values), rows)
            offset, axes = stack[:, 0], _orthonormal(stack[:, 1:])
            for axis in axes:
                offset -= _along(axis, offset)
            rss = np.einsum("ij,ij->i", offset, offset)[:, None] + squares
            if offset.any():
                rss -= 2 * offset @ weighted.T
            for axis in axes:
                explained = axis @ weighted.T
                rss -= np.square(explained, out=explained)
            rss[~np.isfinite(rss)] = np.inf
            return (rss,)

        return self._in_pieces(scores, candidates)[0]

    def improve(self, candidates: Floats, steps: int, own: CurveData | None = None) -> tuple[Floats, Floats]:
        """As `score`, after up to so many steps. A candidate that has converged costs no more."""
        values, rss, normal, gradient = self._in_pieces(self._linearize, candidates, own)
        damping = np.full(len(values), 1e-2)
        active = np.flatnonzero(np.isfinite(rss))
        for _ in range(steps):
            if not len(active):
                break
            trial = values[active]
            with np.errstate(all="ignore"):
                step = _solve(normal[active], gradient[active, :, None], damping[active, None, None])[..., 0]
                promising = np.einsum("ij,ij->i", step, gradient[active]) > 1e-9 * rss[active]
                trial[:, self.nonlinear] += step
            trial = np.clip(trial, self._problem.lower, self._problem.upper)
            found = self._in_pieces(self._linearize, trial, own and own.take(active))
            better = found[1] < rss[active]
            for kept, new in zip((values, rss, normal, gradient), found, strict=True):
                kept[active[better]] = new[better]
            damping[active] = np.where(better, damping[active] / 6, np.maximum(damping[active] * 10, 1e-7))
            active = active[promising]
        return values, rss

    def _in_pieces(
        self,
        work: Callable[[Floats, CurveData], tuple[Floats, ...]],
        candidates: Floats,
        own: CurveData | None = None,
    ) -> list[Floats]:
        size, pieces = max(_CELLS // self.rows.n, 1), []
        with np.errstate(all="ignore"):
            for first in range(0, len(candidates), size):
                checkpoint()
                part = slice(first, first + size)
                pieces.append(work(candidates[part].copy(), own.take(part) if own else self.rows))
        return [np.concatenate(parts) for parts in zip(*pieces, strict=True)]

    def _inputs(self, values: Floats, rows: CurveData) -> dict[str, Any]:
        return self._problem.inputs(rows, values.T[:, :, None])

    def _project(self, values: Floats, rows: CurveData) -> tuple[Floats, Floats, Floats, Floats]:
        offset, *columns = self._basis(self._inputs(values, rows))
        stack = _stacked([*columns, rows.y - offset], len(values), rows)
        basis, residuals = stack[:, :-1], stack[:, -1]
        if columns:
            products = basis @ stack.mT
            coefficients = _solve(products[:, :, :-1], products[:, :, -1:], 0.0)
            values[:, self.linear] = coefficients[..., 0]
            residuals = residuals - (coefficients.mT @ basis)[:, 0]
        rss = np.einsum("ij,ij->i", residuals, residuals)
        return values, np.where(np.isfinite(rss + values.sum(axis=1)), rss, np.inf), basis, residuals

    def _linearize(self, values: Floats, rows: CurveData) -> tuple[Floats, Floats, Floats, Floats]:
        values, rss, basis, residuals = self._project(values, rows)
        mean, *columns = self._slopes(self._inputs(values, rows))
        # The expression as typed can overflow where its parts do not.
        rss[~np.isfinite(np.broadcast_to(mean, residuals.shape)).all(axis=1)] = np.inf
        slopes = _stacked(columns, len(values), rows)
        slopes[~np.isfinite(slopes)] = 0.0  # nearly always the right limit, and the final solver is exact
        if basis.shape[1]:
            before = np.einsum("ijk,ijk->ij", slopes, slopes)
            slopes -= _solve(basis @ basis.mT, basis @ slopes.mT, 0.0).mT @ basis
            # What is left of a parameter that the linear ones can replace is rounding, and leads nowhere.
            slopes[np.einsum("ijk,ijk->ij", slopes, slopes) < 1e-20 * before] = 0.0
        return values, rss, slopes @ slopes.mT, (slopes @ residuals[:, :, None])[..., 0]


def _stacked(columns: list[Any], count: int, rows: CurveData) -> Floats:
    """Weighted, as candidates by columns by rows."""
    stack = np.empty((count, len(columns), rows.n))
    for index, column in enumerate(columns):
        stack[:, index] = column
    if rows.weights is not None:
        stack *= np.sqrt(rows.weights)[..., None, :]
    return stack


def _along(axis: Floats, vectors: Floats) -> Floats:
    return np.asarray(axis * np.einsum("ij,ij->i", axis, vectors)[:, None])


def _orthonormal(basis: Floats) -> list[Floats]:
    """Modified Gram-Schmidt, for each candidate. A column that adds nothing becomes zero."""
    axes: list[Floats] = []
    for column in basis.transpose(1, 0, 2):
        before = np.einsum("ij,ij->i", column, column)
        for axis in axes:
            column = column - _along(axis, column)
        left = np.einsum("ij,ij->i", column, column)
        axes.append(column * np.where(left > _RIDGE * before + 1e-290, 1 / np.sqrt(left), 0.0)[:, None])
    return axes


def _solve(normal: Floats, right: Floats, damping: Any) -> Floats:
    """Solve stacked normal equations, scaled to a unit diagonal. A vanishing column gets zero."""
    diagonal = np.einsum("ijj->ij", normal)[:, :, None]
    scale = np.where(diagonal > 1e-290, 1 / np.sqrt(diagonal), 0.0)
    if normal.shape[1] == 1:
        return right * scale * scale / (1 + damping)
    if normal.shape[1] == 2 and len(normal) > _MANY:  # by elimination, as LAPACK takes them one at a time
        first, second = (right * scale).transpose(1, 0, 2)
        pivot = np.reshape(1 + damping + _RIDGE, (-1, 1))
        ratio = np.nan_to_num(normal[:, 0, 1:] * scale[:, 0] * scale[:, 1]).clip(-1, 1) / pivot
        second = (second - ratio * first) / (pivot * (1 - ratio * ratio))
        return np.stack([first / pivot - ratio * second, second], axis=1) * scale
    scaled = normal * scale * scale.mT
    scaled[~np.isfinite(scaled).all(axis=(1, 2))] = 0.0
    return np.linalg.solve(scaled + (damping + _RIDGE) * np.eye(normal.shape[1]), right * scale) * scale
