"""Inverse prediction: the x at which the curve has a given y, with the x values that the bands allow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.inference.prediction import Predictions
from engine.numerics.roots import first_root

MOST_SOLUTIONS = 6


@dataclass(frozen=True)
class Inversion:
    """An end that the band never closes is infinite; with no band both are NaN."""

    x: float
    mean_interval: tuple[float, float]  # if y is a true mean
    observation_interval: tuple[float, float]  # if y is one new observation


def search_grid(low: float, high: float) -> Floats:
    """Even across the data, and ever wider beyond them."""
    outward = (high - low) * np.geomspace(0.005, 1e4, 90)
    towards_zero = low * np.geomspace(1e-9, 1, 40) if low > 0 else np.empty(0)
    return np.unique([*(low - outward), *towards_zero, *np.linspace(low, high, 301), *(high + outward)])


def _solutions(
    gap: Callable[[Floats], Floats], grid: Floats, gaps: Floats, low: float, high: float
) -> list[float]:
    """The roots of `gap`, whose values on the grid are `gaps`."""
    brackets = np.flatnonzero((np.sign(gaps[:-1]) * np.sign(gaps[1:]) <= 0) & (gaps[1:] != 0))
    roots = [
        (first_root(gap, grid[i], grid[i + 1]), max(abs(gaps[i]), abs(gaps[i + 1]))) for i in brackets[:50]
    ]
    # At a pole the sign changes too, but the gap grows instead of closing.
    solutions = [x for x, size in roots if abs(gap(np.array([x]))[0]) <= 1e-3 * size]
    # Beyond a pole lies another branch of the equation, of which the data say nothing.
    poles = [*(x for x, _ in roots if x not in solutions), *grid[~np.isfinite(gaps)]]
    solutions = [x for x in solutions if not any(x < pole < low or high < pole < x for pole in poles)]
    within = [x for x in solutions if low <= x <= high]
    return within[:MOST_SOLUTIONS] or sorted(solutions, key=lambda x: max(low - x, x - high))[:1]


def invert(
    predict_at: Callable[[Floats], Predictions], y: float, low: float, high: float, least: float = -np.inf
) -> list[Inversion]:
    """The solutions within the data's range or, if there is none, the nearest outside it.

    Limits end at `least`. An open one ends at zero if neither the data nor the solution are negative.
    """
    grid = search_grid(low, high)
    on_grid = predict_at(grid)
    chosen = _solutions(lambda x: predict_at(x).fit - y, grid, on_grid.fit - y, low, high)

    def interval(x: float, band: Callable[[Predictions], tuple[Floats, Floats]]) -> tuple[float, float]:
        def excess(predictions: Predictions) -> Floats:
            lower, upper = band(predictions)
            return np.maximum(lower - y, y - upper)

        if np.isnan(excess(predict_at(np.array([x])))[0]):
            return np.nan, np.nan
        outside = excess(on_grid) > 0
        left, right = grid[outside & (grid < x)], grid[outside & (grid > x)]
        open_end = 0.0 if min(low, x) >= 0 else -np.inf
        lower = first_root(lambda at: excess(predict_at(at)), left[-1], x) if len(left) else open_end
        return (
            max(lower, least) if x >= least else lower,
            first_root(lambda at: excess(predict_at(at)), right[0], x) if len(right) else np.inf,
        )

    return [
        Inversion(
            x,
            interval(x, lambda found: (found.lower, found.upper)),
            interval(x, lambda found: (found.predict_lower, found.predict_upper)),
        )
        for x in chosen
    ]
