"""Linear algebra on arrays that may have thousands of columns.

It works in pieces, since one BLAS call cannot be cancelled, and passes over the zeros of a sparse array.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.progress import checkpoint

MOST_MULTIPLICATIONS = 2**32  # in one call: a fraction of a second
LARGEST_FACTOR = 64  # NumPy inverts a triangle as it would any matrix, so beyond this products are quicker
LARGE = 1000  # columns, from which it pays to import SciPy's sparse and iterative methods
SPARSE_SHARE = 0.05


def as_sparse(matrix: Floats) -> Any:
    """SciPy's form of a large matrix that is nearly all zeros; None for any other."""
    if matrix.size < LARGE**2:
        return None
    if np.isfortran(matrix):
        transposed = as_sparse(matrix.T)
        return None if transposed is None else transposed.T
    filled = matrix != 0
    if np.count_nonzero(filled) > SPARSE_SHARE * matrix.size:
        return None
    from scipy.sparse import csr_array

    places = np.divmod(np.flatnonzero(filled), matrix.shape[1])
    return csr_array((matrix[places], places), matrix.shape)


def product(left: Floats, right: Floats) -> Floats:
    """The matrix product, a panel of rows at a time."""
    step = max(MOST_MULTIPLICATIONS // max(right.size, 1), 64)
    if len(left) <= step:
        return left @ right
    first, second = as_sparse(left), as_sparse(right)
    both_sparse = first is not None and second is not None
    if both_sparse and first.count_nonzero(axis=0) @ second.count_nonzero(axis=1) < left.size:
        return np.asarray((first @ second).toarray())
    if first is not None or second is not None:
        return np.asarray(left @ second if first is None else first @ right)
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
    from scipy.sparse.linalg import LinearOperator, eigsh, splu

    def norm(square: Callable[[Floats], Floats]) -> float:
        def step(vector: Floats) -> Floats:
            checkpoint()
            return square(vector)

        start = np.random.default_rng(0).normal(size=len(matrix))
        operator = LinearOperator(matrix.shape, step, dtype=float)
        return float(np.sqrt(eigsh(operator, 1, v0=start, tol=1e-9, return_eigenvectors=False)[0]))

    sparse = as_sparse(matrix)
    scaled = (matrix if sparse is None else sparse) / max(matrix.max(), -matrix.min())
    forward = norm(lambda x: scaled @ (x @ scaled))
    if sparse is not None:
        solve = splu(scaled.tocsc()).solve
        return forward * norm(lambda x: solve(solve(x), "T"))
    solve = partial(lu_solve, lu_factor(scaled, check_finite=False), check_finite=False)
    return forward * norm(lambda x: solve(solve(x), 1))


def pseudo_inverse_columns(matrix: Floats, columns: Integers) -> Floats:
    """Some columns of the pseudo-inverse of a matrix whose rows are independent."""
    n_rows, width = matrix.shape
    picking = np.equal.outer(np.arange(n_rows), columns).astype(float)
    if (sparse := as_sparse(matrix)) is None:
        axes, triangle = np.linalg.qr(matrix.T)
        return axes @ np.linalg.solve(triangle.T, picking)
    from scipy.sparse import block_array, eye_array
    from scipy.sparse.linalg import splu

    # The shortest solution of Mx = b, with its Lagrange multipliers.
    system = block_array([[eye_array(width), sparse.T], [sparse, None]], format="csc")
    return np.asarray(splu(system).solve(np.pad(picking, ((width, 0), (0, 0))))[:width])
