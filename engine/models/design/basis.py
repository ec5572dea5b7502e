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
from engine.numerics.cholesky import inverse_root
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
    def to_matrix(self) -> Floats:
        """Maps coefficients of the working columns to those of the matrix."""
        return np.vstack([np.eye(self.matrix.width), self.mixtures])[self.working].T

    def block(self, rows: slice) -> Block:
        return self.matrix.block(rows).extended(self.mixtures)

    def padded(self, coefficients: Floats) -> Floats:
        """Working coefficients (along the last axis), with zeros for a block's other columns."""
        padded = np.zeros((*coefficients.shape[:-1], self.matrix.width + len(self.mixtures)))
        padded[..., self.working] = coefficients
        return padded

    def of_rows(self, rows: Integers) -> "Basis":
        return replace(self, matrix=self.matrix.take(rows))

    def trimmed(self, sums: Floats) -> tuple[Floats, Floats]:
        """The working part of a cross-product that has a vector stacked below it, and of that vector."""
        return sums[self.working][:, self.working], sums[-1, self.working]

    def cross_products(self, weights: Floats | None, response: Floats) -> tuple[Floats, Floats]:
        """X'WX and X'Wy."""

        def products(rows: slice) -> Floats:
            block, part = self.block(rows), None if weights is None else weights[rows]
            weighted = response[rows] if part is None else response[rows] * part
            return np.vstack([block.gram(part), block.transposed_times(weighted)])

        with np.errstate(over="ignore", invalid="ignore"):
            return self.trimmed(sum_blocks(products, self.matrix.n_rows, self.row_size))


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
        noise = INPUT_ROUNDING * (lengths * coarseness) @ np.abs(basis.to_matrix)
        alive = norms > np.maximum(noise, ALIASED_SHARE * lengths[columns])
        if not alive.all():
            aliased |= {columns[index]: basis.to_matrix[:, index] for index in np.flatnonzero(~alive)}
            columns = [column for column in columns if column not in aliased]
            basis, gram, moments = _basis(matrix, columns, mixed), gram[alive][:, alive], moments[alive]
        root, weak = _inverse_factor(gram, limit)
        if not weak:
            return Conditioned(basis, root, root @ (moments @ root), aliased)
        mixed |= {columns[index]: basis.to_matrix @ root[:, index] for index in weak}
        limit *= 4  # so that even a perverse design ends


def _basis(matrix: Matrix, columns: list[int], mixed: dict[int, Floats]) -> Basis:
    replaced = [column for column in columns if column in mixed]
    number = {column: matrix.width + index for index, column in enumerate(replaced)}
    mixtures = np.array([mixed[column] for column in replaced]).reshape(-1, matrix.width)
    return Basis(matrix, mixtures, np.array([number.get(column, column) for column in columns], np.intp))


def _inverse_factor(gram: Floats, limit: float) -> tuple[Floats, list[int]]:
    """The inverse root, and the weak columns. For those it holds the recipe of their residual."""
    diagonal = gram.diagonal()
    root = inverse_root(gram)
    if root is not None and (diagonal @ root**2 <= limit).all():
        return root, []
    root = np.zeros_like(gram)
    recipes: dict[int, Floats] = {}
    for index in range(len(gram)):
        checkpoint()
        earlier = root[:index, :index]
        along = gram[index, :index] @ earlier
        recipe = np.append(-earlier @ along, 1.0)
        remaining = diagonal[index] - along @ along
        if diagonal[: index + 1] @ recipe**2 > limit * remaining:
            recipes[index] = recipe
        else:
            root[: index + 1, index] = recipe / np.sqrt(remaining)
    for index, recipe in recipes.items():
        root[: index + 1, index] = recipe
    return root, list(recipes)
