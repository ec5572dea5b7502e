"""After a reload, an exclusion or a correction is on its own row, or the user is told."""

import numpy as np
import pytest

from engine.document import Analysis, Document
from engine.document.edits import revise
from engine.document.sheets import reread
from engine.models.linear.spec import LinearModel
from engine.table.importing import open_dataset
from engine.table.matching import match_rows
from engine.table.steps import SetCells
from engine.table.table import Column, Table
from tests.engine.helpers import warnings

COUNTERS = {
    "from one": lambda i, n: i + 1,
    "in tens": lambda i, n: 100 + 10 * i,
    "backwards": lambda i, n: n - i,
    "labels": lambda i, n: f"S{i + 1:02}",
    "by plate": lambda i, n: i % 4 + 1,
}
ROWS = [("a", 1.3), ("a", 2.9), ("a", 2.2), ("a", 99.0), ("a", 4.1), ("b", 7.7), ("b", 5.4), ("b", 6.1)]


@pytest.fixture
def write(tmp_path):
    def write(rows, counter="from one"):
        lines = [f"{COUNTERS[counter](i, len(rows))},{g},{y}\n" for i, (g, y) in enumerate(rows)]
        (tmp_path / "f.csv").write_text("id,g,y\n" + "".join(lines))
        return Document(open_dataset(tmp_path / "f.csv"), (Analysis("M", LinearModel(formula="y ~ g")),))

    return write


@pytest.mark.parametrize("counter", COUNTERS)
def test_renumbered_rows_are_followed_by_their_other_cells(write, counter):
    document = revise(write(ROWS, counter).exclude(np.array([3])), SetCells("g", (2,), ("b",)))
    write(ROWS[:1] + ROWS[2:], counter)
    reloaded = reread(document)
    assert reloaded.table["y"].values[reloaded.excluded].tolist() == [99]
    assert [reloaded.table["g"].text(row) for row in range(4)] == list("abaa")
    assert not warnings(reloaded)


def test_the_row_that_takes_a_deleted_rows_number_is_not_excluded(write):
    document = revise(write(ROWS).exclude(np.array([3])), SetCells("g", (3,), ("b",)))
    write(ROWS[:3] + ROWS[4:])
    reloaded = reread(document)
    assert (reloaded.excluded.tolist(), reloaded.table["g"].text(3)) == ([], "a")
    assert "row 4 is no longer excluded" in warnings(reloaded)
    assert "Dropped your correction" in warnings(reloaded)


def test_when_one_of_two_equal_rows_is_deleted_the_match_is_in_doubt(write):
    document = revise(write([ROWS[0], *ROWS]).exclude(np.array([0])), SetCells("y", (0,), ("1",)))
    write(ROWS)
    assert "Check the exclusion of row 1" in warnings(reread(document))
    assert "Check your correction of “y” in row 1" in warnings(reread(document))


def table(*columns):
    return Table.of(Column.of_numbers(f"c{place}", values) for place, values in enumerate(columns))


def test_a_counter_that_was_not_renumbered_is_an_identity():
    ids, y = np.arange(40), np.arange(40) * 7 // 11 % 2
    kept = np.delete(ids, [3, 20])
    moved, doubtful = match_rows(table(ids, y), table(kept, y[kept]))
    assert (moved[kept].tolist(), moved[[3, 20]].tolist()) == (list(range(38)), [-1, -1])
    assert not doubtful.any()


@pytest.mark.parametrize("n_values", [2, 6, 10**9])
@pytest.mark.parametrize("has_dose", [False, True])
def test_no_row_goes_to_another_in_silence(n_values, has_dose):
    """Rows are deleted and added at random, and renumbered. Only a row with equal cells may stand in."""
    rng = np.random.default_rng(n_values)
    for _ in range(60):
        cells = np.array([rng.integers(n_values, size=33), np.arange(33) * has_dose])
        kept = np.delete(np.arange(30), rng.choice(30, rng.integers(1, 4), replace=False))
        origin = np.insert(kept, rng.integers(len(kept), size=(n := rng.integers(3))), 30 + np.arange(n))
        old, new = table(np.arange(30), *cells[:, :30]), table(np.arange(len(origin)), *cells[:, origin])
        moved, doubtful = match_rows(old, new)
        sure = np.flatnonzero((moved >= 0) & ~doubtful)
        np.testing.assert_array_equal(cells[:, origin[moved[sure]]], cells[:, sure])
        if has_dose or n_values > 100:
            assert (origin[moved[kept]] == kept).all()
            assert len(sure) >= len(kept) - 3
