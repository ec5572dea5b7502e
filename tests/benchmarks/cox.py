"""Cox regression beside R's coxph, with standard errors and concordance, which coxph always computes."""

import shutil
from functools import partial

import numpy as np

import engine
from tests.benchmarks.timing import Result, best_time, r_lines
from tests.benchmarks.trials import table_of

ROWS = 500_000
TERMS = "a + b + c + d + e"
PEER = f"""
library(survival)
seconds <- min(replicate(2, system.time(fit <<- coxph(Surv(time, status) ~ {TERMS}, rows))[["elapsed"]]))
cat(seconds, coef(fit), sqrt(diag(vcov(fit))))
"""


def simulated(tied):
    random = np.random.default_rng(0)
    x = random.normal(size=(5, ROWS))
    event, end = random.exponential(np.exp([0.5, -0.3, 0.2, 0.1, 0] @ x)), random.exponential(2.5, ROWS)
    time = np.ceil(10 * np.minimum(event, end)) if tied else np.minimum(event, end)
    return dict(zip("abcde", x, strict=True)) | {"time": time, "status": 1.0 * (event <= end)}


def ours(table):
    result = engine.fit(table, engine.parse_model(f"time ~ {TERMS}", family="cox", status="status"))
    return result.estimates, result.fit.concordance


def run():
    for tied in (False, True):
        columns = simulated(tied)
        seconds, (found, _) = best_time(partial(ours, table_of(columns)), 3)
        job = f"Cox, {ROWS:,} rows and 5 predictors, {'heavy' if tied else 'no'} ties"
        if not shutil.which("Rscript"):
            yield Result(job, seconds)
            continue
        theirs = r_lines(PEER, columns)[0]
        np.testing.assert_allclose([*found.estimate, *found.se], theirs[1:], rtol=1e-4, atol=1e-6)
        yield Result(job, seconds, "R's coxph", float(theirs[0]), 4)
