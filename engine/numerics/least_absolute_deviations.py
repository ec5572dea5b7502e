"""Minimize a sum of |residual|^power, for a power of 1 or less, over a linear model.

The minimum lies on a vertex, where as many residuals vanish as there are coefficients. Derivatives do not
exist there, so the search pivots from vertex to vertex, as Barrodale and Roberts's simplex method does.
"""

import numpy as np

from engine.arrays import Floats
from engine.numerics.selection import median
from engine.progress import checkpoint

_MANY_ROWS = 20_000
_CELLS_PER_EDGE = 400_000  # trial vertices times rows


class _Vertex:
    """Along edge j every basic row but the j-th keeps its residual of zero. At first none is basic."""

    def __init__(self, gradient: Floats, residuals: Floats) -> None:
        self.gradient, self.residuals = gradient, residuals.copy()
        self.edges = np.eye(len(gradient))
        self.basic = np.full(len(gradient), -1)
        self.point = np.zeros(len(gradient))

    def rates(self, edge: int) -> Floats:
        """How fast each residual falls along an edge."""
        rates = self.edges[edge] @ self.gradient
        rates[np.abs(rates) < 1e-11 * np.abs(rates).max()] = 0.0
        return rates

    def pivot(self, edge: int, row: int, rates: Floats) -> None:
        length = self.residuals[row] / rates[row]
        self.point += length * self.edges[edge]
        self.residuals -= length * rates
        self.basic[edge] = row
        self.residuals[self.basic[self.basic >= 0]] = 0.0
        along = self.edges[edge] / rates[row]
        self.edges -= np.outer(self.edges @ self.gradient[:, row], along)
        self.edges[edge] = along

    def exact_point(self, residuals: Floats) -> Floats:
        """The point at which the basic rows' own residuals vanish."""
        real = self.basic >= 0
        rows = self.basic[real]
        return self.point + (residuals[rows] - self.point @ self.gradient[:, rows]) @ self.edges[real]


def least_absolute(gradient: Floats, residuals: Floats) -> Floats:
    """The coefficients of median regression. `gradient` has a row for each of them."""
    if not len(gradient):
        return np.zeros(0)
    # Ties put more rows on a vertex than it has edges, and the simplex method could stall there.
    size = median(np.abs(residuals)) or float(np.abs(residuals).mean())
    jittered = residuals + 1e-9 * size * np.random.default_rng(0).uniform(-1, 1, len(residuals))
    start = (
        _preprocessed_start(gradient, jittered) if len(residuals) > _MANY_ROWS else np.zeros(len(gradient))
    )
    vertex = _Vertex(gradient, jittered - start @ gradient)
    _simplex(vertex, np.zeros(len(gradient)))
    return start + vertex.exact_point(residuals - start @ gradient)


def _preprocessed_start(gradient: Floats, residuals: Floats) -> Floats:
    """Portnoy and Koenker's preprocessing: rows far from the fit to a subsample keep their signs."""
    point, n = least_absolute(np.ascontiguousarray(gradient[:, ::8]), residuals[::8]), len(residuals)
    for _ in range(2):
        rest = residuals - point @ gradient
        near = np.abs(rest) <= np.partition(np.abs(rest), n // 12)[n // 12]
        vertex = _Vertex(np.ascontiguousarray(gradient[:, near]), rest[near])
        _simplex(vertex, gradient @ np.where(near, 0.0, np.sign(rest)))
        moved = rest - vertex.point @ gradient
        if np.abs(moved).sum() > np.abs(rest).sum():
            break
        point = point + vertex.point
        if not ((moved * rest < 0) & ~near).any():
            break
    return point


def _simplex(vertex: _Vertex, fixed_score: Floats) -> None:
    for _ in range(1000 + 200 * len(vertex.point)):
        checkpoint()
        scores = vertex.edges @ (vertex.gradient @ np.sign(vertex.residuals) + fixed_score)
        # Leaving a basic row costs 1 for each unit of the edge.
        gains = np.abs(scores) - (vertex.basic >= 0)
        lengths = np.linalg.norm(vertex.edges, axis=1)
        merits = np.where(gains > 1e-9, gains / lengths, 0.0)
        if not merits.any():
            return
        edge = int(merits.argmax())
        rates = vertex.rates(edge)
        row = _entering_row(vertex.residuals, rates * np.sign(scores[edge]), gains[edge])
        if row is None:
            return
        vertex.pivot(edge, row, rates)


def _entering_row(residuals: Floats, rates: Floats, gain: float) -> int | None:
    """Each residual that changes sign takes twice its rate from the gain; this one takes the last of it."""
    ahead = np.flatnonzero(residuals * rates > 0)
    distances, n_nearest = residuals[ahead] / rates[ahead], 256
    while len(ahead):
        all_of_them = n_nearest >= len(ahead)
        nearest = np.arange(len(ahead)) if all_of_them else np.argpartition(distances, n_nearest)[:n_nearest]
        rows = ahead[nearest[np.argsort(distances[nearest])]]
        place = int(np.searchsorted(np.cumsum(2 * np.abs(rates[rows])), gain * (1 - 1e-12)))
        if place < len(rows):
            return int(rows[place])
        if all_of_them:
            break
        n_nearest *= 16
    return None


def least_powers(gradient: Floats, residuals: Floats, power: float, thorough: bool) -> Floats:
    """Below a power of 1 every vertex is a local minimum. This one has no better one along any edge."""
    vertex, n = _Vertex(gradient, residuals), len(residuals)
    n_trials = min(max(_CELLS_PER_EDGE // (1 if thorough else 20) // n, 3), n)
    lowest, unimproved = np.inf, 0
    for turn in range(30 * len(gradient)):
        checkpoint()
        edge = turn % len(gradient)
        rates = vertex.rates(edge)
        rows = np.flatnonzero(rates)
        distances = vertex.residuals[rows] / rates[rows]
        if len(rows) > n_trials:
            nearest = np.argpartition(np.abs(distances), n_trials)[:n_trials]
            rows, distances = rows[nearest], distances[nearest]
        if len(rows):
            sums = (np.abs(vertex.residuals - distances[:, None] * rates) ** power).sum(axis=1)
            if vertex.basic[edge] < 0 or sums.min() < lowest * (1 - 1e-3 / n):
                vertex.pivot(edge, int(rows[sums.argmin()]), rates)
                lowest, unimproved = sums.min(), 0
        unimproved += 1
        if unimproved >= len(gradient) and turn >= len(gradient) - 1:
            break
    return vertex.exact_point(residuals)
