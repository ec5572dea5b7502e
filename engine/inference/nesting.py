"""Whether two fits of the same rows can be ranked, and whether one is a special case of the other."""

from dataclasses import replace

import numpy as np

from engine.models.families import Nesting
from engine.models.fitted import Fit
from engine.models.registry import kind_of
from engine.models.spec import Model
from engine.wording import quoted


def unlike_reason(first: Fit, second: Fit) -> str:
    """Why the likelihoods of two fits are not of the same thing; empty if they are."""
    ours, theirs = first.sample, second.sample
    if not np.array_equal(ours.rows, theirs.rows):
        unlike = "rows" if first.model.frequencies == second.model.frequencies else "frequencies"
        return f"The models use different {unlike}, so their likelihoods cannot be compared."
    if not _same_responses(first, second):
        names = dict.fromkeys([quoted(ours.response.name), quoted(theirs.response.name)])
        both = " and ".join(names)
        return f"The models have different responses ({both}), so their likelihoods cannot be compared."
    if first.likelihood.criterion != second.likelihood.criterion:
        return "The models maximize different criteria, so their likelihoods cannot be compared."
    if first.likelihood.risk_sets != second.likelihood.risk_sets:
        return "The models have different events or strata, so their likelihoods cannot be compared."
    discrete = [fit.mean.family.discrete if fit.mean else fit.discrete for fit in (first, second)]
    if None in discrete:
        if first.model.kind == second.model.kind:
            return ""
        return "A custom density that does not add up to 1 is only compared with another custom likelihood."
    if discrete[0] != discrete[1]:
        return "One likelihood is of counts and the other of measurements, so they cannot be compared."
    if discrete[0] and not same_weights(first, second):
        return "The models weight their counts differently, so their likelihoods cannot be compared."
    return ""


def _same_responses(first: Fit, second: Fit) -> bool:
    ours, theirs = first.categories, second.categories
    if ours and theirs:
        return bool(np.array_equal(np.array(ours.levels)[ours.codes], np.array(theirs.levels)[theirs.codes]))
    return not (ours or theirs) and all(map(np.array_equal, first.sample.bounds, second.sample.bounds))


def same_weights(first: Fit, second: Fit) -> bool:
    ours, theirs = (1.0 if fit.stated_weights is None else fit.stated_weights for fit in (first, second))
    return bool(np.all(ours == theirs))


def nesting(full: Fit, reduced: Fit) -> Nesting:
    """Of the response's distribution and of the mean together."""
    if full.mean is None:
        return kind_of(full.model).nesting(full, reduced)
    if reduced.mean is None:
        return "unknown"
    if not same_weights(full, reduced) or full.mean.dispersion_estimated != reduced.mean.dispersion_estimated:
        return "none"
    if reduced.random and not full.random:
        return "none"
    if reduced.scatter and (full.scatter is None or full.scatter.column != reduced.scatter.column):
        return "none"
    family = full.mean.family
    cases: dict[str, Nesting] = {family.name: "regular", **dict(family.special_cases)}
    of_family = cases.get(reduced.mean.family.name, "none")
    if of_family == "none" or _mean_alone(full.model) == _mean_alone(reduced.model):
        return of_family
    of_mean = kind_of(full.model).nesting(full, reduced)
    if of_family == of_mean == "boundary":
        return "irregular"
    return of_family if of_mean == "regular" else of_mean


def _mean_alone(model: Model) -> Model:
    return replace(model.with_normal_errors(), level=0.95, intervals=None, covariance="model", cluster=None)
