"""Whether one custom likelihood is a special case of another. The check is numerical.

It is, if the larger gives every row the smaller one's log-density when the parameters that the two share by
name are equal, and the others are held at zero, one or a bound.
"""

from contextlib import suppress
from itertools import islice, product

import numpy as np

from engine.arrays import Floats
from engine.models.custom.density import Density
from engine.models.custom.fitting import CustomFit, fit_custom
from engine.models.custom.spec import CustomModel
from engine.models.families import Nesting
from engine.models.fitted import Fit
from engine.models.nesting import nesting_at
from engine.numerics.subsample import stratified_rows
from engine.problems import Refusal

_ROWS, _MOST_TRIALS = 400, 1000


def custom_nesting(full: CustomFit, reduced: Fit) -> Nesting:
    verdict = _by_names(full, reduced) if isinstance(reduced, CustomFit) else "unknown"
    return _by_maximum(full, reduced) if verdict == "unknown" else verdict


def _by_maximum(full: CustomFit, reduced: Fit) -> Nesting:
    """A model of another kind, or with other names, is known by reaching the very same maximum."""
    size, maximum = reduced.likelihood.n_parameters, reduced.likelihood.maximum
    if maximum is None or size != full.likelihood.n_parameters - 1:
        return "unknown"
    for model in zeroed_models(full).values():
        with suppress(Refusal):
            zeroed = fit_custom(full.sample.table, model)
            if abs(zeroed.likelihood.deviance / 2 + maximum) < 1e-7 + 1e-12 * abs(maximum):
                return _by_names(full, zeroed)
    return "unknown"


def _by_names(full: CustomFit, reduced: CustomFit) -> Nesting:
    rows = stratified_rows(full.sample.n, _ROWS)
    larger, smaller = full.density.take(rows), reduced.density.take(rows)
    names, lower, upper = full.estimates.names, larger.bounds.lower, larger.bounds.upper
    shared = dict(zip(reduced.estimates.names, reduced.estimates.values, strict=True))
    options = [
        [shared[name]] if name in shared else [end for end in (0.0, 1.0, low, high) if np.isfinite(end)]
        for name, low, high in zip(names, lower, upper, strict=True)
    ]
    with np.errstate(all="ignore"):
        target = smaller.by_row(reduced.estimates.values)
        for trial in map(np.array, islice(product(*options), _MOST_TRIALS)):
            allowed = np.array_equal(trial, larger.bounds.clip(trial))
            if allowed and np.allclose(larger.by_row(trial), target, rtol=1e-9, atol=1e-9):
                return _judge(larger, trial, smaller, reduced)
    return "unknown"


def _judge(larger: Density, values: Floats, smaller: Density, reduced: CustomFit) -> Nesting:
    free, estimated = (density.bounds.lower < density.bounds.upper for density in (larger, smaller))
    scores, reduced_scores = larger.scores(values), smaller.scores(reduced.estimates.values)[estimated]
    on_bounds = free & ((values == larger.bounds.lower) | (values == larger.bounds.upper))
    verdict = nesting_at(scores[free].T, reduced_scores.T, scores[on_bounds].T)
    return "unknown" if verdict == "none" else verdict


def zeroed_models(fit: CustomFit) -> dict[str, CustomModel]:
    """The model with each parameter in turn held at zero, where that leaves a density; last first."""
    few, models = fit.density.take(stratified_rows(fit.sample.n, _ROWS)), dict[str, CustomModel]()
    for index, name in reversed(list(enumerate(fit.estimates.names))):
        values = fit.estimates.values.copy()
        values[index] = 0.0
        lower, upper = few.bounds.lower[index], few.bounds.upper[index]
        if lower < upper and lower <= 0 <= upper and np.isfinite(few.by_row(values)).all():
            models[name] = fit.model.with_setting(name, start=0.0, fixed=True)
    return models
