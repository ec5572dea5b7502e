"""From many candidates to a few minima of the rough solutions, by Levenberg's method for all at once."""

import numpy as np

from engine.arrays import Floats
from engine.models.curves.systems.batch import Batch
from engine.models.curves.systems.candidates import Candidates

MOST_CELLS = 2**23  # in one batch, which bounds the memory and the time for a large system
_DIFFERENCE = 1e-6
_LONGEST_MOVE = 2.0  # in a coordinate
_MOST_STEPS = 20


def descend(batch: Batch, candidates: Candidates, points: Floats, most: int) -> tuple[Floats, Floats]:
    """The distinct minima to which the best few points lead, lowest first, and their sums of squares."""
    most = min(most, 2 + MOST_CELLS // (batch.cells * batch.slots.shape[1]))
    points, rss = _levenberg(batch, candidates, _best(batch, candidates, points, most))
    if len(points) and np.ptp(batch.slots, axis=0).any():  # each group may have found its minimum in another
        points, rss = _levenberg(batch, candidates, _best(batch, candidates, points, most // 2))
    order = np.argsort(rss)[: np.isfinite(rss).sum()]
    points, rss = points[order], rss[order]
    distinct = np.ones(len(rss), bool)
    distinct[1:] = (rss[1:] > 1.05 * rss[:-1]) | (np.abs(np.diff(points[:, 0])) > 0.3)
    points = points[distinct]
    # The groups that the batch left out start at the median of the others.
    for own, slots in zip(batch.slots.T, candidates.slots.T, strict=True):
        points[:, np.setdiff1d(slots, own)] = np.median(points[:, own], axis=1, keepdims=True)
    return candidates.values(points), rss[distinct]


def _best(batch: Batch, candidates: Candidates, points: Floats, most: int) -> Floats:
    """Every other one takes a group's own parameters from the points that suit that group best."""
    residuals = batch.residuals(candidates.values(points))
    rss = np.einsum("ijk,ijk->ij", residuals, residuals)
    best, own = points[np.argsort(rss.sum(axis=0))[:most]], np.ptp(batch.slots, axis=0) > 0
    for slots in np.unique(batch.slots, axis=0) if own.any() else ():
        ranked = np.argsort(rss[(batch.slots == slots).all(axis=1)].sum(axis=0))
        best[1::2, slots[own]] = points[ranked[: len(best) // 2]][:, slots[own]]
    return best


def _levenberg(batch: Batch, candidates: Candidates, points: Floats) -> tuple[Floats, Floats]:
    """It ends when the best has settled and no other promises to overtake it."""
    state = [points, *_linearized(batch, candidates, points), np.full(len(points), 0.1)]
    for step in range(_MOST_STEPS):
        state = [each[np.isfinite(state[1])] for each in state]
        points, rss, normal, gradient, damping = state
        if not len(points):
            break
        ridge = damping * rss + 1e-12 * np.trace(normal, axis1=1, axis2=2) + 1e-300
        damped = normal + ridge[:, None, None] * np.eye(points.shape[1])
        moves = np.linalg.solve(damped, gradient[..., None])[..., 0]
        promised = rss - np.sum(moves * gradient, axis=1)
        if step >= 3 and promised[rss.argmin()] > 0.98 * rss.min() and promised.min() > 0.9 * rss.min():
            break
        moves /= np.maximum(np.abs(moves).max(axis=1, keepdims=True) / _LONGEST_MOVE, 1)
        moved = (points + moves).clip(candidates.lower, candidates.upper)
        trial = (moved, *_linearized(batch, candidates, moved))
        better = trial[1] < rss
        for old, new in zip(state[:-1], trial, strict=True):
            old[better] = new[better]
        damping *= np.where(better, 0.3, 8.0)
    return state[0], state[1]


def _linearized(batch: Batch, candidates: Candidates, points: Floats) -> tuple[Floats, Floats, Floats]:
    """Sums of squares and normal equations, by differences. A parameter moves in all groups at once."""
    (count, width), slots = points.shape, candidates.slots
    shifts = np.zeros((slots.shape[1] + 1, width))
    shifts[np.arange(1, len(shifts)), slots] = _DIFFERENCE
    found = batch.residuals(candidates.values((points[:, None] - shifts).reshape(-1, width)))
    found = found.reshape(len(found), count, len(shifts), -1)
    found[:, :, 1:] = (found[:, :, 1:] - found[:, :, :1]) / _DIFFERENCE
    products = found @ found.mT
    normal, gradient = np.zeros((count, width, width)), np.zeros((count, width))
    for own, product in zip(batch.slots, products, strict=True):
        normal[:, own[:, None], own] += product[:, 1:, 1:]
        gradient[:, own] += product[:, 1:, 0]
    rss = np.where(np.isfinite(products.sum(axis=(0, 2, 3))), products[:, :, 0, 0].sum(axis=0), np.inf)
    return rss, normal, gradient
