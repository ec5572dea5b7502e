"""Dense linear algebra in pieces, since one BLAS call on thousands of columns cannot be cancelled."""

from collections.abc import Callable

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


def lanczos_condition(matrix: Floats) -> float:
    """The 2-norm condition number of a square matrix, by Lanczos iteration on it and on its inverse."""
    from scipy.linalg import lu_factor, lu_solve
    from scipy.sparse.linalg import LinearOperator, eigsh

    def norm(square: Callable[[Floats], Floats]) -> float:
        def step(vector: Floats) -> Floats:
            checkpoint()
            return square(vector)

        start = np.random.default_rng(0).normal(size=len(matrix))
        operator = LinearOperator(matrix.shape, step, dtype=float)
        return float(np.sqrt(eigsh(operator, 1, v0=start, tol=1e-9, return_eigenvectors=False)[0]))

    scaled = matrix / np.abs(matrix).max()
    factors = lu_factor(scaled, check_finite=False)
    forward = norm(lambda x: scaled @ (x @ scaled))
    return forward * norm(
        lambda x: lu_solve(factors, lu_solve(factors, x, check_finite=False), 1, check_finite=False)
    )
