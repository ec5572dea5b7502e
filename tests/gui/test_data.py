"""The data panel, its dialogs and the table, by clicks and keys."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QDialog, QHBoxLayout, QPushButton, QWidget

from engine.table.importing import paste_dataset
from gui.controller import Controller
from gui.panels.data.actions import DataActions
from gui.panels.data.panel import DataPanel
from gui.panels.data.table_view import TableView

LEFT = Qt.MouseButton.LeftButton


class Desk(QWidget):
    def __init__(self, qtbot):
        super().__init__()
        self.bot, self.controller = qtbot, Controller(self)
        self.commands = DataActions(self.controller, self)
        self.panel, self.view = DataPanel(self.controller), TableView(self.controller)
        layout = QHBoxLayout(self)
        layout.addWidget(self.panel)
        layout.addWidget(self.view, 1)
        self.resize(900, 600)

    def settle(self):
        self.bot.wait(10)
        self.bot.waitUntil(lambda: self.controller.worker.idle, timeout=30_000)

    def values(self, name):
        return self.controller.document.table[name].values.tolist()

    def click_cell(self, line, place):
        self.bot.mouseClick(
            self.view.viewport(), LEFT, pos=self.view.visualRect(self.view.cells.index(line, place)).center()
        )

    def type_cell(self, text):
        self.bot.keyClicks(self.view, text[0])
        editor = self.view.indexWidget(self.view.currentIndex())
        self.bot.keyClicks(editor, text[1:])
        self.bot.keyClick(editor, Qt.Key.Key_Return)
        self.settle()

    def press(self, button):
        self.bot.mouseClick(button, LEFT)
        self.settle()
        return self.findChild(QDialog)


@pytest.fixture
def desk(qtbot):
    made = Desk(qtbot)
    qtbot.addWidget(made)
    made.show()
    made.controller.start(
        lambda: paste_dataset("x\ty\tz\n3\t1,250\t7\n1\t2,500\t-9\n2\t4,125\t8\n4\t5,000\t9")
    )
    made.settle()
    yield made
    made.controller.worker.stop()


def test_one_click_takes_the_other_reading(desk):
    assert desk.values("y")[0] == 1250
    desk.press(desk.panel.notes.findChild(QPushButton))
    assert desk.values("y")[0] == 1.25


def test_a_sorted_table_selects_and_edits_the_right_row(desk):
    desk.bot.mouseClick(desk.view.horizontalHeader().viewport(), LEFT, pos=QPoint(30, 8))
    desk.settle()
    desk.click_cell(0, 2)
    assert desk.controller.selection.tolist() == [1]
    desk.commands.exclude.trigger()
    assert desk.view.cells.index(0, 0).data(Qt.ItemDataRole.FontRole).strikeOut()
    desk.type_cell("6.5")
    assert desk.values("z") == [7, 6.5, 8, 9]
    desk.controller.select(np.array([0]))
    shaded = [
        desk.view.cells.index(line, 0).data(Qt.ItemDataRole.BackgroundRole) is not None for line in range(4)
    ]
    assert shaded == [False, False, True, False]


def test_a_table_typed_and_pasted_from_nothing(desk):
    desk.commands.new_table.trigger()
    desk.click_cell(0, 0)
    for text in ("1", "2,5", "4"):
        desk.type_cell(text)
    desk.click_cell(0, 1)
    QGuiApplication.clipboard().setText("5\n6\n7\n")
    desk.bot.keyClick(desk.view, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    desk.settle()
    assert (desk.values("x"), desk.values("y")) == ([1, 2.5, 4], [5, 6, 7])


def test_a_mistake_in_an_expression_keeps_the_form_open(desk):
    dialog = desk.press(desk.panel.add_column)
    desk.bot.keyClicks(dialog.name, "twice")
    desk.bot.keyClicks(dialog.expression, "2*xx")
    desk.press(dialog.buttons.buttons()[0])
    assert "no column “xx”" in dialog.problem.notices[0].message
    desk.bot.keyClick(dialog.expression, Qt.Key.Key_Backspace)
    desk.press(dialog.buttons.buttons()[0])
    assert desk.values("twice") == [6, 2, 4, 8]


def test_filter_and_stack(desk):
    dialog = desk.press(desk.panel.filter)
    desk.bot.keyClicks(dialog.condition, "x > 1")
    desk.press(dialog.buttons.buttons()[0])
    desk.settle()
    dialog = desk.press(desk.panel.stack)
    for row in (1, 2):
        place = dialog.columns.visualItemRect(dialog.columns.topLevelItem(row)).center()
        desk.bot.mouseClick(dialog.columns.viewport(), LEFT, pos=place)
    desk.press(dialog.buttons.buttons()[0])
    assert desk.view.cells.kept.tolist() == [True, False, True, True] * 2


def test_import_options_preview_and_apply(desk):
    dialog = desk.press(desk.panel.options)
    assert dialog.cells.model().index(1, 1).data() == "1,250"
    desk.bot.keyClicks(dialog.reading.missing, "-9")
    desk.press(dialog.buttons.buttons()[0])
    assert np.isnan(desk.values("z")[1])


def test_an_open_cell_is_committed_when_it_loses_the_focus(desk):
    desk.activateWindow()
    desk.click_cell(1, 0)
    desk.bot.keyClicks(desk.view, "8")
    editor = desk.view.indexWidget(desk.view.currentIndex())
    desk.bot.waitUntil(editor.hasFocus)
    editor.clearFocus()
    assert not desk.controller.worker.idle or desk.values("x")[1] == 8  # at once, so that Save sees it
    desk.settle()
    assert desk.values("x") == [3, 8, 2, 4]
