"""Coverage with few rows, of which many are censored.

    python -m tests.benchmarks.coverage_censored [--trials N] [WORD...]

A fit that is refused is left out. The peer is the Wald z interval, which is what R's survreg gives.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

import engine
from engine.arrays import Floats
from engine.inference.result import Result
from engine.models.censoring import censored_column
from tests.benchmarks.trials import print_rates, read_options, seeded_by_name, simulate, table_of

NEW_X = 0.7
COLUMNS = ("First", "Second", "Mean", "New", "First, by z", "Second, by z", "Refused")


@dataclass(frozen=True)
class Scenario:
    text: str
    rows: int
    mean: Callable[[Floats], Floats]
    truth: tuple[float, float]
    limit: float  # the errors have a standard deviation of 1
    distribution: str | None = None


SCENARIOS = {
    "Line, 12 rows, 30% censored": Scenario("y ~ x", 12, lambda x: 3 * x, (0, 3), 0.75),
    "Line, 20 rows, 60% censored": Scenario("y ~ x", 20, lambda x: 3 * x, (0, 3), 1.87),
    "Line with no slope, 20 rows, 60% censored": Scenario("y ~ x", 20, lambda x: 0 * x, (0, 0), 0.25),
    "Decay, 14 rows, 45% censored": Scenario(
        "y = a*exp(-k*x)", 14, lambda x: 20 * np.exp(-3 * x), (20, 3), 4
    ),
    "Normal, 15 rows, 60% censored": Scenario("y", 15, lambda x: 0 * x, (0, 1), 0.25, "normal"),
}


def covered(found, truth):
    return ~((truth < found.lower) | (truth > found.upper))


def trial(random, scenario):
    """Whether the two parameters, the mean and a new value are covered; and the parameters by the peer."""
    x = np.linspace(0, 1, scenario.rows)
    y = censored_column("y", random.normal(scenario.mean(x)), scenario.limit, np.inf)
    options = {"distribution": scenario.distribution} if scenario.distribution else {}
    try:
        result = engine.fit(table_of({"x": x}).with_column(y), engine.parse_model(scenario.text, **options))
    except engine.Refusal:
        return [("Refused", True)]
    peer = Result(replace(result.fit, model=replace(result.fit.model, intervals="z"))).estimates
    at_new = [np.nan] * 2
    if result.fit.mean:
        new, mean = result.predictions(table_of({"x": [NEW_X]})), scenario.mean(NEW_X)
        at_new = [*covered(new, mean), new.predict_lower[0] <= random.normal(mean) <= new.predict_upper[0]]
    outcomes = *covered(result.estimates, scenario.truth), *at_new, *covered(peer, scenario.truth), False
    return zip(COLUMNS, outcomes, strict=True)


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 400), seeded_by_name))
