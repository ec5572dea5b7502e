"""Harrell's concordance: how often, of two rows in a stratum, the one with the higher risk fails first."""

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers
from engine.models.outcomes.risk_sets import RiskSets
from engine.progress import checkpoint


def concordance(sets: RiskSets, predictor: Floats) -> float:
    """For the predictor of the ordered rows. Equal risks count a half, and tied events are no pair."""
    # Equal rows can differ in their last bits, by where they stand in a matrix product.
    ranks = np.unique(predictor.round(11), return_inverse=True)[1].astype(np.int32)
    starts, stops = (np.repeat(sets.ends + 1 - n, sets.n_events) for n in (sets.n_at_risk, sets.n_events))
    pairs = int(np.sum(stops - starts))
    lower, equal = _count_in_ranges(ranks, starts, stops, ranks[sets.events])
    return (lower + equal / 2) / pairs if pairs else np.nan


def _count_in_ranges(
    values: NDArray[np.int32], starts: Integers, stops: Integers, limits: NDArray[np.int32]
) -> tuple[int, int]:
    """How many of the values in each range are below its limit, and how many equal it, in all.

    By a wavelet matrix: the values are partitioned by one bit after another, and each range follows those
    that agree with its limit so far.
    """
    lower, ends = 0, np.array([starts, stops], np.int32)
    zeros = np.zeros(len(values) + 1, np.int32)
    for bit in reversed(range(int(values.max()).bit_length())):
        checkpoint()
        clear, is_set = values & (1 << bit) == 0, limits >> bit & 1
        np.cumsum(clear, out=zeros[1:])
        before = zeros.take(ends)
        lower += int(np.sum((before[1] - before[0]) * is_set))
        ends = before + is_set * (zeros[-1] + ends - 2 * before)
        values = np.concatenate([values.compress(clear), values.compress(~clear)])
    return lower, int(np.sum(ends[1] - ends[0]))
