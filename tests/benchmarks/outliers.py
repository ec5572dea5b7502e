"""How often the outlier test flags clean data, and finds outliers of 8 SDs, at a false discovery rate of 1%.

    python -m tests.benchmarks.outliers [--trials N] [WORD...]

There are five clean data sets for each trial.
"""

import numpy as np
import pandas as pd

from engine.models.curves.spec import CurveModel
from tests.benchmarks.trials import chosen, print_rates, read_options
from tests.engine.curves.test_outliers import DECAY, decay, flagged
from tests.engine.curves.test_separate import FOUR, sigmoid

SD, SIZE = 3.0, 8


def logistic(n, random, sd):
    x = np.geomspace(0.003, 30, n)
    return pd.DataFrame({"x": x, "y": random.normal(sigmoid(x, 5, 100, 0.3, 1.2), sd)})


CASES = {
    **{f"Decay to a plateau, {n} rows": (DECAY, decay, n) for n in (12, 24, 40)},
    "Four-parameter logistic, 12 rows": (CurveModel(formula=FOUR), logistic, 12),
}
COLUMNS = ("Clean sets with a flag", "Found, of one outlier", "Found, of two")


def outcome(model, frame, count, random):
    """The share of the outliers that is found; or, with none, whether any row is flagged."""
    rows = random.choice(len(frame), count, replace=False)
    frame.loc[rows, "y"] += SIZE * SD * random.choice([-1, 1], count)
    found = flagged(frame, model)
    return np.isin(rows, found).mean() if count else bool(found)


def rates(random, trials, model, rows, n):
    return {
        column: np.mean([outcome(model, rows(n, random, SD), count, random) for _ in range(sets)])
        for count, (column, sets) in enumerate(zip(COLUMNS, (5 * trials, trials, trials), strict=True))
    }


if __name__ == "__main__":
    options, random = read_options(__doc__, 100), np.random.default_rng(0)
    found = ((name, rates(random, options.trials, *case)) for name, case in chosen(CASES, options))
    print_rates(COLUMNS, found)
