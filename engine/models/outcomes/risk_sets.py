"""Who is at risk when each event happens, for Kaplan-Meier curves, the log-rank test and Cox regression."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, Mask

# Times that differ only in these last bits, as computed durations do, are tied. That leaves ten digits.
ROUNDED_BITS = 18


@dataclass(frozen=True, eq=False)
class RiskSets:
    """The rows in an order in which each risk set is the start of its stratum: from the last time to the
    first, with a time's events after the rows censored at it.

    The arrays from `times` on have an entry for each distinct event time of a stratum, in that order.
    """

    order: Integers  # the places of the rows in the sample
    events: Mask  # of the ordered rows
    runs: tuple[tuple[slice, int], ...]  # of the ordered rows in strata of one size, with that size
    times: Floats
    strata: Integers
    n_events: Integers
    n_at_risk: Integers
    ends: Integers  # the place in the order of the set's last row, which has an event

    @staticmethod
    def of(times: Floats, events: Mask, strata: Integers | None = None) -> "RiskSets":
        """Times are not negative, and strata are codes from 0."""
        # The bits of such numbers are in their order, so that one sort of integers serves for both keys.
        bits = (np.abs(times).view(np.int64) + (1 << ROUNDED_BITS - 1)) >> ROUNDED_BITS
        keys: Integers = events - 2 * bits
        order, sizes = np.argsort(keys), np.array([len(times)]) if strata is None else np.bincount(strata)
        by_size = np.argsort(sizes, kind="stable")
        if strata is not None:
            ranks = np.argsort(by_size).astype(np.min_scalar_type(len(sizes)))
            order = order[np.argsort(ranks[strata[order]], kind="stable")]
        keys, sizes = keys[order], sizes[by_size]
        stops = np.cumsum(sizes)
        is_last = np.append(keys[1:] != keys[:-1], True)
        is_last[stops - 1] = True
        lasts, ordered = np.flatnonzero(is_last), events[order]
        with_events = ordered[lasts]
        ends, n_events = lasts[with_events], np.diff(lasts, prepend=-1)[with_events]
        rank = np.searchsorted(stops, ends, side="right")
        n_at_risk = ends + 1 - (stops - sizes)[rank]
        return RiskSets(
            order, ordered, _runs(sizes), times[order[ends]], by_size[rank], n_events, n_at_risk, ends
        )

    def accumulate(self, values: Floats, operation: np.ufunc = np.add, backwards: bool = False) -> Floats:
        """Running sums of the ordered rows, along the last axis, which start anew in each stratum.

        At `ends` they are the sums over the risk sets. `backwards` runs from the first time to the last.
        """
        result, step = np.empty(values.shape), -1 if backwards else 1
        for rows, size in self.runs:
            given, out = (each[..., rows].reshape(*each.shape[:-1], -1, size) for each in (values, result))
            operation.accumulate(given[..., ::step], axis=-1, out=out[..., ::step])
        return result

    def unordered(self, values: Floats) -> Floats:
        """From the ordered rows to the order of the sample."""
        result = np.empty(values.shape)
        result[self.order] = values
        return result

    def of_stratum(self, code: int) -> Integers:
        """The places of its risk sets, from its first event time to its last."""
        return np.flatnonzero(self.strata == code)[::-1]


def _runs(sizes: Integers) -> tuple[tuple[slice, int], ...]:
    """Strata of one size are summed at once, so that a great many matched sets cost no more than a few."""
    distinct, counts = np.unique(sizes[sizes > 0], return_counts=True)
    stops = np.cumsum(distinct * counts)
    return tuple(
        (slice(stop - size * count, stop), size)
        for size, count, stop in zip(distinct.tolist(), counts.tolist(), stops.tolist(), strict=True)
    )
