"""A least-squares problem: an equation, rows of data in groups, and which parameters may move where."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.curves.equation import Function
from engine.models.families import Family
from engine.numerics.blocks import block_rows, map_blocks

# Evaluating an equation keeps all its intermediate arrays, so a block must be short to stay in the cache.
WORKING_WIDTH = 16
SAFE_DETERMINANT = 1e-5  # a cross-product then keeps eleven digits


@lru_cache(maxsize=32)
def spread_places(n_rows: int, most: int) -> Integers:
    """One row from each of `most` equal stretches. Jitter keeps a periodic signal from aliasing."""
    if n_rows <= most:
        return np.arange(n_rows)
    edges = np.arange(most + 1) * n_rows // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


@dataclass(frozen=True, eq=False)
class Rows:
    columns: Mapping[str, Floats]
    y: Floats
    weights: Floats | None = None

    @property
    def n(self) -> int:
        return len(self.y)

    def take(self, places: Integers | Mask | slice) -> Rows:
        columns = {name: values[places] for name, values in self.columns.items()}
        return Rows(columns, self.y[places], None if self.weights is None else self.weights[places])

    def thinned(self, most: int) -> Rows:
        """About so many rows. Each column's extremes stay, as that is where a domain ends or a peak is."""
        if self.n <= most:
            return self
        ends = [place for x in (self.y, *self.columns.values()) for place in (x.argmin(), x.argmax())]
        places = np.sort(np.concatenate([spread_places(self.n, most), ends]))
        return self.take(places[np.append(True, places[1:] > places[:-1])])

    def averaged(self, most: int) -> Rows:
        """Runs of neighbouring rows as their means, and the two end rows as they are."""
        rows = self.ordered
        firsts = np.r_[0, np.linspace(1, rows.n - 1, most - 1).astype(np.intp)]
        weights = np.ones(rows.n) if rows.weights is None else rows.weights
        totals = np.add.reduceat(weights, firsts)

        def means(values: Floats) -> Floats:
            return np.add.reduceat(values * weights, firsts) / totals

        return Rows({name: means(x) for name, x in rows.columns.items()}, means(rows.y), totals)

    @cached_property
    def ordered(self) -> Rows:
        """The rows in order of the first column."""
        return self.take(np.argsort(next(iter(self.columns.values())))) if self.columns else self

    @cached_property
    def size(self) -> float:
        """The weighted sum of squared responses."""
        return float(np.einsum("i,i", self.y, self.y if self.weights is None else self.y * self.weights))


def joined(parts: Sequence[Rows]) -> Rows:
    columns = {name: np.concatenate([rows.columns[name] for rows in parts]) for name in parts[0].columns}
    weights = [rows.weights for rows in parts if rows.weights is not None]
    return Rows(
        columns, np.concatenate([rows.y for rows in parts]), np.concatenate(weights) if weights else None
    )


class Point:
    """The problem linearized at `values`: a step s changes the residuals to `target - factor @ s`.

    `triangle` is T with T'T = [J r]'[J r], for the weighted Jacobian J and residuals r. A `sound` one is
    square and far from singular.
    """

    def __init__(self, values: Floats, deviance: float, triangle: Floats, sound: bool = False) -> None:
        self.values, self.triangle, self.sound = values, triangle, sound
        self.deviance = deviance  # infinite where the equation is undefined for some row
        self.factor, self.target = triangle[:, :-1], triangle[:, -1]
        self.norms: Floats = np.hypot.reduce(self.factor, axis=0)  # of the Jacobian's columns
        self.rss = float(self.target @ self.target)


def _cholesky(product: Floats) -> Floats | None:
    """The triangle of a cross-product; None if squaring has cost too many digits."""
    try:
        triangle = np.linalg.cholesky(product, upper=True)
    except np.linalg.LinAlgError:
        return None
    # The determinant of the scaled product bounds its smallest eigenvalue from below.
    shares = triangle.diagonal() ** 2 / (product.diagonal() + 1e-280)
    return np.asarray(triangle) if math.prod(shares.tolist()) > SAFE_DETERMINANT else None


