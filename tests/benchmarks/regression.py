"""Linear models and GLMs from a table in memory, with standard errors, beside statsmodels and glum."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from glum import GeneralizedLinearRegressor
from numpy.testing import assert_allclose

import engine
from tests.benchmarks.timing import Result, best_time

MILLION = 1_000_000


def numbers(n, width, seed=0):
    """Predictors, and a linear predictor of moderate size."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"x{index}": rng.normal(size=n) for index in range(width)})
    return frame, frame.to_numpy() @ rng.normal(0, 1 / np.sqrt(width), width), rng


def formula(frame):
    return "y ~ " + " + ".join(name for name in frame if name not in ("y", "w"))


def ours(frame, text=None, rows=False, repeats=5, **options):
    """The time and the estimates."""
    table = engine.Table.from_frame(frame)

    def work():
        result = engine.fit(
            table, engine.parse_model(text or formula(frame), **{"intervals": "wald"} | options)
        )
        if rows:
            result.rows()
        return result.parameters()

    return best_time(work, repeats)


def with_glum(frame, family, **options):
    """The time and the estimates, of the same job: a fit with its standard errors."""
    predictors = frame.drop(columns=["y", "w"], errors="ignore")

    def work():
        model = GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True, robust=False, **options)
        model.fit(predictors, frame.y, frame.get("w"), store_covariance_matrix=True)
        return np.append(model.intercept_, model.coef_)

    return best_time(work, 3)


def ordinary(n):
    frame, mean, rng = numbers(n, 20)
    return frame.assign(y=mean + rng.normal(size=n))


def logistic(n):
    frame, mean, rng = numbers(n, 20 if n > 100 else 5)
    return frame.assign(y=rng.binomial(1, 1 / (1 + np.exp(-mean))))


def counts(n):
    frame, mean, rng = numbers(n, 5)
    n_levels = min(300, n // 20)
    level = rng.integers(n_levels, size=n)
    group = pd.Categorical.from_codes(level, [f"g{index:03}" for index in range(n_levels)])
    return frame.assign(
        g=group, y=rng.poisson(np.exp(0.5 + 0.4 * mean + rng.normal(0, 0.4, n_levels)[level]))
    )


def large():
    frame = ordinary(MILLION)
    design = sm.add_constant(frame.drop(columns="y").to_numpy())

    def least_squares():
        fit = sm.OLS(frame.y.to_numpy(), design).fit()
        return fit.params, fit.bse, fit.get_influence().hat_matrix_diag

    (seconds, found), (peer, expected) = ours(frame, rows=True), best_time(least_squares, 2)
    assert_allclose([found.estimate, found.se], expected[:2], rtol=1e-8)
    yield Result("OLS, 1,000,000 x 20, with leverage", seconds, "statsmodels", peer, 8)

    frame = logistic(MILLION)
    seconds, found = ours(frame, family="binomial")
    logit, fit = best_time(lambda: sm.Logit(frame.y.to_numpy(), design).fit(disp=0), 2)
    assert_allclose([found.estimate, found.se], [fit.params, fit.bse], rtol=1e-6)
    peers = {"statsmodels": logit, "glum": with_glum(frame, "binomial")[0]}
    faster = min(peers, key=peers.get)
    yield Result("Logistic, 1,000,000 x 20", seconds, faster, peers[faster], 4)

    frame = counts(MILLION)
    (seconds, found), (peer, expected) = ours(frame, family="poisson"), with_glum(frame, "poisson")
    assert (np.abs(found.estimate - expected) < 0.2 * found.se).all()  # glum stops early
    yield Result("Poisson, 1,000,000 rows, 5 numbers and 300 levels", seconds, "glum", peer, 4)


def small(n):
    jobs = [
        ("OLS with leverage", ordinary(n), smf.ols, {}),
        ("Logistic", logistic(n), smf.logit, {"family": "binomial"}),
        ("Poisson with a category", counts(n), smf.poisson, {"family": "poisson"}),
    ]
    for name, frame, peer_model, options in jobs:

        def peer_fit(frame=frame, peer_model=peer_model, options=options):
            model = peer_model(formula(frame), frame)
            fit = model.fit(disp=0) if options else model.fit()
            return fit.params, fit.bse, options or fit.get_influence().hat_matrix_diag

        repeats = 20 if n < 1000 else 3
        seconds, found = ours(frame, rows=not options, repeats=20, **options)
        peer, expected = best_time(peer_fit, repeats)
        assert_allclose(np.sort(found.se), np.sort(expected[1]), rtol=1e-6)
        yield Result(f"{name}, {n:,} rows", seconds, "statsmodels formula", peer, 2)


def run():
    yield from large()
    yield from small(100)
    yield from small(10_000)
