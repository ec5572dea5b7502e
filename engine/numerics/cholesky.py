"""Square roots of the inverse of a symmetric matrix, which is first scaled to a unit diagonal."""

import numpy as np

from engine.arrays import Floats
from engine.numerics.dense import inverse_cholesky, product

FEWEST_ELIMINATED = 100


def diagonal_block(gram: Floats) -> slice:
    """The longest run of mutually orthogonal columns, such as a category's levels. Empty if short."""
    size = len(gram)
    if size - np.count_nonzero(gram.diagonal(1)) < FEWEST_ELIMINATED:
        return slice(0, 0)
    rows, columns = np.divmod(np.flatnonzero(gram != 0), size)
    next_filled, above = np.full(size, size), columns > rows
    np.minimum.at(next_filled, rows[above], columns[above])
    ends = np.minimum.accumulate(next_filled[::-1])[::-1]
    start = int(np.argmax(ends - np.arange(size)))
    return slice(start, int(ends[start])) if ends[start] - start >= FEWEST_ELIMINATED else slice(0, 0)


def inverse_root(gram: Floats) -> Floats | None:
    """An R with R R' the inverse of `gram`; None unless that is positive definite.

    R is upper triangular, but for the columns of a diagonal block, which count as the first.
    """
    diagonal = gram.diagonal()
    if not ((diagonal > 0) & (diagonal < np.inf)).all():
        return None
    if (block := diagonal_block(gram)).stop:
        return _root_by_elimination(gram, block)
    norms = np.sqrt(diagonal)[:, None]
    try:
        root = inverse_cholesky(gram / norms / norms.T) / norms
    except np.linalg.LinAlgError:
        return None
    return root if np.isfinite(root).all() else None


def _root_by_elimination(gram: Floats, block: slice) -> Floats | None:
    """Only the block's Schur complement is factored, and the block's own part of the root stays diagonal."""
    columns = np.arange(len(gram))
    own, rest = columns[block], np.delete(columns, block)
    scales = 1 / np.sqrt(gram.diagonal()[own])
    across = gram[rest, block] * scales
    inner = inverse_root(gram[np.ix_(rest, rest)] - product(across, across.T))
    if inner is None:
        return None
    root = np.zeros(gram.shape)
    root[own, own], root[np.ix_(rest, rest)] = scales, inner
    root[block, rest] = -scales[:, None] * product(across.T, inner)
    return root


def floored_root(information: Floats) -> Floats:
    """The inverse root, taking directions with almost no information to have a little."""
    root = inverse_root(information)
    if root is not None:
        return root
    information = np.nan_to_num(information, posinf=1e300, neginf=-1e300)  # as from a boundary
    norms = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-200))[:, None]
    values, vectors = np.linalg.eigh(information / norms / norms.T)
    return vectors / np.sqrt(np.maximum(np.abs(values), 1e-14)) / norms
