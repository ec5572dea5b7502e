"""Cluster-robust errors: coverage with six clusters, and time on large tables.

python -m tests.benchmarks.clusters [--trials N] [WORD...]
"""

import time

import numpy as np

import engine
from engine.inference.comparison import compare_alike
from tests.benchmarks.trials import print_rates, read_options, seeded_alike, simulate, table_of

SIZES = {"equal": [10] * 6, "4 to 30 rows": [4, 6, 8, 12, 20, 30]}
RESPONSES = {
    "gaussian": lambda random, eta: eta + random.normal(size=len(eta)),
    "poisson": lambda random, eta: random.poisson(np.exp(1.5 + eta)),
    "binomial": lambda random, eta: random.random(len(eta)) < 1 / (1 + np.exp(-eta)),
}
SCENARIOS = {f"{family}, {name}": (family, sizes) for family in RESPONSES for name, sizes in SIZES.items()}
COLUMNS = ("Slope", "Treatment", "Treatment, not clustered", "Joint test rejects")


def simulated(random, family, sizes):
    """Clusters differ in level and in slope. On average neither x nor the treatment has an effect."""
    g = np.repeat(np.arange(len(sizes)), sizes)
    x, z = random.normal(size=(2, len(g)))
    level, slope = random.normal(0, [[0.5], [0.2]], (2, len(sizes)))[:, g]
    return table_of(
        {"g": g, "x": x, "z": z, "treated": g % 2, "y": RESPONSES[family](random, level + slope * x)}
    )


def trial(random, family, sizes):
    table = simulated(random, family, sizes)

    def fit(text, cluster):
        return engine.fit(table, engine.parse_model(text, family=family, intervals="wald", cluster=cluster))

    result, plain = fit("y ~ x + z + treated", "g"), fit("y ~ x + z + treated", None)
    joint = compare_alike(result.fit, fit("y ~ treated", "g").fit).test.p_calibrated
    rejected = np.array([*result.estimates.p[[1, 3]], plain.estimates.p[3], joint]) < 0.05
    return zip(COLUMNS, [*~rejected[:3], rejected[3]], strict=True)


def seconds(family, n_clusters):
    table = simulated(np.random.default_rng(0), family, [1_000_000 // n_clusters] * n_clusters)
    result = engine.fit(table, engine.parse_model("y ~ x + z + treated", family=family, cluster="g"))
    start = time.process_time()
    result.parameters()
    return time.process_time() - start


def main():
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 1000), seeded_alike))
    for family in ("gaussian", "poisson"):
        for n_clusters in (10, 100_000):
            print(f"{family}, 1e6 rows in {n_clusters:,} clusters: {seconds(family, n_clusters):.2f} CPU s")


if __name__ == "__main__":
    main()
