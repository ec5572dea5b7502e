"""How often the intervals of ordinal and multinomial models cover, and their tests reject, with few rows.

python -m tests.benchmarks.coverage_categories [--trials N] [WORD...]
"""

import numpy as np
from scipy.special import expit, softmax

import engine
from engine.inference.prediction import level_predictions
from engine.inference.profile import profile_root
from engine.inference.term_tests import drop_term
from engine.models.outcomes.ordinal.proportional_odds import proportional_odds
from tests.benchmarks.trials import contains, print_rates, read_options, simulate, table_of

COLUMNS = ("Slope", "Probability", "Term test", "Proportional odds")
# The family, the rows, and the thresholds or the intercepts of the levels after the first.
SCENARIOS = {
    "Ordinal, 3 levels, 20 rows": ("ordinal", 20, (-0.8, 0.8)),
    "Ordinal, 5 levels, 30 rows": ("ordinal", 30, (-1.6, -0.5, 0.5, 1.6)),
    "Ordinal, a rare level, 60 rows": ("ordinal", 60, (0, 1.2, 2.8)),
    "Multinomial, 3 levels, 30 rows": ("multinomial", 30, (0, 0)),
    "Multinomial, 4 levels, 60 rows": ("multinomial", 60, (0, -0.4, -0.8)),
}
SLOPE = 0.8


def probabilities(family, constants, x):
    """Levels by rows."""
    if family == "ordinal":
        return np.diff(expit(np.array(constants)[:, None] - SLOPE * x), axis=0, prepend=0, append=1)
    slopes = SLOPE * (np.arange(len(constants)) == 0)
    return softmax(np.vstack([0 * x, np.array(constants)[:, None] + np.outer(slopes, x)]), axis=0)


def trial(random, family, n, constants):
    """The category g has no effect."""
    x, g = random.normal(size=n), np.arange(n) % 3
    y = (random.random(n) > probabilities(family, constants, x).cumsum(axis=0)).sum(axis=0)
    if len(np.unique(y)) <= len(constants):  # a level is missing, so the model would be another
        return
    result = engine.fit(table_of({"y": y, "x": x, "g": g}), engine.parse_model("y ~ x + C(g)", family=family))
    fit = result.fit
    slope, term = fit.design.layout.names.index("x"), fit.design.layout.terms.terms[1]
    yield "Slope", profile_root(fit, slope, SLOPE) <= result.uncertainty.cutoff(slope)
    found = level_predictions(fit, result.uncertainty, table_of({"x": [0.5], "g": [0]}))[1]
    yield (
        "Probability",
        contains(found.lower[0], found.upper[0], probabilities(family, constants, np.full(1, 0.5))[1, 0]),
    )
    yield "Term test", drop_term(fit, term).p_calibrated < 0.05
    if family == "ordinal" and (check := proportional_odds(fit)):
        yield "Proportional odds", check.overall.p < 0.05


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 1000)))
