"""Counts of events, and pseudo-R², for responses that are outcomes or counts."""

from dataclasses import dataclass

import numpy as np

from engine.models.families import COUNTS, relative_entropy
from engine.models.fitted import Fit, mean_of
from engine.models.fitting import fit_model
from engine.models.registry import kind_of
from engine.problems import Refusal


@dataclass(frozen=True)
class Events:
    events: int
    trials: int | None = None  # None for counts, which are out of nothing


@dataclass(frozen=True)
class PseudoR2:
    mcfadden: float = np.nan
    nagelkerke: float = np.nan
    tjur: float = np.nan  # only of a yes/no response


def count_events(fit: Fit) -> Events | None:
    """None unless the response amounts to whole numbers of events."""
    if (
        fit.mean is None
        or fit.categories
        or not (fit.mean.family.proportions or fit.mean.family.domain is COUNTS)
    ):
        return None
    sample, proportions = fit.sample, fit.mean.family.proportions
    trials = sample.response.trials(sample.table)
    if trials is None and proportions and (sample.y != np.rint(sample.y)).any():
        trials = sample.weights  # a proportion is weighted by its trials
    counts = sample.y if trials is None else sample.y * trials
    if np.abs(counts - np.rint(counts)).max() > 1e-6:
        return None
    n_trials = sample.n if trials is None else round(trials.sum())
    return Events(round(counts.sum()), n_trials if proportions else None)


def pseudo_r2(fit: Fit) -> PseudoR2 | None:
    """Only for a likelihood of probabilities: that of a density would depend on the response's unit.

    Trials count one by one, so that grouping them into rows changes nothing.
    """
    mean, maximum, y = fit.mean, fit.likelihood.maximum, fit.sample.y
    if mean is None or maximum is None or not mean.family.discrete or fit.random:
        return None
    if fit.design is not None and not fit.design.layout.terms.intercept:
        return None
    weights, gain = fit.sample.row_weights, _gain_over_null(fit, maximum)
    if mean.family.proportions:
        saturated = weights @ (relative_entropy(y, 1.0) + relative_entropy(1 - y, 1.0))
        maximum = saturated - fit.likelihood.deviance / 2
    null, n = maximum - gain, weights.sum()
    if not null < -1e-8:  # the response never varies
        return PseudoR2()
    nagelkerke = float(np.expm1(-2 * gain / n) / np.expm1(2 * null / n))
    tjur = _tjur(fit) if mean.family.proportions and not fit.categories else np.nan
    return PseudoR2(float(-gain / null), nagelkerke, tjur)


def _gain_over_null(fit: Fit, maximum: float) -> float:
    """In log-likelihood. The deviances give it, unless a shape must be estimated anew."""
    likelihood = fit.likelihood
    if likelihood.n_parameters == fit.estimates.rank:
        return max((likelihood.null_deviance() - likelihood.deviance) / 2, 0.0)
    model = kind_of(fit.model).null_model(fit)
    try:
        null = fit_model(fit.sample.table, model).likelihood.maximum if model else None
    except Refusal:
        return np.nan
    return np.nan if null is None else max(maximum - null, 0.0)


def _tjur(fit: Fit) -> float:
    weights, y, fitted = fit.sample.row_weights, fit.sample.y, mean_of(fit).fitted
    yes, no = weights * y, weights * (1 - y)
    return float(yes @ fitted / yes.sum() - no @ fitted / no.sum()) if yes.any() and no.any() else np.nan
