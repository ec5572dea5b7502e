"""Distribution fits, other errors, custom likelihoods and simulation, beside SciPy and statsmodels."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.api import QuantReg

import engine
from engine.models.custom.templates import GROWING_SPREAD
from engine.simulation.simulator import Simulator
from engine.simulation.simulator_pages import repeats_page
from tests.benchmarks.timing import Result, best_time

# The distribution to draw from, and what SciPy's fit is told so that it fits the same parameters.
PEERS = {
    "student-t": (stats.t(4, 10, 2), {}),
    "generalized-normal": (stats.gennorm(1.5, 10, 2), {}),
    "weibull": (stats.weibull_min(1.7, 0, 3), {"floc": 0}),
    "gamma": (stats.gamma(2.5, 0, 3), {"floc": 0}),
}


def timed_fit(columns, text, repeats=3, **options):
    """With standard errors, which SciPy's fits do not give."""
    table, model = engine.Table.from_frame(pd.DataFrame(columns)), engine.parse_model(text, **options)

    def work():
        result = engine.fit(table, model)
        return result.fit, result.wald_estimates

    seconds, (fit, _) = best_time(work, repeats)
    return seconds, fit


def distributions():
    for name, (frozen, options) in PEERS.items():
        for n in (1000, 1_000_000):
            x = frozen.rvs(n, random_state=1)
            ours, fit = timed_fit({"x": x}, "x", 9 if n == 1000 else 3, distribution=name)
            theirs, values = best_time(partial(frozen.dist.fit, x, **options), 9 if n == 1000 else 1)
            assert fit.likelihood.maximum >= frozen.dist.logpdf(x, *values).sum() - 1e-6
            yield Result(f"Fit {name}, {n:,} rows", ours, "scipy.stats", theirs, 2)


def regressions():
    rng, n = np.random.default_rng(1), 1_000_000
    x = rng.normal(size=(5, n))
    y = x.sum(axis=0) + rng.standard_t(3, n)
    columns, formula = {f"x{i}": x[i] for i in range(5)} | {"y": y}, "y ~ x0 + x1 + x2 + x3 + x4"
    ours, fit = timed_fit(columns, formula, errors="laplace")
    theirs, peer = best_time(lambda: QuantReg(y, np.c_[np.ones(n), x.T]).fit(0.5), 1)
    assert np.abs(y - fit.mean.fitted).sum() <= np.abs(peer.resid).sum() + 1e-6
    yield Result("Laplace errors, 1,000,000 rows, 5 predictors", ours, "statsmodels QuantReg", theirs, 2)
    yield Result(
        "Student t errors, 1,000,000 rows, 5 predictors", timed_fit(columns, formula, errors="student-t")[0]
    )
    spread = 1 + x[0] + np.exp(0.3 * x[0]) * x[1]
    for rows in (1000, n):
        part = {"x": x[0, :rows], "y": spread[:rows]}
        seconds = timed_fit(part, GROWING_SPREAD.expression, log_density=True)[0]
        yield Result(f"Custom likelihood, 4 parameters, no starts, {rows:,} rows", seconds)


def run():
    yield from distributions()
    yield from regressions()
    seconds = best_time(lambda: repeats_page(Simulator({})))[0]
    yield Result("Repeat a straight line of 50 rows 1,000 times", seconds, target=1)
