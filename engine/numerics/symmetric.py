"""Stacks of symmetric matrices in block-packed storage, which takes little more than half the memory.

A stack also stands for one block-diagonal matrix, whose rows are counted through all its members.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from engine.arrays import Floats, Integers
from engine.progress import checkpoint

CHUNK_CELLS = 2**15


def chunks(count: int, cells_each: int) -> Iterator[slice]:
    """Slices that keep the temporary arrays small beside a dense matrix."""
    step = max(CHUNK_CELLS // cells_each, 1)
    return (slice(start, start + step) for start in range(0, count, step))


def flat(stack: Floats) -> Floats:
    return stack.reshape(-1, stack.shape[-1])


def invert(stack: Floats) -> tuple[Floats, float]:
    """The inverses of positive definite matrices, in their place, and the sum of their log determinants."""
    size, log_determinant = stack.shape[1], 0.0
    if size > 12 or len(stack) < 4 * size:
        for matrix in stack:
            factor, failed = lapack.dpotrf(matrix.T, overwrite_a=True)
            log_determinant += np.nan if failed else 2 * np.log(factor.diagonal()).sum()
            half = lapack.dpotri(factor, overwrite_c=True)[0]
            for part in chunks(size, size):
                half[part.start :, part] += np.triu(half[part, part.start :], 1).T
            matrix.T[:] = half
        return stack, log_determinant
    for j in range(size):  # Gauss-Jordan on all at once, where LAPACK would spend its time on the calls
        pivots, column = stack[:, j, j].copy(), stack[:, :, j].copy()
        log_determinant += np.log(pivots).sum()
        stack[:, :, j], stack[:, j, j], column[:, j] = 0.0, 1.0, 0.0
        stack[:, j] /= pivots[:, None]
        stack -= column[:, :, None] * stack[:, j, None]
    return stack, log_determinant


class SymmetricStack:
    """Each panel holds some rows of every member, up to the end of their diagonal block."""

    def __init__(self, count: int, parts: Sequence[slice]) -> None:
        self.count, self.size = count, parts[-1].stop
        self.panels = [(part, np.empty((count, part.stop - part.start, part.stop))) for part in parts]

    def rows(self, part: slice) -> Integers:
        """The numbers of these rows of every member."""
        return np.add.outer(np.arange(self.count) * self.size, np.arange(part.start, part.stop)).ravel()

    def columns(self, index: int) -> Floats:
        """The whole columns that mirror a panel's rows."""
        part, panel = self.panels[index]
        return np.concatenate([panel.mT, *(later[:, :, part] for _, later in self.panels[index + 1 :])], 1)

    def unpacked(self) -> Floats:
        return np.concatenate([self.columns(index) for index in range(len(self.panels))], 2)

    def blocks(self, rows: Integers) -> Floats:
        """The diagonal block of each set of rows, which must lie in one panel."""
        (member, own), blocks = np.divmod(rows, self.size), np.empty((*rows.shape, rows.shape[1]))
        for part, panel in self.panels:
            at = (part.start <= own[:, 0]) & (own[:, 0] < part.stop)
            blocks[at] = panel[member[at, :, None], own[at, :, None] - part.start, own[at, None]]
        return blocks

    def times(self, columns: Floats) -> Floats:
        stack = columns.reshape(self.count, self.size, -1)
        result = np.empty(stack.shape)
        for part, panel in self.panels:
            result[:, part] = panel @ stack[:, : part.stop]
            result[:, : part.start] += panel[:, :, : part.start].mT @ stack[:, part]
        return flat(result)

    def transform(self, matrix: sparse.csr_array | sparse.csc_array) -> None:
        """To M S M', for an M that keeps within the panels' diagonal blocks."""
        diagonal = matrix.diagonal().reshape(self.count, self.size, 1)
        scaling = np.count_nonzero(diagonal) == matrix.nnz
        for part, panel in self.panels:
            for side, span in (panel, part), (panel.mT, slice(0, part.stop)):
                if scaling:
                    side *= diagonal[:, span]
                    continue
                rows = self.rows(span)
                own = matrix if len(rows) == matrix.shape[0] else matrix[rows][:, rows]
                for columns in chunks(side.shape[2], len(rows)):
                    chunk = side[:, :, columns]
                    chunk[:] = (own @ flat(chunk)).reshape(chunk.shape)

    def invert(self) -> float:
        """In place. Returns the log determinant, which is NaN unless all are positive definite."""
        if len(self.panels) == 1:
            return invert(self.panels[0][1])[1]
        try:
            log_determinant = sum(map(self._sweep, range(len(self.panels))))
        except np.linalg.LinAlgError:
            return np.nan
        for _, panel in self.panels:
            panel *= -1
        return log_determinant

    def _sweep(self, index: int) -> float:
        """The symmetric sweep operator on a diagonal block. Sweeping all of them leaves minus the inverse."""
        checkpoint()
        (own, swept), half = self.panels[index], self.columns(index)
        factor = np.linalg.cholesky(half[:, own])
        root = np.linalg.inv(factor.mT)
        for part, _ in self.panels:
            half[:, part] = half[:, part] @ root
        for part, panel in self.panels:
            for columns in chunks(part.stop, self.count * panel.shape[1]):
                panel[:, :, columns] -= half[:, part] @ half[:, : part.stop][:, columns].mT
        half[:, own] = -root
        np.matmul(root, half[:, : own.stop].mT, out=swept)
        for part, panel in self.panels[index + 1 :]:
            panel[:, :, own] = half[:, part] @ root.mT
        return 2 * float(np.log(np.diagonal(factor, 0, 1, 2)).sum())
