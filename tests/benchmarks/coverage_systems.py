"""How often the default intervals of systems of differential equations cover, with few rows.

python -m tests.benchmarks.coverage_systems [--trials N]

Each fit starts from the truth, since the search is measured in systems.py.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.integrate import odeint

import engine
from tests.benchmarks.coverage import covers, table_of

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
        yield name, covers(lower, upper, truth[name])
    new = result.predictions(result.fit.sample.response.stacked(table_of({"t": [middle]}))[0])
    for index, (mean, y) in enumerate(zip(there[0], random.normal(there[0], sds), strict=True)):
        yield "Mean", covers(new.lower[index], new.upper[index], mean)
        yield "New row", covers(new.predict_lower[index], new.predict_upper[index], y)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    trials, random = parser.parse_args().trials, np.random.default_rng(0)
    print(f"| System | {' | '.join(COLUMNS)} |\n{'| --- ' * (len(COLUMNS) + 1)}|")
    for name, scenario in SCENARIOS.items():
        outcomes = defaultdict(list)
        for _ in range(trials):
            for column, outcome in trial(random, *scenario):
                outcomes[column].append(bool(outcome))  # a limit that was not found counts as a miss
        own = [np.mean(outcomes[each]) for each in scenario[1]]
        rates = np.mean(own), min(own), np.mean(outcomes["Mean"]), np.mean(outcomes["New row"])
        print(f"| {name} | {' | '.join(f'{100 * each:.1f}' for each in rates)} |", flush=True)


if __name__ == "__main__":
    main()
