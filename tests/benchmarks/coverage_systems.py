"""How often the default intervals of systems of differential equations cover, with few rows.

python -m tests.benchmarks.coverage_systems [--trials N] [WORD...]

Each fit starts from the truth, since the search is measured in systems.py.
"""

import numpy as np
from scipy.integrate import odeint

import engine
from tests.benchmarks.trials import contains, print_rates, read_options, simulate, table_of

CHAIN = "A' = -k1*A; B' = k1*A - k2*B; A(0) = A0; B(0) = 0; a = A; b = B"
COLUMNS = ("Parameters", "Worst parameter", "Mean", "New row")


def chain(y, _):
    return -0.5 * y[0], 0.5 * y[0] - 0.2 * y[1]


# The model, its truth, the rates and initial values that follow, the times, and each column's SD.
SCENARIOS = {
    "Michaelis-Menten progress, 8 rows": (
        "S' = -V*S/(K + S); S(0) = S0; a = S",
        {"V": 12, "K": 30, "S0": 100},
        (lambda y, _: -12 * y / (30 + y), [100]),
        np.linspace(1, 18, 8),
        [2],
    ),
    "Two columns with SDs 5:1, 6 rows": (
        CHAIN,
        {"k1": 0.5, "k2": 0.2, "A0": 100},
        (chain, [100, 0]),
        np.geomspace(0.5, 12, 6),
        [5, 1],
    ),
    "Two columns with equal SDs, 12 rows": (
        CHAIN,
        {"k1": 0.5, "k2": 0.2, "A0": 100},
        (chain, [100, 0]),
        np.geomspace(0.5, 12, 12),
        [3, 3],
    ),
}


def trial(random, text, truth, system, times, sds):
    """The mean and the new row are at the middle of the times, in every measured column."""
    middle, names = times.mean(), "ab"[: len(sds)]
    means, there = (odeint(*system, np.append(0, at), rtol=1e-10)[1:] for at in (times, middle))
    rows = table_of({"t": times, **dict(zip(names, random.normal(means, sds).T, strict=True))})
    result = engine.fit(rows, engine.parse_model(text, start=truth))
    found = result.estimates
    for name, lower, upper in zip(found.name, found.lower, found.upper, strict=True):
        yield name, contains(lower, upper, truth[name])
    new = result.predictions(result.fit.sample.response.stacked(table_of({"t": [middle]}))[0])
    for index, (mean, y) in enumerate(zip(there[0], random.normal(there[0], sds), strict=True)):
        yield "Mean", contains(new.lower[index], new.upper[index], mean)
        yield "New row", contains(new.predict_lower[index], new.predict_upper[index], y)


def over_parameters(name, rates):
    own = [rates[each] for each in SCENARIOS[name][1]]
    return name, rates | {"Parameters": np.mean(own), "Worst parameter": min(own)}


if __name__ == "__main__":
    rows = simulate(trial, SCENARIOS, read_options(__doc__, 1000))
    print_rates(COLUMNS, (over_parameters(*row) for row in rows))
