"""The ROC curve, the area under it, and the classifications at a threshold."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.inference.classification.area_limits import AreaPrecision
from engine.inference.classification.optimism import optimism
from engine.inference.classification.trials import Trials
from engine.inference.tails import critical_value
from engine.lazy import lazy
from engine.models.fitted import Fit, mean_of, population_predictor

TIE = 1e-10  # predictors this close differ only by rounding
OPTIMISM_ERROR = 0.5  # the standard error allowed for the optimism, as a share of it; found by simulation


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
        precision = self._precision
        if len(self._predictors) == 1:  # a constant ranks nothing, in any rows
            return Area(0.5, 0.0, 0.5, 0.5)
        return Area(precision.auc, precision.se, *precision.limits(precision.auc))

    @lazy
    def corrected_area(self) -> Area | None:
        """The area to expect of new rows. None under separation."""
        if self._fit.separated:
            return None
        if len(self._predictors) == 1:
            return self.area
        shift = optimism(self._fit, self.trials, self._predictors[self._steps])
        auc = min(max(self.area.estimate - shift, 0.0), 1.0)
        margin = critical_value(self.trials.level, np.inf) * OPTIMISM_ERROR * shift
        below, above = np.hypot(np.array(self._precision.limits(auc)) - auc, margin).tolist()
        return Area(auc, np.nan, max(auc - below, 0.0), min(auc + above, 1.0))

    @lazy
    def _precision(self) -> AreaPrecision:
        trials, m, n = self.trials, float(self._events.sum()), float(self._non_events.sum())
        # An event's placement is the share of non-events below it, with ties halved; and the other way round.
        of_events, of_rest = ((rate[:-1] + rate[1:]) / 2 for rate in (self.specificities, self.sensitivities))
        auc = float(np.clip(self._events @ of_events / m, 0, 1))
        of_events, of_rest = (of_events - auc) / m, (of_rest - auc) / n
        variance = float(
            self._events @ of_events**2 * m / max(m - 1, 1)
            + self._non_events @ of_rest**2 * n / max(n - 1, 1)
        )
        influence = trials.events * of_events[self._steps] + trials.non_events * of_rest[self._steps]
        effect, df = trials.design_effect(influence, trials.events + trials.non_events, variance)
        return AreaPrecision(auc, variance, m, n, effect, critical_value(trials.level, df))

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
