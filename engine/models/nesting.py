"""The test of nesting, at a point where a larger model reproduces a smaller one.

Wilks' theorem needs the larger model to be smooth and identified there, and to move in every direction that
the smaller can. A parameter on its bound gives a mixture of chi-squared distributions (Self and Liang, 1987).
Tangents are columns, with a row for each observation: derivatives of the mean, or scores.
"""

import numpy as np

from engine.arrays import Floats
from engine.models.families import Nesting

BEST_FIRST: tuple[Nesting, ...] = ("regular", "boundary", "irregular", "none")


def nesting_at(tangents: Floats, reduced: Floats, on_bounds: Floats) -> Nesting:
    """From the tangents of the larger model, of the smaller, and of the parameters that are on a bound."""
    if not are_independent(tangents):
        return "irregular"
    if not _spans(tangents, reduced):
        return "none"
    # A bound that the smaller model shares is no boundary between the two.
    n_bounds = sum(not _spans(reduced, tangent[:, None]) for tangent in on_bounds.T)
    return BEST_FIRST[min(n_bounds, 2)]


def are_independent(tangents: Floats) -> bool:
    lengths = np.linalg.norm(tangents, axis=0)
    if not ((lengths > 0) & np.isfinite(lengths)).all():
        return False
    return bool(np.linalg.svd(tangents / lengths, compute_uv=False)[-1] >= 1e-8)


def _spans(basis: Floats, vectors: Floats) -> bool:
    if not (np.isfinite(basis).all() and np.isfinite(vectors).all()):
        return False
    basis = basis / np.maximum(np.linalg.norm(basis, axis=0), 1e-300)
    missed = vectors - basis @ np.linalg.lstsq(basis, vectors)[0]
    return bool((np.linalg.norm(missed, axis=0) <= 1e-5 * np.linalg.norm(vectors, axis=0)).all())
