"""A seeded bootstrap of each parameter's likelihood ratio, which then cuts its profile.

The ratio is nearly pivotal and needs no choice of scale, so this holds with fewer rows than percentiles
of the estimates do (Davison and Hinkley, 1997).
"""

import math
from contextlib import suppress

import numpy as np

from engine.arrays import Floats
from engine.inference.influence import Influence
from engine.inference.profile import can_profile
from engine.inference.statistics import is_gaussian
from engine.models.fitted import Fit, is_exact, mean_of
from engine.models.resampling import refit_to_responses, refit_to_rows, simulate
from engine.problems import Refusal
from engine.progress import checkpoint

FEWEST_RESAMPLES, IN_THE_TAIL = 499, 10
MOST_RESAMPLES = 99_999
LEAST_USABLE = 0.8  # with more failed refits, the rest are no fair sample

SCHEMES = {
    "rows": "resampling the rows",
    "residuals": "resampling the residuals",
    "model": "drawing from the fitted model",
}


def scheme_of(fit: Fit) -> str:
    """A robust covariance asks for the scheme that assumes least."""
    if fit.random:  # neither rows nor residuals can be exchanged between subjects
        return "model"
    if fit.model.robust:
        return "rows"
    if is_gaussian(fit) and mean_of(fit).dispersion_estimated:
        return "residuals"
    return "rows" if simulate(fit, np.random.default_rng(0)) is None else "model"


def n_resamples(level: float) -> int:
    return min(max(FEWEST_RESAMPLES, math.ceil(IN_THE_TAIL / (1 - level)) - 1), MOST_RESAMPLES)


def bootstrap_roots(fit: Fit) -> Floats:
    """Parameters by resamples: the root of the statistic for the first estimate. NaN where a refit failed."""
    scheme, random, values = scheme_of(fit), np.random.default_rng(0), fit.estimates.values
    roots = np.full((len(values), n_resamples(fit.model.level)), np.nan)
    wanted = [index for index in range(len(values)) if can_profile(fit, index)]
    if scheme == "rows":
        wanted = sorted(set(wanted) - _tied_to_knots(fit))
    residuals = _standardized(fit) if scheme == "residuals" else None
    for done in range(roots.shape[1]):
        checkpoint(done / roots.shape[1])
        with suppress(Refusal), np.errstate(all="ignore"):
            again = _resampled(fit, scheme, residuals, random)
            if again.estimates.names == fit.estimates.names and not is_exact(again):
                roots[wanted, done] = [_root(again, index, values) for index in wanted]
    return roots


def _tied_to_knots(fit: Fit) -> set[int]:
    """The coefficients whose meaning changes where other rows give a spline other knots."""
    regressors = fit.design.layout.regressors if fit.design else ()
    curved = {frozenset(each.term) for each in regressors if each.splines}
    return {i for i, each in enumerate(regressors) if any(term.issuperset(each.term) for term in curved)}


def bootstrap_cutoff(roots: Floats, level: float) -> float:
    usable = np.sort(roots[~np.isnan(roots)])
    in_tail = math.ceil(round((1 - level) * (len(usable) + 1), 9)) - 1  # so that p < 1 - level beyond it
    return float(usable[-in_tail]) if in_tail and len(usable) >= LEAST_USABLE * len(roots) else np.nan


def bootstrap_p(roots: Floats, root: float) -> float:
    return (1 + np.count_nonzero(roots >= root)) / (1 + np.count_nonzero(~np.isnan(roots)))


def _standardized(fit: Fit) -> Floats:
    """Centred residuals of equal variance, in units of their standard deviation."""
    residuals = Influence(fit).standardized
    residuals = residuals[np.isfinite(residuals)]
    return (residuals - residuals.mean()) / residuals.std()


def _resampled(fit: Fit, scheme: str, residuals: Floats | None, random: np.random.Generator) -> Fit:
    sample = fit.sample
    if residuals is not None:
        mean, weights = mean_of(fit).working, 1.0 if sample.weights is None else sample.weights
        sd = np.sqrt(mean.dispersion * mean.variance(mean.predictor, mean.fitted) / weights)
        return refit_to_responses(
            fit, fit.units.to_response(mean.fitted + sd * random.choice(residuals, sample.n))
        )
    if scheme == "model" and (y := simulate(fit, random)) is not None:
        return refit_to_responses(fit, y)
    return refit_to_rows(fit, random.integers(sample.n, size=sample.n))


def _root(again: Fit, index: int, values: Floats) -> float:
    if not can_profile(again, index):
        return np.nan
    rise = again.likelihood.hold({index: float(values[index])}, values).deviance - again.likelihood.deviance
    return float(np.sqrt(max(rise, 0.0) / again.estimates.scale))
