"""Cox regression with few events: how often default intervals cover, and default tests reject.

python -m tests.benchmarks.coverage_cox [--trials N] [WORD...]
"""

import numpy as np

import engine
from engine.models.outcomes.cox.proportionality import Proportionality
from engine.models.outcomes.cox.report.survival import curves_of
from tests.benchmarks.trials import print_rates, read_options, seeded_alike, simulate, table_of

TRUTH = np.array([0.7, 0.5, 0.0])
# The rows, the end of follow-up, the rows in a stratum, and the unit that times are rounded up to.
SCENARIOS = {
    "15 rows, hardly censored": (15, 10.0, 0, 0),
    "30 rows, half censored": (30, 0.5, 0, 0),
    "100 rows, most censored": (100, 0.07, 0, 0),
    "40 rows, tied": (40, 1.0, 0, 0.1),
    "30 rows in 3 strata": (30, 10.0, 10, 0),
    "25 matched pairs": (50, 10.0, 2, 0),
}
NEW_ROW = table_of({"treated": [0], "x": [0], "z": [0]})
COLUMNS = ("Events", "Group", "Slope", "Group, Wald", "Survival", "p rejects", "Hazards check rejects")


def simulated(random, n, end, size, unit):
    treated, (x, z) = np.arange(n) % 2, random.normal(size=(2, n))
    event = random.exponential(np.exp(-TRUTH @ [treated, x, z]))
    time = np.ceil(np.minimum(event, end) / unit) * unit if unit else np.minimum(event, end)
    sets = np.arange(n) // (size or n)
    return table_of({"time": time, "died": event <= end, "treated": treated, "x": x, "z": z, "set": sets})


def trial(random, n, end, size, unit):
    strata = "set" if size else None
    model = engine.parse_model("time ~ treated + x + z", family="cox", status="died", strata=strata)
    result = engine.fit(simulated(random, n, end, size, unit), model)
    fit, found, wald = result.fit, result.estimates, result.wald_estimates
    covered = [(each.lower <= TRUTH) & (each.upper >= TRUTH) for each in (found, wald)]
    time, band = min(0.6 * end, 0.5), np.nan
    for _, curves in curves_of(fit, result.uncertainty, NEW_ROW):
        _, lower, upper = curves.at(np.array([time + 1e-9]))[:, 0]
        band = np.nan if np.isnan(lower) else lower <= np.exp(-time) <= upper
    trend = np.nan if fit.separated else Proportionality(fit).overall.p < 0.05
    outcomes = [fit.n_events, *covered[0][:2], covered[1][0], band, not covered[0][2], trend]
    return zip(COLUMNS, outcomes, strict=True)


if __name__ == "__main__":
    print_rates(
        COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 500), seeded_alike), counts=["Events"]
    )
