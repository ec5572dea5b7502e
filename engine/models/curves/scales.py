"""What the data say about where to look: telling rows, and frequencies for equations that oscillate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers

WAVES = ("sin", "cos", "tan")
MOST_BINS = 2**17
_PADDING = 4


def resolvable_half_cycles(x: Floats) -> float:
    """How many half cycles over the range of x the sampling can tell apart: Nyquist's limit."""
    gaps = np.diff(np.unique(x))
    return float(gaps.sum() / np.quantile(gaps, 0.25)) if len(gaps) else 1.0


def strongest_frequencies(x: Floats, y: Floats, most: int = 8) -> Floats:
    """The angular frequencies of the periodogram's highest peaks, highest first. x may be uneven."""
    span = np.ptp(x)
    if not span > 0:
        return np.ones(1)
    half_cycles = resolvable_half_cycles(x[:MOST_BINS]) * max(len(x) / MOST_BINS, 1)
    n_bins = int(min(2 * half_cycles, MOST_BINS))
    place = (x - x.min()) / span
    centred = place - place.mean()
    wiggle = y - y.mean() - centred * np.sum(centred * y) / np.sum(centred * centred)
    length = 2 ** int(np.ceil(np.log2(_PADDING * n_bins)))
    power = np.abs(np.fft.rfft(np.bincount(np.rint(place * n_bins).astype(np.intp), wiggle), length))
    power = power[: int(half_cycles / 2 * length / n_bins) + 2]
    peaks = 1 + np.flatnonzero((power[1:-1] >= power[:-2]) & (power[1:-1] > power[2:]))
    best = peaks[np.argsort(-power[peaks])[:most]]
    return 2 * np.pi * best * n_bins / (length * span) if len(best) else np.array([np.pi / span])


def _any_frequencies(x: Floats, half_cycles: float) -> Floats:
    """Spread evenly up to Nyquist's limit, and in no order, as the first are drawn most often."""
    return np.random.default_rng(0).uniform(0, np.pi * half_cycles, MOST_BINS) / (np.ptp(x) or 1.0)


@dataclass(frozen=True, eq=False)
class Scales:
    """The data that candidates are drawn from. `y` is what the expression should resemble."""

    columns: Mapping[str, Floats]
    y: Floats
    periodogram: bool = True  # False takes all frequencies as equally likely
    _frequencies: dict[str, tuple[Floats, float]] = field(default_factory=dict)

    def frequencies(self, column: str) -> tuple[Floats, float]:
        """The column's strongest angular frequencies, and how many half cycles it can resolve."""
        if column not in self._frequencies:
            x = self.columns[column]
            half_cycles = resolvable_half_cycles(x)
            peaks = strongest_frequencies(x, self.y) if self.periodogram else _any_frequencies(x, half_cycles)
            self._frequencies[column] = peaks, half_cycles
        return self._frequencies[column]

    @cached_property
    def extreme_rows(self) -> Integers:
        ends = [(int(x.argmin()), int(x.argmax())) for x in self.columns.values()]
        return np.array(ends or [(0, 0)]).T

    @cached_property
    def interest(self) -> Floats:
        """Cumulative chances of picking a row. Outlying responses get more, so that peaks are found."""
        distance = np.abs(self.y - np.median(self.y))
        chances = np.cumsum(1 + (distance / distance.mean() if distance.any() else distance))
        return chances / chances[-1]
