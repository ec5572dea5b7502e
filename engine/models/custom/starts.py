"""Start values for a custom log-density, of which nothing is known but the data's own scales.

It is a multistart: random candidates are scored on a few rows, and the best are maximized on more.
"""

from itertools import permutations

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.tree import Number, walk
from engine.models.custom.density import Density
from engine.numerics.result import OptimizeResult
from engine.numerics.scaling import ORDINARY
from engine.numerics.subsample import rows_with_extremes
from engine.progress import checkpoint

SEARCH_ROWS, PILOT_ROWS = 200, 4000
_CANDIDATES, _STARTS, _RESTARTS = 1500, 6, 2
_DECADES = 10.0 ** np.arange(-12, 12.1, 0.5)
_FACTORS = 1 + np.array([-0.5, -0.2, -0.05, -0.01, 0.01, 0.05, 0.2, 1.0])


def _thinned(density: Density, most: int) -> Density:
    return (
        density if density.n <= most else density.take(rows_with_extremes([*density.columns.values()], most))
    )


def _typical_values(density: Density) -> Floats:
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
    # A parameter inside an exponential must make up for the logarithm of its unit (see dimensions.py).
    constants = (abs(part.value) for part in walk(density.function.node) if isinstance(part, Number))
    return np.array([*marks, *(value for value in constants if value > ORDINARY * np.log(2))])


def _log_likelihoods(density: Density, candidates: Floats) -> Floats:
    """A row that a candidate cannot explain costs much, but not all, so that a search can mend it."""
    rows = density.by_row(candidates.T[:, :, None])
    return np.where(np.isfinite(rows), np.maximum(rows, -1e200), -1e250).sum(axis=1)


def _coordinate_search(density: Density, values: Floats, unknown: Integers, marks: Floats) -> Floats:
    """Coordinate search: give each parameter in turn the best of many values, of any size and sign."""
    options = np.concatenate([[0.0], marks, -marks, _DECADES, -_DECADES])
    for index in np.tile(unknown, 2):
        checkpoint()
        tried = np.concatenate([[values[index]], values[index] * _FACTORS, options])
        candidates = np.tile(values, (len(tried), 1))
        candidates[:, index] = tried
        candidates = density.bounds.clip(candidates)
        values = candidates[_log_likelihoods(density, candidates).argmax()]
    return values


def _starts(density: Density, given: Floats, seed: int = 0) -> list[Floats]:
    few, unknown = _thinned(density, SEARCH_ROWS), np.flatnonzero(np.isnan(given))
    if not len(unknown):
        return [given]
    random, marks, bounds = np.random.default_rng(seed), _typical_values(few), density.bounds
    shape = (_CANDIDATES, len(given))
    drawn = (
        random.choice(marks, shape) * random.choice([1, 1, 1, -1, 0], shape) * random.uniform(0.9, 1.1, shape)
    )
    between = bounds.lower + (bounds.upper - bounds.lower) * random.uniform(0.05, 0.95, shape)
    drawn = np.where(np.isfinite(between), between, drawn)
    candidates = bounds.clip(np.where(np.isnan(given), drawn, given))
    best = candidates[np.argsort(-_log_likelihoods(few, candidates))[:_STARTS]]
    # Improving a candidate finds the right units, but can also shut a part of the model off. Keep both kinds.
    return [*(_coordinate_search(few, values, unknown, marks) for values in best[: _STARTS // 2]), *best]


def find_start(density: Density, given: Floats) -> Floats:
    """The best maximum for some of the rows. `given` holds the user's starts, and NaN for the rest."""
    some, held = _thinned(density, PILOT_ROWS), density.bounds.lower == density.bounds.upper
    starts = _starts(some, given)
    if (~np.isnan(given) & ~held).any():  # the user's starts may be poor
        starts += _starts(some, np.where(held, given, np.nan))
    best = _best([some.maximize(start, 1e-5, 80) for start in starts])
    for seed in range(1, _RESTARTS + 1):
        if not (unidentified := _unidentified(some, best) & ~held).any():
            break
        # A part of the model is shut off, as a mixture's second component may be. Draw that part again.
        middles = some.bounds.lower + 0.5 * (some.bounds.upper - some.bounds.lower)
        given = np.where(np.isfinite(middles), middles, np.where(unidentified, np.nan, best.values))
        best = _best([best, *(some.maximize(start, 1e-5, 80) for start in _starts(some, given, seed))])
    return _prefer_positive(some, best)


def _best(results: list[OptimizeResult[Floats]]) -> OptimizeResult[Floats]:
    """A likelihood may run off to infinity, as a mixture's does on one row, and yet have a proper maximum."""
    rivals = [result for result in results if result.converged and result.local.any()] or results
    highest = max(result.log_likelihood for result in rivals)
    return next(result for result in rivals if result.log_likelihood >= highest - 1e-3)


def _unidentified(density: Density, result: OptimizeResult[Floats]) -> Mask:
    """Parameters that hardly any row responds to, or that others can stand in for."""
    scores = np.nan_to_num(density.scores(result.values))
    scores /= np.maximum(np.abs(scores).max(axis=1, keepdims=True), 1e-300)
    shares, axes = np.linalg.eigh(scores @ scores.T)
    return ((scores**2).sum(axis=1) < 2.5) | (np.linalg.norm(axes[:, shares < 1e-6], axis=1) > 0.01)


def _prefer_positive(density: Density, result: OptimizeResult[Floats]) -> Floats:
    """Where only a parameter's square matters, as for a standard deviation, take the positive root."""
    values = result.values
    for index in np.flatnonzero(values < 0):
        flipped = values.copy()
        flipped[index] *= -1
        same = abs(density.log_likelihood(flipped) - result.log_likelihood) <= 1e-13 * abs(
            result.log_likelihood
        )
        values = flipped if same and flipped[index] <= density.bounds.upper[index] else values
    return values
