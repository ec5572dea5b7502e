"""Values beside the distributions fitted to them: histogram, cumulative distribution and Q-Q."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.distributions.library import Distribution
from engine.report.content import Axis, Bars, Figure, Layer, Line, Points

MOST_BINS = 80
MOST_POINTS = 2000
_GRID = 400


@dataclass(frozen=True)
class Candidate:
    distribution: Distribution
    values: tuple[float, ...]


def figures(x: Floats, rows: Integers, title: str, candidates: Sequence[Candidate]) -> list[Figure]:
    """The first candidate is the chosen one. All are discrete, or all continuous."""
    order = np.argsort(x)
    ordered = x[order]
    return [
        _histogram(ordered, title, candidates),
        _quantiles(ordered, rows[order], title, candidates[0]),
        _cumulative(ordered, title, candidates),
    ]


def _shown_range(ordered: Floats) -> tuple[float, float]:
    """A few far values must not squeeze the rest into one bar."""
    low, high = ordered[[round(0.05 * (len(ordered) - 1)), round(0.95 * (len(ordered) - 1))]]
    reach = 2 * (high - low) or np.inf
    inside = ordered[(ordered >= low - reach) & (ordered <= high + reach)]
    return float(inside[0]), float(inside[-1])


def _edges(ordered: Floats) -> Floats:
    low, high = _shown_range(ordered)
    n = len(ordered)
    quartiles = ordered[3 * n // 4] - ordered[n // 4]
    spans = max((high - low) / quartiles / 1.8, 2.5) if quartiles else 2.5  # long tails need more bars
    bins = int(np.clip(np.ceil(spans * n ** (1 / 3)), 5, MOST_BINS))
    gaps = np.diff(ordered)
    step = float(gaps[gaps > 0].min(initial=np.inf)) if high > low else 1.0
    if (high - low) / step > 10 * bins:
        return np.linspace(low, high, bins + 1)
    # Rounded values: each bar must span equally many of the possible ones, or the histogram has teeth.
    width = step * max(round((high - low) / step / (1.3 * bins)), 1)
    return low - step / 2 + width * np.arange(int((high - low + step / 2) / width) + 2)


def bars(ordered: Floats) -> Bars:
    """The density of sorted values. With far ones left out, its area is less than 1."""
    edges = _edges(ordered)
    below = np.append(np.searchsorted(ordered, edges[:-1]), np.searchsorted(ordered, edges[-1], "right"))
    return Bars("histogram", edges, np.diff(below) / len(ordered) / np.diff(edges), "", "muted")


def density_grid(low: float, high: float, discrete: bool) -> Floats:
    grid = np.linspace(low, high, _GRID)
    return np.unique(np.round(np.maximum(grid, 0))) if discrete else grid


def _fitted_line(candidate: Candidate, colour: int, x: Floats, y: Floats) -> Line:
    title, name = candidate.distribution.title, candidate.distribution.name
    return Line("fit", x, y, title, colour, "dashed" if colour else "solid", series=name)


def _histogram(ordered: Floats, title: str, candidates: Sequence[Candidate]) -> Figure:
    histogram, discrete = bars(ordered), candidates[0].distribution.discrete
    edges, heights = histogram.edges, histogram.heights
    margin = 0.06 * (edges[-1] - edges[0])
    layers: list[Layer] = [histogram]
    peak = heights.max()
    for colour, each in enumerate(candidates):
        x = density_grid(max(edges[0] - margin, each.distribution.domain.lower), edges[-1] + margin, discrete)
        density = each.distribution.density(x, *each.values)
        peak = max(peak, min(density.max(), 1.6 * heights.max()))
        y = np.where(np.isfinite(density), density, np.nan)
        layers.append(_fitted_line(each, colour, x, y))
        if discrete and len(x) <= MOST_BINS:
            layers.append(Points("masses", x, y, None, "", colour, series=each.distribution.name))
    hidden = np.count_nonzero((ordered < edges[0]) | (ordered > edges[-1]))
    caption = f"Far values beyond this range: {hidden:,}." if hidden else ""
    y_axis = Axis("Probability" if discrete else "Density", limits=(0.0, 1.08 * float(peak)))
    return Figure("distribution-histogram", "Histogram", Axis(title), y_axis, tuple(layers), caption)


def _places(n: int) -> Integers:
    """Of sorted values: all of them, or both tails in full and a spread of the rest."""
    if n <= MOST_POINTS:
        return np.arange(n)
    tail = np.unique(np.geomspace(1, n // 2, MOST_POINTS // 3).astype(np.intp)) - 1
    return np.unique(
        np.concatenate([tail, n - 1 - tail, np.linspace(0, n - 1, MOST_POINTS // 3).astype(np.intp)])
    )


def steps(x: Floats, heights: Floats, first: float) -> tuple[Floats, Floats]:
    return np.repeat(x, 2), np.append(first, np.repeat(heights, 2)[:-1])


def _cumulative(ordered: Floats, title: str, candidates: Sequence[Candidate]) -> Figure:
    low, high = _shown_range(ordered)
    places = _places(len(ordered))
    places = places[(ordered[places] >= low) & (ordered[places] <= high)]
    layers: list[Layer] = [
        Line(
            "data",
            *steps(ordered[places], (places + 1) / len(ordered), places[0] / len(ordered)),
            "Data",
            "ink",
        )
    ]
    for colour, each in enumerate(candidates):
        x = density_grid(low, high, each.distribution.discrete)
        y = each.distribution.probability(x, *each.values)
        x, y = steps(x, y, y[0]) if each.distribution.discrete else (x, y)
        layers.append(_fitted_line(each, colour, x, y))
    return Figure(
        "distribution-cdf",
        "Empirical and fitted CDF",
        Axis(title),
        Axis("Cumulative probability"),
        tuple(layers),
    )


def _quantiles(ordered: Floats, rows: Integers, title: str, chosen: Candidate) -> Figure:
    places = _places(len(ordered))
    with np.errstate(all="ignore"):
        expected = chosen.distribution.quantile((places + 0.5) / len(ordered), *chosen.values)
    ends = np.array([max(expected[0], ordered[0]), min(expected[-1], ordered[-1])])
    layers = (
        Line("reference", ends, ends, "", "muted", "dashed"),
        Points("rows", expected, ordered[places], rows[places]),
    )
    return Figure(
        "distribution-qq", "Q-Q", Axis(f"{chosen.distribution.title} quantile"), Axis(title), layers
    )
