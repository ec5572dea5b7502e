"""Square roots of the inverse of a symmetric matrix, which is first scaled to a unit diagonal."""

import numpy as np

from engine.arrays import Floats
from engine.numerics.dense import inverse_cholesky


def inverse_root(gram: Floats) -> Floats | None:
    """The triangular R with R R' the inverse of `gram`; None unless that is positive definite."""
    diagonal = gram.diagonal()
    if not (diagonal > 0).all():
        return None
    norms = np.sqrt(diagonal)[:, None]
    try:
        root = inverse_cholesky(gram / norms / norms.T) / norms
    except np.linalg.LinAlgError:
        return None
    return root if np.isfinite(root).all() else None


def floored_root(information: Floats) -> Floats:
    """The inverse root, taking directions with almost no information to have a little."""
    root = inverse_root(information)
    if root is not None:
        return root
    information = np.nan_to_num(information, posinf=1e300, neginf=-1e300)  # as from a boundary
    norms = np.sqrt(np.maximum(np.abs(information.diagonal()), 1e-200))[:, None]
    values, vectors = np.linalg.eigh(information / norms / norms.T)
    return vectors / np.sqrt(np.maximum(np.abs(values), 1e-14)) / norms
