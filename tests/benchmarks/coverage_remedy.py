"""How often 5% tests of a true null reject, in the mixed model that Fitwright proposes.

    python -m tests.benchmarks.coverage_remedy [--trials N]

Subjects have five times each, and half of them a treatment. Neither time nor the treatment has an effect.
"""

import argparse

import numpy as np

import engine
from engine.inference.clusters import mixed_model
from tests.benchmarks.coverage import table_of

MODEL = engine.parse_model("y ~ time + treated")


def trial(random, n_subjects, slope_sd):
    """Whether `clustered` is given; then whether time and treatment are significant in each model."""
    subject, time = np.divmod(np.arange(5 * n_subjects), 5)
    level, slope = random.normal(size=(2, n_subjects))[:, subject]
    y = 2 * level + slope_sd * slope * (time - 2) + random.normal(size=len(time))
    table = table_of({"subject": subject, "time": time, "treated": subject % 2, "y": y})
    plain = engine.fit(table, MODEL)
    mixed = engine.fit(table, mixed_model(plain.fit, plain.influence.pearson, table["subject"]))
    noticed = any(notice.code == "clustered" for notice in plain.notices)
    return noticed, *(plain.estimates.p[1:] < 0.05), *(mixed.estimates.p[1:] < 0.05)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    trials, random = parser.parse_args().trials, np.random.default_rng(0)
    print("| Subjects | SD of slopes | Noticed | Time, OLS | Treatment, OLS | Time | Treatment |")
    for n_subjects in (6, 20):
        for slope_sd in (0, 0.3, 1):
            rates = np.mean([trial(random, n_subjects, slope_sd) for _ in range(trials)], axis=0)
            print(f"| {n_subjects} | {slope_sd} |", *(f"{rate:.1%} |" for rate in rates), flush=True)


if __name__ == "__main__":
    main()
