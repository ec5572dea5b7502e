"""Minimize a sum of |residual|^power, for a power of 1 or less, over a linear model.

The minimum lies on a corner, where as many residuals vanish as there are coefficients. Slopes do not exist
there, so the search walks from corner to corner, as Barrodale and Roberts's simplex method does.
"""

import numpy as np

from engine.arrays import Floats
from engine.numerics.selection import median
from engine.progress import checkpoint

_MANY_ROWS = 20_000
_CELLS_PER_EDGE = 400_000  # trial corners times rows


class _Corner:
    """Along edge j every pinned row but the j-th keeps its residual of zero. At first none is pinned."""

    def __init__(self, gradient: Floats, residuals: Floats) -> None:
        self.gradient, self.residuals = gradient, residuals.copy()
        self.edges = np.eye(len(gradient))
        self.pinned = np.full(len(gradient), -1)
        self.point = np.zeros(len(gradient))

    def rates(self, edge: int) -> Floats:
        """How fast each residual falls along an edge."""
        rates = self.edges[edge] @ self.gradient
        rates[np.abs(rates) < 1e-11 * np.abs(rates).max()] = 0.0
        return rates

    def pin(self, edge: int, row: int, rates: Floats) -> None:
        length = self.residuals[row] / rates[row]
        self.point += length * self.edges[edge]
        self.residuals -= length * rates
        self.pinned[edge] = row
        self.residuals[self.pinned[self.pinned >= 0]] = 0.0
        along = self.edges[edge] / rates[row]
        self.edges -= np.outer(self.edges @ self.gradient[:, row], along)
        self.edges[edge] = along

    def exact_point(self, residuals: Floats) -> Floats:
        """The point at which the pinned rows' own residuals vanish."""
        real = self.pinned >= 0
        rows = self.pinned[real]
        return self.point + (residuals[rows] - self.point @ self.gradient[:, rows]) @ self.edges[real]


def least_absolute(gradient: Floats, residuals: Floats) -> Floats:
    """The coefficients of median regression. `gradient` has a row for each of them."""
    if not len(gradient):
        return np.zeros(0)
    # Ties put more rows on a corner than it has edges, and the walk could stall there.
    size = median(np.abs(residuals)) or float(np.abs(residuals).mean())
    jittered = residuals + 1e-9 * size * np.random.default_rng(0).uniform(-1, 1, len(residuals))
    start = _shortcut(gradient, jittered) if len(residuals) > _MANY_ROWS else np.zeros(len(gradient))
    corner = _Corner(gradient, jittered - start @ gradient)
    _walk(corner, np.zeros(len(gradient)))
    return start + corner.exact_point(residuals - start @ gradient)


def _shortcut(gradient: Floats, residuals: Floats) -> Floats:
    """Portnoy and Koenker's: rows far from the fit to a subsample keep their signs, and only pull."""
    point, n = least_absolute(np.ascontiguousarray(gradient[:, ::8]), residuals[::8]), len(residuals)
    for _ in range(2):
        rest = residuals - point @ gradient
        near = np.abs(rest) <= np.partition(np.abs(rest), n // 12)[n // 12]
        corner = _Corner(np.ascontiguousarray(gradient[:, near]), rest[near])
        _walk(corner, gradient @ np.where(near, 0.0, np.sign(rest)))
        moved = rest - corner.point @ gradient
        if np.abs(moved).sum() > np.abs(rest).sum():
            break
        point = point + corner.point
        if not ((moved * rest < 0) & ~near).any():
            break
    return point


def _walk(corner: _Corner, outside_pull: Floats) -> None:
    for _ in range(1000 + 200 * len(corner.point)):
        checkpoint()
        pulls = corner.edges @ (corner.gradient @ np.sign(corner.residuals) + outside_pull)
        # Leaving a pinned row costs 1 for each unit of the edge.
        gains = np.abs(pulls) - (corner.pinned >= 0)
        lengths = np.linalg.norm(corner.edges, axis=1)
        merits = np.where(gains > 1e-9, gains / lengths, 0.0)
        if not merits.any():
            return
        edge = int(merits.argmax())
        rates = corner.rates(edge)
        row = _turning_row(corner.residuals, rates * np.sign(pulls[edge]), gains[edge])
        if row is None:
            return
        corner.pin(edge, row, rates)


def _turning_row(residuals: Floats, rates: Floats, gain: float) -> int | None:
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
    """Below a power of 1 every corner is a local minimum. This one has no better within reach of an edge."""
    corner, n = _Corner(gradient, residuals), len(residuals)
    n_trials = min(max(_CELLS_PER_EDGE // (1 if thorough else 20) // n, 3), n)
    lowest, idle = np.inf, 0
    for turn in range(30 * len(gradient)):
        checkpoint()
        edge = turn % len(gradient)
        rates = corner.rates(edge)
        rows = np.flatnonzero(rates)
        distances = corner.residuals[rows] / rates[rows]
        if len(rows) > n_trials:
            nearest = np.argpartition(np.abs(distances), n_trials)[:n_trials]
            rows, distances = rows[nearest], distances[nearest]
        if len(rows):
            sums = (np.abs(corner.residuals - distances[:, None] * rates) ** power).sum(axis=1)
            if corner.pinned[edge] < 0 or sums.min() < lowest * (1 - 1e-3 / n):
                corner.pin(edge, int(rows[sums.argmin()]), rates)
                lowest, idle = sums.min(), 0
        idle += 1
        if idle >= len(gradient) and turn >= len(gradient) - 1:
            break
    return corner.exact_point(residuals)
