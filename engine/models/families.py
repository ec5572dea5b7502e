"""Response distributions. A new family is one more record in FAMILIES."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import special
from engine.numerics.roots import newton_root

_gammaln, _betaln, _betainc = special("gammaln"), special("betaln"), special("betainc")
_gammainc, _gammaincc = special("gammainc"), special("gammaincc")
_ndtr, _log_ndtr = special("ndtr"), special("log_ndtr")
TINY = np.finfo(float).tiny

# How a reduced model sits in a larger one. Only "regular" has the usual chi-squared test: on a
# "boundary" one parameter is at the end of its range; "irregular" needs a parameter to vanish or run off.
# It is "unknown" where the larger could contain it in a way that is not looked for.
Nesting = Literal["regular", "boundary", "irregular", "none", "unknown"]
SpecialCases = tuple[tuple[str, Nesting], ...]  # by name, the distributions got by holding a shape


@dataclass(frozen=True)
class Domain:
    lower: float
    upper: float
    closed: bool  # whether a response may lie on an end; a mean never does
    words: str

    def outside(self, y: Floats) -> Any:
        return (y < self.lower) | (y > self.upper) if self.closed else (y <= self.lower) | (y >= self.upper)


@dataclass(frozen=True)
class Family:
    """`precision` below is a row's weight divided by the dispersion."""

    name: str
    title: str
    links: tuple[str, ...]  # the first is the default
    canonical: str  # the link for which the observed and expected information agree
    domain: Domain
    variance: Callable[[Floats], Floats]
    variance_slope: Callable[[Floats], Any]
    unit_deviance: Callable[[Floats, Floats], Floats]  # of y and mu
    # The log-density of y, given the precision, when the mean is y itself. None for a quasi family.
    saturated: Callable[[Floats, Any], Any] | None
    cdf: Callable[[Floats, Floats, Floats], Floats] | None  # of y, mu and the precision
    # A random y for each mu and precision. None for a quasi family.
    draw: Callable[[np.random.Generator, Floats, Floats], Floats] | None
    # The maximum-likelihood dispersion, from the deviance, the number of rows and their weights.
    likeliest_dispersion: Callable[[float, int, Floats | None], float] = lambda deviance, n, _: deviance / n
    fixed_dispersion: bool = False
    discrete: bool = False  # the cdf takes whole counts
    normal: bool = False  # errors are Gaussian, so sigma and exact prediction limits apply
    median: bool = False  # what is fitted is the median of the response, not its mean
    special_cases: SpecialCases = ()

    @property
    def proportions(self) -> bool:
        return self.domain is UNIT


REAL = Domain(-np.inf, np.inf, False, "be numbers")
POSITIVE = Domain(0, np.inf, False, "be above zero")
COUNTS = Domain(0, np.inf, True, "be zero or more")
UNIT = Domain(0, 1, True, "lie between 0 and 1, or be counts out of a number of trials")


def relative_entropy(y: Any, mu: Any) -> Any:
    """y log(y / mu), which is 0 at y = 0. Several times faster than SciPy's."""
    return y * np.log(np.maximum(y, TINY) / np.maximum(mu, TINY))


def stirling_remainder(shape: Any) -> Any:
    """k log k - k - log Gamma(k), by its series where the terms would cancel."""
    large = np.maximum(shape, 100.0)
    series = 0.5 * np.log(large / (2 * np.pi)) - 1 / (12 * large) + 1 / (360 * large**3)
    return np.where(shape > 100, series, shape * np.log(shape) - shape - _gammaln(shape))


def _binomial_saturated(y: Floats, trials: Any) -> Any:
    choose = -np.log1p(trials) - _betaln(trials * y + 1, trials * (1 - y) + 1)
    return choose + trials * (relative_entropy(y, 1.0) + relative_entropy(1 - y, 1.0))


def _binomial_cdf(successes: Floats, mu: Floats, trials: Floats) -> Floats:
    return np.where(successes >= trials, 1.0, _betainc(trials - successes, successes + 1, 1 - mu))


def _gamma_deviance(y: Floats, mu: Floats) -> Floats:
    ratio = y / mu
    return 2 * (ratio - 1 - np.log(ratio))


def _gamma_dispersion(deviance: float, n: int, weights: Floats | None) -> float:
    """Solves sum w (log(k) - digamma(k)) = deviance/2, where k = w/dispersion; the sum is nearly linear."""
    weight = np.ones(1) if weights is None else weights

    def log_ratio(log_dispersion: float) -> tuple[float, float]:
        shape = weight / np.exp(log_dispersion)
        series = 1 / (2 * shape) + 1 / (12 * shape**2) - 1 / (120 * shape**4)
        excess = np.where(shape > 100, series, np.log(shape) - special("digamma")(shape))
        return np.log(2 * n * np.mean(weight * excess) / deviance), 1.0

    # The log-likelihood is flat at the root, so its error is the square of this tolerance.
    return float(np.exp(newton_root(log_ratio, np.log(deviance / n), 1e-9)))


def _inverse_gaussian_cdf(y: Floats, mu: Floats, precision: Floats) -> Floats:
    root = np.sqrt(precision / y)
    return _ndtr(root * (y / mu - 1)) + np.exp(2 * precision / mu + _log_ndtr(-root * (y / mu + 1)))


