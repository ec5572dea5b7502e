"""Errors in both variables, with standard errors and no start values."""

import numpy as np

import engine
from engine.models.errors_in_x.agreement import MOST_RANKED_ROWS, passing_bablok
from engine.models.fitting import fit_model
from tests.benchmarks.timing import Result, best_time
from tests.engine.helpers import table

ROWS = 1_000_000
MODELS = {
    "Deming": engine.parse_model("y ~ x", sd_ratio=1.0),
    "Weighted Deming": engine.parse_model("y ~ x", sd_ratio=1.0, proportional=True),
    "York": engine.parse_model("y ~ x", x_sd="sd", y_sd="sd"),
    "Saturation curve": engine.parse_model("rate = a*x/(b + x)", x_sd="sd", y_sd="sd"),
}


def run():
    random = np.random.default_rng(0)
    true, sd = random.uniform(1, 10, ROWS), random.uniform(0.05, 0.15, ROWS)
    x, y, rate = random.normal([true, true, 20 * true / (3 + true)], sd)
    rows = table(x=x, y=y, rate=rate, sd=sd)
    for name, model in MODELS.items():
        yield Result(f"{name}, {ROWS:,} rows", best_time(lambda model=model: fit_model(rows, model), 2)[0])
    ranked = best_time(lambda: passing_bablok(x[:MOST_RANKED_ROWS], y[:MOST_RANKED_ROWS], 0.95), 2)[0]
    yield Result(f"Passing-Bablok, {MOST_RANKED_ROWS:,} rows", ranked)
