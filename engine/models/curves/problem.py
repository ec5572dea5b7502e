"""A least-squares problem: a curve function, groups of rows, and which parameters may move where."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.curves.effort import FULL, Effort
from engine.models.curves.function import CurveFunction
from engine.models.families import Family
from engine.numerics.blocks import block_rows, map_blocks
from engine.numerics.linearized import Linearized, qr_triangle, safe_cholesky
from engine.numerics.subsample import rows_with_extremes

# Evaluating an equation keeps all its intermediate arrays, so a block must be short to stay in the cache.
WORKING_WIDTH = 16


@dataclass(frozen=True, eq=False)
class CurveData:
    """In a stack of groups, each array is groups by rows, and `take` takes groups."""

    columns: Mapping[str, Floats]
    y: Floats
    weights: Floats | None = None

    @property
    def n(self) -> int:
        return self.y.shape[-1]

    @property
    def row_weights(self) -> Floats:
        """Ones, where there are no weights."""
        return np.ones(self.n) if self.weights is None else self.weights

    def take(self, places: Integers | Mask | slice | int) -> CurveData:
        columns = {name: values[places] for name, values in self.columns.items()}
        return CurveData(columns, self.y[places], None if self.weights is None else self.weights[places])

    def with_responses(self, responses: Floats) -> CurveData:
        """A stack with these rows' columns and weights for each row of responses."""
        columns = {name: np.broadcast_to(x, responses.shape) for name, x in self.columns.items()}
        weights = None if self.weights is None else np.broadcast_to(self.weights, responses.shape)
        return CurveData(columns, responses, weights)

    def thinned(self, most: int) -> CurveData:
        """About so many rows, the extreme ones among them."""
        return (
            self if self.n <= most else self.take(rows_with_extremes([self.y, *self.columns.values()], most))
        )

    def averaged(self, most: int) -> CurveData:
        """Runs of neighbouring rows as their means, and the two end rows as they are."""
        rows = self.ordered
        firsts = np.r_[0, np.linspace(1, rows.n - 1, most - 1).astype(np.intp)]
        weights = rows.row_weights
        totals = np.add.reduceat(weights, firsts)

        def means(values: Floats) -> Floats:
            return np.add.reduceat(values * weights, firsts) / totals

        return CurveData({name: means(x) for name, x in rows.columns.items()}, means(rows.y), totals)

    @cached_property
    def ordered(self) -> CurveData:
        """The rows in order of the first column."""
        return self.take(np.argsort(next(iter(self.columns.values())))) if self.columns else self

    @cached_property
    def size(self) -> float:
        """The weighted sum of squared responses."""
        return float(np.einsum("i,i", self.y, self.y if self.weights is None else self.y * self.weights))


def joined(parts: Sequence[CurveData]) -> CurveData:
    columns = {name: np.concatenate([rows.columns[name] for rows in parts]) for name in parts[0].columns}
    weights = [rows.weights for rows in parts if rows.weights is not None]
    return CurveData(
        columns, np.concatenate([rows.y for rows in parts]), np.concatenate(weights) if weights else None
    )


