"""The ROC curve, the area under it, and the classifications at a threshold."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.inference.classification.optimism import optimism
from engine.inference.classification.trials import Trials
from engine.inference.tails import critical_value
from engine.lazy import lazy
from engine.models.fitted import Fit, mean_of, population_predictor
from engine.numerics.roots import find_root

TIE = 1e-10  # predictors this close differ only by rounding
PRIOR_DF = 10  # the weight of Hanley and McNeil's variance against DeLong's


@dataclass(frozen=True)
class Area:
    estimate: float
    se: float  # DeLong's, or with clusters Obuchowski's
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class Classifications:
    counts: Floats  # predicted event and non-event, by observed event and non-event
    # Each is a share with its two limits, or NaN where it is a share of nothing.
    sensitivity: Floats
    specificity: Floats
    positive_predictive_value: Floats
    negative_predictive_value: Floats
    accuracy: Floats


class Roc:
    """Of the rows that were fitted. Random effects are left at zero, since they were fitted to the outcomes.

    A step of the curve is all the rows with one prediction. Steps are in rising order.
    """

    def __init__(self, fit: Fit) -> None:
        self._fit, self.trials = fit, Trials.of(fit)
        predictor = population_predictor(fit) if fit.random else mean_of(fit).predictor
        order = np.argsort(predictor)
        rising = predictor[order]
        starts = np.append(True, np.diff(rising) > TIE)
        self._steps = np.empty(len(order), np.intp)
        self._steps[order] = np.cumsum(starts) - 1
        self._predictors = rising[starts]
        self._events = np.bincount(self._steps, self.trials.events).astype(float, copy=False)
        self._non_events = np.bincount(self._steps, self.trials.non_events).astype(float, copy=False)

    @lazy
    def probabilities(self) -> Floats:
        return mean_of(self._fit).link.mean(self._predictors)

    @lazy
    def sensitivities(self) -> Floats:
        """With the threshold at each step, and then above them all."""
        return 1 - _shares_below(self._events)

    @lazy
    def specificities(self) -> Floats:
        return _shares_below(self._non_events)

    @lazy
    def area(self) -> Area:
        trials, m, n = self.trials, float(self._events.sum()), float(self._non_events.sum())
        # An event's placement is the share of non-events below it, with ties halved; and the other way round.
        of_events, of_rest = ((rate[:-1] + rate[1:]) / 2 for rate in (self.specificities, self.sensitivities))
        auc = float(np.clip(self._events @ of_events / m, 0, 1))
        of_events, of_rest = of_events - auc, of_rest - auc
        variance = float(
            self._events @ of_events**2 / (m * max(m - 1, 1))
            + self._non_events @ of_rest**2 / (n * max(n - 1, 1))
        )
        effect, df = 1.0, np.inf
        if trials.clusters is not None:
            influence = (
                trials.events * of_events[self._steps] / m + trials.non_events * of_rest[self._steps] / n
            )
            effect, df = trials.design_effect(influence, trials.events + trials.non_events, variance)
        if len(self._predictors) == 1:  # a constant ranks nothing, in any rows
            return Area(auc, 0.0, auc, auc)
        quantile = critical_value(trials.level, df) * np.sqrt(effect)
        se = float(np.sqrt(variance * effect)) if min(m, n) > 1 else np.nan
        return Area(auc, se, *score_limits(auc, variance, m, n, quantile))

    @lazy
    def corrected_area(self) -> Area | None:
        """The area to expect of new rows, with its limits moved as far. None under separation."""
        if self._fit.separated:
            return None
        area, shift = self.area, optimism(self._fit, self.trials, self._predictors[self._steps])
        auc, lower, upper = np.clip(np.array([area.estimate, area.lower, area.upper]) - shift, 0, 1).tolist()
        return Area(auc, np.nan, lower, upper)

    def classify(self, threshold: float) -> Classifications:
        """A row is predicted to have the event if its probability is at least the threshold."""
        above = self._steps >= np.searchsorted(self.probabilities, threshold * (1 - TIE))
        events, rest, share = self.trials.events, self.trials.non_events, self.trials.share
        found, missed, false_alarms, cleared = events * above, events * ~above, rest * above, rest * ~above
        return Classifications(
            np.array([[found.sum(), false_alarms.sum()], [missed.sum(), cleared.sum()]]),
            share(found, events),
            share(cleared, rest),
            share(found, found + false_alarms),
            share(cleared, cleared + missed),
            share(found + cleared, events + rest),
        )


def _shares_below(counts: Floats) -> Floats:
    totals = np.append(0.0, np.cumsum(counts))
    return np.asarray(totals / totals[-1])


def score_limits(auc: float, variance: float, m: float, n: float, quantile: float) -> tuple[float, float]:
    """Newcombe's score interval, with its variance function rescaled towards DeLong's `variance`.

    DeLong's is too small when few of the m events or n non-events are misranked, and zero at an area of 1.
    So it narrows the interval only as far as there are many of those.
    """

    def per_unit(at: float) -> float:
        """Hanley and McNeil's variance, over at(1 - at)."""
        return (1 + ((m + n) / 2 - 1) * ((1 - at) / (2 - at) + at / (1 + at))) / (m * n)

    spread = auc * (1 - auc)
    df = 4 * spread * max(min(m, n) - 1, 0)
    observed = variance / (spread * per_unit(auc)) if df else 1.0
    ratio = max(observed, (PRIOR_DF + df * observed) / (PRIOR_DF + df))

    def excess(at: float) -> float:
        return (auc - at) ** 2 - quantile**2 * ratio * at * (1 - at) * per_unit(at)

    inside = float(np.clip(auc, 1e-15, 1 - 1e-15))
    return find_root(excess, 0, inside) if auc > 0 else 0.0, find_root(excess, inside, 1) if auc < 1 else 1.0
