from typing import get_args

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLabel, QPushButton

from engine.problems import Refusal, Remedy
from engine.report import content as c
from gui.views.controls import CONTROL_VIEWS
from gui.views.gallery import CardView
from gui.views.page import PRESENTERS
from tests.gui import sample_pages as sample
from tests.gui.stage import LEFT, Stage

Key, Role = Qt.Key, Qt.ItemDataRole
CTRL = Qt.KeyboardModifier.ControlModifier


def page_of(document):
    if document.view == "predict":
        return sample.predict_page(document.analysis.new_rows)
    return {"summary": sample.tables_page, "residuals": sample.axes_page}.get(
        document.view, sample.fit_page
    )()


@pytest.fixture
def stage(qtbot, monkeypatch):
    return Stage(qtbot, monkeypatch, page_of)


def go_to(stage, index):
    tabs = stage.workspace.tabs
    stage.qtbot.mouseClick(tabs, LEFT, pos=tabs.tabRect(index).center())
    stage.settle()


def press(stage, text):
    buttons = stage.workspace.findChildren(QPushButton)
    stage.qtbot.mouseClick(next(b for b in buttons if b.text() == text and b.isVisible()), LEFT)
    stage.settle()


def texts(stage):
    return [label.text() for label in stage.workspace.findChildren(QLabel) if label.isVisible()]


def test_tabs_and_sub_views_choose_the_view(stage):
    press(stage, "Linearization")
    assert (stage.controller.document.view, stage.workspace.tabs.currentIndex()) == ("fit.linearization", 0)
    go_to(stage, 3)
    assert [view.figure.title for view in stage.workspace.figures] == ["Dates", "Logs", "Levels", "Bars"]
    assert not stage.workspace.grids


@pytest.mark.parametrize(("size", "columns"), [((420, 350), 1), ((720, 600), 2), ((1370, 960), 2)])
def test_figures_take_the_room_and_the_page_scrolls_when_it_must(stage, size, columns):
    stage.workspace.resize(*size)
    go_to(stage, 3)
    figures = stage.workspace.figures
    assert len({view.x() for view in figures}) == columns
    assert (stage.workspace.scroller.verticalScrollBar().maximum() > 0) == (columns == 1)
    assert figures[-1].mapTo(stage.workspace, QPoint(0, figures[-1].height())).y() > size[1] - 30
    assert size[0] - 40 < figures[-1].mapTo(stage.workspace, QPoint(figures[-1].width(), 0)).x() < size[0]


