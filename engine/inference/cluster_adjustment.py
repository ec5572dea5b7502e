"""Bell and McCaffrey's adjustment of a cluster's rows, without a square matrix for a large cluster.

It is the inverse root of B, the covariance that the cluster's residuals have under a working model.
Each function takes a stack of clusters of one size, and gives B^(-1/2) y and the part of y in the range of B.
B is singular where a cluster has a parameter of its own; the inverse is then Moore and Penrose's.
"""

import numpy as np

from engine.arrays import Floats

SINGULAR = 1e-10
STEP = 0.5  # of the trapezoid rule, which then has about seven digits


def by_eigenvalues(diagonal: Floats, factor: Floats, core: Floats, y: Floats) -> tuple[Floats, Floats]:
    """For B = diag(diagonal) + factor @ core @ factor.T, where the diagonal is at most 1."""
    matrix = factor @ core @ factor.mT + diagonal[..., None] * np.eye(factor.shape[1])
    values, vectors = np.linalg.eigh(matrix)
    values = values[..., None]
    parts = (vectors.mT @ y) * (values > SINGULAR)
    return vectors @ (parts / np.sqrt(np.maximum(values, SINGULAR))), vectors @ parts


def in_span(factor: Floats, core: Floats, y: Floats) -> tuple[Floats, Floats]:
    """For a diagonal of ones, and y in the span of the factor, which B then does not leave."""
    axes, triangle = np.linalg.qr(factor)
    adjusted, kept = by_eigenvalues(np.ones(triangle.shape[:2]), triangle, core, axes.mT @ y)
    return axes @ adjusted, axes @ kept


def by_quadrature(scales: Floats, z: Floats) -> tuple[Floats, Floats]:
    """For B = D (I - z z') D with D = diag(scales), and y = z.

    B^(-1/2) is the integral of 2/π (B + t²)^(-1) over t > 0, and each such inverse is Woodbury's.
    """
    leverages, vectors = np.linalg.eigh(z.mT @ z)
    leverages, rotated = leverages[:, ::-1], z @ vectors[..., ::-1]
    own, d = 1 - leverages < SINGULAR, np.maximum(scales, SINGULAR)[..., None]
    n_own = own.sum(axis=1).max()
    null = np.linalg.qr(rotated[..., :n_own] / d)[0] * own[:, None, :n_own]
    kept = z - null @ (null.mT @ z)
    rest = np.where(own, 0.0, 1 - leverages)[..., None] * np.eye(z.shape[2])
    total = np.zeros_like(z)
    for t, weight in zip(*_nodes(d.min() * np.sqrt((1 - leverages[~own]).min(initial=1))), strict=True):
        inverse = 1 / (d * d + t * t)
        shrunk = rotated * inverse
        inner = np.linalg.solve(rest + t * t * (rotated.mT @ shrunk), (shrunk * d).mT @ kept)
        total += weight * inverse * kept + shrunk @ (weight * inner) * d
    return total - null @ (null.mT @ total), kept


def _nodes(least: float) -> tuple[Floats, Floats]:
    """Even steps of log t between the least root of an eigenvalue and 1, and ever longer ones beyond."""
    low, high = np.log(least) - 1, 1.0
    u = np.arange(low - 2.6, high + 3, STEP)
    below, above = np.exp(low - u), np.exp(u - high)
    t = np.exp(u - below + above)
    return t, 2 / np.pi * STEP * t * (1 + below + above)
