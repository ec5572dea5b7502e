"""Coverage of generalized linear mixed models with few subjects.

    python -m tests.benchmarks.coverage_generalized_mixed [--trials N] [WORD...]

Half of the subjects are treated. Neither the treatment nor x, which varies within subjects, has an effect, so
the rate at which their 5% tests reject is what the coverage lacks of 100%.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

import engine
from tests.benchmarks.trials import covers, print_rates, read_options, seeded_by_name, simulate, table_of

COLUMNS = ("Between subjects", "Within subjects", "SD", "Between, by z")


@dataclass(frozen=True)
class Scenario:
    family: str
    subjects: int
    rows: int  # of each subject
    sd: float
    intercept: float = 0.0
    trials: int = 1
    slope_sd: float = 0.0


SCENARIOS = {
    "Yes or no, 6 subjects of 20 rows": Scenario("binomial", 6, 20, 1.0),
    "Yes or no, 30 subjects of 5 rows": Scenario("binomial", 30, 5, 1.0),
    "Out of 20 trials, 6 subjects of 4 rows": Scenario("binomial", 6, 4, 0.7, trials=20),
    "Poisson, 6 subjects of 5 rows": Scenario("poisson", 6, 5, 0.5, 2.0),
    "Poisson, 6 subjects that hardly differ": Scenario("poisson", 6, 5, 0.1, 2.0),
    "Negative binomial, 6 subjects of 6 rows": Scenario("negative-binomial", 6, 6, 0.5, 2.0),
    "Poisson with slopes, 6 subjects of 8 rows": Scenario("poisson", 6, 8, 0.5, 2.0, slope_sd=0.3),
}


def simulated(scenario, random):
    subject = np.repeat(np.arange(scenario.subjects), scenario.rows)
    x = np.tile(np.linspace(-1, 1, scenario.rows), scenario.subjects)
    own, slope = random.normal(size=(2, scenario.subjects))[:, subject]
    eta = scenario.intercept + scenario.sd * own + scenario.slope_sd * slope * x
    if scenario.family == "binomial":
        y = random.binomial(scenario.trials, expit(eta))
    else:
        y = random.poisson(
            np.exp(eta) * (1 if scenario.family == "poisson" else random.gamma(4, 1 / 4, len(x)))
        )
    return table_of({"y": y, "x": x, "treated": subject % 2, "s": subject, "m": 0 * x + scenario.trials})


def trial(random, scenario):
    """Whether each interval covers: the treatment's, x's, the SD's, and the textbook's for the treatment."""
    formula = f"y ~ treated + x + ({'1 + x' if scenario.slope_sd else '1'} | s)"
    model = engine.parse_model(formula, family=scenario.family)
    result = engine.fit(
        simulated(scenario, random), replace(model, trials="m" if scenario.trials > 1 else None)
    )
    found = result.estimates
    # With slopes, the SDs' profiles would take most of the time.
    sd = None if scenario.slope_sd else covers(*result.fit.random[0].limits(0.95)[0], scenario.sd)
    textbook = found.estimate[1] + 1.96 * found.se[1] * np.array([-1, 1])
    outcomes = *(covers(found.lower[i], found.upper[i], 0) for i in (1, 2)), sd, covers(*textbook, 0)
    return zip(COLUMNS, outcomes, strict=True)


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 400), seeded_by_name))