@dataclass(frozen=True, eq=False)
class Problem:
    """Group g evaluates `function` with the parameters `values[slots[g]]`."""

    function: Function
    groups: tuple[Rows, ...]
    slots: Integers
    lower: Floats
    upper: Floats
    free: Mask
    family: Family | None = None  # where the variance follows the fitted values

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

    def thinned(self, most: int) -> Problem:
        if all(rows.n <= most for rows in self.groups):
            return self
        return replace(self, groups=tuple(rows.thinned(most) for rows in self.groups))

    def digest(self, rows: Rows, most: int) -> Rows:
        """About so many rows that stand for these. Means keep a faint signal that a subset would lose in
        the noise, but they would flatten a wave, and need one column to be ordered by."""
        if rows.n < 1.5 * most:
            return rows
        if len(rows.columns) == 1 and not self.function.angles:
            return rows.averaged(most)
        return rows.thinned(16 * most).ordered.thinned(most)

    def only(self, rows: Rows) -> Problem:
        """One curve through these rows. Every group has the same bounds, so the first one's serve."""
        first = self.slots[0]
        slots = np.arange(len(first))[None]
        return Problem(
            self.function, (rows,), slots, self.lower[first], self.upper[first], self.free[first], self.family
        )

    def undefined(self, mean: Floats) -> Mask:
        """Where the curve has no value, or none that can serve as a weight."""
        return ~np.isfinite(mean) | ((mean <= 0) & (self.family is not None))

    def inputs(self, rows: Rows, values: Floats) -> dict[str, Any]:
        return {**rows.columns, **dict(zip(self.function.parameters, values, strict=True))}

    def distance(self, values: Floats, others: Floats) -> float:
        """How far apart two curves are, in the units of the weighted residuals."""
        total = 0.0
        for rows, slots in zip(self.groups, self.slots, strict=True):
            one, other = (self.function.value(self.inputs(rows, each[slots])) for each in (values, others))
            squares = (one - other) ** 2 / (1.0 if self.family is None else self.family.variance(one))
            total += np.sum(squares * (np.ones(rows.n) if rows.weights is None else rows.weights))
        return math.sqrt(total) if total >= 0 else math.nan

    def linearize(self, values: Floats) -> Point:
        if len(self.groups) == 1:
            return Point(values, *self._reduce(self.groups[0], values))
        width, deviance, bands = len(values) + 1, 0.0, []
        for rows, slots in zip(self.groups, self.slots, strict=True):
            part, triangle, _ = self._reduce(rows, values[slots])
            bands.append(np.zeros((len(triangle), width)))
            bands[-1][:, [*slots, -1]] = triangle
            deviance += part
        return Point(values, deviance, _triangle(np.vstack(bands)))

    def _reduce(self, rows: Rows, values: Floats) -> tuple[float, Floats, bool]:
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
            if (triangle := _cholesky(product)) is not None:
                return deviance, triangle, True
            triangle = _triangle(self._block_triangles(rows, values) if stack is None else stack.T)
            if np.isfinite(triangle).all():
                return deviance, triangle, False
        return np.inf, np.zeros_like(product), False

    def _block_triangles(self, rows: Rows, values: Floats) -> Floats:
        def triangle(block: slice) -> Floats:
            return _triangle(self._stack(rows.take(block), values)[1].T)

        return np.vstack(map_blocks(triangle, rows.n, WORKING_WIDTH))

    def _stack(self, rows: Rows, values: Floats) -> tuple[float, Floats, Floats]:
        """The deviance of some rows; their weighted derivatives above their residuals; the cross-product."""
        stack = np.empty((len(values) + 1, rows.n))
        mean = self.function.value_and_slopes(self.inputs(rows, values), stack)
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
