"""Profile likelihood intervals for the SDs of the random effects."""

from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from engine.arrays import Floats
from engine.models.mixed.generalized.calibration import WorkingModel
from engine.models.mixed.generalized.search import LARGEST_SD, IntegratedMaximum
from engine.models.mixed.linear.products import effects_of
from engine.numerics.roots import newton_root
from engine.numerics.scaling import row_norms


def sd_limits(working: WorkingModel, term: int, level: float) -> Floats:
    """A row of limits for each SD of a term, then one of NaN for each correlation."""
    laplace = working.maximum.laplace
    random, own = laplace.random[term], effects_of(laplace.random)[term]
    limits = np.full((random.n_parameters, 2), np.nan)
    for row, (effect, to_raw) in enumerate(zip(own, random.to_raw, strict=True)):
        size = row_norms(to_raw[None])[0]
        maximum, held = working.maximum, effect
        if len(random.blocks[0]) > 1:
            maximum, held = _rotated(maximum, term, to_raw / size), own[0]
        index = laplace.rank + np.flatnonzero(laplace.entries[0] == held)[0]
        lower, upper = _cutoffs(len(random.groups), working.absorbed(effect), level)
        limits[row] = size * _limit(maximum, index, -lower), size * _limit(maximum, index, upper)
    return limits


def _cutoffs(n_groups: int, absorbed: float, level: float) -> Floats:
    """The roots of the likelihood ratio statistic at the exact chi-squared limits of a balanced normal model.

    They allow for the ML estimate being too small, and for its skewness.
    """
    ratios = chdtri(max(n_groups - absorbed, 1.0), [(1 - level) / 2, (1 + level) / 2]) / n_groups
    ratios[0] = max(ratios[0], 1.0)
    return np.sqrt(n_groups * (ratios - 1 - np.log(ratios)))


def _rotated(maximum: IntegratedMaximum, term: int, direction: Floats) -> IntegratedMaximum:
    """With a term's first effect along this direction, so that its SD is the first entry of the factor."""
    laplace, random = maximum.laplace, list(maximum.laplace.random)
    own, rotation = effects_of(random)[term], np.eye(len(laplace.z))
    rotation[np.ix_(own, own)] = turn = np.linalg.qr(direction[:, None], "complete")[0]
    random[term] = replace(random[term], to_matrix=random[term].to_matrix @ turn)
    factor = rotation.T @ laplace.factor(maximum.point)
    point = laplace.with_covariance(maximum.point, factor @ factor.T)
    return replace(maximum, laplace=replace(laplace, random=random), point=point)


def _limit(maximum: IntegratedMaximum, index: int, cutoff: float) -> float:
    """Where the signed root reaches the cutoff, by the secant method. The root is nearly linear in the SD."""
    estimate, sign = abs(maximum.point[index]), -1.0 if maximum.point[index] < 0 else 1.0
    last = estimate, 0.0
    start = maximum.point.copy()
    factors = start[maximum.laplace.factor_places]
    factors[np.abs(factors) < 0.05] = 0.05  # zero is always a stationary point

    def root_at(sd: float) -> float:
        fall = maximum.value - maximum.refit(start, {index: sign * sd}).value
        return float(np.copysign(np.sqrt(2 * max(fall, 0.0)), sd - estimate))

    def gap(sd: float) -> tuple[float, float]:
        nonlocal last
        if not 0 < sd < 2 * LARGEST_SD:
            return np.nan, np.nan
        (before, earlier), last = last, (sd, root_at(sd))
        return last[1] - cutoff, max((last[1] - earlier) / (sd - before), 1e-3)

    if cutoff == 0 or (cutoff < 0 and root_at(0.0) >= cutoff):
        return 0.0 if cutoff else estimate
    guess = 0.8 * estimate if cutoff < 0 else 1.25 * estimate + 0.05
    limit = newton_root(gap, guess, 1e-3 * (estimate + 0.01), 1 + estimate)
    return limit if limit < LARGEST_SD else np.inf
