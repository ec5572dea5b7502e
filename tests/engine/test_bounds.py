"""Censored cells through expressions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine.formula.parser import parse_computed
from engine.table.censoring import Censored
from engine.table.expressions import bounds, evaluate
from engine.table.table import Column, Table

INF, NAN = np.inf, np.nan
CELLS = Censored(np.array([0, 2]), np.array([0.5, 250]), np.array([0, 1], np.int8))
X = Column("x", "number", np.array([NAN, 2, NAN, NAN]), censored=CELLS)  # <0.5, 2, >250, empty
Z = Column("z", "number", np.array([NAN, 1, 5, NAN]), censored=CELLS.where(np.array([0])))
TABLE = Table.of([X, Z, Column.of_numbers("blank", [0.1, 0.2, 0.3, 0.4])])


@pytest.mark.parametrize(
    ("expression", "below", "above"),
    [
        ("x", (-INF, 0.5), (250, INF)),
        ("log(x)", (-INF, np.log(0.5)), (np.log(250), INF)),
        ("-log10(x)", (-np.log10(0.5), INF), (-INF, -np.log10(250))),
        ("1/x", (2, INF), (-INF, 0.004)),
        ("x^2 * 1000", (-INF, 250), (6.25e7, INF)),
        ("x + 1e9", (-INF, 1e9 + 0.5), (1e9 + 250, INF)),
        ("sqrt(x - blank)", (-INF, 0.4**0.5), (249.7**0.5, INF)),
        ("x / (1 + x)", (-INF, 1 / 3), (250 / 251, INF)),
        ("x + z", (-INF, 1), (255, INF)),
        ("x / z", (NAN, NAN), (50, INF)),
        ("abs(x - 0.3)", (NAN, NAN), (249.7, INF)),
        ("1 / (x - blank)", (NAN, NAN), (-INF, 1 / 249.7)),
        ("sin(x)", (-INF, np.sin(0.5)), (NAN, NAN)),
        ("x < 0.5", (1, 1), (0, 0)),
        ("x > 0.2", (NAN, NAN), (1, 1)),
        ("x > 0.49999", (NAN, NAN), (1, 1)),
        ("x < 250.001", (1, 1), (NAN, NAN)),
        ("x < 0.1 and z < 0.1", (NAN, NAN), (0, 0)),
        ("max(x, 1)", (1, 1), (250, INF)),
    ],
)
def test_bounds_of_an_expression(expression, below, above):
    node = parse_computed(expression)
    lower, upper = bounds(node, TABLE)
    assert_allclose([lower[0], upper[0], lower[2], upper[2]], [*below, *above], rtol=1e-14)
    assert np.isnan([lower[3], upper[3]]).all()
    assert_allclose(evaluate(node, TABLE), np.where(lower == upper, lower, NAN))


def test_taking_rows_takes_their_censored_cells():
    taken = X.take(np.array([2, 1, 0, 0]))
    assert [taken.text(row) for row in range(4)] == [">250", "2", "<0.5", "<0.5"]
    assert X.take(slice(1, 2)).censored is None
