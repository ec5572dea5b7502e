"""Coverage with few rows, of which many are censored.

    python -m tests.benchmarks.coverage_censored [--trials N] [WORD...]

A fit that is refused is left out. The peer is the Wald z interval, which is what R's survreg gives.
"""

import argparse
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

import engine
from engine.arrays import Floats
from engine.inference.result import Result
from engine.models.censoring import censored_column
from tests.benchmarks.coverage import table_of

NEW_X = 0.7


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


def trial(scenario, random):
    """Whether the two parameters, the mean and a new value are covered; and the parameters by the peer."""
    x = np.linspace(0, 1, scenario.rows)
    y = censored_column("y", random.normal(scenario.mean(x)), scenario.limit, np.inf)
    options = {"distribution": scenario.distribution} if scenario.distribution else {}
    result = engine.fit(table_of({"x": x}).with_column(y), engine.parse_model(scenario.text, **options))
    peer = Result(replace(result.fit, model=replace(result.fit.model, intervals="z"))).estimates
    at_new = [np.nan] * 2
    if result.fit.mean:
        new, mean = result.predictions(table_of({"x": [NEW_X]})), scenario.mean(NEW_X)
        at_new = [*covered(new, mean), new.predict_lower[0] <= random.normal(mean) <= new.predict_upper[0]]
    return *covered(result.estimates, scenario.truth), *at_new, *covered(peer, scenario.truth)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--trials", type=int, default=400)
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    print(f"{'':44}  first second   mean    new  z first second refused")
    for name, scenario in SCENARIOS.items():
        if all(word in name for word in arguments.words):
            random, trials = np.random.default_rng(zlib.crc32(name.encode())), []
            for _ in range(arguments.trials):
                with suppress(engine.Refusal):
                    trials.append(trial(scenario, random))
            shares = [*np.mean(trials, axis=0), 1 - len(trials) / arguments.trials]
            print(f"{name:44}", *(f"{100 * share:6.1f}" for share in shares), flush=True)


if __name__ == "__main__":
    main()
