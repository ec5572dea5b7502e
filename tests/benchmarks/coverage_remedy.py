"""How often 5% tests of a true null reject, in the mixed model that Fitwright proposes.

    python -m tests.benchmarks.coverage_remedy [--trials N] [WORD...]

Subjects have five times each, and half of them a treatment. Neither time nor the treatment has an effect.
"""

import numpy as np

import engine
from engine.inference.clusters import mixed_model
from tests.benchmarks.trials import print_rates, read_options, simulate, table_of

MODEL = engine.parse_model("y ~ time + treated")
SCENARIOS = {f"{n} subjects, slopes' SD {sd}": (n, sd) for n in (6, 20) for sd in (0, 0.3, 1)}
COLUMNS = ("Noticed", "Time, OLS", "Treatment, OLS", "Time", "Treatment")


def trial(random, n_subjects, slope_sd):
    """Whether `clustered` is given; then whether time and treatment are significant in each model."""
    subject, time = np.divmod(np.arange(5 * n_subjects), 5)
    level, slope = random.normal(size=(2, n_subjects))[:, subject]
    y = 2 * level + slope_sd * slope * (time - 2) + random.normal(size=len(time))
    table = table_of({"subject": subject, "time": time, "treated": subject % 2, "y": y})
    plain = engine.fit(table, MODEL)
    mixed = engine.fit(table, mixed_model(plain.fit, plain.influence.pearson, table["subject"]))
    noticed = any(notice.code == "clustered" for notice in plain.notices)
    outcomes = noticed, *(plain.estimates.p[1:] < 0.05), *(mixed.estimates.p[1:] < 0.05)
    return zip(COLUMNS, outcomes, strict=True)


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 500)))
