"""Curves with no start values, beside peers that are given good ones.

NIST's problems are read from the folder that FITWRIGHT_REFERENCE names, and are skipped without it.
"""

import json
import os
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import lmfit
import numpy as np
from scipy.optimize import curve_fit

import engine
from engine.models.curves.fitting import fit_curve
from engine.models.curves.suggestions import suggest
from engine.table.table import Column, Table
from tests.benchmarks.curve_equations import UNSEEN
from tests.benchmarks.curve_trials import trials
from tests.benchmarks.timing import Result, best_time

EQUATION = "y = bottom + (top - bottom)/(1 + (ec50/x)^hill)"
TRUTH = {"bottom": 5.0, "top": 95.0, "ec50": 2.0, "hill": 1.3}
GOOD_STARTS = {"bottom": 0.5, "top": 100.0, "ec50": 1.5, "hill": 1.0}


def logistic(x, bottom, top, ec50, hill):
    return bottom + (top - bottom) / (1 + (ec50 / x) ** hill)


def doses(n):
    random = np.random.default_rng(n)
    x = 10 ** random.uniform(-2, 2.5, n)
    y = logistic(x, **TRUTH) + random.normal(0, 3, n)
    return x, y, Table.of([Column.of_numbers("x", x), Column.of_numbers("y", y)])


def estimates(table, equation=EQUATION, intervals="wald"):
    return engine.fit(table, engine.parse_model(equation, intervals=intervals)).parameters()


def million_rows():
    x, y, table = doses(1_000_000)
    ours, found = best_time(partial(estimates, table))
    peer, (values, covariance) = best_time(partial(curve_fit, logistic, x, y, list(GOOD_STARTS.values())), 3)
    np.testing.assert_allclose(found["estimate"], values, rtol=1e-5)
    np.testing.assert_allclose(found["se"], np.sqrt(covariance.diagonal()), rtol=1e-3)
    return Result(
        "Four-parameter logistic, 1,000,000 rows, no starts", ours, "curve_fit with starts", peer, 2
    )


def few_rows(n):
    x, y, table = doses(n)
    ours, found = best_time(partial(estimates, table), 30)
    peer, result = best_time(partial(lmfit.Model(logistic).fit, y, x=x, **GOOD_STARTS), 30)
    np.testing.assert_allclose(found["estimate"], list(result.best_values.values()), rtol=1e-4)
    return Result(f"Four-parameter logistic, {n:,} rows, no starts", ours, "lmfit with starts", peer, 1)


def profiles():
    x, y, table = doses(1000)
    ours, found = best_time(partial(estimates, table, intervals="profile"))
    result = lmfit.Model(logistic).fit(y, x=x, **GOOD_STARTS)
    peer, limits = best_time(partial(result.conf_interval, sigmas=[0.95]), 3)
    np.testing.assert_allclose(found["lower"], [limits[name][0][1] for name in TRUTH], rtol=1e-3)
    np.testing.assert_allclose(found["upper"], [limits[name][-1][1] for name in TRUTH], rtol=1e-3)
    return Result("Profile intervals, 1,000-row curve", ours, "lmfit conf_interval", peer, 5)


def suggestions(n):
    table = doses(n)[2]
    fit = fit_curve(table, engine.parse_model(EQUATION))
    seconds, ranked = best_time(partial(suggest, table, fit, "x"), 1)
    assert ranked[0].curve.topic == "Dose-response"
    return Result(f"Suggest a curve, {n:,} rows", seconds)


def nist(folder):
    times = []
    for case in json.loads((folder / "cases.json").read_text(encoding="utf-8")):
        table, model = engine.read_table(folder / case["args"][1]), engine.parse_model(case["args"][2])
        seconds, fit = best_time(partial(fit_curve, table, model), 2)
        assert fit.likelihood.deviance <= case["at_most"]["deviance"], case["id"]
        times.append(seconds)
    yield Result("NIST curves with no starts, median", statistics.median(times), target=0.15)
    yield Result("NIST curves with no starts, slowest", max(times), target=2)


def run() -> Iterator[Result]:
    yield million_rows()
    yield from map(few_rows, (100, 10_000))
    yield profiles()
    yield from map(suggestions, (100, 10_000, 1_000_000))
    if folder := os.environ.get("FITWRIGHT_REFERENCE"):
        yield from nist(Path(folder, "nist-no-start"))
    missed = sum(not trial.solved() for trial in trials(UNSEEN, 200))
    yield Result(
        f"Optimum missed in 200 trials of {len(UNSEEN)} typed equations", missed, target=4, unit="trials"
    )