GAUSSIAN = Family(
    "gaussian",
    "Gaussian",
    ("identity", "log", "inverse", "sqrt", "inverse-squared"),
    "identity",
    REAL,
    variance=np.ones_like,
    variance_slope=lambda mu: 0.0,
    unit_deviance=lambda y, mu: (y - mu) ** 2,
    saturated=lambda y, precision: 0.5 * np.log(precision / (2 * np.pi)),
    cdf=lambda y, mu, precision: _ndtr((y - mu) * np.sqrt(precision)),
    draw=lambda random, mu, precision: random.normal(mu, precision**-0.5),
    normal=True,
)
BINOMIAL = Family(
    "binomial",
    "Binomial",
    ("logit", "probit", "cloglog", "log", "identity"),
    "logit",
    UNIT,
    variance=lambda mu: mu * (1 - mu),
    variance_slope=lambda mu: 1 - 2 * mu,
    unit_deviance=lambda y, mu: 2 * (relative_entropy(y, mu) + relative_entropy(1 - y, 1 - mu)),
    saturated=_binomial_saturated,
    cdf=_binomial_cdf,
    draw=lambda random, mu, trials: random.binomial(np.rint(trials).astype(np.int64), mu) / trials,
    fixed_dispersion=True,
    discrete=True,
)
POISSON = Family(
    "poisson",
    "Poisson",
    ("log", "identity", "sqrt"),
    "log",
    COUNTS,
    variance=lambda mu: mu,
    variance_slope=lambda mu: 1.0,
    unit_deviance=lambda y, mu: 2 * (relative_entropy(y, mu) - (y - mu)),
    saturated=lambda y, weight: weight * (relative_entropy(y, 1.0) - y - _gammaln(y + 1)),
    cdf=lambda y, mu, weight: _gammaincc(y + 1, mu),
    draw=lambda random, mu, weight: 1.0 * random.poisson(mu),
    fixed_dispersion=True,
    discrete=True,
)
GAMMA = Family(
    "gamma",
    "Gamma",
    ("log", "inverse", "identity", "sqrt", "inverse-squared"),
    "inverse",
    POSITIVE,
    variance=np.square,
    variance_slope=lambda mu: 2 * mu,
    unit_deviance=_gamma_deviance,
    saturated=lambda y, shape: stirling_remainder(shape) - np.log(y),
    cdf=lambda y, mu, shape: _gammainc(shape, y * shape / mu),
    draw=lambda random, mu, shape: random.gamma(shape, mu / shape),
    likeliest_dispersion=_gamma_dispersion,
)
INVERSE_GAUSSIAN = Family(
    "inverse-gaussian",
    "Inverse Gaussian",
    ("inverse-squared", "log", "inverse", "identity", "sqrt"),
    "inverse-squared",
    POSITIVE,
    variance=lambda mu: mu * mu * mu,
    variance_slope=lambda mu: 3 * mu * mu,
    unit_deviance=lambda y, mu: (y / mu - 1) ** 2 / y,
    saturated=lambda y, precision: 0.5 * np.log(precision / (2 * np.pi)) - 1.5 * np.log(y),
    cdf=_inverse_gaussian_cdf,
    draw=lambda random, mu, precision: random.wald(mu, precision),
)


def negative_binomial(theta: float) -> Family:
    """The family whose variance is mu + mu²/theta."""

    def saturated(y: Floats, weight: Any) -> Any:
        ways = -np.log(y + theta) - _betaln(theta, y + 1)
        return weight * (ways - theta * np.log1p(y / theta) + relative_entropy(y, y + theta))

    return replace(
        POISSON,
        name="negative-binomial",
        title="Negative binomial",
        canonical="",
        special_cases=(("poisson", "boundary"),),
        variance=lambda mu: mu + mu * mu / theta,
        variance_slope=lambda mu: 1 + 2 * mu / theta,
        unit_deviance=lambda y, mu: (
            2 * (relative_entropy(y, mu) - (y + theta) * np.log1p((y - mu) / (mu + theta)))
        ),
        saturated=saturated,
        cdf=lambda y, mu, weight: _betainc(theta, y + 1, theta / (theta + mu)),
        draw=lambda random, mu, weight: 1.0 * random.poisson(random.gamma(theta, mu / theta)),
    )


def _quasi(family: Family, title: str) -> Family:
    name = f"quasi{family.name}"
    return replace(
        family, name=name, title=title, saturated=None, cdf=None, draw=None, fixed_dispersion=False
    )


FAMILIES = (
    GAUSSIAN,
    BINOMIAL,
    POISSON,
    negative_binomial(1.0),  # the fit estimates theta
    GAMMA,
    INVERSE_GAUSSIAN,
    _quasi(POISSON, "Quasi-Poisson"),
    _quasi(BINOMIAL, "Quasi-binomial"),
)
FAMILY_BY_NAME = {family.name: family for family in FAMILIES}


def normal_log_likelihood(rss: float, n: int, weights: Floats | None) -> float:
    """The Gaussian log-likelihood at its maximum over sigma; infinite for an exact fit."""
    log_weights = 0.0 if weights is None else float(np.log(weights).sum())
    return 0.5 * (log_weights - n * (np.log(2 * np.pi * rss / n) + 1)) if rss > 0 else np.inf
