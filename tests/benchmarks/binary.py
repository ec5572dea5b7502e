"""Firth's fit beside R's brglm2, and the area under the ROC curve beside pROC, where those are installed."""

import numpy as np
import pandas as pd
from scipy.special import expit

import engine
from engine.inference.classification.roc import Roc
from tests.benchmarks.timing import Result, best_time, r_time
from tests.engine.helpers import table

FIRTH = 'summary(glm(y ~ ., binomial, rows, method = "brglmFit"))'
AREA = "ci.auc(roc(rows$y, rows$x0, quiet = TRUE))"


def outcomes(n, width):
    random = np.random.default_rng(0)
    x = random.normal(size=(n, width))
    return pd.DataFrame(x).add_prefix("x").assign(y=random.binomial(1, expit(x[:, 0] - 3)))


def posed(frame, **options):
    formula = f"y ~ {' + '.join(frame.columns[:-1])}"
    return table(frame), engine.parse_model(formula, family="binomial", **options)


def firth(n, width):
    frame = outcomes(n, width)
    job = posed(frame, method="firth", intervals="wald")
    ours = best_time(lambda: engine.fit(*job).estimates, 3)[0]
    return Result(
        f"Firth's fit, {n:,} rows, {width} predictors",
        ours,
        "brglm2",
        r_time(frame, "library(brglm2)", FIRTH),
    )


def run():
    yield from (firth(200, 5), firth(2000, 40), firth(100_000, 5))
    job = posed(outcomes(200, 5), method="firth")
    yield Result("Firth's profile intervals, 200 rows", best_time(lambda: engine.fit(*job).estimates, 3)[0])
    frame = outcomes(1_000_000, 1)
    result = engine.fit(*posed(frame))
    ours = best_time(lambda: Roc(result.fit).corrected_area, 3)[0]
    yield Result(
        "AUC with its interval, 1,000,000 rows",
        ours,
        "pROC",
        r_time(frame, "suppressMessages(library(pROC))", AREA),
    )
    yield Result("A new threshold, 1,000,000 rows", best_time(lambda: result.roc.classify(0.1), 3)[0])
