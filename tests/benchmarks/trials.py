"""Seeded simulations of how often something happens, printed as a Markdown table in percent."""

import argparse
import zlib
from collections import defaultdict

import numpy as np

from engine.table.table import Column, Table


def table_of(columns):
    return Table.of([Column.of_numbers(name, np.asarray(values, float)) for name, values in columns.items()])


def covers(lower, upper, truth):
    """None where the interval is withheld."""
    return None if np.isnan(lower) or np.isnan(upper) else contains(lower, upper, truth)


def contains(lower, upper, truth):
    """A limit that was not found counts as a miss."""
    return bool(lower <= truth <= upper)


def read_options(description, trials, switches=()):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=trials)
    for switch in switches:
        parser.add_argument(switch, action="store_true")
    parser.add_argument("words", nargs="*", help="only the scenarios whose names have one of them")
    return parser.parse_args()


def chosen(scenarios, options):
    return [pair for pair in scenarios.items() if any(word in pair[0] for word in options.words or [""])]


def seeded_by_name(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def seeded_alike(name):
    return np.random.default_rng(0)


def simulate(trial, scenarios, options, seeded=None):
    """Each scenario's name, with its mean outcome by column.

    `trial(random, *scenario)` gives pairs of a column and an outcome, where None and NaN do not count.
    Unless `seeded` gives each scenario a generator, they all draw from one in turn.
    """
    shared = np.random.default_rng(0)
    for name, scenario in chosen(scenarios, options):
        random, outcomes = seeded(name) if seeded else shared, defaultdict(list)
        arguments = scenario if isinstance(scenario, tuple) else (scenario,)
        for _ in range(options.trials):
            for column, outcome in trial(random, *arguments):
                if outcome is not None and not np.isnan(outcome):
                    outcomes[column].append(outcome)
        yield name, {column: np.mean(values) for column, values in outcomes.items()}


def print_rates(columns, rows, counts=()):
    """The columns named in `counts` are no percentages."""

    def cell(column, rates):
        if column not in rates:
            return ""
        return f"{rates[column]:.0f}" if column in counts else f"{100 * rates[column]:.1f}"

    print(f"| | {' | '.join(columns)} |\n{'| --- ' * (len(columns) + 1)}|")
    for name, rates in rows:
        print(f"| {name} | {' | '.join(cell(column, rates) for column in columns)} |", flush=True)
