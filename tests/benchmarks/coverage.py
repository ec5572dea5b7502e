"""How often default intervals cover, and default tests reject, in seeded simulations.

    python -m tests.benchmarks.coverage [--trials N] [WORD...]

It prints a row for each scenario whose name has one of the words, and each size. The peer is the default of
statsmodels where it has the model, and otherwise the Wald interval that R's and SciPy's summaries give.
"""

import argparse
import warnings
import zlib
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np

import engine
from engine.inference.comparison import compare_alike
from engine.inference.inverse import invert
from engine.inference.new_weights import weight_rule
from engine.models.errors.report.summary import error_result
from engine.numerics.blocks import single_threaded_blas
from tests.benchmarks.coverage_scenarios import SCENARIOS, X0
from tests.benchmarks.trials import covers, table_of

COVERAGES = ("parameters", "shape", "band", "prediction", "inverse")
REJECTIONS = ("p", "test")
LEAST, MOST, MOST_REJECTED = 0.93, 0.98, 0.07


def trial(scenario, n, random):
    """The outcomes of one simulated table, by measure and part."""
    columns = scenario.rows(random, n)
    table = table_of(columns)
    result = engine.fit(table, scenario.model)
    found, outcomes = result.estimates, {}
    for index, name in enumerate(found.name):
        if name in scenario.truth:
            outcomes["parameters", name] = covers(
                found.lower[index], found.upper[index], scenario.truth[name]
            )
        if scenario.truth.get(name) == 0:
            outcomes["p", name] = None if np.isnan(found.p[index]) else found.p[index] < 0.05
    if scenario.shapes:
        errors = error_result(result.fit).estimates
        for name, lower, upper in zip(errors.name, errors.lower, errors.upper, strict=True):
            outcomes["shape", name] = covers(lower, upper, scenario.shapes[name])
    for name, reduced in scenario.nulls.items():
        test = compare_alike(result.fit, engine.fit(table, reduced).fit).test
        outcomes["test", name] = test and test.p_calibrated < 0.05
    if scenario.mean:
        outcomes |= at_a_new_row(scenario, result, columns, random)
    for name, (lower, upper) in peer_intervals(scenario, table, columns).items():
        if name in scenario.truth:
            outcomes["peer", name] = covers(lower, upper, scenario.truth[name])
    return outcomes


def at_a_new_row(scenario, result, columns, random):
    weighted = weight_rule(result.fit, "x")

    def predict(x):
        return result.predictions(
            weighted(table_of({name: 0 * x + column[0] for name, column in columns.items()} | {"x": x}))
        )

    at = np.array([X0])
    there, y = predict(at), scenario.draw(random, scenario.mean(at))[0]
    outcomes = {
        ("band", ""): covers(there.lower[0], there.upper[0], scenario.mean(at)[0]),
        ("prediction", ""): covers(there.predict_lower[0], there.predict_upper[0], y),
    }
    if scenario.invertible:
        limits = [each.observation_interval for each in invert(predict, y, 0.0, 1.0)]
        outcomes["inverse", ""] = any(covers(*pair, X0) for pair in limits) if limits else None
    return outcomes


def peer_intervals(scenario, table, columns):
    if scenario.peer:
        return scenario.peer(columns)
    wald = engine.fit(table, replace(scenario.model, intervals="wald")).estimates
    return dict(zip(wald.name, zip(wald.lower, wald.upper, strict=True), strict=True))


def measure(name, n, trials, peers=True):
    """For each measure, the rate of each part; and the share of answers that were refused or withheld."""
    scenario = SCENARIOS[name] if peers else replace(SCENARIOS[name], peer=lambda _: {})
    random, outcomes, refused = np.random.default_rng([zlib.crc32(name.encode()), n]), defaultdict(list), 0
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"), single_threaded_blas():
        for _ in range(trials):
            try:
                for key, outcome in trial(scenario, n, random).items():
                    outcomes[key].append(outcome)
            except engine.Refusal:
                refused += 1
    rates, given, asked = defaultdict(dict), 0, 0
    for (kind, part), values in outcomes.items():
        known = [value for value in values if value is not None]
        if known:
            rates[kind][part] = np.mean(known)
        if kind != "peer" and (known or kind not in ("p", "prediction")):  # some models never have these
            given, asked = given + len(known), asked + len(values)
    return rates, 1 - (1 - refused / trials) * given / max(asked, 1)


def cell(kind, rates, trials, discrete):
    """The range over the parts, starred where it misses the promise by more than two standard errors."""
    if not rates:
        return ""
    low, high = min(rates.values()), max(rates.values())
    slack = 2 * np.sqrt(LEAST * (1 - LEAST) / trials)
    padded = not discrete and high > MOST + 2 * np.sqrt(MOST * (1 - MOST) / trials)
    missed = high > MOST_REJECTED + slack if kind in REJECTIONS else low < LEAST - slack or padded
    ends = dict.fromkeys(f"{100 * rate:.0f}" for rate in (low, high))
    return "–".join(ends) + "*" * bool(missed and kind != "peer")


def row(job):
    name, n, trials, peers = job
    rates, withheld = measure(name, n, trials, peers)
    cells = [
        cell(kind, rates[kind], trials, SCENARIOS[name].discrete)
        for kind in (*COVERAGES, *REJECTIONS, "peer")
    ]
    return f"| {name} | {n} | {' | '.join(cells)} | {100 * withheld:.0f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--rows", type=int, nargs="*", help="in place of each scenario's own sizes")
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    jobs = [
        (name, n, options.trials, not options.no_peers)
        for name, scenario in SCENARIOS.items()
        if any(word in name for word in options.words)
        for n in options.rows or scenario.sizes
    ]
    headings = ("Scenario", "Rows", *map(str.capitalize, COVERAGES), "p", "Test", "Peer", "Withheld")
    print(f"| {' | '.join(headings)} |\n{'| --- ' * len(headings)}|")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(row, jobs):
            print(line, flush=True)


if __name__ == "__main__":
    main()
