"""Looking at the table before any fit."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton, QTabBar

from gui.export.pictures import Picture, PictureSize
from tests.gui.user import CONTROL, LEFT


@pytest.fixture
def looking(user, tmp_path):
    path, numbers = tmp_path / "trial.csv", np.random.default_rng(0).normal(size=(30, 3))
    np.savetxt(path, numbers, "%.3f", ",", header="a,b,c", comments="")
    user.open(path)
    user.press("Table")
    return user


def turn_to(user, title):
    bar = user.named("Views of the table", QTabBar)
    user.click(bar, bar.tabRect([bar.tabText(at) for at in range(bar.count())].index(title)).center())


def test_descriptives_need_no_fit_and_give_way_to_the_cells_and_the_model(looking):
    user, cells = looking, looking.window.workbench.table
    user.controller.change_model("Break", formula="a ~ nothing")
    turn_to(user, "Descriptives")
    assert user.cells()["b"][:2] == ["30", "0"] and not cells.isVisible()
    user.click(user.workspace.grids[0].button)
    QApplication.activePopupWidget().actions()[0].trigger()
    QApplication.activePopupWidget().close()
    assert "Median" in QApplication.clipboard().text()
    turn_to(user, "Cells")
    assert cells.isVisible() and user.controller.document.view == "fit"
    turn_to(user, "Correlations")
    user.tab("Fit")
    assert cells.isVisible() and user.controller.document.view == "fit"


def test_columns_are_ticked_in_a_list(looking):
    user = looking
    turn_to(user, "Descriptives")
    button = user.named("Columns", QPushButton)
    button.menu().popup(button.mapToGlobal(button.rect().bottomLeft()))
    button.list.setCurrentRow(1)
    QTest.keyClick(button.list, Qt.Key.Key_Space)
    button.menu().close()
    user.settle()
    assert set(user.cells()) == {"a", "c"} and button.text() == "Columns: 2 of 3"


def test_the_scatter_matrix_selects_rows_exports_and_starts_a_model(looking):
    user = looking
    turn_to(user, "Scatter matrix")
    view = user.workspace.figures[0]
    plot, points = view.plot, view.figure.layers[0]
    spot = plot.drawing.spot(plot.frame.view, points, 7).toPoint()
    QTest.mouseClick(plot.viewport(), LEFT, CONTROL, spot)
    assert user.controller.selection.tolist() == [7]
    plot.setFocus()
    user.keys("Del")
    assert 7 not in view.figure.layers[0].rows
    assert not Picture(view.figure, PictureSize(dpi=50)).image().allGray()
    user.click(plot.viewport(), plot.frame.scales.spot(2, -1).toPoint())
    assert (user.model.formula, user.controller.results.shown.view) == ("b ~ c", "fit")
    assert len(user.controller.document.analyses) == 2
