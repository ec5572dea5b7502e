"""Ordered and unordered categories with standard errors, beside R's clm and multinom where installed."""

import numpy as np
import pandas as pd

import engine
from tests.benchmarks.timing import Result, best_time, r_time
from tests.engine.helpers import table

FORMULA = "y ~ x1 + x2 + x3 + x4 + x5"
# The family, its rows, R's package and call, and how many times quicker ours must be.
CASES = (
    ("ordinal", 500_000, "ordinal", "clm", "", 4),
    ("multinomial", 100_000, "nnet", "multinom", ", Hess = TRUE, trace = FALSE", 4),
)


def ratings(n):
    random = np.random.default_rng(0)
    x = random.normal(size=(5, n))
    latent = np.array([0.5, -0.3, 0.1, 0.8, 0]) @ x + random.logistic(size=n)
    columns = {f"x{index + 1}": values for index, values in enumerate(x)}
    return pd.DataFrame({"y": np.searchsorted([-1.5, -0.4, 0.5, 1.6], latent), **columns})


def run():
    for family, n, package, function, options, goal in CASES:
        frame = ratings(n)
        data, model = table(frame), engine.parse_model(FORMULA, family=family)
        ours = best_time(lambda data=data, model=model: engine.fit(data, model).estimates, 3)[0]
        call = f"summary({function}({FORMULA}, data = rows{options}))"
        peer = r_time(frame, f"library({package}); rows$y <- factor(rows$y)", call)
        title = f"{family.capitalize()}, 5 levels, {n:,} rows, 5 predictors"
        yield Result(title, ours, function, peer, peer and goal)
