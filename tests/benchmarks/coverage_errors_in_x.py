"""Coverage with errors in both variables and few rows.

    python -m tests.benchmarks.coverage_errors_in_x [--trials N] [WORD...]

"Usual" is the slope's interval from σ²(J'J)⁻¹ and z. A refusal counts as a miss, and a band
that is left out for having no limits as covering, like an open interval.
"""

from dataclasses import dataclass

import numpy as np

import engine
from engine.models.errors_in_x.agreement import bland_altman, passing_bablok
from engine.problems import Refusal
from tests.benchmarks.trials import print_rates, read_options, seeded_by_name, simulate, table_of

Z = 1.959964
COLUMNS = ("First", "Second", "Usual", "Band", "Passing-Bablok a", "Passing-Bablok b", "Limit")


@dataclass(frozen=True)
class Scenario:
    rows: int
    sd: float  # of x, which runs from 1 to 10; a CV if proportional
    errors: str = "ratio"
    curved: bool = False


SCENARIOS = {
    "Deming, 6 rows": Scenario(6, 0.7),
    "Deming, noisy x, 20 rows": Scenario(20, 2.5),
    "Deming, a cloud, 20 rows": Scenario(20, 10.0),
    "Weighted Deming, 10 rows": Scenario(10, 0.1, "proportional"),
    "York, 6 rows": Scenario(6, 1.0, "known"),
    "Saturation curve, 10 rows": Scenario(10, 0.2, curved=True),
}


def trial(random, scenario):
    """Whether each interval covers: both parameters, the usual one, the band, and those of two methods."""
    n, truth = scenario.rows, (20.0, 3.0) if scenario.curved else (1.0, 1.0)
    true_x = np.linspace(1, 10, n)
    true_y = 20 * true_x / (3 + true_x) if scenario.curved else 1 + true_x
    sizes, options = {
        "ratio": (np.ones((2, n)), {"sd_ratio": 1.0}),
        "proportional": (np.array([true_x, true_y]), {"sd_ratio": 1.0, "proportional": True}),
        "known": (random.uniform(0.3, 1.5, (2, n)), {"x_sd": "sx", "y_sd": "sy"}),
    }[scenario.errors]
    sx, sy = scenario.sd * sizes
    x, y = random.normal(true_x, sx), random.normal(true_y, sy)
    model = engine.parse_model("y = a*x/(b + x)" if scenario.curved else "y ~ x", **options)
    try:
        result = engine.fit(table_of({"x": x, "y": y, "sx": sx, "sy": sy}), model)
    except Refusal:
        return [(column, False) for column in COLUMNS]
    found, band = result.estimates, result.predictions(table_of({"x": true_x[-2:]}))
    jacobian = result.fit.projection.jacobian
    margin = Z * result.fit.sigma * np.sqrt(np.linalg.inv(jacobian @ jacobian.T)[1, 1])
    covered = [
        *((found.lower <= truth) & (truth <= found.upper)),
        abs(found.estimate[1] - truth[1]) < margin,
        bool(result.no_bands_reason) or band.lower[0] <= true_y[-2] <= band.upper[0],
    ]
    if scenario.curved or scenario.errors != "ratio":
        return zip(COLUMNS, covered, strict=False)
    limit = bland_altman(x, y, 0.95).upper_limit
    try:
        ranked = [lower <= 1 <= upper for _, lower, upper in passing_bablok(x, y, 0.95)]
    except Refusal:
        ranked = [False, False]
    covered += *ranked, limit[1] <= 1 + Z * np.sqrt(2) * scenario.sd <= limit[2]
    return zip(COLUMNS, covered, strict=True)


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 1000), seeded_by_name))
