"""How often the intervals of linear mixed models cover, and their tests reject, with six subjects.

python -m tests.benchmarks.coverage_mixed [--trials N] [WORD...]
"""

import numpy as np

import engine
from engine.inference.comparison import compare_alike
from tests.benchmarks.trials import contains, print_rates, read_options, simulate, table_of

SUBJECTS = 6
COLUMNS = ("Within", "Between", "SD", "Correlation", "Sigma", "New subject", "Known subject", "F", "Variance")
# The SDs of the intercept and the slope, the rows of each subject, and the model.
SCENARIOS = {
    "Intercepts, ICC 0.5": ((1, 0), (5,) * SUBJECTS, "x + t + (1 | g)"),
    "Intercepts, ICC 0.1": ((1 / 3, 0), (5,) * SUBJECTS, "x + t + (1 | g)"),
    "Intercepts, 2 to 9 rows": ((1, 0), (2, 9, 3, 4, 7, 3), "x + t + (1 | g)"),
    "Slopes, large": ((3, 3), (6,) * SUBJECTS, "x*t + (x | g)"),
    "Slopes, small": ((1, 0.5), (6,) * SUBJECTS, "x*t + (x | g)"),
    "Slopes, large, no x:t": ((3, 3), (6,) * SUBJECTS, "x + t + (x | g)"),
}
CORRELATION = 0.3


def trial(random, sds, sizes, terms):
    """All fixed effects are zero. Outcomes are by column, and pooled within one."""
    g = np.repeat(np.arange(SUBJECTS), sizes)
    x = np.concatenate([np.linspace(-1.5, 1.5, size) for size in sizes])
    covariance = np.outer(sds, sds) * [[1, CORRELATION], [CORRELATION, 1]]
    effects = random.multivariate_normal([0, 0], covariance, SUBJECTS + 1)
    rows = table_of({"y": random.normal(effects[g, 0] + effects[g, 1] * x), "x": x, "t": g % 2, "g": g})

    def fit(right_side):
        return engine.fit(rows, engine.parse_model(f"y ~ {right_side}"))

    result = fit(terms)
    found, (varying,) = result.estimates, result.fit.random
    yield "Within", contains(found.lower[1], found.upper[1], 0)
    yield "Between", contains(found.lower[2], found.upper[2], 0)
    truths = [("SD", sds[0]), ("SD", sds[1]), ("Correlation", CORRELATION)]
    for (name, truth), limits in zip(truths, varying.limits(0.95), strict=False):
        yield name, contains(*limits, truth)
    yield "Sigma", contains(*result.fit.sigma_limits(0.95), 1)
    new = result.predictions(table_of({"x": [1, 1], "t": [0, 0], "g": [SUBJECTS, 0]}))
    y = random.normal(effects[[SUBJECTS, 0]].sum(axis=1))
    yield "New subject", contains(new.predict_lower[0], new.predict_upper[0], y[0])
    yield "Known subject", contains(new.predict_lower[1], new.predict_upper[1], y[1])
    yield "F", compare_alike(result.fit, fit(terms[terms.index("(") :]).fit).test.p_calibrated < 0.05
    if not sds[1]:
        yield "Variance", compare_alike(fit("x + t + (1 + x | g)").fit, result.fit).test.p_calibrated < 0.05


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 1000)))
