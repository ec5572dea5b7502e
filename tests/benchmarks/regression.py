"""Linear models and GLMs from a table in memory, with standard errors, beside statsmodels and glum."""

from dataclasses import replace

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from glum import GeneralizedLinearRegressor
from numpy.testing import assert_allclose

import engine
from engine.document import Analysis, Document
from engine.document.store import FitStore
from engine.requests import show
from engine.table.dataset import Dataset
from tests.benchmarks.timing import Result, best_time

MILLION = 1_000_000
SHAPES = (MILLION, 20), (600_000, 12), (200_000, 60)
VIEWS = ["fit", "summary", "residuals", "leverage", "summary.terms"]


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


def with_glum(frame, family, repeats=3, **options):
    """The time and the estimates, of the same job: a fit with its standard errors."""
    predictors = frame.drop(columns=["y", "w"], errors="ignore")

    def work():
        model = GeneralizedLinearRegressor(family=family, alpha=0, drop_first=True, robust=False, **options)
        model.fit(predictors, frame.y, frame.get("w"), store_covariance_matrix=True)
        return np.append(model.intercept_, model.coef_)

    return best_time(work, repeats)


def ordinary(n, width=20):
    frame, mean, rng = numbers(n, width)
    return frame.assign(y=mean + rng.normal(size=n))


def logistic(n, width=20):
    frame, mean, rng = numbers(n, width if n > 100 else 5)
    return frame.assign(y=rng.binomial(1, 1 / (1 + np.exp(-mean))))


def grouped(n, width, n_levels):
    """As `numbers`, with a category."""
    frame, mean, rng = numbers(n, width)
    level = rng.integers(n_levels, size=n)
    group = pd.Categorical.from_codes(level, [f"g{index:04}" for index in range(n_levels)])
    return frame.assign(g=group), 0.5 + 0.4 * mean + rng.normal(0, 0.4, n_levels)[level], rng


def counts(n, width=5, n_levels=300):
    frame, mean, rng = grouped(n, width, min(n_levels, n // 20))
    return frame.assign(y=rng.poisson(np.exp(mean)))


def least_squares(n, width):
    frame = ordinary(n, width)
    design = sm.add_constant(frame.drop(columns="y").to_numpy())

    def peer_fit():
        fit = sm.OLS(frame.y.to_numpy(), design).fit()
        return fit.params, fit.bse, fit.get_influence().hat_matrix_diag

    (seconds, found), (peer, expected) = ours(frame, rows=True), best_time(peer_fit, 2)
    assert_allclose([found.estimate, found.se], expected[:2], rtol=1e-8)
    return Result(f"OLS, {n:,} x {width}, with leverage", seconds, "statsmodels", peer, 10)


def beside_glum(job, frame, family, target, repeats=3):
    seconds, found = ours(frame, repeats=max(repeats, 2), family=family)
    peer, expected = with_glum(frame, family, repeats)
    assert (np.abs(found.estimate - expected) < 0.2 * found.se).all(), job  # glum stops early
    return Result(job, seconds, "glum", peer, target)


def large():
    for n, width in SHAPES:
        yield least_squares(n, width)
    for n, width in SHAPES:
        yield beside_glum(f"Logistic, {n:,} x {width}", logistic(n, width), "binomial", 6)
    yield beside_glum("Logistic, 50,000 x 500", logistic(50_000, 500), "binomial", 4, repeats=1)
    for n, width, n_levels in ((MILLION, 5, 300), (400_000, 3, 250)):
        job = f"Poisson, {n:,} rows, {width} numbers and {n_levels} levels"
        yield beside_glum(job, counts(n, width, n_levels), "poisson", 6)


def many_levels():
    job = "100,000 rows, a number and 3,000 levels"
    frame, mean, rng = grouped(100_000, 1, 3000)
    frame = frame.assign(y=mean + rng.normal(size=len(mean)))
    fitting = beside_glum(f"OLS, {job}", frame, "gaussian", 4, repeats=1)
    yield fitting
    analysis = Analysis("Model", engine.parse_model(formula(frame)))
    document = Document(Dataset.from_table("rows", engine.Table.from_frame(frame)), (analysis,))

    def views():
        store = FitStore()
        return [show(replace(document, view=view), True, store).view for view in VIEWS]

    seconds, shown = best_time(views, 2)
    assert shown == VIEWS
    yield replace(fitting, job="The same, with five of its views", ours=seconds)
    yield beside_glum(f"Poisson, {job}", counts(100_000, 1, 3000), "poisson", 4, repeats=1)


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
    yield from many_levels()
    yield from small(100)
    yield from small(10_000)
