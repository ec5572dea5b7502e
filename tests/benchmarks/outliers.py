"""How often the outlier test flags clean data, and finds outliers of 8 SDs, at a false discovery rate of 1%.

    python -m tests.benchmarks.outliers [--trials N]

There are five clean data sets for each trial.
"""

import argparse

import numpy as np
import pandas as pd

from engine.models.curves.spec import CurveModel
from tests.engine.curves.test_outliers import DECAY, decay, flagged
from tests.engine.curves.test_separate import FOUR, sigmoid

SD, SIZE = 3.0, 8


def logistic(n, random, sd):
    x = np.geomspace(0.003, 30, n)
    return pd.DataFrame({"x": x, "y": random.normal(sigmoid(x, 5, 100, 0.3, 1.2), sd)})


CASES = [
    *(("Decay to a plateau", DECAY, decay, n) for n in (12, 24, 40)),
    ("Four-parameter logistic", CurveModel(formula=FOUR), logistic, 12),
]


def outcome(model, frame, count, random):
    """The share of the outliers that is found; or, with none, whether any row is flagged."""
    rows = random.choice(len(frame), count, replace=False)
    frame.loc[rows, "y"] += SIZE * SD * random.choice([-1, 1], count)
    found = flagged(frame, model)
    return np.isin(rows, found).mean() if count else bool(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials, random = parser.parse_args().trials, np.random.default_rng(0)
    print(
        f"| Curve | Rows | Clean sets with a flag | Found, of one outlier | Found, of two |\n{'| --- ' * 5}|"
    )
    for name, model, rows, n in CASES:
        clean, one, two = (
            np.mean([outcome(model, rows(n, random, SD), count, random) for _ in range(sets)])
            for count, sets in enumerate((5 * trials, trials, trials))
        )
        print(f"| {name} | {n} | {clean:.1%} | {one:.0%} | {two:.0%} |", flush=True)


if __name__ == "__main__":
    main()
