"""From a workbook of replicates to a table of IC50s, by clicks alone."""

import threading

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QItemSelectionModel, QPoint

from engine.inference.part_profiles import PartProfiles
from engine.report.content import Band, Line, Points

DOSES = np.array([0, *(10 / 3.0 ** np.arange(9))[::-1]])
IC50S = {"X-1": 0.4, "X-2": 1e9, "X-3": 0.02, "X-4": 40.0}


def screen_workbook(path):
    """Three columns for each compound, of which only the first is named."""
    book, random = openpyxl.Workbook(), np.random.default_rng(5)
    book.active.append(["Conc (uM)", *(cell for name in IC50S for cell in (name, None, None))])
    for dose in DOSES:
        means = 50_000 / (1 + dose / np.repeat(list(IC50S.values()), 3))
        book.active.append([dose, *random.normal(means, 1200).round()])
    book.save(path)
    return path


def drawn(user, kind):
    return [layer.series for layer in user.workspace.figures[0].figure.layers if isinstance(layer, kind)]


def test_a_screen_is_opened_sorted_and_browsed(user, tmp_path):
    user.open(screen_workbook(tmp_path / "screen.xlsx"))
    user.press("Stack replicates")
    cells = user.cells()
    assert [cells[name][0] for name in IC50S] == ["fitted", "flat", "fitted", "partial"]
    for name in ("X-1", "X-3"):
        assert float(cells[name][1].split()[0]) == pytest.approx(IC50S[name], rel=0.15)
    assert cells["X-2"][1] == "—" and cells["X-4"][1].startswith("> ")
    assert "1 is flat (X-2)" in user.text()

    table = user.workspace.grids[0].table
    header = table.horizontalHeader()
    for expected in (["X-3", "X-1", "X-4", "X-2"], ["X-4", "X-1", "X-3", "X-2"]):
        user.click(header.viewport(), QPoint(header.sectionViewportPosition(2) + 20, 8))
        assert [table.model().index(row, 0).data() for row in range(4)] == expected

    table.setFocus()
    user.click(table.viewport(), table.visualRect(table.model().index(1, 0)).center())
    assert drawn(user, Points) == drawn(user, Line) == ["X-1"] and set(drawn(user, Band)) == {"X-1"}
    user.keys("Down")
    assert drawn(user, Line) == ["X-3"]
    user.click(table.viewport(), table.visualRect(table.model().index(2, 1)).center())
    assert drawn(user, Line) == list(IC50S)

    user.press("Gallery")
    assert drawn(user, Line) == ["X-4", "X-1", "X-3", "X-2"]
    assert len(user.workspace.figures[0].plot.drawing.panels) == 4


def test_profiles_fill_in_and_leave_the_selection_where_it_was(user, tmp_path, monkeypatch):
    go_on, from_stack = [threading.Event(), threading.Event()], PartProfiles._from_stack

    def held_up(profiles, stack):
        go_on[0].wait(30)
        from_stack(profiles, stack)
        go_on[1].wait(30)

    user.open(screen_workbook(tmp_path / "screen.xlsx"))
    user.press("Stack replicates")
    table = user.workspace.grids[0].table
    assert not table.horizontalScrollBar().isVisible()
    monkeypatch.setattr(PartProfiles, "_from_stack", held_up)
    user.window.controller.results._fill_in.setInterval(10)
    user.window.controller.change_model("Level", level=0.9)

    def provisional():
        return [table.model().index(row, 2).data().startswith("≈") for row in range(4)]

    user.wait_until(lambda: provisional()[0])
    table.selectionModel().setCurrentIndex(
        table.model().index(2, 3), QItemSelectionModel.SelectionFlag.Select
    )
    go_on[0].set()
    user.wait_until(lambda: not provisional()[0])
    assert user.window.controller.results.provisional
    go_on[1].set()
    user.settle()
    assert not any(provisional()) and table.selectedIndexes() == [table.model().index(2, 3)]
