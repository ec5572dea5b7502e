"""A few thousand rows of a design matrix, and the products that fitting needs of them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Coded:
    """The columns of a category, held as each row's slot and never as dummies."""

    columns: Integers
    slots: Integers  # an index into `columns`; its length for a row of the reference level
    values: Floats | None  # what stands in the row's column; None is 1

    def scaled(self, vectors: Floats) -> Floats:
        return vectors if self.values is None else vectors * self.values

    def totals(self, vector: Floats | None) -> Floats:
        """The sum of a vector over the rows of each column."""
        return np.bincount(self.slots, vector, len(self.columns) + 1)[:-1].astype(float, copy=False)

    def cross(self, other: "Coded", weights: Floats) -> Floats:
        """The weighted products of these columns with the other's."""
        shape = (len(self.columns) + 1, len(other.columns) + 1)
        cells, values = self.slots * shape[1] + other.slots, self.scaled(other.scaled(weights))
        return (
            np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)[:-1, :-1].astype(float, copy=False)
        )

    def pick(self, entries: Floats) -> Floats:
        """For each row its column's entry along the last axis, times the row's value."""
        padded = np.zeros((*entries.shape[:-1], len(self.columns) + 1))
        padded[..., :-1] = entries[..., self.columns]
        return self.scaled(padded.take(self.slots, axis=-1))


@dataclass(frozen=True, eq=False)
class Block:
    """Stored transposed: each dense column is contiguous.

    Sums over the rows use `np.dot`, because `@` keeps the GIL when its result is small.
    """

    dense: Floats
    dense_columns: Integers
    coded: tuple[Coded, ...]
    width: int

    def times(self, coefficients: Floats) -> Floats:
        """X b for a vector b, or for each row b of a matrix."""
        if not self.coded:
            return coefficients @ self.dense
        result = coefficients[..., self.dense_columns] @ self.dense
        for part in self.coded:
            result += part.pick(coefficients)
        return result

    def transposed_times(self, vector: Floats) -> Floats:
        result = np.empty(self.width)
        result[self.dense_columns] = np.dot(self.dense, vector)
        for part in self.coded:
            result[part.columns] = part.totals(part.scaled(vector))
        return result

    def gram(self, weights: Floats | None) -> Floats:
        """X'WX."""
        if not self.coded and (weights is None or weights.min(initial=0) >= 0):
            rooted = self.dense if weights is None else self.dense * np.sqrt(weights)
            return np.dot(rooted, rooted.T)  # BLAS computes only half of a matrix times itself
        weighted = self.dense if weights is None else self.dense * weights
        gram = np.zeros((self.width, self.width))
        gram[np.ix_(self.dense_columns, self.dense_columns)] = np.dot(weighted, self.dense.T)
        weights = np.ones(self.dense.shape[1]) if weights is None else weights
        for part in self.coded:
            gram[part.columns, part.columns] = part.totals(part.scaled(part.scaled(weights)))
            for column, vector in zip(self.dense_columns, weighted, strict=True):
                gram[column, part.columns] = gram[part.columns, column] = part.totals(part.scaled(vector))
        for first, second in combinations(self.coded, 2):
            table = first.cross(second, weights)
            gram[np.ix_(first.columns, second.columns)] = table
            gram[np.ix_(second.columns, first.columns)] = table.T
        return gram

    def cross(self, other: "Block", weights: Floats) -> Floats:
        """X'WZ, for the other block Z of the same rows."""
        if other is self:
            return self.gram(weights)
        result = np.empty((self.width, other.width))
        for column, vector in zip(self.dense_columns, self.dense * weights, strict=True):
            result[column] = other.transposed_times(vector)
        for part in self.coded:
            for column, vector in zip(other.dense_columns, other.dense, strict=True):
                result[part.columns, column] = part.totals(part.scaled(vector * weights))
            for theirs in other.coded:
                result[np.ix_(part.columns, theirs.columns)] = part.cross(theirs, weights)
        return result

    def quadratic(self, matrix: Floats) -> Floats:
        """x'Mx for each row x, where M is symmetric."""
        rows = matrix[self.dense_columns]
        across = rows[:, self.dense_columns] @ self.dense
        for part in self.coded:
            across += 2 * part.pick(rows)
        result = np.einsum("ij,ij->j", across, self.dense)
        for part in self.coded:
            result += part.scaled(part.pick(matrix.diagonal()))
        for first, second in combinations(self.coded, 2):
            table = np.pad(matrix[np.ix_(first.columns, second.columns)], (0, 1))
            result += 2 * first.scaled(second.scaled(table[first.slots, second.slots]))
        return result

    def extended(self, mixtures: Floats) -> "Block":
        """With a further column X b for each row b of `mixtures`."""
        if not len(mixtures):
            return self
        width = self.width + len(mixtures)
        columns = np.append(self.dense_columns, np.arange(self.width, width))
        return Block(np.vstack([self.dense, self.times(mixtures)]), columns, self.coded, width)