def test_controls_store_their_settings_and_typing_survives_a_redraw(stage):
    fields = {key: view.field for (_, key), view in stage.workspace.controls.views.items()}
    stage.qtbot.keyClick(fields["against"], Key.Key_Down)
    stage.qtbot.mouseClick(fields["band"], LEFT, pos=QPoint(8, fields["band"].height() // 2))
    fields["at"].setFocus()
    stage.qtbot.keyClicks(fields["at"], "2.")
    stage.settle()
    assert fields["at"].hasFocus()
    stage.qtbot.keyClicks(fields["at"], "5\r")
    assert stage.settings == {"against": "day", "band": False, "at": "2.5"}


def test_a_remedy_is_applied(stage):
    press(stage, "Show")
    assert stage.controller.selection.tolist() == [6]


def test_a_slow_refit_fades_the_page_but_not_at_once(stage):
    stage.gate.clear()
    stage.controller.exclude(np.array([1]))
    assert stage.workspace.current
    stage.qtbot.waitUntil(stage.workspace.overlay.isVisible)
    assert not stage.exports.plot.isEnabled()
    stage.gate.set()
    stage.settle()
    assert stage.workspace.current
    assert stage.exports.plot.isEnabled()


def test_a_refusal_appears_in_place_with_its_remedy(stage):
    def refuse(document):
        if document.view != "summary":
            raise Refusal("No column <b>x.", Remedy("Look elsewhere", view="summary"))
        return page_of(document)

    stage.make_page = refuse
    stage.controller.exclude(np.array([1]))
    stage.settle()
    assert "No column <b>x." in texts(stage)
    assert stage.workspace.figures and stage.workspace.overlay.isVisible()
    go_to(stage, 3)
    assert not stage.workspace.blocks.views
    press(stage, "Look elsewhere")
    assert stage.workspace.current
    assert "No column <b>x." not in texts(stage)


def test_pending_work_is_named(qtbot, monkeypatch):
    stage = Stage(qtbot, monkeypatch, lambda _: c.Page((sample.facts(),), pending="Profiling"))
    assert {"Profiling…", "R²", "0.9390"} <= set(texts(stage))


def test_grids_align_explain_and_scroll(stage):
    go_to(stage, 1)
    small, large = (view.table for view in stage.workspace.grids[2:])
    cells = small.cells
    assert [cells.index(row, 0).data() for row in range(3)] == list(sample.AWKWARD)
    assert cells.data(cells.index(0, 1), Role.TextAlignmentRole) & Qt.AlignmentFlag.AlignRight
    assert "0.142857142857143<br>About Estimate" in cells.index(0, 1).data(Role.ToolTipRole)
    assert small.horizontalHeader().length() <= small.viewport().width()
    assert large.height() < 600 and large.width() < 720
    assert large.verticalScrollBar().isVisible() and large.horizontalScrollBar().isVisible()


def test_a_card_applies_its_remedy(stage):
    go_to(stage, 1)
    stage.qtbot.mouseClick(stage.workspace.findChild(CardView), LEFT)
    assert stage.controller.document.view == "fit"


def new_rows(stage):
    table = stage.controller.document.analysis.new_rows
    return [[column.text(row) for column in table.columns] for row in range(table.n_rows)]


def type_cells(stage, *cells):
    table = stage.workspace.new_rows.table
    for cell in cells:
        stage.qtbot.keyClick(table, cell[0])
        stage.qtbot.keyClicks(table.focusWidget(), cell[1:])
        stage.qtbot.keyClick(table.focusWidget(), Key.Key_Return)
        stage.qtbot.waitUntil(lambda: table.state() != table.State.EditingState)
    stage.settle()


def test_rows_to_predict_are_typed_and_deleted(stage):
    go_to(stage, 5)
    table = stage.workspace.new_rows.table
    table.setFocus()
    type_cells(stage, "12.5", "s", "1,5", "f")
    assert new_rows(stage) == [["12.5", "Sat"], ["1.5", "Fri"]]
    type_cells(stage, "many")
    assert "“order” cannot take “many”" in stage.controller.messages[0].message
    assert table.model().rowCount() == 3
    table.selectRow(0)
    stage.qtbot.keyClick(table, Key.Key_Delete)
    stage.settle()
    assert new_rows(stage) == [["1.5", "Fri"]]


@pytest.mark.parametrize(
    "text",
    ["10\tSat\n20\tFri\n", "day\tnote\torder\nSat\ta\t10\nFri\tb\t20", "order,day\r\n10,Sat\r\n20,Fri"],
)
def test_rows_to_predict_are_pasted(stage, text):
    go_to(stage, 5)
    QGuiApplication.clipboard().setText(text)
    stage.qtbot.keyClick(stage.workspace.new_rows.table, Key.Key_V, CTRL)
    stage.settle()
    assert new_rows(stage) == [["10", "Sat"], ["20", "Fri"]]


def test_rows_to_predict_are_loaded_and_a_wrong_file_loses_none(stage, tmp_path):
    go_to(stage, 5)
    for name, text in (("good.csv", "id;order;day\nA;1,5;Sat\nB;2,5;Fri\n"), ("bad.csv", "bill\n1\n2\n")):
        (tmp_path / name).write_text(text)
        press(stage, "Load…")
        stage.name_file(tmp_path / name)
        assert new_rows(stage) == [["A", "1.5", "Sat"], ["B", "2.5", "Fri"]]
    assert "lacks “order” and “day”" in stage.controller.messages[0].message
    press(stage, "Clear")
    assert new_rows(stage) == []


def test_cells_without_headings_are_pasted_at_the_current_cell(stage):
    go_to(stage, 5)
    table = stage.workspace.new_rows.table
    for column, text in enumerate(["1,5\n2,5\n", "Sat\nFri\n"]):
        table.setCurrentIndex(table.model().index(0, column))
        QGuiApplication.clipboard().setText(text)
        stage.qtbot.keyClick(table, Key.Key_V, CTRL)
        stage.settle()
    assert new_rows(stage) == [["1.5", "Sat"], ["2.5", "Fri"]]


@pytest.mark.parametrize(
    ("text", "why"), [("many", "takes numbers"), ("1\t2\t3", "3 columns"), ("1,234", "two ways")]
)
def test_a_doubtful_paste_is_refused(stage, text, why):
    go_to(stage, 5)
    QGuiApplication.clipboard().setText(text)
    press(stage, "Paste")
    assert why in stage.controller.messages[0].message
    assert stage.controller.document.analysis.new_rows is None


def test_one_cell_is_emptied(stage):
    go_to(stage, 5)
    table = stage.workspace.new_rows.table
    table.setFocus()
    type_cells(stage, "3", "s")
    table.setCurrentIndex(table.model().index(0, 0))
    stage.qtbot.keyClick(table, Key.Key_Delete)
    stage.settle()
    assert new_rows(stage) == [["", "Sat"]]


def test_rows_to_predict_are_copied(stage):
    go_to(stage, 5)
    table = stage.workspace.new_rows.table
    table.setFocus()
    type_cells(stage, "3", "s", "4", "f")
    table.selectAll()
    stage.qtbot.keyClick(table, Key.Key_C, CTRL)
    assert QGuiApplication.clipboard().text() == "order\tday\n3\tSat\n4\tFri\n"


def test_every_block_has_a_widget_and_an_unknown_one_is_an_error(stage):
    assert set(PRESENTERS) == set(get_args(c.Block))
    with pytest.raises(TypeError, match="has no widget"):
        stage.workspace.blocks.show_blocks([object()], stage.workspace.size())


def test_every_control_has_a_widget_and_an_unknown_one_is_an_error(stage):
    assert {*CONTROL_VIEWS, c.NewRows} == set(get_args(c.Control))
    with pytest.raises(TypeError, match="has no widget"):
        stage.workspace.controls.show_controls((), "fit", [object()])
