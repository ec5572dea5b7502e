"""Limits for a new response that is not Gaussian: quantiles of its distribution, averaged over the
uncertainty of its mean."""

import numpy as np
from scipy.special import ndtr

from engine.arrays import Floats, Integers
from engine.models.fitted import Mean
from engine.numerics.blocks import fill_blocks
from engine.numerics.roots import invert_increasing


def mean_at(mean: Mean, predictor: Floats, centre: Floats) -> Floats:
    """The mean at a limit of the predictor, which may lie past a pole or the end of the link's range."""
    link = mean.link
    if link.positive or link.name == "inverse":
        predictor = np.where(predictor * centre < 0, np.copysign(0.0, centre), predictor)
    return link.mean(predictor)


def predictive_quantile(mean: Mean, predictor: Floats, se: Floats, precision: Floats, z: float) -> Floats:
    """The quantile of probability Phi(z). Counts are whole, so their intervals cover at least the level."""

    def quantiles(rows: slice) -> Floats:
        return _quantiles(mean, predictor[rows], se[rows], precision[rows], z)

    with np.errstate(all="ignore"):
        return fill_blocks(quantiles, len(predictor), 64)


def _normal_quadrature(ratio: float) -> tuple[Floats, Floats]:
    """Gauss-Hermite quadrature, or the trapezoid rule where the mean's SE exceeds the response's SD."""
    if ratio < 1:
        nodes, weights = np.polynomial.hermite_e.hermegauss(3 if ratio < 0.1 else 7 if ratio < 0.4 else 15)
    else:
        nodes = np.linspace(-5, 5, 61 if ratio < 4 else 241)
        weights = np.exp(-0.5 * nodes**2)
    return nodes, weights / weights.sum()


def _quantiles(mean: Mean, predictor: Floats, se: Floats, precision: Floats, z: float) -> Floats:
    family, mu = mean.family, mean.link.mean(predictor)
    sd = np.sqrt(mean.variance(predictor, mu) / precision)
    mean_se = se * np.abs(mean.link.slope(predictor, mu))
    ratio = np.maximum(mean_se / sd, se if mean.link.name != "identity" and family.discrete else 0)
    usable = np.isfinite(ratio) & (precision > 0) & ~family.domain.outside(mu)
    result = np.full(len(mu), np.nan)
    tiers = np.where(usable, np.digitize(ratio, [0.1, 0.4, 1, 4]), -1)
    for tier in np.unique(tiers[usable]):
        rows = np.flatnonzero(tiers == tier)
        nodes, weights = _normal_quadrature(float(ratio[rows].max()))
        means = mean_at(mean, predictor[rows, None] + se[rows, None] * nodes, predictor[rows, None])
        means = np.clip(means, family.domain.lower + 1e-300, min(family.domain.upper, 1e300))
        spread = np.hypot(sd[rows], mean_se[rows])
        result[rows] = _solve(mean, means, weights, precision[rows], mu[rows], spread, z)
    return result


def _solve(
    mean: Mean, means: Floats, weights: Floats, precision: Floats, mu: Floats, spread: Floats, z: float
) -> Floats:
    family, probability = mean.family, float(ndtr(z))
    positive = not family.discrete and family.domain.lower == 0

    def cdf(y: Floats, rows: Integers) -> Floats:
        assert family.cdf is not None
        values = (
            family.cdf((np.exp(y) if positive else y)[:, None], means[rows], precision[rows, None]) @ weights
        )
        return np.where(y < 0, 0.0, values) if family.discrete else values

    if family.discrete:
        unit = precision if family.proportions else 1.0  # successes, not proportions, are whole
        guess = np.floor(np.maximum(mu + z * np.minimum(spread, 3 * mu + 1), 0) * unit)
        step = np.ceil(0.1 * np.minimum(spread, mu) * unit + 1e-9)
        return invert_increasing(cdf, probability, guess, step, whole=True) / unit
    if positive:
        step = np.minimum(spread / mu, 1.0)
        return np.exp(invert_increasing(cdf, probability, np.log(mu) + z * step, step / 2))
    return invert_increasing(cdf, probability, mu + z * spread, spread / 2)
