"""Find aliased columns, and a basis of the rest whose cross-product is safe to use.

A column that the earlier ones nearly explain is replaced by its residual on them, computed from the rows,
and the cross-product is taken again. That is Gram-Schmidt with reorthogonalization, as accurate as QR,
but a well-conditioned design needs one pass and categories stay coded.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.design.block import Block
from engine.models.design.matrix import Matrix
from engine.numerics.blocks import sum_blocks
from engine.numerics.cholesky import diagonal_block, inverse_root
from engine.problems import Refusal
from engine.progress import checkpoint

# How far a column may magnify the rounding of the cross-product. A second pass over few rows is free.
SMALL_LIMIT, LARGE_LIMIT = 1e2, 1e5
# A column is aliased if this little of it is left, or no more than saving its inputs to 15 digits leaves.
ALIASED_SHARE, INPUT_ROUNDING = 1e-10, 5e-15


@dataclass(frozen=True, eq=False)
class Basis:
    """The working columns: some of the matrix's own, and mixtures of them."""

    matrix: Matrix
    mixtures: Floats  # one row each; they are numbered after the matrix's columns
    working: Integers

    @property
    def rank(self) -> int:
        return len(self.working)

    @property
    def row_size(self) -> int:
        return self.matrix.row_size + len(self.mixtures)

    @cached_property
    def is_plain(self) -> bool:
        """Whether the working columns are just the matrix's."""
        return self.rank == self.matrix.width and not len(self.mixtures)

    @cached_property
    def to_matrix(self) -> Floats:
        """Maps coefficients of the working columns to those of the matrix."""
        return self.in_matrix(np.eye(self.rank))

    def in_matrix(self, coefficients: Floats) -> Floats:
        """`to_matrix @ coefficients`, without that square array. It may be the same array."""
        if self.is_plain:
            return coefficients
        own = self.working < self.matrix.width
        result = self.mixtures.T @ coefficients[~own]
        result[self.working[own]] += coefficients[own]
        return result

    def block(self, rows: slice) -> Block:
        return self.matrix.block(rows).extended(self.mixtures)

    def padded(self, coefficients: Floats) -> Floats:
        """Working coefficients (along the last axis), with zeros for a block's other columns."""
        if self.is_plain:
            return coefficients
        padded = np.zeros((*coefficients.shape[:-1], self.matrix.width + len(self.mixtures)))
        padded[..., self.working] = coefficients
        return padded

    def of_rows(self, rows: Integers) -> "Basis":
        return replace(self, matrix=self.matrix.take(rows))

    def trimmed(self, sums: Floats) -> tuple[Floats, Floats]:
        """The working part of a cross-product that has a vector stacked below it, and of that vector."""
        return self._working_part(sums[:-1]), sums[-1, self.working]

    def gram(self, packed: Floats) -> Floats:
        """The working columns' cross-product, from the sum of the blocks' packed ones."""
        return self._working_part(self.empty_block.unpacked(packed))

    def _working_part(self, gram: Floats) -> Floats:
        return gram if self.is_plain else gram.take(self.working, 0).take(self.working, 1)

    @cached_property
    def empty_block(self) -> Block:
        """It knows how the columns are held."""
        return self.block(slice(0, 0))

    def cross_products(self, weights: Floats | None, response: Floats) -> tuple[Floats, Floats]:
        """X'WX and X'Wy."""

        def products(rows: slice) -> Floats:
            block, part = self.block(rows), None if weights is None else weights[rows]
            weighted = response[rows] if part is None else response[rows] * part
            return np.vstack([block.packed_gram(part), block.transposed_times(weighted)])

        with np.errstate(over="ignore", invalid="ignore"):
            sums = sum_blocks(products, self.matrix.n_rows, self.row_size)
            return self.gram(sums[:-1]), sums[-1, self.working]

    def moments(self, vector: Floats) -> Floats:
        """X'v."""

        def products(rows: slice) -> Floats:
            return self.block(rows).transposed_times(vector[rows])

        return sum_blocks(products, self.matrix.n_rows, self.row_size)[self.working]


