"""How often Kaplan-Meier limits and Weibull and lognormal intervals cover, and their tests reject.

python -m tests.benchmarks.coverage_survival [--trials N] [WORD...]
"""

from argparse import Namespace

import numpy as np

import engine
from engine.models.outcomes.kaplan_meier import KaplanMeier, beta_product_limits, log_limits, log_rank
from engine.models.outcomes.survival.fitting import ERRORS
from engine.models.outcomes.survival.report.predictions import survival_limits
from engine.models.outcomes.survival.report.summary import hazard_ratios, sigma_limits
from engine.problems import Refusal
from tests.benchmarks.trials import contains, print_rates, read_options, simulate, table_of

SIGMA, SLOPE = 0.7, 0.5
SURVIVALS = np.array([0.9, 0.5, 0.25])
# The rows, and the longest follow-up. Censoring is uniform up to it.
SCENARIOS = {"12 rows, a third censored": (12, 3.0), "30 rows, 60% censored": (30, 1.4)}


def censored(random, times, end):
    ends = random.uniform(0, end, len(times))
    return np.minimum(times, ends), times <= ends


def kaplan_meier_trial(random, n, end, limits):
    times, events = censored(random, random.exponential(size=n), end)
    curve, at = KaplanMeier.of(times, events), -np.log(SURVIVALS)
    for time, truth, found in zip(at, SURVIVALS, curve.limits(at, 0.95, limits).T, strict=True):
        if time <= curve.end:
            yield f"Survival of {truth}", contains(*found, truth)
    _, lower, upper = curve.median(0.95, limits)
    yield "Median", contains(min(lower, curve.end), upper, np.log(2))
    yield "Log-rank", log_rank(times, events, np.arange(n) % 2).p < 0.05


def regression_trial(random, n, end, family):
    """The slope of x is SLOPE, and that of z is zero."""
    errors, (x, z) = ERRORS[family], random.normal(size=(2, n))
    times, events = censored(random, np.exp(SLOPE * x + SIGMA * errors.quantile(random.random(n))), end)
    rows = table_of({"t": times, "s": 1.0 * events, "x": x, "z": z})
    try:
        result = engine.fit(rows, engine.parse_model("t ~ x + z", family=family, status="s"))
    except Refusal:
        return
    found, new = result.estimates, table_of({"x": [0.0], "z": [0.0]})
    yield "Slope", contains(found.lower[1], found.upper[1], SLOPE)
    yield "Test", found.p[2] < 0.05
    yield "Sigma", contains(*sigma_limits(result)[1:], SIGMA)
    median, time = np.exp(SIGMA * errors.quantile(np.array([0.5, random.random()])))
    predicted = result.predictions(new)
    yield "Median", contains(predicted.lower[0], predicted.upper[0], median)
    yield "New time", contains(predicted.predict_lower[0], predicted.predict_upper[0], time)
    yield "Survival", contains(*survival_limits(result, new, np.array([median]))[1:, 0], 0.5)
    if family == "weibull":
        ratios = hazard_ratios(result)
        yield "Hazard ratio", contains(ratios["lower"][0], ratios["upper"][0], np.exp(-SLOPE / SIGMA))


def print_table(trial, variants, options):
    scenarios = {
        f"{title}, {name}": (*scenario, variant)
        for title, variant in variants.items()
        for name, scenario in SCENARIOS.items()
    }
    rows = list(simulate(trial, scenarios, options))
    print_rates(sorted({column for _, rates in rows for column in rates}), rows)


if __name__ == "__main__":
    options = read_options(__doc__, 500)
    many = Namespace(trials=4 * options.trials, words=options.words)
    print_table(kaplan_meier_trial, {"Beta product": beta_product_limits, "Greenwood, log": log_limits}, many)
    print_table(regression_trial, {"Weibull": "weibull", "Lognormal": "lognormal"}, options)
