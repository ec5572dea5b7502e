"""Read many responses off one standard curve at once, each with the x values that its band allows."""

from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.inference.inverse import search_grid
from engine.inference.prediction import Predictions
from engine.progress import checkpoint


class StandardCurve:
    """The curve across its standards, and beyond them for as long as it keeps its direction."""

    def __init__(
        self, mean_at: Callable[[Floats], Floats], band_at: Callable[[Floats], Predictions], x: Floats
    ) -> None:
        self.mean_at, self._band_at = mean_at, band_at
        low, high = x.min(), x.max()
        self.least = 0.0 if low >= 0 else -np.inf
        # A blank is no standard: nothing between it and the lowest standard was measured.
        self.lowest, self.highest = x[x > 0].min() if low == 0 < high else low, high
        by_ratios = np.geomspace(1e-9 * self.lowest, high, 120) if self.lowest > 0 else np.empty(0)
        grid = np.unique([*search_grid(low, high), *by_ratios, 0.0, self.lowest])
        grid = grid[np.append(True, np.diff(grid) > 1e-9 * np.minimum(np.abs(grid[1:]), high - low))]
        means = np.nan_to_num(mean_at(grid), nan=np.nan, posinf=np.nan, neginf=np.nan)
        first, last = np.abs(grid - low).argmin(), np.abs(grid - high).argmin()
        steps = np.sign(np.diff(means))
        inner = steps[first:last][steps[first:last] != 0]
        self._inside = (grid >= low) & (grid <= high)
        if len(inner):  # a turn or a pole leads to another branch, of which the standards say nothing
            while first > 0 and steps[first - 1] in (0, inner[0]):
                first -= 1
            while last < len(steps) and steps[last] in (0, inner[-1]):
                last += 1
        kept = slice(first, last + 1)
        self._grid, self._means, self._inside = grid[kept], means[kept], self._inside[kept]

    def solve(self, y: Floats) -> tuple[Floats, list[str]]:
        """The x of each response, or NaN if there is none or several; and its flag."""
        if not (np.abs(np.diff(self._means)) > 0).any():
            return np.full(len(y), np.nan), ["no-curve"] * len(y)
        above = self._means > y[:, None]
        crossings = above[:, 1:] != above[:, :-1]
        within = crossings & self._inside[1:] & self._inside[:-1]
        crossings = np.where(within.any(axis=1)[:, None], within, crossings)
        counts, places = crossings.sum(axis=1), crossings.argmax(axis=1)
        x = _roots(lambda at, y: self.mean_at(at) - y, self._grid[places], self._grid[places + 1], y)
        x = np.where(counts == 1, x, np.nan)
        short = (y - self._means[0]) * np.sign(self._means[-1] - self._means[0]) <= 0
        side = np.where(counts == 0, np.where(short, -np.inf, np.inf), x)
        flags = np.select(
            [counts > 1, side < self.lowest, side > self.highest], ["ambiguous", "below", "above"], ""
        )
        return x, flags.tolist()

    def limits(self, x: Floats, y: Floats, replicates: Floats) -> tuple[Floats, Floats]:
        """Where the band for a mean of so many replicates meets each response (Fieller's limits).

        A limit that the band never sets is infinite, or zero for an x that cannot be negative.
        """
        excess = _excess(self._band_at(self._grid), y[:, None], replicates[:, None])
        grid, outside = self._grid, excess > 0
        left, right = outside & (grid < x[:, None]), outside & (grid > x[:, None])
        before, after = len(grid) - 1 - left[:, ::-1].argmax(axis=1), right.argmax(axis=1)
        starts = [grid[before], np.fmax(grid[after - 1], x)]
        ends = [np.fmin(grid[np.minimum(before + 1, len(grid) - 1)], x), grid[after]]
        closed = np.concatenate([left.any(axis=1), right.any(axis=1)])
        found = np.repeat([-np.inf, np.inf], len(x))
        given = (np.concatenate(each)[closed] for each in (starts, ends, [y, y], [replicates] * 2))
        found[closed] = _roots(lambda at, y, m: _excess(self._band_at(at), y, m), *given)
        lower, upper = np.where(np.isnan(x) | np.isnan(excess).all(axis=1), np.nan, found.reshape(2, -1))
        return np.where(np.isinf(lower) & (x >= self.least), self.least, lower), upper


def _roots(gap: Callable[..., Floats], starts: Floats, ends: Floats, *arguments: Floats) -> Floats:
    """One in each bracket, by Chandrupatla's method."""
    from scipy.optimize.elementwise import find_root

    if not len(starts):
        return starts
    checkpoint()
    found = find_root(gap, (starts, ends), args=arguments, tolerances={"xrtol": 1e-8}, maxiter=40)
    return np.where(found.status == -1, np.nan, found.x)


@np.errstate(all="ignore")
def _excess(band: Predictions, y: Floats, replicates: Floats) -> Floats:
    """How far y lies outside the band. Replicates shrink the scatter's share of it, and not the curve's."""

    def margin(of_mean: Floats, of_one: Floats) -> Floats:
        curve, whole = np.abs(of_mean - band.fit), np.abs(of_one - band.fit)
        return whole * np.sqrt(1 / replicates + (1 - 1 / replicates) * np.fmin(curve / whole, 1) ** 2)

    return np.maximum(
        band.fit - margin(band.lower, band.predict_lower) - y,
        y - band.fit - margin(band.upper, band.predict_upper),
    )
