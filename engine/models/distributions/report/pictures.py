"""Values beside the distributions fitted to them: histogram, cumulative distribution and Q-Q."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.distributions.censored import turnbull_masses
from engine.models.distributions.library import Distribution
from engine.models.sample import Sample
from engine.report.arrows import CAPTION, with_arrows
from engine.report.content import Axis, Bars, Figure, Layer, Line, Points
from engine.wording import count

MOST_BINS = 80
MOST_POINTS = 2000
_GRID = 400


@dataclass(frozen=True)
class Candidate:
    distribution: Distribution
    values: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class _Empirical:
    """Sorted values, with the probability at each and the cumulative probability through it."""

    ordered: Floats
    rows: Integers
    masses: Floats
    through: Floats

    def take(self, chosen: Mask) -> "_Empirical":
        return _Empirical(*(each[chosen] for each in vars(self).values()))


def _empirical(sample: Sample) -> tuple[_Empirical, _Empirical]:
    """Of all the values, and of those that are not censored."""
    sides = sample.sides
    order = np.argsort(sample.y) if sides is None else np.lexsort((sides, sample.y))
    masses = np.broadcast_to(1 / sample.n, sample.n) if sides is None else turnbull_masses(sides[order])
    every = _Empirical(sample.y[order], sample.rows[order], masses, np.cumsum(masses))
    return every, every if sides is None else every.take(sides[order] == 0)


def figures(sample: Sample, title: str, candidates: Sequence[Candidate]) -> list[Figure]:
    """The first candidate is the chosen one. All are discrete, or all continuous."""
    sides, (every, known) = sample.sides, _empirical(sample)
    histogram, cumulative = _histogram(known, title, candidates), _cumulative(known, title, candidates)
    quantiles = _quantiles(every, title, candidates[0])
    if sides is None:
        return [histogram, quantiles, cumulative]
    left_out = (
        f"No bar holds the {count(sample.n_censored, 'censored value')}, but the heights allow for them."
    )
    marked = tuple(with_arrows(list(quantiles.layers), sample.rows, sides))
    return [
        replace(histogram, caption=f"{left_out} {histogram.caption}".strip()),
        replace(quantiles, layers=marked, caption=CAPTION),
        replace(cumulative, caption="The steps allow for the censored values (Turnbull's estimate)."),
    ]


def _shown_range(ordered: Floats) -> tuple[float, float]:
    """A few far values must not squeeze the rest into one bar."""
    low, high = ordered[[round(0.05 * (len(ordered) - 1)), round(0.95 * (len(ordered) - 1))]]
    reach = 2 * (high - low) or np.inf
    inside = ordered[np.searchsorted(ordered, low - reach) : np.searchsorted(ordered, high + reach, "right")]
    return float(inside[0]), float(inside[-1])


def _edges(ordered: Floats) -> Floats:
    low, high = _shown_range(ordered)
    n = len(ordered)
    quartiles = ordered[3 * n // 4] - ordered[n // 4]
    spans = max((high - low) / quartiles / 1.8, 2.5) if quartiles else 2.5  # long tails need more bars
    bins = int(np.clip(np.ceil(spans * n ** (1 / 3)), 5, MOST_BINS))
    gaps = np.diff(ordered)
    step = float(gaps.min(where=gaps > 0, initial=np.inf)) if high > low else 1.0
    if (high - low) / step > 10 * bins:
        return np.linspace(low, high, bins + 1)
    # Rounded values: each bar must span equally many of the possible ones, or the histogram has teeth.
    width = step * max(round((high - low) / step / (1.3 * bins)), 1)
    return low - step / 2 + width * np.arange(int((high - low + step / 2) / width) + 2)


def bars(ordered: Floats, masses: Floats | None = None) -> Bars:
    """The density of sorted values. With far ones left out, its area is less than 1."""
    edges = _edges(ordered)
    below = np.append(np.searchsorted(ordered, edges[:-1]), np.searchsorted(ordered, edges[-1], "right"))
    through = below / len(ordered) if masses is None else np.append(0.0, np.cumsum(masses))[below]
    return Bars("histogram", edges, np.diff(through) / np.diff(edges), "", "muted")


def density_grid(low: float, high: float, discrete: bool) -> Floats:
    grid = np.linspace(low, high, _GRID)
    return np.unique(np.round(np.maximum(grid, 0))) if discrete else grid


def _fitted_line(candidate: Candidate, colour: int, x: Floats, y: Floats) -> Line:
    title, name = candidate.distribution.title, candidate.distribution.name
    return Line("fit", x, y, title, colour, "dashed" if colour else "solid", series=name)


def _histogram(values: _Empirical, title: str, candidates: Sequence[Candidate]) -> Figure:
    ordered = values.ordered
    histogram, discrete = bars(ordered, values.masses), candidates[0].distribution.discrete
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


def _cumulative(values: _Empirical, title: str, candidates: Sequence[Candidate]) -> Figure:
    ordered, through = values.ordered, values.through
    low, high = _shown_range(ordered)
    places = _places(len(ordered))
    places = places[(ordered[places] >= low) & (ordered[places] <= high)]
    layers: list[Layer] = [
        Line(
            "data",
            *steps(ordered[places], through[places], through[places[0]] - values.masses[places[0]]),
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


def _quantiles(values: _Empirical, title: str, chosen: Candidate) -> Figure:
    ordered, rows, places = values.ordered, values.rows, _places(len(values.rows))
    with np.errstate(all="ignore"):
        expected = chosen.distribution.quantile((values.through - values.masses / 2)[places], *chosen.values)
    ends = np.array([max(expected[0], ordered[0]), min(expected[-1], ordered[-1])])
    layers = (
        Line("reference", ends, ends, "", "muted", "dashed"),
        Points("rows", expected, ordered[places], rows[places]),
    )
    return Figure(
        "distribution-qq", "Q-Q", Axis(f"{chosen.distribution.title} quantile"), Axis(title), layers
    )
