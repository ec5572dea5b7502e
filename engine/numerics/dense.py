"""Dense linear algebra in pieces, since one BLAS call on thousands of columns cannot be cancelled."""

import numpy as np

from engine.arrays import Floats
from engine.progress import checkpoint

MOST_MULTIPLICATIONS = 2**32  # in one call: a fraction of a second
LARGEST_FACTOR = 1000


def product(left: Floats, right: Floats) -> Floats:
    """The matrix product, a panel of rows at a time."""
    step = max(MOST_MULTIPLICATIONS // max(right.size, 1), 64)
    if len(left) <= step:
        return left @ right
    result = np.empty((len(left), right.shape[1]))
    for start in range(0, len(left), step):
        checkpoint()
        np.matmul(left[start : start + step], right, out=result[start : start + step])
    return result


def inverse_cholesky(matrix: Floats) -> Floats:
    """The upper triangular R with R R' the inverse of the matrix, by recursion on the Schur complement.

    Raises LinAlgError unless the matrix is positive definite.
    """
    if len(matrix) <= LARGEST_FACTOR:
        return np.asarray(np.linalg.inv(np.linalg.cholesky(matrix).T), float)
    checkpoint()
    half = len(matrix) // 2
    first = inverse_cholesky(matrix[:half, :half])
    across = product(first.T, matrix[:half, half:])
    second = inverse_cholesky(matrix[half:, half:] - product(across.T, across))
    corner = -product(product(first, across), second)
    return np.block([[first, corner], [np.zeros(corner.T.shape), second]])
