"""Population curves with six subjects: `python -m tests.benchmarks.coverage_population [--trials N]`."""

from functools import partial

import numpy as np
import pandas as pd

import engine
from engine.inference.comparison import compare_alike
from tests.benchmarks.trials import print_rates, read_options, simulate
from tests.engine.helpers import table

# The equation, its x, each parameter's mean and SD between subjects, and sigma.
CURVES = {
    "Logistic": (
        "a/(1 + exp(-k*(x - m)))",
        np.linspace(4, 60, 8),
        {"a": (50, 7), "k": (0.16, 0.02), "m": (24, 3)},
        1.5,
    ),
    "Michaelis-Menten": ("v*x/(k + x)", np.geomspace(0.5, 40, 6), {"v": (100, 15), "k": (5, 0)}, 4),
    "Decay": ("a*exp(-k*x)", np.linspace(0, 6, 6), {"a": (20, 4), "k": (0.5, 0.1)}, 0.7),
}
FUNCTIONS = {
    "Logistic": lambda x, a, k, m: a / (1 + np.exp(-k * (x - m))),
    "Michaelis-Menten": lambda x, v, k: v * x / (k + x),
    "Decay": lambda x, a, k: a * np.exp(-k * x),
}
COLUMNS = ("Lowest", "Highest", "New subject", "Converged", "Tested", "Kept")


def subjects(name, random, n):
    _, x, truth, sigma = CURVES[name]
    own = {each: np.repeat(random.normal(*pair, n), len(x)) for each, pair in truth.items()}
    rows = pd.DataFrame({"id": np.repeat(np.arange(n), len(x)), "x": np.tile(x, n)})
    return rows.assign(y=random.normal(FUNCTIONS[name](rows.x, **own), sigma), arm=rows.id % 2)


def curve_trial(name, random, n=6):
    """Whether each parameter's interval covers, a new subject's rows are within limits, and it converged."""
    equation, _, truth, _ = CURVES[name]
    result = engine.fit(
        table(subjects(name, random, n)), engine.parse_model(f"y = {equation}", repeated_in="id")
    )
    found, new = result.parameters(), subjects(name, random, 20)
    hits = {
        each: low <= truth[each][0] <= high
        for each, low, high in zip(found.name, found.lower, found.upper, strict=True)
    }
    limits = result.predictions(table(new[["x"]]))
    hits["New subject"] = np.mean((limits.predict_lower <= new.y) & (new.y <= limits.predict_upper))
    return hits | {"Converged": all(notice.code != "not-converged" for notice in result.fit.notices)}


def null_test(random):
    """Whether the test keeps a rate in common, for two arms of three subjects that do not differ."""
    rows, options = table(subjects("Decay", random, 6)), {"repeated_in": "id", "group": "arm"}
    fits = [
        engine.fit(rows, engine.parse_model("y = a*exp(-k*x)", share=share, **options)).fit
        for share in (None, "k")
    ]
    test = compare_alike(*fits).test
    return {"Tested": test is not None, "Kept": test.p_calibrated > 0.05 if test else np.nan}


def over_parameters(name, rates):
    own = [rate for column, rate in rates.items() if column not in COLUMNS]
    return name, rates | ({"Lowest": min(own), "Highest": max(own)} if own else {})


if __name__ == "__main__":
    scenarios = {name: partial(curve_trial, name) for name in CURVES} | {"Two arms": null_test}
    rows = simulate(lambda random, own: own(random).items(), scenarios, read_options(__doc__, 200))
    print_rates(COLUMNS, (over_parameters(*row) for row in rows))
