"""A logistic model with a random intercept, beside R's glmmTMB where that is installed."""

import numpy as np
import pandas as pd
from scipy.special import expit

import engine
from tests.benchmarks.timing import Result, best_time, r_time
from tests.engine.helpers import table

FORMULA = "y ~ x1 + x2 + x3 + (1 | g)"


def outcomes(n=100_000, n_groups=2000):
    random = np.random.default_rng(0)
    x, g = random.normal(size=(3, n)), random.integers(n_groups, size=n)
    y = random.binomial(1, expit(-0.5 + np.array([0.5, -0.3, 0.1]) @ x + random.normal(size=n_groups)[g]))
    return pd.DataFrame({"y": y, "x1": x[0], "x2": x[1], "x3": x[2], "g": g})


def run():
    frame = outcomes()
    data, model = table(frame), engine.parse_model(FORMULA, family="binomial")
    ours = best_time(lambda: engine.fit(data, model).estimates, 3)[0]
    peer = r_time(frame, "library(glmmTMB)", f"summary(glmmTMB({FORMULA}, rows, binomial))")
    yield Result("Logistic mixed model, 100,000 rows, 2,000 groups", ours, "glmmTMB", peer, peer and 8)
