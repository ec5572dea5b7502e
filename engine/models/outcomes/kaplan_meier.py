"""The Kaplan-Meier estimate of survival with its pointwise limits, and the log-rank test."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, chdtrc, ndtri

from engine.arrays import Floats, Integers, Mask
from engine.lazy import lazy
from engine.models.outcomes.risk_sets import RiskSets

ROUNDING = 1e-9  # of a product of many fractions that is exactly a half


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """The arrays from `times` on have an entry for each distinct event time, in ascending order."""

    exits: Floats  # every row's time, ascending
    times: Floats
    n_events: Floats
    n_at_risk: Floats

    @staticmethod
    def of(times: Floats, events: Mask) -> "KaplanMeier":
        sets = RiskSets.of(times, events)
        counts = (each[::-1].astype(float) for each in (sets.n_events, sets.n_at_risk))
        return KaplanMeier(times[sets.order[::-1]], sets.times[::-1].copy(), *counts)

    @property
    def end(self) -> float:
        """Of follow-up."""
        return float(self.exits[-1])

    def survival(self, at: Floats) -> Floats:
        return self._products[self.n_steps(at)]

    def limits(self, at: Floats, level: float, method: "Limits") -> Floats:
        """The lower limits and the upper ones. Beyond follow-up they are NaN, unless none survived it."""
        known = (at <= self.end) | (self._products[-1] == 0)
        with np.errstate(all="ignore"):
            return np.where(known, method(self, at, (1 - level) / 2), np.nan)

    def median(self, level: float, method: "Limits") -> Floats:
        """With the times at which the limits reach a half (Brookmeyer and Crowley); infinite if never."""

        def crossing(side: int) -> float:
            def reached(time: float) -> bool:
                return not self.limits(np.array([time]), level, method)[side, 0] > 0.5

            place = bisect_left(self.exits, True, key=reached)
            time = self.exits[place : place + 1]
            return time[0] if (self.limits(time, level, method)[side] <= 0.5).any() else np.inf

        # Where the curve is exactly a half, the median is the middle of that stretch.
        steps = np.searchsorted(-self._products[1:], [-0.5 - ROUNDING, -0.5 + ROUNDING])
        middle = np.append(self.times, self.end)[steps].mean() if steps[0] < len(self.times) else np.inf
        return np.array([middle, min(crossing(0), middle), crossing(1)])

    def n_steps(self, at: Floats) -> Integers:
        return np.searchsorted(self.times, at, side="right")

    @lazy
    def _products(self) -> Floats:
        return np.append(1.0, np.cumprod(1 - self.n_events / self.n_at_risk))

    @lazy
    def greenwood(self) -> Floats:
        """The variance of log survival, after each number of steps."""
        with np.errstate(divide="ignore"):
            return np.append(
                0.0, np.cumsum(self.n_events / self.n_at_risk / (self.n_at_risk - self.n_events))
            )

    @lazy
    def beta_moments(self) -> Floats:
        """Those of the product of a Beta(survivors + 1, events) for each step, after each number of steps."""
        moments = _log_moments(self.n_at_risk - self.n_events + 1, self.n_events)
        return np.pad(np.cumsum(moments, axis=1), ((0, 0), (1, 0)))


Limits = Callable[[KaplanMeier, Floats, float], Floats]  # at these times, with this chance in each tail


def beta_product_limits(curve: KaplanMeier, at: Floats, tail: float) -> Floats:
    """The beta product procedure (Fay, Brittain and Proschan) by moments, with half an event at each time.

    Without censoring it is Jeffreys's interval. Unlike Greenwood's, it has a width before the first event,
    and widens as censoring leaves fewer at risk.
    """
    steps, left = curve.n_steps(at), len(curve.exits) - np.searchsorted(curve.exits, at, side="right")
    survival = curve.survival(at)
    left = np.maximum(left, survival > 0)  # those censored at the last time are still at risk at it
    log_mean, log_spread = curve.beta_moments[:, steps] + _log_moments(left + 0.5, np.array(0.5))
    mean, rest = np.exp(log_mean), -np.expm1(log_mean)
    size = rest / (mean * np.expm1(log_spread)) - 1
    lower, upper = betaincinv(size * mean, size * rest, np.array([[tail], [1 - tail]]))
    return np.array([np.minimum(lower, survival), np.maximum(upper, survival)])


def _log_moments(a: Floats, b: Floats) -> Floats:
    """Of Beta(a, b), the logarithms of the mean and of the mean square over its square. Products add them."""
    return np.log1p([-b / (a + b), b / (a * (a + b + 1))])


def log_limits(curve: KaplanMeier, at: Floats, tail: float) -> Floats:
    """By Greenwood's variance of log survival."""
    return np.minimum(curve.survival(at) * np.exp(_margins(curve, at, tail)), 1.0)


def log_log_limits(curve: KaplanMeier, at: Floats, tail: float) -> Floats:
    """By Greenwood's variance, on the scale of log(-log survival)."""
    survival = curve.survival(at)
    return np.where(survival > 0, survival ** np.exp(_margins(curve, at, tail) / np.log(survival)), np.nan)


def _margins(curve: KaplanMeier, at: Floats, tail: float) -> Floats:
    variance = curve.greenwood[curve.n_steps(at)]
    return ndtri([[tail], [1 - tail]]) * np.sqrt(np.where(np.isinf(variance), np.nan, variance))


@dataclass(frozen=True, eq=False)
class LogRank:
    expected: Floats  # events by group, if all had one hazard
    statistic: float
    df: int
    p: float  # NaN where no event had two groups at risk


def log_rank(times: Floats, events: Mask, groups: Integers, strata: Integers | None = None) -> LogRank:
    """The Mantel-Haenszel test that groups, coded from 0, have the same survival within each stratum."""
    sets, n_groups = RiskSets.of(times, events, strata), int(groups.max()) + 1
    ordered, at_risk, died = groups[sets.order], sets.n_at_risk, sets.n_events
    shares = np.array([sets.accumulate(ordered == code)[sets.ends] / at_risk for code in range(n_groups)])
    weights = died * (at_risk - died) / np.maximum(at_risk - 1, 1)  # of the hypergeometric variance
    variance = -(shares * weights) @ shares.T
    np.fill_diagonal(variance, 0.0)
    np.fill_diagonal(variance, -variance.sum(axis=1))  # each row adds up to zero
    expected = shares @ died
    excess = np.bincount(groups[events], minlength=n_groups) - expected
    solution, _, df, _ = np.linalg.lstsq(variance, excess, rcond=1e-11)
    statistic = max(float(excess @ solution), 0.0) if df else np.nan
    return LogRank(expected, statistic, int(df), float(chdtrc(df, statistic)))
