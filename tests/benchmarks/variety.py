"""Linear models and GLMs on awkward tables, beside the faster of glum and statsmodels where both apply."""

import tracemalloc
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf

from tests.benchmarks.regression import MILLION, counts, formula, logistic, numbers, ordinary, ours, with_glum
from tests.benchmarks.timing import Result, best_time

N = 500_000


def chances(frame, predictor, rng):
    return frame.assign(y=rng.binomial(1, 1 / (1 + np.exp(-predictor))))


def glum_jobs():
    """The name, the table, our options, and glum's family and options."""
    frame, mean, rng = numbers(N, 10, seed=5)
    binomial = {"family": "binomial"}, "binomial", {}
    yield "Logistic, sorted by the response", chances(frame, mean, rng).sort_values("y"), *binomial
    yield "Logistic, one event in 2,000", chances(frame, mean - 8, rng), *binomial
    yield "Logistic, weights", chances(frame, mean, rng).assign(w=rng.integers(1, 9, N) * 1.0), *binomial
    alike = frame.add(10 * frame.x0, axis=0)
    yield "Logistic, correlations of 0.99", chances(alike, mean, rng), *binomial
    share = 1 / np.arange(1, 201) ** 1.6
    level = rng.choice(200, N, p=share / share.sum())
    rare = frame.assign(g=pd.Categorical(level), y=rng.poisson(np.exp(1 + 0.3 * mean + np.sin(level) / 3)))
    yield "Poisson, 200 levels, most rare", rare, {"family": "poisson"}, "poisson", {}
    amounts = frame.assign(y=rng.gamma(3, np.exp(0.4 * mean)))
    yield "Gamma", amounts, {"family": "gamma"}, "gamma", {"link": "log"}
    amounts = frame.assign(y=rng.wald(np.exp(0.3 * mean), 4))
    options = {"family": "inverse-gaussian", "link": "log"}
    yield "Inverse Gaussian, log link", amounts, options, "inverse.gaussian", {"link": "log"}
    yield "Gaussian, log link", amounts, {"family": "gaussian", "link": "log"}, "normal", {"link": "log"}
    options = {"family": "binomial", "link": "cloglog"}
    yield "Binomial, cloglog link", chances(frame, mean, rng), options, "binomial", {"link": "cloglog"}


def statsmodels_jobs():
    """The name, the table, the formula, our options, and a fit by statsmodels."""
    frame, mean, rng = numbers(N, 10, seed=7)
    line = frame.assign(y=mean + rng.normal(size=N))
    yield "OLS, 1% of cells missing", line.mask(rng.random(line.shape) < 0.01), None, {}, _least_squares
    scaled = line.assign(x0=2000 + line.x0, x1=1e6 * line.x1, x2=line.x3 + 1e-4 * line.x2)
    yield "OLS, badly scaled and nearly collinear", scaled, None, {}, _least_squares
    groups = line.assign(g=pd.Categorical(rng.integers(8, size=N)), h=pd.Categorical(rng.integers(6, size=N)))
    yield "OLS, interactions", groups, "y ~ g*h + g*x0 + x1*x2", {}, _least_squares
    yield "OLS, HC3", line, None, {"covariance": "hc3"}, lambda *job: smf.ols(*job).fit(cov_type="HC3")
    wide, wide_mean, _ = numbers(50_000, 500, seed=8)
    yield "OLS, 50,000 x 500", wide.assign(y=wide_mean + rng.normal(size=50_000)), None, {}, _from_arrays
    options = {"family": "binomial", "link": "probit"}
    yield "Probit", chances(frame, mean, rng), None, options, lambda *job: smf.probit(*job).fit(disp=0)
    spread = frame.assign(y=rng.poisson(np.exp(1 + 0.4 * mean) * rng.gamma(2, 0.5, N)))
    yield "Negative binomial", spread, None, {"family": "negative-binomial"}, _negative_binomial
    yield "Quasi-Poisson", spread, None, {"family": "quasipoisson"}, _quasi_poisson
    split = chances(frame, mean, rng)
    split = split.assign(flag=split.y * (rng.random(N) < 0.01))
    yield "Logistic with separation", split, None, {"family": "binomial"}, _logit


def _least_squares(text, frame):
    return smf.ols(text, frame).fit()


def _from_arrays(_, frame):
    return sm.OLS(frame.y, sm.add_constant(frame.drop(columns="y"))).fit()


def _negative_binomial(text, frame):
    return smf.negativebinomial(text, frame).fit(method="newton", disp=0)


def _quasi_poisson(text, frame):
    return smf.glm(text, frame, family=sm.families.Poisson()).fit(scale="X2")


def _logit(text, frame):
    return smf.logit(text, frame).fit(disp=0)


def cost(frame, options):
    """The time of a fit, and the most memory that it allocates, its copy of the table included."""
    seconds, _ = ours(frame, repeats=2, **options)
    tracemalloc.start()
    ours(frame, repeats=1, **options)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return np.array([seconds, peak])


def growth():
    for name, make, options in (
        ("OLS", ordinary, {"rows": True}),
        ("Logistic", logistic, {"family": "binomial"}),
        ("Poisson", counts, {"family": "poisson"}),
    ):
        short, long = (cost(make(n), options) for n in (MILLION, 10 * MILLION))
        for what, factor in zip(("time", "memory"), long / short, strict=True):
            yield Result(
                f"{name}: {what} at 10,000,000 rows over that at 1,000,000",
                float(factor),
                target=13,
                unit="x",
            )


def run():
    warnings.simplefilter("ignore")  # the peers'
    for name, frame, options, family, peer_options in glum_jobs():
        (seconds, found), (peer, expected) = (
            ours(frame, repeats=3, **options),
            with_glum(frame, family, **peer_options),
        )
        assert (np.abs(found.estimate - expected) < found.se).mean() > 0.9, name  # glum stops early
        yield Result(name, seconds, "glum", peer, 2)
    for name, frame, text, options, peer_fit in statsmodels_jobs():
        seconds, found = ours(frame, text, repeats=3, **options)
        peer, expected = best_time(lambda: peer_fit(text or formula(frame), frame).params, 1)  # noqa: B023
        slope = found.set_index("name").loc["x1"]
        assert abs(slope.estimate - expected["x1"]) < 1e-3 * slope.se, name
        yield Result(name, seconds, "statsmodels", peer, 2)
    yield from growth()
