"""How often each count was observed, and how often the fit expects it (Kleiber and Zeileis)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, ndtri

from engine.arrays import Floats
from engine.models.counts import Counts
from engine.models.fitted import Fit
from engine.models.resampling import simulate
from engine.numerics.roots import least_whole
from engine.problems import Refusal
from engine.progress import checkpoint

MOST_SINGLE_COUNTS, N_RANGES = 40, 25
N_GROUPS = 4_000
SIMULATED_ROWS, FEWEST_SIMULATIONS, MOST_SIMULATIONS = 5_000_000, 20, 200


@dataclass(frozen=True, eq=False)
class Frequencies:
    starts: Floats  # the least count of each bin; the last bin has no end
    observed: Floats
    expected: Floats
    lower: Floats  # of the frequency that chance allows, at the model's level
    upper: Floats


def count_frequencies(fit: Fit, counts: Counts) -> Frequencies:
    starts, n, tail = _bin_starts(fit.sample.y), fit.sample.n, (1 - fit.model.level) / 2
    observed = _tally(fit.sample.y, starts)
    if fit.random:
        return Frequencies(starts, observed, *_simulated(fit, starts, tail))
    shares = _expected_shares(counts, starts)

    def binomial_quantile(p: float) -> Floats:
        """Rows of unequal chances vary less than the binomial does, so its limits are safe."""
        return least_whole(lambda k: betainc(n - k, k + 1, 1 - shares) >= p, np.full(len(starts), float(n)))

    return Frequencies(starts, observed, n * shares, binomial_quantile(tail), binomial_quantile(1 - tail))


def _bin_starts(y: Floats) -> Floats:
    """Zero always has a bin of its own. Large counts go in ranges that are even in their square root."""
    if y.max() < MOST_SINGLE_COUNTS:
        return np.arange(y.max() + 2)
    low, high = np.quantile(y[y > 0], [0.002, 0.998], method="nearest")
    if high < MOST_SINGLE_COUNTS:
        return np.arange(high + 2)
    ranges = np.rint(np.linspace(np.sqrt(low), np.sqrt(high + 1), N_RANGES) ** 2)
    return np.unique(np.concatenate([[0.0, 1.0], ranges]))


def _tally(y: Floats, starts: Floats) -> Floats:
    return 1.0 * np.bincount(np.searchsorted(starts[1:] - 0.5, y), minlength=len(starts))


def _expected_shares(counts: Counts, starts: Floats) -> Floats:
    """Rows whose means are close, both in rank and in ratio, share one evaluation of the cdf."""
    order = np.argsort(counts.means)
    means, n = np.maximum(counts.means[order], 1e-12), len(order)
    weights = np.maximum(1 - np.broadcast_to(counts.extra_zeros, n)[order], 1e-12) / n
    logs = np.log(means / means[0])
    groups = np.arange(n) * N_GROUPS // n + np.floor(logs * N_GROUPS / max(logs[-1], 1e-6))
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    shares = np.add.reduceat(weights, firsts)
    centres = np.add.reduceat(weights * means, firsts) / shares
    below = counts.cdf(starts[1:, None] - 1, centres[None, :]) @ shares + (1 - shares.sum())
    return np.diff(below, prepend=0.0, append=1.0).clip(0.0, 1.0)


def _simulated(fit: Fit, starts: Floats, tail: float) -> tuple[Floats, Floats, Floats]:
    """The rows of a group rise and fall together, so the mean and limits come from new groups."""
    random, roots = np.random.default_rng(0), []
    n_simulations = int(np.clip(SIMULATED_ROWS // fit.sample.n, FEWEST_SIMULATIONS, MOST_SIMULATIONS))
    for done in range(n_simulations):
        checkpoint(done / n_simulations)
        if (y := simulate(fit, random)) is None:
            raise Refusal("Counts cannot be simulated from this fit, so it has no rootogram.")
        roots.append(np.sqrt(_tally(y, starts)))
    centre, margin = np.mean(roots, axis=0), -ndtri(tail) * np.std(roots, axis=0, ddof=1)
    lower, upper = np.maximum(centre - margin, 0) ** 2, (centre + margin) ** 2
    return np.mean(np.square(roots), axis=0), np.floor(lower), np.ceil(upper)
