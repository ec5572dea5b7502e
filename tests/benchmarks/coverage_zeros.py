"""Coverage of zero-inflated models with few rows.

    python -m tests.benchmarks.coverage_zeros [--trials N] [WORD...]

An estimate that has no finite value counts by the limits that it is given, and as covering if it has none.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

import engine
from engine.inference.comparison import compare_alike
from engine.models.fitting import fit_model
from engine.models.outcomes.zero_inflated.fitting import ZINB, ZIP, without_inflation
from tests.benchmarks.trials import print_rates, read_options, seeded_by_name, simulate, table_of

INTERCEPT, SLOPE = 1.3, 0.4
COLUMNS = ("Slope", "Zeros", "Mean", "New", "Test")


@dataclass(frozen=True)
class Scenario:
    rows: int
    theta: float = np.inf
    logit: float = -0.8  # of an extra zero
    zeros: str | None = None  # z has no effect


SCENARIOS = {
    "Poisson, 20 rows": Scenario(20),
    "Poisson, zeros by z, 30 rows": Scenario(30, zeros="z"),
    "Poisson, no extra zeros, 30 rows": Scenario(30, logit=-np.inf),
    "Negative binomial, 25 rows": Scenario(25, 3.0),
    "Negative binomial, zeros by z, 50 rows": Scenario(50, 3.0, zeros="z"),
}


def trial(random, scenario):
    """Whether the slope, the last term of the zeros, the mean and a new count are covered; and the test."""
    x, z = np.append(np.linspace(-1, 1, scenario.rows), 0.5), random.normal(size=scenario.rows + 1)
    means, poisson = np.exp(INTERCEPT + SLOPE * x), np.isinf(scenario.theta)
    y = random.poisson(means if poisson else random.gamma(scenario.theta, means / scenario.theta))
    y *= random.random(len(x)) >= expit(scenario.logit)
    rows = table_of({"y": y, "x": x, "z": z})
    model = engine.parse_model("y ~ x", family=ZIP if poisson else ZINB, zeros=scenario.zeros)
    result = engine.fit(used := rows.take(slice(-1)), model)
    found, new = result.estimates, result.predictions(rows.take(slice(-1, None)))
    checks = [
        (found.lower[1], found.upper[1], SLOPE),
        (found.lower[-1], found.upper[-1], 0.0 if scenario.zeros else scenario.logit),
        (new.lower[0], new.upper[0], means[-1] * expit(-scenario.logit)),
        (new.predict_lower[0], new.predict_upper[0], y[-1]),
    ]
    rejects = np.nan
    if np.isinf(scenario.logit):
        rejects = (
            compare_alike(result.fit, fit_model(used, without_inflation(model))).test.p_calibrated < 0.05
        )
    outcomes = *(not (truth < lower or truth > upper) for lower, upper, truth in checks), rejects
    return zip(COLUMNS, outcomes, strict=True)


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 1000), seeded_by_name))
