"""Curves for groups in the coverage benchmark, where a size is the rows of one group. Run by itself,

    python -m tests.benchmarks.coverage_groups [--trials N] [--scatter] [WORD...]

it prints how often each verdict is given in a screen of N compounds, and how often the interval or bound in
the table of groups holds the IC50. With --scatter, it prints how often unequal scatter is noticed.
"""

from collections import Counter

import numpy as np

import engine
from engine.models.curves.report.group_results import group_results
from tests.benchmarks.coverage_curves import FOUR_PL
from tests.benchmarks.trials import chosen, print_rates, read_options, simulate
from tests.engine.helpers import codes, fit

DECAY = "y = a*exp(-k*x)"
COMPOUNDS = {
    "inactive": np.inf,
    "weak, IC50 60": 60,
    "weak, IC50 30": 30,
    "IC50 10": 10,
    "IC50 3": 3,
    "IC50 0.3": 0.3,
}


def stacked(x, responses):
    return {"g": np.repeat(np.arange(len(responses)), len(x)), "x": np.tile(x, len(responses))} | {
        "y": np.concatenate(responses)
    }


def doses(n):
    return np.resize(np.geomspace(0.003, 30, 8), n)


def inhibition(x, ic50):
    return 5 + 95 / (1 + (x / ic50) ** 1.2)


def screen(random, n):
    """Two active compounds, one on ten times the scale, and an inactive one."""
    x = doses(n)
    return stacked(
        x,
        [
            random.normal(scale * inhibition(x, ic50), 4 * scale)
            for ic50, scale in ((0.3, 1), (0.5, 10), (np.inf, 1))
        ],
    )


def decays(sds, noise=lambda random, n: random.normal(size=n)):
    def rows(random, n):
        x = np.linspace(0, 4, n)
        return stacked(x, [20 * np.exp(-0.6 * x) + sd * noise(random, n) for sd in sds])

    return rows


def group_scenarios(scenario):
    def decay(**options):
        return engine.parse_model(DECAY, group="g", scatter="separate", **options)

    active = {"bottom[0]": 5, "top[0]": 100, "ic50[0]": 0.3, "hill[0]": 1.2}
    active |= {"bottom[1]": 50, "top[1]": 1000, "ic50[1]": 0.5, "hill[1]": 1.2}
    heights, tests = {f"a[{g}]": 20 for g in range(3)}, {"k": decay(share="k"), "all": decay(share="a,k")}
    spreads = {"unequal": (0.2, 1.0, 0.4), "equal": (0.5, 0.5, 0.5)}
    return {
        "Groups of unequal scale, one flat": scenario(
            engine.parse_model(FOUR_PL, group="g"), active, (8, 16), screen
        ),
        **{
            f"Groups sharing a rate, {name} scatter": scenario(
                decay(share="k"), heights | {"k": 0.6}, (3, 5, 12), decays(sds)
            )
            for name, sds in spreads.items()
        },
        **{
            f"Groups tested, {name} scatter": scenario(decay(), {}, (5, 12), decays(sds), nulls=tests)
            for name, sds in spreads.items()
        },
    }


def verdict_rates(random, ic50, n, trials):
    """The share of each verdict; then of the intervals and bounds shown, the share that is right."""
    rows = stacked(doses(n), [random.normal(inhibition(doses(n), ic50), 4) for _ in range(trials)])
    result = fit(rows, FOUR_PL, group="g")
    found = group_results(result, result.estimates)
    column, tally = found.columns[0], Counter(found.verdicts)
    low, high = np.fmax(column.lower, column.above), np.fmin(column.upper, column.below)
    claims = ~np.isnan(np.fmax(low, high))
    right = ~((low > ic50) | (high < ic50))[claims]
    rates = [tally[verdict] / trials for verdict in ("flat", "partial", "fitted", "failed")]
    return *rates, claims.mean(), right.mean() if claims.any() else np.nan


def notices_scatter(random, rows, n):
    result = fit(rows(random, n), DECAY, group="g", share="k")
    yield "Noticed", "unequal-scatter" in codes(result)


def print_noticed(options):
    cases = {
        "equal": decays((0.5,) * 3),
        "equal, t3 errors": decays((0.5,) * 3, lambda random, n: random.standard_t(3, n)),
        "fivefold": decays((0.2, 1.0, 0.4)),
    }
    scenarios = {f"{name}, {n} rows": (rows, n) for name, rows in cases.items() for n in (5, 12, 50)}
    print_rates(["Noticed"], simulate(notices_scatter, scenarios, options))


def print_verdicts(options):
    columns, random = ("Flat", "Partial", "Fitted", "Failed", "IC50 shown", "Right"), np.random.default_rng(0)
    cases = {f"{name}, {n} rows": (ic50, n) for name, ic50 in COMPOUNDS.items() for n in (8, 16)}
    rates = ((name, verdict_rates(random, *case, options.trials)) for name, case in chosen(cases, options))
    print_rates(columns, ((name, dict(zip(columns, own, strict=True))) for name, own in rates))


if __name__ == "__main__":
    options = read_options(__doc__, 1000, switches=["--scatter"])
    (print_noticed if options.scatter else print_verdicts)(options)
