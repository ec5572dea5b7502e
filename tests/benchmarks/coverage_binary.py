"""Firth's fit and the area under the ROC curve, with few events:

python -m tests.benchmarks.coverage_binary [--trials N] [WORD...]
"""

import numpy as np
import pandas as pd
from scipy.special import expit

import engine
from tests.benchmarks.trials import print_rates, read_options, simulate
from tests.engine.helpers import table

NEW_ROWS = 4000  # on which a fit's true area is taken
# The rows, the intercept, and the slopes. The first predictor is 0 or 1, and the others are normal.
SCENARIOS = {
    "20 rows, 2 strong predictors": (20, -1.5, [3, 2]),
    "40 rows, a strong yes/no predictor": (40, -3.5, [3, 0]),
    "100 rows, 4 predictors": (100, -3.3, [1, 0.7, 0, 0]),
    "100 rows, one nearly perfect predictor": (100, -7.0, [0, 3.5]),
    "60 rows, 5 predictors with no effect": (60, -1.0, [0] * 5),
    "60 rows, 6 predictors": (60, -1.5, [1, 1, 0, 0, 0, 0]),
}
COLUMNS = "Events", "Separated", "Firth's intervals", "Test", "Mean probability", "Corrected AUC", "AUC"


def draw(random, n, intercept, slopes):
    x = np.column_stack([np.arange(n) % 2, random.normal(size=(n, len(slopes) - 1))])
    chances = expit(intercept + x @ slopes)
    return pd.DataFrame(x).add_prefix("x").assign(y=(random.random(n) < chances).astype(float)), chances


def area(scores, y):
    return np.mean(scores[y == 1, None] > scores[y == 0])


def trial(random, n, intercept, slopes):
    frame, chances = draw(random, n, intercept, slopes)
    if not frame.y.any():
        return ()
    formula = f"y ~ {' + '.join(frame.columns[:-1])}"
    plain, firth = (
        engine.fit(table(frame), engine.parse_model(formula, family="binomial", **method))
        for method in ({}, {"method": "firth"})
    )
    found, (new, _) = firth.estimates, draw(random, NEW_ROWS, intercept, slopes)
    true_area = area(firth.fit.mean.surface.predictor(table(new)), new.y.values)
    outcomes = [
        frame.y.mean(),
        plain.fit.separated,
        np.mean((found.lower[1:] <= slopes) & (slopes <= found.upper[1:])),
        found.p[-1] < 0.05 if slopes[-1] == 0 else np.nan,
        firth.fit.mean.fitted.mean() / chances.mean(),
        *(each.lower <= true_area <= each.upper for each in (firth.roc.corrected_area, firth.roc.area)),
    ]
    return zip(COLUMNS, outcomes, strict=True)


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 300)))
