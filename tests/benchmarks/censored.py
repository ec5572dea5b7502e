"""A linear model with censored responses, with standard errors, beside R's survreg where installed."""

import numpy as np
import pandas as pd

import engine
from engine.models.censoring import censored_column
from tests.benchmarks.timing import Result, best_time, r_time
from tests.engine.helpers import table

ROWS = 500_000
TERMS = "a + b + c + d + e"


def run():
    random = np.random.default_rng(0)
    x = random.normal(size=(5, ROWS))
    y = np.maximum(random.normal([0.5, -0.3, 0.1, 0.8, 0] @ x), -0.7)
    frame = pd.DataFrame(dict(zip("abcde", x, strict=True)))
    data = table(frame).with_column(censored_column("y", y, -0.7, np.inf))
    ours = best_time(lambda: engine.fit(data, engine.parse_model(f"y ~ {TERMS}")).estimates, 3)[0]
    call = f"survreg(Surv(y, y > -0.7, type = 'left') ~ {TERMS}, rows, dist = 'gaussian')"
    peer = r_time(frame.assign(y=y), "library(survival)", call)
    yield Result(f"Line, 31% censored, {ROWS:,} rows, 5 predictors", ours, "survreg", peer)
