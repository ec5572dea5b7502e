"""Kaplan-Meier curves, and Weibull and lognormal regression, beside R's survival package."""

import shutil
from functools import partial

import numpy as np

import engine
from engine.models.outcomes.kaplan_meier import KaplanMeier, beta_product_limits, log_rank
from tests.benchmarks.cox import ROWS, TERMS, simulated
from tests.benchmarks.timing import Result, best_time, r_lines
from tests.benchmarks.trials import table_of

PEER = f"""
library(survival)
timed <- function(work) cat(system.time(value <- work)[["elapsed"]], value, "\\n")
timed({{
  survfit(Surv(time, status) ~ I(a > 0), rows, timefix = FALSE)
  survdiff(Surv(time, status) ~ I(a > 0), rows)$chisq
}})
for (family in c("weibull", "lognormal"))
  timed(coef(survreg(Surv(time, status) ~ {TERMS}, rows, dist = family)))
"""


def curves(columns):
    times, events, groups = columns["time"], columns["status"] == 1, (columns["a"] > 0).astype(int)
    for group in (0, 1):
        KaplanMeier.of(times[groups == group], events[groups == group]).median(0.95, beta_product_limits)
    return log_rank(times, events, groups).statistic


def regression(table, family):
    model = engine.parse_model(f"time ~ {TERMS}", family=family, status="status")
    return engine.fit(table, model).estimates.estimate


def run():
    columns = simulated(tied=False)
    jobs = [
        (
            "Kaplan-Meier curves of two groups and the log-rank test",
            "survfit and survdiff",
            partial(curves, columns),
        ),
        *(
            (
                f"{family.capitalize()} regression, 5 predictors",
                "survreg",
                partial(regression, table_of(columns), family),
            )
            for family in ("weibull", "lognormal")
        ),
    ]
    answers = r_lines(PEER, columns) if shutil.which("Rscript") else []
    for index, (job, name, work) in enumerate(jobs):
        job, (seconds, found) = f"{job}, {ROWS:,} rows", best_time(work, 2)
        if not answers:
            yield Result(job, seconds)
            continue
        np.testing.assert_allclose(found, answers[index][1:], rtol=1e-4, atol=1e-6)
        yield Result(job, seconds, f"R's {name}", answers[index][0], 1)
