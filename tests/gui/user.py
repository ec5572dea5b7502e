"""Works the window by mouse and keys, and reads what it shows."""

import time

from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QFileDialog, QLabel, QLineEdit, QWidget

from engine.report.content import TABS
from gui.views.texts import FactView

LEFT = Qt.MouseButton.LeftButton
CONTROL = Qt.KeyboardModifier.ControlModifier


def plain(text):
    return text.replace("&&", "\0").replace("&", "").replace("\0", "&").removesuffix("…")


class User:
    def __init__(self, window):
        self.window, self.controller = window, window.controller

    @property
    def workspace(self):
        return self.window.workbench.workspace

    @property
    def dock(self):
        return self.window.workbench.model_panel

    @property
    def form(self):
        return self.dock.form

    @property
    def model(self):
        return self.controller.document.analysis.model

    def wait_until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "The window never got there."
            QApplication.processEvents()
            time.sleep(0.001)  # unlike Qt's own waiting, this lets the worker have the interpreter

    def settle(self):
        for _ in range(2):  # what ends may start something else, or ask for a new layout
            QApplication.processEvents()
            self.wait_until(lambda: self.controller.worker.idle)
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    # Acting

    def click(self, widget, spot=None):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, pos=spot or widget.rect().center())
        self.settle()

    def press(self, text, within=None):
        """Click the button that has this text or accessible name."""
        buttons = (within or self.front).findChildren(QAbstractButton)
        named = [each for each in buttons if text in (plain(each.text()), each.accessibleName())]
        button = next(each for each in named if each.isVisible())
        self.click(button, _hot_spot(button))

    def keys(self, sequence):
        QTest.keySequence(QApplication.focusWidget() or self.window, sequence)
        self.settle()

    def type(self, box, text, enter=True):
        box.setFocus()
        QTest.keyClick(box, Qt.Key.Key_A, CONTROL)
        QTest.keyClick(box, Qt.Key.Key_Delete)
        QTest.keyClicks(box, text)
        if enter:
            QTest.keyClick(box, Qt.Key.Key_Return)
        self.settle()

    def choose(self, box, text):
        """Drop a combo box down, and take the entry with this text."""
        assert box.isVisible() and box.isEnabled()
        row = box.findText(text)
        assert row >= 0, [box.itemText(row) for row in range(box.count())]
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(row, 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
        self._return_to_window()

    def menu(self, title, *path):
        bar = self.window.menuBar()
        entry = next(each for each in bar.actions() if plain(each.text()) == title)
        QTest.mouseClick(bar, LEFT, pos=bar.actionGeometry(entry).center())
        self.pick(*path)

    def pick(self, *path):
        """Go through the menu that is open."""
        for text in path:
            menu = QApplication.activePopupWidget()
            entry = next(each for each in menu.actions() if plain(each.text()) == text)
            assert entry.isEnabled()
            QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
            if entry.menu():
                self.wait_until(entry.menu().isVisible)
        self._return_to_window()

    def plot_menu(self, *path, figure=0):
        self.click(self.workspace.figures[figure].menu_button)
        self.pick(*path)

    def name_file(self, path):
        self.answer_dialog(path)
        self._return_to_window()

    def answer_dialog(self, path):
        dialog = self.front
        assert isinstance(dialog, QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()

    def open(self, path):
        self.press("Open")
        self.name_file(path)

    def tab(self, name, sub_view=None):
        tabs = self.workspace.tabs
        self.click(tabs, tabs.tabRect(list(TABS.values()).index(name)).center())
        if sub_view:
            self.press(sub_view, self.workspace.controls)

    def choose_curve(self, query):
        """From the library, by typing in its search box."""
        self.click(self.form.library)
        self.type(self.front.search, query)

    def tick(self, name, column=0):
        predictors = self.form.predictors.list
        index = predictors.model().index([line.name for line in predictors.lines].index(name), column)
        predictors.scrollTo(index)
        self.click(predictors.viewport(), predictors.visualRect(index).center())

    def choose_model(self, row):
        models = self.dock.models
        self.click(models.viewport(), models.visualItemRect(models.topLevelItem(row)).center())

    def click_point(self, row, figure=0):
        """Click the point of this row position."""
        plot = self.workspace.figures[figure].plot
        plot.viewport().repaint()
        layer = next(each for each in plot.drawing.points if each.rows is not None and row in each.rows)
        spot = plot.drawing.spot(plot.frame.view, layer, list(layer.rows).index(row))
        plot.setFocus()
        self.click(plot.viewport(), spot.toPoint())

    def give_up_work(self):
        """So that the window closes without a question."""
        self.controller.mark_saved(None, self.controller.history.revision)
        self.controller.worker.stop()

    def _return_to_window(self):
        """Without a window manager, nothing else hands the focus back."""
        self.settle()
        self.front.activateWindow()
        self.settle()

    # Reading

    @property
    def front(self):
        dialogs = [each for each in self.window.findChildren(QDialog) if each.isVisible()]
        return dialogs[-1] if dialogs else self.window

    def named(self, name, kind=QWidget):
        """The visible control with this accessible name."""
        controls = [each for each in self.front.findChildren(kind) if each.accessibleName() == name]
        return [each for each in controls if each.isVisible()][-1]

    def text(self, within=None):
        labels = (within or self.front).findChildren(QLabel)
        return "\n".join(label.text() for label in labels if label.isVisible())

    def facts(self, within=None):
        """The statistics that run along a line."""
        views = [view for view in (within or self.workspace).findChildren(FactView) if view.isVisible()]
        return {view.name.text(): view.value.text() for view in views}

    def cells(self):
        """The page's tables as they are shown: each row's texts, by its first."""
        models = [view.table.model() for view in self.workspace.grids]
        rows = [
            [model.index(row, column).data() for column in range(model.columnCount())]
            for model in models
            for row in range(model.rowCount())
        ]
        return {row[0]: row[1:] for row in reversed(rows)}


def _hot_spot(button):
    """A check box answers only on its box and its text."""
    spot = button.rect().center()
    if button.inherits("QCheckBox"):
        spot.setX(8)
    return spot
