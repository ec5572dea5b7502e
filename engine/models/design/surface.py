"""The fitted linear predictor of a ~ formula, for any rows."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.tree import Node
from engine.models.design.basis import Basis
from engine.models.design.matrix import Matrix
from engine.models.fitted import Surface
from engine.numerics.blocks import fill_blocks
from engine.numerics.dense import product
from engine.table.expressions import evaluate
from engine.table.table import Table


@dataclass(eq=False)
class TermSurface(Surface):
    columns: tuple[str, ...]
    rank: int
    sample_table: Table
    basis: Basis
    coefficients: Floats  # of the centred matrix
    root: Floats  # in the working basis
    offset: Node | None
    aliases: Floats  # by row, combinations of the centred columns that are zero in the sample
    exponent: int  # of the power of two that is the unit of the coefficients

    def predictor(self, table: Table) -> Floats:
        matrix = self._basis_for(table).matrix
        with np.errstate(all="ignore"):
            values = np.ldexp(matrix.times(self.coefficients), self.exponent)
        if self.offset is not None:
            values += evaluate(self.offset, table)
        for codes in matrix.codes.values():
            values[codes < 0] = np.nan
        values[np.isinf(values)] = np.nan
        return values

    def gradient(self, table: Table) -> Floats:
        basis = self._basis_for(table)
        with np.errstate(all="ignore"):
            return basis.block(slice(0, table.n_rows)).times(basis.padded(self.root.T)).T

    def estimable(self, table: Table) -> Mask:
        if not len(self.aliases):
            return super().estimable(table)
        matrix = self._basis_for(table).matrix

        def largest_gap(rows: slice) -> Floats:
            block = matrix.block(rows)
            sizes = np.abs(self.aliases) @ np.sqrt(
                block.gram(None).diagonal() / (rows.stop - rows.start or 1)
            )
            return (np.abs(block.times(self.aliases)) - 1e-6 * np.nan_to_num(sizes)[:, None] - 1e-9).max(
                axis=0
            )

        return fill_blocks(largest_gap, table.n_rows, matrix.row_size + len(self.aliases)) <= 0

    def predictor_variance(self, table: Table, middle: Floats | None = None) -> Floats:
        basis = self._basis_for(table)
        root = basis.padded(self.root.T).T
        inverse = basis.empty_block.packed_product(root if middle is None else product(root, middle), root)
        with np.errstate(all="ignore"):
            return fill_blocks(
                lambda rows: basis.block(rows).quadratic(inverse), table.n_rows, basis.row_size
            )

    def cross_products(self, table: Table, weights: Floats | None, vector: Floats) -> tuple[Floats, Floats]:
        gram, moments = self._basis_for(table).cross_products(weights, vector)
        return product(product(self.root.T, gram), self.root), moments @ self.root

    def moments(self, table: Table, vector: Floats) -> Floats:
        return self._basis_for(table).moments(vector) @ self.root

    def _basis_for(self, table: Table) -> Basis:
        if table is self.sample_table:
            return self.basis
        own = self.basis.matrix
        with np.errstate(over="ignore"):
            matrix = Matrix.of(own.layout, table, own.exponents)
        return replace(self.basis, matrix=replace(matrix, shifts=own.shifts))
