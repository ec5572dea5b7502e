"""The survival that a Cox model gives any rows, as R's survfit does, with limits on the log-log scale."""

from collections.abc import Iterator

import numpy as np

from engine.arrays import Floats, Integers
from engine.inference.uncertainty import Uncertainty
from engine.models.outcomes.cox.fitting import CoxFit
from engine.progress import checkpoint
from engine.table.table import Table


class Curves:
    """Of some rows in one stratum. Results have a row each for the estimate, the lower and the upper limit.

    The baseline is Breslow's estimate with Efron's ties, and is that of the average row.
    """

    @np.errstate(all="ignore")
    def __init__(self, fit: CoxFit, uncertainty: Uncertainty, stratum: int, table: Table) -> None:
        point, places, surface = fit.point, fit.sets.of_stratum(stratum), fit.mean.surface
        self.times = fit.sets.times[places]  # of the stratum's events
        self.end = float(fit.sample.y[fit.strata == stratum].max())  # of its follow-up
        events = np.flatnonzero(point.likelihood.by_event(fit.sets.strata == stratum))[::-1]
        shifts = point.shifts[point.likelihood.event_rows[events]]
        steps = np.exp((least := shifts.min(initial=np.inf)) - shifts) / point.totals[events]
        sums = np.vstack([steps, steps**2, steps * point.means[:, events]]).cumsum(axis=1)
        sums = sums[:, fit.sets.n_events[places].cumsum() - 1]
        self._log_hazard = np.log(sums[0]) - least
        self._variance = sums[1] / sums[0] ** 2  # of its logarithm, if the coefficients were known
        self._means = (sums[2:] / sums[0]).T @ fit.solution.root
        self._predictors = np.where(surface.estimable(table), surface.predictor(table), np.nan)
        self._gradients, self._uncertainty = surface.gradient(table), uncertainty

    @np.errstate(all="ignore")
    def after(self, steps: Integers) -> Floats:
        """The survival from these event times on: one for each row, or any number for a single row."""
        gaps = self._gradients - self._means[steps]
        variance = self._variance[steps] + np.sum(gaps @ self._uncertainty.middle * gaps, axis=1)
        centre = self._log_hazard[steps] + self._predictors
        margin = self._uncertainty.critical * np.sqrt(variance)
        return np.exp(-np.exp([centre, centre + margin, centre - margin]))

    def at(self, times: Floats) -> Floats:
        """NaN beyond the follow-up. Before the first event there are no limits."""
        steps = np.searchsorted(self.times, times, side="right") - 1
        found = np.tile([[1.0], [np.nan], [np.nan]], len(times))
        if len(self.times):
            found = np.where(steps < 0, found, self.after(steps))
        return np.where((times >= 0) & (times <= self.end) & np.isfinite(self._predictors), found, np.nan)

    def medians(self) -> Floats:
        """Where the curves and their limits reach one half, by bisection. Infinite where they never do."""
        last = len(self.times)
        steps = np.zeros((3, len(self._predictors)), np.intp)  # how many leave it above a half
        for bit in reversed(range(last.bit_length())):
            for which, known in enumerate(steps):
                tried = np.minimum(known + (1 << bit), last)
                np.copyto(known, tried, where=self.after(tried - 1)[which] > 0.5)
        return np.where(np.isfinite(self._predictors), np.append(self.times, np.inf)[steps], np.nan)


def curves_of(fit: CoxFit, uncertainty: Uncertainty, table: Table) -> Iterator[tuple[Integers, Curves]]:
    """The places of the rows in each stratum that the fit knows, with their curves."""
    strata = _strata(fit, table)
    for stratum in np.unique(strata[strata >= 0]).tolist():
        checkpoint()
        places = np.flatnonzero(strata == stratum)
        yield places, Curves(fit, uncertainty, stratum, table.take(places))


def _strata(fit: CoxFit, table: Table) -> Integers:
    """The code of each row's stratum, or -1."""
    name = fit.model.strata
    if not name or name not in table:
        return np.full(table.n_rows, -1 if name else 0)
    firsts = np.unique(fit.strata, return_index=True)[1]
    known = {fit.sample.table[name].text(row): code for code, row in enumerate(firsts.tolist())}
    return np.array([known.get(table[name].text(row), -1) for row in range(table.n_rows)], np.intp)
