"""Cluster-robust errors: coverage with six clusters, and time on large tables.

python -m tests.benchmarks.clusters [--trials N]
"""

import argparse
import time

import numpy as np

import engine
from engine.inference.comparison import compare_alike
from tests.benchmarks.trials import table_of

SIZES = {"equal": [10] * 6, "4 to 30 rows": [4, 6, 8, 12, 20, 30]}
RESPONSES = {
    "gaussian": lambda random, eta: eta + random.normal(size=len(eta)),
    "poisson": lambda random, eta: random.poisson(np.exp(1.5 + eta)),
    "binomial": lambda random, eta: random.random(len(eta)) < 1 / (1 + np.exp(-eta)),
}


def simulated(random, family, sizes):
    """Clusters differ in level and in slope. On average neither x nor the treatment has an effect."""
    g = np.repeat(np.arange(len(sizes)), sizes)
    x, z = random.normal(size=(2, len(g)))
    level, slope = random.normal(0, [[0.5], [0.2]], (2, len(sizes)))[:, g]
    return table_of(
        {"g": g, "x": x, "z": z, "treated": g % 2, "y": RESPONSES[family](random, level + slope * x)}
    )


def coverage(family, sizes, trials):
    random, outcomes = np.random.default_rng(0), []
    clustered, plain, smaller = (
        engine.parse_model(text, family=family, intervals="wald", cluster=cluster)
        for text, cluster in [
            ("y ~ x + z + treated", "g"),
            ("y ~ x + z + treated", None),
            ("y ~ treated", "g"),
        ]
    )
    for _ in range(trials):
        table = simulated(random, family, sizes)
        result = engine.fit(table, clustered)
        joint = compare_alike(result.fit, engine.fit(table, smaller).fit).test.p_calibrated
        outcomes.append([*result.estimates.p[[1, 3]], engine.fit(table, plain).estimates.p[3], joint])
    rejected = np.mean(np.array(outcomes) < 0.05, axis=0)
    return [*(1 - rejected[:3]), rejected[3]]


def seconds(family, n_clusters):
    table = simulated(np.random.default_rng(0), family, [1_000_000 // n_clusters] * n_clusters)
    result = engine.fit(table, engine.parse_model("y ~ x + z + treated", family=family, cluster="g"))
    start = time.process_time()
    result.parameters()
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--trials", type=int, default=1000)
    trials = parser.parse_args().trials
    print("| Family | Clusters | Slope | Treatment | Treatment, not clustered | Joint test rejects |")
    for family in RESPONSES:
        for name, sizes in SIZES.items():
            shares = " | ".join(f"{share:.1%}" for share in coverage(family, sizes, trials))
            print(f"| {family} | {name} | {shares} |", flush=True)
    for family in ("gaussian", "poisson"):
        for n_clusters in (10, 100_000):
            print(f"{family}, 1e6 rows in {n_clusters:,} clusters: {seconds(family, n_clusters):.2f} CPU s")


if __name__ == "__main__":
    main()