@dataclass(frozen=True, eq=False)
class CurveProblem:
    """Group g evaluates `function` with the parameters `values[slots[g]]`."""

    function: CurveFunction
    groups: tuple[CurveData, ...]
    slots: Integers
    lower: Floats
    upper: Floats
    free: Mask
    family: Family | None = None  # where the variance follows the fitted values
    effort: Effort = FULL

    @cached_property
    def n(self) -> int:
        return sum(rows.n for rows in self.groups)

    @cached_property
    def bounded(self) -> bool:
        return bool(np.isfinite(self.lower).any() or np.isfinite(self.upper).any())

    @cached_property
    def linear(self) -> Mask:
        marks = np.zeros(len(self.free), bool)
        marks[self.slots] = [name in self.function.linear for name in self.function.parameters]
        return marks

    @property
    def nonsmooth(self) -> bool:
        return self.function.nonsmooth

    def thinned(self, most: int) -> CurveProblem:
        if all(rows.n <= most for rows in self.groups):
            return self
        return replace(self, groups=tuple(rows.thinned(most) for rows in self.groups))

    def condensed(self, rows: CurveData, most: int) -> CurveData:
        """About so many rows that stand for these. Means keep a faint signal that a subset would lose in
        the noise, but they would flatten a wave, and need one column to be ordered by."""
        if rows.n < 1.5 * most:
            return rows
        if len(rows.columns) == 1 and not self.function.angles:
            return rows.averaged(most)
        return rows.thinned(16 * most).ordered.thinned(most)

    def only(self, rows: CurveData, group: int = 0) -> CurveProblem:
        """One curve through these rows, with that group's bounds and fixed parameters."""
        own = self.slots[group]
        slots = np.arange(len(own))[None]
        lower, upper, free = self.lower[own], self.upper[own], self.free[own]
        return CurveProblem(self.function, (rows,), slots, lower, upper, free, self.family, self.effort)

    def bounds_by(self, names: Iterable[str]) -> dict[str, tuple[float, float]]:
        return dict(zip(names, zip(self.lower, self.upper, strict=True), strict=True))

    def holding(self, held: Mapping[int, float], start: Floats) -> tuple[Self | None, Floats]:
        """The problem and its start with these parameters held; None if that is beyond their bounds."""
        values, free = start.copy(), self.free.copy()
        values[list(held)], free[list(held)] = list(held.values()), False
        inside = ((values >= self.lower) & (values <= self.upper))[list(held)].all()
        return replace(self, free=free) if inside else None, values

    def undefined(self, mean: Floats) -> Mask:
        """Where the curve has no value, or none that can serve as a weight."""
        return ~np.isfinite(mean) | ((mean <= 0) & (self.family is not None))

    def inputs(self, rows: CurveData, values: Floats) -> dict[str, Any]:
        return {**rows.columns, **dict(zip(self.function.parameters, values, strict=True))}

    def distance(self, values: Floats, others: Floats) -> float:
        """How far apart two curves are, in the units of the weighted residuals."""
        total = 0.0
        for rows, slots in zip(self.groups, self.slots, strict=True):
            one, other = (self.function.value(self.inputs(rows, each[slots])) for each in (values, others))
            squares = (one - other) ** 2 / (1.0 if self.family is None else self.family.variance(one))
            total += np.sum(squares * rows.row_weights)
        return math.sqrt(total) if total >= 0 else math.nan

    def linearize(self, values: Floats) -> Linearized:
        if len(self.groups) == 1:
            return Linearized(values, *self._reduce(self.groups[0], values), self._error)
        width, deviance, bands = len(values) + 1, 0.0, []
        for rows, slots in zip(self.groups, self.slots, strict=True):
            part, triangle, _ = self._reduce(rows, values[slots])
            bands.append(np.zeros((len(triangle), width)))
            bands[-1][:, [*slots, -1]] = triangle
            deviance += part
        return Linearized(values, deviance, qr_triangle(np.vstack(bands)), error=self._error)

    @cached_property
    def _error(self) -> float:
        """About the length of the weighted error that integration leaves in the curve."""
        if not self.function.accuracy:
            return 0.0
        rows = joined(self.groups)
        variances = 1.0 if self.family is None else self.family.variance(np.abs(rows.y) + 1e-100)
        return self.function.accuracy * math.sqrt(replace(rows, y=rows.y / np.sqrt(variances)).size)

    def _reduce(self, rows: CurveData, values: Floats) -> tuple[float, Floats, bool]:
        """A group's deviance and triangle: from the cross-product where that is safe, else by QR."""
        stack = None
        if rows.n <= block_rows(WORKING_WIDTH):
            deviance, stack, product = self._stack(rows, values)
        else:
            parts = map_blocks(
                lambda block: self._stack(rows.take(block), values)[::2], rows.n, WORKING_WIDTH
            )
            deviance, product = sum(part[0] for part in parts), np.sum([part[1] for part in parts], axis=0)
        if math.isfinite(deviance):
            if (triangle := safe_cholesky(product)) is not None:
                return deviance, triangle, True
            triangle = qr_triangle(self._block_triangles(rows, values) if stack is None else stack.T)
            if np.isfinite(triangle).all():
                return deviance, triangle, False
        return np.inf, np.zeros_like(product), False

    def _block_triangles(self, rows: CurveData, values: Floats) -> Floats:
        def triangle(block: slice) -> Floats:
            return qr_triangle(self._stack(rows.take(block), values)[1].T)

        return np.vstack(map_blocks(triangle, rows.n, WORKING_WIDTH))

    def _stack(self, rows: CurveData, values: Floats) -> tuple[float, Floats, Floats]:
        """The deviance of some rows; their weighted derivatives above their residuals; the cross-product."""
        stack = np.empty((len(values) + 1, rows.n))
        mean = self.function.value_and_jacobian(self.inputs(rows, values), stack)
        np.subtract(rows.y, mean, out=stack[-1])
        if rows.weights is not None:
            stack *= np.sqrt(rows.weights)
        if self.family is None:
            product = np.dot(stack, stack.T)
            return float(product[-1, -1]), stack, product
        stack /= np.sqrt(self.family.variance(mean))
        units = self.family.unit_deviance(rows.y, mean)
        return (
            float(np.sum(units if rows.weights is None else units * rows.weights)),
            stack,
            np.dot(stack, stack.T),
        )
