"""Probability distributions. A new one is one more record in DISTRIBUTIONS."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.operations import special
from engine.models.distributions import estimators
from engine.models.distributions.estimators import HALF_LOG_TWO_PI
from engine.models.errors.estimation import fit_location_scale_shape
from engine.models.errors.kernels import POWER, STUDENT
from engine.models.families import COUNTS, POSITIVE, REAL, Domain, SpecialCases
from engine.models.maximum import Maximum
from engine.numerics.roots import invert_increasing
from engine.problems import Refusal
from engine.wording import did_you_mean, listing, quoted

_ndtr, _ndtri, _stdtr, _stdtrit = map(special, ("ndtr", "ndtri", "stdtr", "stdtrit"))
_gammaln, _betaln, _xlogy, _xlog1py = map(special, ("gammaln", "betaln", "xlogy", "xlog1py"))
_gammainc, _gammaincc, _gammaincinv = map(special, ("gammainc", "gammaincc", "gammaincinv"))
_gammainccinv, _betainc, _betaincc = map(special, ("gammainccinv", "betainc", "betaincc"))
_fdtr, _fdtrc, _fdtri = map(special, ("fdtr", "fdtrc", "fdtri"))

Function = Callable[..., Any]  # of x or a probability, and then of the parameters


@dataclass(frozen=True)
class Parameter:
    name: str
    example: float
    positive: bool = True
    whole: bool = False
    upper: float = np.inf
    has_unit: bool = False  # that of the values


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """The functions take values inside the domain, and whole ones if it is discrete."""

    name: str
    words: str  # its name inside a sentence
    parameters: tuple[Parameter, ...]
    domain: Domain
    log_density: Function
    cdf: Function  # P(X <= x)
    sf: Function  # P(X > x), which keeps its digits far out in the tail
    quantile: Function
    draw: Function  # of a generator, a count and the parameters
    discrete: bool = False
    estimate: Callable[[Floats], Maximum] | None = None  # None if it is only for the calculator
    normal_approximation: Function | None = None  # gives a mean and a standard deviation
    special_cases: SpecialCases = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def title(self) -> str:
        return self.words if len(self.words) == 1 else self.words[0].upper() + self.words[1:]

    def density(self, x: Any, *values: float) -> Any:
        """At any x; the probability of x, if the distribution is discrete."""
        outside = (x < self.domain.lower) | (self.discrete & (x != np.floor(x)))
        with np.errstate(all="ignore"):
            density = np.exp(self.log_density(x, *values))
        return np.where(outside | np.isnan(density), 0.0, density)

    def probability(self, x: Any, *values: float, upper: bool = False) -> Any:
        """P(X <= x) at any x, or P(X > x) if `upper`."""
        x = np.floor(x) if self.discrete else x
        with np.errstate(all="ignore"):
            tail = (self.sf if upper else self.cdf)(x, *values)
        return np.where(x < self.domain.lower, float(upper), tail)


def _discrete_quantile(cdf: Function, mean: Function) -> Function:
    """The least count whose cumulative probability reaches p."""

    def quantile(p: Any, *values: float) -> Any:
        def cumulative(counts: Floats, _: Integers) -> Floats:
            return np.where(counts < 0, -1.0, cdf(np.maximum(counts, 0), *values))

        targets, guess = np.ravel(p) * (1 - 1e-14), np.full(np.size(p), np.ceil(mean(*values)))
        step = np.ceil(np.sqrt(guess + 1))
        return invert_increasing(cumulative, targets, guess, step, whole=True).reshape(np.shape(p))

    return quantile


def _power_cdf(x: Any, shape: float, location: float, scale: float) -> Any:
    size = np.abs(x - location) / scale
    # With a large shape the power underflows over most of the flat top, where the area is just a rectangle.
    flat = 0.5 - 0.5 * size / np.exp(_gammaln(1 + 1 / shape))
    tail = np.where(size**shape < 1e-100, flat, 0.5 * _gammaincc(1 / shape, size**shape))
    return np.where(x < location, tail, 1 - tail)


def _power_quantile(p: Any, shape: float, location: float, scale: float) -> Any:
    power = _gammainccinv(1 / shape, 2 * np.minimum(p, 1 - p))
    flat = np.abs(2 * p - 1) * np.exp(_gammaln(1 + 1 / shape))
    return location + scale * np.sign(p - 0.5) * np.where(power < 1e-100, flat, power ** (1 / shape))


def _gamma_log_density(x: Any, shape: float, scale: float) -> Any:
    return _xlogy(shape - 1, x / scale) - x / scale - _gammaln(shape) - np.log(scale)


def _student_log_density(z: Any, df: float) -> Any:
    return STUDENT.constant(df)[0] - (df + 1) / 2 * np.log1p(z * z / df)


def _f_log_density(x: Any, top: float, bottom: float) -> Any:
    z = top * x / bottom
    kernel = _xlogy(top / 2 - 1, z) - (top + bottom) / 2 * np.log1p(z)
    return kernel + np.log(top / bottom) - _betaln(top / 2, bottom / 2)


def _binomial_log_density(x: Any, n: float, p: float) -> Any:
    choose = -np.log1p(n) - _betaln(x + 1, n - x + 1)
    return np.where(x > n, -np.inf, choose + _xlogy(x, p) + _xlog1py(n - x, -p))


def _binomial_cdf(x: Any, n: float, p: float) -> Any:
    return np.where(x >= n, 1.0, _betaincc(x + 1, np.maximum(n - x, 1), p))


def _poisson_cdf(x: Any, mean: float) -> Any:
    return _gammaincc(x + 1, mean)


_LOCATION = Parameter("location", 0, positive=False, has_unit=True)
_SCALE = Parameter("scale", 1, has_unit=True)

NORMAL = Distribution(
    name="normal",
    words="normal",
    parameters=(Parameter("mean", 0, positive=False, has_unit=True), Parameter("sd", 1, has_unit=True)),
    domain=REAL,
    log_density=lambda x, m, s: -0.5 * ((x - m) / s) ** 2 - np.log(s) - HALF_LOG_TWO_PI,
    cdf=lambda x, m, s: _ndtr((x - m) / s),
    sf=lambda x, m, s: _ndtr((m - x) / s),
    quantile=lambda p, m, s: m + s * _ndtri(p),
    draw=lambda random, n, m, s: random.normal(m, s, n),
    estimate=estimators.normal,
)
GENERALIZED_NORMAL = Distribution(
    name="generalized-normal",
    words="generalized normal",
    special_cases=(("normal", "regular"), ("laplace", "regular")),
    parameters=(Parameter("shape", 1.5), _LOCATION, _SCALE),
    domain=REAL,
    log_density=lambda x, k, m, s: POWER.constant(k)[0] - np.log(s) - np.abs((x - m) / s) ** k,
    cdf=_power_cdf,
    sf=lambda x, k, m, s: _power_cdf(-x, k, -m, s),
    quantile=_power_quantile,
    draw=lambda random, n, k, m, s: (
        m + s * random.uniform(-1, 1, n) * random.gamma(1 + 1 / k, 1, n) ** (1 / k)
    ),
    estimate=lambda x: fit_location_scale_shape(x, POWER),
)
LAPLACE = Distribution(
    name="laplace",
    words="Laplace",
    parameters=(_LOCATION, _SCALE),
    domain=REAL,
    log_density=lambda x, m, s: -np.abs(x - m) / s - np.log(2 * s),
    cdf=lambda x, m, s: _power_cdf(x, 1.0, m, s),
    sf=lambda x, m, s: _power_cdf(-x, 1.0, -m, s),
    quantile=lambda p, m, s: m - s * np.sign(p - 0.5) * np.log(2 * np.minimum(p, 1 - p)),
    draw=lambda random, n, m, s: random.laplace(m, s, n),
    estimate=estimators.laplace,
)
STUDENT_T = Distribution(
    name="student-t",
    words="Student t",
    special_cases=(("normal", "boundary"),),
    parameters=(Parameter("df", 5), _LOCATION, _SCALE),
    domain=REAL,
    log_density=lambda x, df, m, s: _student_log_density((x - m) / s, df) - np.log(s),
    cdf=lambda x, df, m, s: _stdtr(df, (x - m) / s),
    sf=lambda x, df, m, s: _stdtr(df, (m - x) / s),
    quantile=lambda p, df, m, s: m + s * _stdtrit(df, p),
    draw=lambda random, n, df, m, s: m + s * random.standard_t(df, n),
    estimate=lambda x: fit_location_scale_shape(x, STUDENT),
)

DISTRIBUTIONS = (
    NORMAL,
    GENERALIZED_NORMAL,
    LAPLACE,
    STUDENT_T,
    Distribution(
        name="lognormal",
        words="lognormal",
        parameters=(Parameter("meanlog", 0, positive=False), Parameter("sdlog", 0.5)),
        domain=POSITIVE,
        log_density=lambda x, m, s: NORMAL.log_density(np.log(x), m, s) - np.log(x),
        cdf=lambda x, m, s: _ndtr((np.log(x) - m) / s),
        sf=lambda x, m, s: _ndtr((m - np.log(x)) / s),
        quantile=lambda p, m, s: np.exp(m + s * _ndtri(p)),
        draw=lambda random, n, m, s: random.lognormal(m, s, n),
        estimate=estimators.lognormal,
    ),
    Distribution(
        name="gamma",
        words="gamma",
        special_cases=(("exponential", "regular"),),
        parameters=(Parameter("shape", 3), _SCALE),
        domain=POSITIVE,
        log_density=_gamma_log_density,
        cdf=lambda x, k, s: _gammainc(k, x / s),
        sf=lambda x, k, s: _gammaincc(k, x / s),
        quantile=lambda p, k, s: s * _gammaincinv(k, p),
        draw=lambda random, n, k, s: random.gamma(k, s, n),
        estimate=estimators.gamma,
    ),
    Distribution(
        name="weibull",
        words="Weibull",
        special_cases=(("exponential", "regular"),),
        parameters=(Parameter("shape", 2), _SCALE),
        domain=POSITIVE,
        log_density=lambda x, k, s: np.log(k / s) + _xlogy(k - 1, x / s) - np.power(x / s, k),
        cdf=lambda x, k, s: -np.expm1(-np.power(x / s, k)),
        sf=lambda x, k, s: np.exp(-np.power(x / s, k)),
        quantile=lambda p, k, s: s * (-np.log1p(-p)) ** (1 / k),
        draw=lambda random, n, k, s: s * random.weibull(k, n),
        estimate=estimators.weibull,
    ),
    Distribution(
        name="exponential",
        words="exponential",
        parameters=(_SCALE,),
        domain=COUNTS,
        log_density=lambda x, s: -x / s - np.log(s),
        cdf=lambda x, s: -np.expm1(-x / s),
        sf=lambda x, s: np.exp(-x / s),
        quantile=lambda p, s: -s * np.log1p(-p),
        draw=lambda random, n, s: random.exponential(s, n),
        estimate=estimators.exponential,
    ),
    Distribution(
        name="poisson",
        words="Poisson",
        parameters=(Parameter("mean", 4, upper=1e15),),
        domain=COUNTS,
        log_density=lambda x, m: _xlogy(x, m) - m - _gammaln(x + 1),
        cdf=_poisson_cdf,
        sf=lambda x, m: _gammainc(x + 1, m),
        quantile=_discrete_quantile(_poisson_cdf, lambda m: m),
        draw=lambda random, n, m: random.poisson(m, n),
        discrete=True,
        estimate=estimators.poisson,
    ),
    Distribution(
        name="chi-squared",
        words="chi-squared",
        parameters=(Parameter("df", 10),),
        domain=POSITIVE,
        log_density=lambda x, df: _gamma_log_density(x, df / 2, 2.0),
        cdf=lambda x, df: _gammainc(df / 2, x / 2),
        sf=lambda x, df: _gammaincc(df / 2, x / 2),
        quantile=lambda p, df: 2 * _gammaincinv(df / 2, p),
        draw=lambda random, n, df: random.chisquare(df, n),
        normal_approximation=lambda df: (df, np.sqrt(2 * df)),
    ),
    Distribution(
        name="t",
        words="t",
        parameters=(Parameter("df", 10),),
        domain=REAL,
        log_density=_student_log_density,
        cdf=lambda x, df: _stdtr(df, x),
        sf=lambda x, df: _stdtr(df, -x),
        quantile=lambda p, df: _stdtrit(df, p),
        draw=lambda random, n, df: random.standard_t(df, n),
    ),
    Distribution(
        name="f",
        words="F",
        parameters=(Parameter("numerator df", 5), Parameter("denominator df", 20)),
        domain=POSITIVE,
        log_density=_f_log_density,
        cdf=lambda x, top, bottom: _fdtr(top, bottom, x),
        sf=lambda x, top, bottom: _fdtrc(top, bottom, x),
        quantile=lambda p, top, bottom: _fdtri(top, bottom, p),
        draw=lambda random, n, top, bottom: random.f(top, bottom, n),
    ),
    Distribution(
        name="binomial",
        words="binomial",
        parameters=(Parameter("n", 30, whole=True, upper=1e15), Parameter("p", 0.3, upper=1)),
        domain=COUNTS,
        log_density=_binomial_log_density,
        cdf=_binomial_cdf,
        sf=lambda x, n, p: np.where(x >= n, 0.0, _betainc(x + 1, np.maximum(n - x, 1), p)),
        quantile=_discrete_quantile(_binomial_cdf, lambda n, p: n * p),
        draw=lambda random, size, n, p: random.binomial(int(n), p, size),
        discrete=True,
        normal_approximation=lambda n, p: (n * p, np.sqrt(n * p * (1 - p))),
    ),
)
DISTRIBUTION_BY_NAME = {distribution.name: distribution for distribution in DISTRIBUTIONS}
FITTED = tuple(distribution for distribution in DISTRIBUTIONS if distribution.estimate)


def fitted_distribution(name: str) -> Distribution:
    names = [distribution.name for distribution in FITTED]
    if name not in names:
        hint = did_you_mean(name, names) or f" The choices are {listing(names, len(names))}."
        raise Refusal(f"There is no distribution {quoted(name)} to fit.{hint}")
    return DISTRIBUTION_BY_NAME[name]
