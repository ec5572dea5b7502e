"""How often all the default intervals of a family of contrasts hold together, as the window makes them:

python -m tests.benchmarks.coverage_means [--trials N] [WORD...]
"""

import numpy as np

from engine import parse_model
from engine.report.scene import Scene
from engine.report.views.means import MeansChoices
from tests.benchmarks.trials import print_rates, read_options, seeded_alike, simulate
from tests.engine.helpers import document

COLUMNS = ("All hold",)


def groups(sizes, draw):
    def rows(random):
        codes = np.repeat(np.arange(len(sizes)), sizes)
        return {"g": np.array(list("abcdef"))[codes], "y": draw(random, codes)}

    return rows


def normal(sizes, sds=(1,) * 6):
    return groups(sizes, lambda random, codes: random.normal(0, np.array(sds)[codes]))


def subjects(within, draw=lambda random, effects: random.normal(effects)):
    """Six subjects with three rows each. The levels vary within them, or else between them."""

    def rows(random):
        subject = np.repeat(np.arange(6), 3)
        codes = np.tile(np.arange(3), 6) if within else subject // 2
        y = draw(random, random.normal(size=6)[subject])
        return {"g": np.array(list("abc"))[codes], "y": y, "s": subject}

    return rows


LINEAR, MIXED = parse_model("y ~ g"), parse_model("y ~ g + (1 | s)")
COUNTS = groups([4] * 4, lambda random, codes: random.poisson(4, len(codes)))
# The true means are equal in all of them.
SCENARIOS = {
    "All pairs, 4 groups of 3": (normal([3] * 4), LINEAR, "pairwise"),
    "Against one, groups of 6, 3, 3 and 3": (normal([6, 3, 3, 3]), LINEAR, "reference"),
    "Groups of 4 and 12, SDs 4 and 1": (normal([4, 12], [4, 1]), LINEAR, "pairwise"),
    "Groups of 4 and 12, SDs 2 and 1": (normal([4, 12], [2, 1]), LINEAR, "pairwise"),
    "Groups of 4, 6 and 10, SDs 4, 2 and 1": (normal([4, 6, 10], [4, 2, 1]), LINEAR, "pairwise"),
    "Groups of 5, 5, 5 and 5, SDs 3, 1, 1 and 1": (normal([5] * 4, [3, 1, 1, 1]), LINEAR, "pairwise"),
    "Poisson ratios, 4 groups of 4": (COUNTS, parse_model("y ~ g", family="poisson"), "pairwise"),
    "6 subjects, 3 levels within them": (subjects(True), MIXED, "pairwise"),
    "6 subjects, 3 levels between them": (subjects(False), MIXED, "pairwise"),
    "Counts of 6 subjects, 3 levels between them": (
        subjects(False, lambda random, effects: random.poisson(np.exp(2 + effects / 2))),
        parse_model("y ~ g + (1 | s)", family="poisson"),
        "pairwise",
    ),
}


def trial(random, rows, model, wanted):
    chosen = MeansChoices(Scene(document(rows(random), model).with_settings({"means.contrasts": wanted})))
    table, null = chosen.contrasts.table, 1.0 if chosen.means.ratio_base else 0.0
    yield "All hold", not ((table.lower > null) | (table.upper < null)).any()


if __name__ == "__main__":
    print_rates(COLUMNS, simulate(trial, SCENARIOS, read_options(__doc__, 600), seeded_alike))
