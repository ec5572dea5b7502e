"""A least-squares problem: an equation, rows of data in groups, and which parameters may move where."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.blocks import map_blocks
from engine.models.curves.equation import Function
from engine.models.families import Family

# Evaluating an equation keeps all its intermediate arrays, so a block must be short to stay in the cache.
WORKING_WIDTH = 16
FEW_ROWS = 1500  # up to here QR costs no more than the cross-product
SAFE_CONDITION = 1e5  # of the scaled cross-product, which then keeps eleven digits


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

    @cached_property
    def ordered(self) -> Rows:
        """The rows in order of the first column."""
        return self.take(np.argsort(next(iter(self.columns.values())))) if self.columns else self

    @cached_property
    def size(self) -> float:
        """The weighted sum of squared responses."""
        return float(np.einsum("i,i", self.y, self.y if self.weights is None else self.y * self.weights))


@dataclass(frozen=True, eq=False)
class Point:
    """The problem linearized at `values`: a step s changes the residuals to `target - factor @ s`."""

    values: Floats
    deviance: float  # infinite where the equation is undefined for some row
    triangle: Floats  # T with T'T = [J r]'[J r], for the weighted Jacobian J and residuals r

    @property
    def factor(self) -> Floats:
        return self.triangle[:, :-1]

    @property
    def target(self) -> Floats:
        return self.triangle[:, -1]

    @cached_property
    def norms(self) -> Floats:
        """The lengths of the Jacobian's columns."""
        return np.hypot.reduce(self.factor, axis=0)

    @cached_property
    def rss(self) -> float:
        return float(self.target @ self.target)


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

    def only(self, rows: Rows) -> Problem:
        """One curve through these rows. Every group has the same bounds, so the first one's serve."""
        first = self.slots[0]
        slots = np.arange(len(first))[None]
        return Problem(
            self.function, (rows,), slots, self.lower[first], self.upper[first], self.free[first], self.family
        )

    def pooled(self) -> Problem:
        groups = self.groups
        columns = {
            name: np.concatenate([rows.columns[name] for rows in groups]) for name in groups[0].columns
        }
        weights = [rows.weights for rows in groups if rows.weights is not None]
        y = np.concatenate([rows.y for rows in groups])
        return self.only(Rows(columns, y, np.concatenate(weights) if weights else None))

    def inputs(self, rows: Rows, values: Floats) -> dict[str, Any]:
        return {**rows.columns, **dict(zip(self.function.parameters, values, strict=True))}

    def means(self, values: Floats) -> list[Floats]:
        """The curve at each group's rows."""
        return [
            np.broadcast_to(self.function.value(self.inputs(rows, values[slots])), rows.n)
            for rows, slots in zip(self.groups, self.slots, strict=True)
        ]

    def linearize(self, values: Floats) -> Point:
        if len(self.groups) == 1:
            return Point(values, *self._reduce(self.groups[0], values))
        width, deviance, bands = len(values) + 1, 0.0, []
        for rows, slots in zip(self.groups, self.slots, strict=True):
            part, triangle = self._reduce(rows, values[slots])
            bands.append(np.zeros((len(triangle), width)))
            bands[-1][:, [*slots, -1]] = triangle
            deviance += part
        return Point(values, deviance, _triangle(np.vstack(bands)))

    def _reduce(self, rows: Rows, values: Floats) -> tuple[float, Floats]:
        if rows.n <= FEW_ROWS:
            deviance, stack = self._stack(rows, values)
            triangle = _triangle(stack.T)
        else:
            deviance, triangle = self._reduce_blocks(rows, values)
        if np.isfinite(deviance + triangle.sum()):
            return deviance, triangle
        return np.inf, np.zeros_like(triangle)

    def _reduce_blocks(self, rows: Rows, values: Floats) -> tuple[float, Floats]:
        def cross_product(block: slice) -> tuple[float, Floats]:
            deviance, stack = self._stack(rows.take(block), values)
            return deviance, stack @ stack.T

        def triangle(block: slice) -> Floats:
            return _triangle(self._stack(rows.take(block), values)[1].T)

        deviances, products = zip(*map_blocks(cross_product, rows.n, WORKING_WIDTH), strict=True)
        deviance, product = sum(deviances), np.sum(products, axis=0)
        if not np.isfinite(deviance):
            return deviance, product
        norms = np.sqrt(product.diagonal())
        scaled = product / norms / norms[:, None]
        if np.isfinite(scaled).all():
            levels, axes = np.linalg.eigh(scaled)
            if levels[0] * SAFE_CONDITION > 1:
                return deviance, (axes * np.sqrt(levels)).T * norms
        return deviance, _triangle(np.vstack(map_blocks(triangle, rows.n, WORKING_WIDTH)))

    def _stack(self, rows: Rows, values: Floats) -> tuple[float, Floats]:
        """The deviance of some rows, and their weighted derivatives above their weighted residuals."""
        stack = np.empty((len(values) + 1, rows.n))
        mean = self.function.value_and_slopes(self.inputs(rows, values), stack)
        np.subtract(rows.y, mean, out=stack[-1])
        if rows.weights is not None:
            stack *= np.sqrt(rows.weights)
        if self.family is None:
            return float(np.einsum("i,i", stack[-1], stack[-1])), stack
        stack /= np.sqrt(self.family.variance(mean))
        units = self.family.unit_deviance(rows.y, mean)
        return float(np.sum(units if rows.weights is None else units * rows.weights)), stack
