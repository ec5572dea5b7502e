"""Start values for a typed log-density, of which nothing is known but the data's own scales."""

from itertools import permutations

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.curves.problem import spread_places
from engine.models.custom.density import Density
from engine.numerics.maximize import Summit
from engine.progress import checkpoint

SEARCH_ROWS, CLIMB_ROWS = 200, 4000
_CANDIDATES, _CLIMBS, _REVIVALS = 1500, 6, 2
_DECADES = 10.0 ** np.arange(-12, 12.1, 0.5)
_NUDGES = 1 + np.array([-0.5, -0.2, -0.05, -0.01, 0.01, 0.05, 0.2, 1.0])


def thinned(density: Density, most: int) -> Density:
    """About so many rows. Each column's extremes stay, as that is where a domain ends."""
    if density.n <= most:
        return density
    ends = [place for x in density.columns.values() for place in (x.argmin(), x.argmax())]
    return density.take(np.unique(np.concatenate([spread_places(density.n, most), ends])))


def _landmarks(density: Density) -> Floats:
    """Values that a location, a spread, a slope, a rate or the logarithm of one might take."""
    columns = list(density.columns.values())[:8]
    spreads = [float(x.std()) or 1.0 for x in columns]
    marks = [0.1, 0.5, 1.0, 2.0]
    for x, spread in zip(columns, spreads, strict=True):
        low, *_, high = places = np.quantile(x, [0, 0.15, 0.5, 0.85, 1])
        sizes = np.array([abs(x.mean()) or 1.0, spread])
        marks += [*places[1:-1], low - 0.1 * spread, high + 0.1 * spread, spread / 3, spread**2]
        marks += [*sizes, *(1 / sizes), *np.log(sizes)]
    marks += [top / bottom for top, bottom in permutations(spreads, 2)]
    return np.array(marks)


def _heights(density: Density, candidates: Floats) -> Floats:
    """A row that a candidate cannot explain costs much, but not all, so that a search can mend it."""
    rows = density.by_row(candidates.T[:, :, None])
    return np.where(np.isfinite(rows), np.maximum(rows, -1e200), -1e250).sum(axis=1)


def _by_coordinates(density: Density, values: Floats, unknown: Integers, marks: Floats) -> Floats:
    """Give one parameter after another the best of many values, of all sizes and both signs."""
    options = np.concatenate([[0.0], marks, -marks, _DECADES, -_DECADES])
    for index in np.tile(unknown, 2):
        checkpoint()
        tried = np.concatenate([[values[index]], values[index] * _NUDGES, options])
        candidates = np.tile(values, (len(tried), 1))
        candidates[:, index] = tried
        candidates = density.region.clip(candidates)
        values = candidates[_heights(density, candidates).argmax()]
    return values


def _starts(density: Density, given: Floats, seed: int = 0) -> list[Floats]:
    few, unknown = thinned(density, SEARCH_ROWS), np.flatnonzero(np.isnan(given))
    if not len(unknown):
        return [given]
    random, marks, region = np.random.default_rng(seed), _landmarks(few), density.region
    shape = (_CANDIDATES, len(given))
    drawn = (
        random.choice(marks, shape) * random.choice([1, 1, 1, -1, 0], shape) * random.uniform(0.9, 1.1, shape)
    )
    between = region.lower + (region.upper - region.lower) * random.uniform(0.05, 0.95, shape)
    drawn = np.where(np.isfinite(between), between, drawn)
    candidates = region.clip(np.where(np.isnan(given), drawn, given))
    best = candidates[np.argsort(-_heights(few, candidates))[:_CLIMBS]]
    # Improving a candidate finds the right units, but can also shut a part of the model off. Keep both kinds.
    return [*(_by_coordinates(few, values, unknown, marks) for values in best[: _CLIMBS // 2]), *best]


def find_start(density: Density, given: Floats) -> Floats:
    """The best maximum for some of the rows. `given` holds the user's starts, and NaN for the rest."""
    some, held = thinned(density, CLIMB_ROWS), density.region.lower == density.region.upper
    starts = _starts(some, given)
    if (~np.isnan(given) & ~held).any():  # the user's starts may be poor
        starts += _starts(some, np.where(held, given, np.nan))
    best = _best([some.climb(start, 1e-5, 80) for start in starts])
    for seed in range(1, _REVIVALS + 1):
        if not (idle := _idle(some, best) & ~held).any():
            break
        # A part of the model is shut off, as a mixture's second component may be. Draw that part again.
        middles = some.region.lower + 0.5 * (some.region.upper - some.region.lower)
        given = np.where(np.isfinite(middles), middles, np.where(idle, np.nan, best.point))
        best = _best([best, *(some.climb(start, 1e-5, 80) for start in _starts(some, given, seed))])
    return _signed(some, best)


def _best(summits: list[Summit]) -> Summit:
    """A likelihood may run off to infinity, as a mixture's does on one row, and yet have a proper maximum."""
    rivals = [summit for summit in summits if summit.converged and summit.hessian.any()] or summits
    highest = max(summit.height for summit in rivals)
    return next(summit for summit in rivals if summit.height >= highest - 1e-3)


def _idle(density: Density, summit: Summit) -> Mask:
    """Parameters that hardly any row responds to, or that others can stand in for."""
    scores = np.nan_to_num(density.scores(summit.point))
    scores /= np.maximum(np.abs(scores).max(axis=1, keepdims=True), 1e-300)
    shares, axes = np.linalg.eigh(scores @ scores.T)
    return ((scores**2).sum(axis=1) < 2.5) | (np.linalg.norm(axes[:, shares < 1e-6], axis=1) > 0.01)


def _signed(density: Density, summit: Summit) -> Floats:
    """Where only a parameter's square matters, as for a standard deviation, take the positive root."""
    values = summit.point
    for index in np.flatnonzero(values < 0):
        flipped = values.copy()
        flipped[index] *= -1
        same = abs(density.height(flipped) - summit.height) <= 1e-13 * abs(summit.height)
        values = flipped if same and flipped[index] <= density.region.upper[index] else values
    return values
