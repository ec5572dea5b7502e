"""Grambsch and Therneau's check of proportional hazards, as R's cox.zph makes it.

It is the score test that each coefficient changes with g(t), the share of the rows that have had the event
by time t according to the Kaplan-Meier curve of all rows. Its p-value is corrected for small risk sets.
"""

import numpy as np

from engine.arrays import Floats
from engine.formula.terms import Term
from engine.lazy import lazy
from engine.models.outcomes.cox.fitting import CoxFit
from engine.models.outcomes.risk_sets import RiskSets
from engine.models.outcomes.score_test import ScoreTest
from engine.models.outcomes.times import events_of

SINGULAR = 1e-9  # an information below this, in units of the estimate's own, is none
BARTLETT = 0.4  # fitted to the 95% points of simulations with 8 to 100 rows and 1 to 12 coefficients


class Proportionality:
    def __init__(self, fit: CoxFit) -> None:
        self._fit, self._point, self._root = fit, fit.point, fit.solution.root
        self.times = fit.point.likelihood.by_event(fit.sets.times)  # of the events
        self._pooled = RiskSets.of(fit.sample.y, events_of(fit.sample)) if fit.model.strata else fit.sets
        self.transformed = _kaplan_meier_scale(self._pooled, self.times)

    @lazy
    def overall(self) -> ScoreTest:
        return self._test(np.eye(len(self._root)))

    @lazy
    def terms(self) -> dict[Term, ScoreTest]:
        design = self._fit.design
        kept = [index for index in range(len(design.layout.names)) if index not in design.aliased]
        root = self._fit.estimates.root[kept]
        moves = np.linalg.inv(root / np.abs(root).max(axis=1, keepdims=True, initial=0.0))
        own = {term: np.isin(kept, design.layout.columns_of(term)) for term in design.layout.terms.terms}
        return {term: self._test(np.linalg.qr(moves[:, mask])[0]) for term, mask in own.items() if mask.any()}

    def scaled_residuals(self, index: int) -> Floats:
        """By event. Their average about a time estimates what this coefficient is at that time."""
        estimates = self._fit.estimates
        weights = self._fit.n_events * self._root @ estimates.root[index]
        return np.asarray(estimates.values[index] + weights @ self._point.schoenfeld)

    @lazy
    def _score(self) -> tuple[Floats, Floats]:
        """Of the trends, with its variance given the estimates, in the coordinates of their root."""
        point, root, g = self._point, self._root, self.transformed - self.transformed.mean()
        across, own = (root.T @ point.weighted_information(weights) @ root for weights in (g, g * g))
        return point.schoenfeld @ g @ root, own - across @ across

    def _test(self, axes: Floats) -> ScoreTest:
        score, variance = self._score
        sizes, turned = np.linalg.eigh(axes.T @ variance @ axes)
        if not (df := int(np.count_nonzero(known := sizes > SINGULAR))):
            return ScoreTest(np.nan, len(sizes))
        statistic = float(np.sum((score @ axes @ turned[:, known]) ** 2 / sizes[known]))
        return ScoreTest(statistic, df, self._bartlett(df))

    def _bartlett(self, df: int) -> float:
        """The statistic is too large by the coefficients and trends, over the rows at risk at an event."""
        if self._fit.model.intervals in ("wald", "z"):
            return 1.0
        sets = self._pooled
        sparsity = np.average(1 / sets.n_at_risk, weights=sets.n_events * (sets.n_at_risk > 1))
        return 1 + BARTLETT * (len(self._root) + df) * float(sparsity)


def _kaplan_meier_scale(sets: RiskSets, times: Floats) -> Floats:
    """Just before each of these event times."""
    survival = np.append(1.0, np.cumprod((1 - sets.n_events / sets.n_at_risk)[::-1]))
    ordered = sets.times[::-1]
    return 1 - survival[np.searchsorted((ordered[1:] + ordered[:-1]) / 2, times)]
