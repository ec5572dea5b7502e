"""The shares of the variance that the fixed and the random terms account for (Nakagawa and others, 2017)."""

from dataclasses import dataclass

import numpy as np

from engine.models.fitted import Fit, mean_of, population_predictor

# The variance of the latent error that, cut at a threshold, gives a yes/no outcome under each link.
LATENT_VARIANCES = {"logit": np.pi**2 / 3, "probit": 1.0, "cloglog": np.pi**2 / 6}


@dataclass(frozen=True)
class Shares:
    """On the scale of the link."""

    marginal_r2: float
    conditional_r2: float
    icc: float  # the random terms' share of what the fixed terms leave


def shares_of(fit: Fit) -> Shares:
    """With random slopes, the variance between subjects is averaged over the rows (Johnson, 2014)."""
    population, offset = population_predictor(fit), fit.design.offset if fit.design else None
    fixed = np.var(fit.units.of_predictor(population if offset is None else population - offset), ddof=1)
    random = sum(np.sum(np.ldexp(each.loadings(), -fit.units.predictor) ** 2) for each in fit.random)
    random /= fit.sample.n
    unexplained = random + _residual_variance(fit)
    with np.errstate(invalid="ignore"):
        total = fixed + unexplained
        return Shares(float(fixed / total), float((fixed + random) / total), float(random / unexplained))


def _residual_variance(fit: Fit) -> float:
    mean = mean_of(fit).working
    if mean.family.proportions:
        return LATENT_VARIANCES.get(mean.link.name, np.nan)
    centre = np.full(1, mean.fitted.mean())
    slope = mean.link.slope(mean.link.predictor(centre), centre)[0]
    variance = (
        mean.dispersion * np.mean(1 / fit.sample.row_weights) * mean.family.variance(centre)[0] / slope**2
    )
    # The delta method, but for the lognormal approximation, which holds better with small counts.
    return float(np.log1p(variance) if mean.link.name == "log" else variance)
