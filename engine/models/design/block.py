"""A few thousand rows of a design matrix, and the products that fitting needs of them."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.numerics.dense import product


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
        return self.unpacked(self.packed_gram(weights))

    def packed_gram(self, weights: Floats | None) -> Floats:
        """X'WX in a form that can be summed over blocks, and needs no square array for thousands of levels.

        With coded columns it is H + H' + D, where D is diagonal and H is zero in the rows of the largest
        category. The other rows of H come first, and the diagonal last.
        """
        if not self.coded and (weights is None or weights.min(initial=0) >= 0):
            rooted = self.dense if weights is None else self.dense * np.sqrt(weights)
            return np.dot(rooted, rooted.T)  # BLAS computes only half of a matrix times itself
        weighted = self.dense if weights is None else self.dense * weights
        square = np.dot(weighted, self.dense.T)
        if not self.coded:
            return square
        weights = np.ones(self.dense.shape[1]) if weights is None else weights
        packed = np.zeros((len(self._packed_rows) + 1, self.width))
        packed[: len(square), self.dense_columns], first = square / 2, len(square)
        for index, part in enumerate(self._by_size):
            packed[-1, part.columns] = part.totals(part.scaled(part.scaled(weights)))
            for row, vector in enumerate(weighted):
                packed[row, part.columns] = part.totals(part.scaled(vector))
            for larger in self._by_size[index + 1 :]:
                packed[first : first + len(part.columns), larger.columns] = part.cross(larger, weights)
            first += len(part.columns)
        return packed

    def unpacked(self, packed: Floats) -> Floats:
        if not self.coded:
            return packed
        gram = np.diag(packed[-1])
        gram[self._packed_rows] += packed[:-1]
        gram[:, self._packed_rows] += packed[:-1].T
        return gram

    @property
    def _by_size(self) -> list[Coded]:
        return sorted(self.coded, key=lambda part: len(part.columns))

    @property
    def _packed_rows(self) -> Integers:
        return np.concatenate([self.dense_columns, *(part.columns for part in self._by_size[:-1])])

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

    def packed_product(self, left: Floats, right: Floats) -> Floats:
        """Of the symmetric M = left right', the rows that a packed X'WX has, and then the diagonal."""
        return np.vstack([product(left[self._packed_rows], right.T), np.vecdot(left, right)])

    def quadratic(self, packed: Floats) -> Floats:
        """x'Mx for each row x, from `packed_product`."""
        first = len(self.dense)
        across = packed[:first, self.dense_columns] @ self.dense
        for part in self.coded:
            across += 2 * part.pick(packed[:first])
        result = np.einsum("ij,ij->j", across, self.dense)
        for index, part in enumerate(self._by_size):
            result += part.scaled(part.pick(packed[-1]))
            for larger in self._by_size[index + 1 :]:
                table = np.pad(packed[first : first + len(part.columns), larger.columns], (0, 1))
                result += 2 * part.scaled(larger.scaled(table[part.slots, larger.slots]))
            first += len(part.columns)
        return result

    def extended(self, mixtures: Floats) -> "Block":
        """With a further column X b for each row b of `mixtures`."""
        if not len(mixtures):
            return self
        width = self.width + len(mixtures)
        columns = np.append(self.dense_columns, np.arange(self.width, width))
        return Block(np.vstack([self.dense, self.times(mixtures)]), columns, self.coded, width)
