"""The rows of a table of score tests."""

from collections.abc import Mapping

from engine.formula.terms import Term, term_name
from engine.models.outcomes.score_test import ScoreTest
from engine.report.content import Cell


def score_test_rows(
    by_term: Mapping[Term, ScoreTest], overall: ScoreTest, digits: int = 4
) -> list[list[Cell]]:
    tests = [(term_name(term), test) for term, test in by_term.items()]
    tests += [("All terms", overall)] * (len(tests) > 1)
    return [
        [Cell(name), Cell.of(test.statistic, digits), Cell.of(test.df), Cell.of_p(test.p)]
        for name, test in tests
    ]