@dataclass(frozen=True, eq=False)
class Conditioned:
    basis: Basis
    root: Floats  # root @ root.T is the inverse of X'WX
    solution: Floats  # the least-squares coefficients of the working columns
    aliased: dict[int, Floats]  # by column, the combination of columns that is zero in every row


def condition(
    matrix: Matrix,
    coarseness: Floats,
    weights: Floats | None,
    response: Floats,
    omitted: Collection[int] = (),
) -> Conditioned:
    columns = [column for column in range(matrix.width) if column not in omitted]
    mixed: dict[int, Floats] = {}
    aliased: dict[int, Floats] = {}
    lengths = np.zeros(matrix.width)
    limit = SMALL_LIMIT if matrix.small else LARGE_LIMIT
    while True:
        basis = _basis(matrix, columns, mixed)
        gram, moments = basis.cross_products(weights, response)
        if not np.isfinite(gram).all() or not np.isfinite(moments).all():
            raise Refusal("The model's terms are too large to compute with. Rescale their columns.")
        norms = np.sqrt(gram.diagonal())
        if not mixed:
            lengths[columns] = norms
        noise = INPUT_ROUNDING * lengths * coarseness
        noise = np.append(noise, np.abs(basis.mixtures) @ noise)[basis.working]
        alive = norms > np.maximum(noise, ALIASED_SHARE * lengths[columns])
        if not alive.all():
            for column in np.compress(~alive, columns).tolist():
                aliased[column] = mixed.get(column, np.eye(1, matrix.width, column)[0])
            columns = [column for column in columns if column not in aliased]
            basis, gram, moments = _basis(matrix, columns, mixed), gram[alive][:, alive], moments[alive]
        root, weak = _inverse_factor(gram, limit)
        if not weak:
            return Conditioned(basis, root, root @ (moments @ root), aliased)
        mixed |= {columns[index]: basis.in_matrix(recipe) for index, recipe in weak.items()}
        limit *= 4  # so that even a perverse design ends


def _basis(matrix: Matrix, columns: list[int], mixed: dict[int, Floats]) -> Basis:
    replaced = [column for column in columns if column in mixed]
    number = {column: matrix.width + index for index, column in enumerate(replaced)}
    mixtures = np.array([mixed[column] for column in replaced]).reshape(-1, matrix.width)
    return Basis(matrix, mixtures, np.array([number.get(column, column) for column in columns], np.intp))


def _inverse_factor(gram: Floats, limit: float) -> tuple[Floats, dict[int, Floats]]:
    """The inverse root; or else, by weak column, the recipe of its residual on the sound ones before it."""
    diagonal = gram.diagonal()
    root = inverse_root(gram)
    if root is not None and (np.einsum("i,ij,ij->j", diagonal, root, root) <= limit).all():
        return root, {}
    root, levels = np.zeros(gram.shape, order="F"), diagonal_block(gram)
    recipes: dict[int, Floats] = {}
    for index in range(len(gram)):
        checkpoint()
        # A level is orthogonal to the levels before it, so their part of its recipe follows from the rest.
        first = levels.start if levels.start <= index < levels.stop else index
        earlier, between = root[:first, :index], slice(first, index)
        along = gram[index, :first] @ earlier
        recipe = np.zeros(len(gram))
        recipe[:first], recipe[index] = -earlier @ along, 1.0
        sound = root.diagonal()[between] != 0
        recipe[between] = -(recipe[:first] @ gram[:first, between]) * sound / diagonal[between]
        remaining = diagonal[index] - along @ along
        if diagonal @ recipe**2 > limit * remaining:
            recipes[index] = recipe
        else:
            root[:, index] = recipe / np.sqrt(remaining)
    return root, recipes
