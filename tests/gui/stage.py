"""A workspace to drive by mouse and keys. Its pages come from `make_page`, or else from the engine."""

import threading

from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit

from engine.report.content import TABS, RenderedView
from gui import results
from gui.controller import Controller
from gui.export.actions import ExportActions
from gui.views.workspace import Workspace
from tests.gui import sample_pages

VIEWS = TABS | {"fit.linearization": "Linearization"}
LEFT = Qt.MouseButton.LeftButton


class Stage:
    def __init__(self, qtbot, monkeypatch, make_page=None, document=None):
        self.qtbot, self.make_page = qtbot, make_page
        self.gate = threading.Event()  # clear it to hold replies back
        self.gate.set()
        if make_page:
            monkeypatch.setattr(results, "_show", self._show)
        monkeypatch.setattr(results, "_ranks", lambda document, store: ())
        self.controller = Controller()
        self.workspace = Workspace(self.controller)
        self.controller.setParent(self.workspace)
        self.exports = ExportActions(self.controller, self.workspace)
        qtbot.addWidget(self.workspace, before_close_func=lambda _: self.controller.worker.stop())
        self.workspace.resize(720, 600)
        with qtbot.waitActive(self.workspace):
            self.workspace.show()
            self.workspace.activateWindow()
        self.controller.open(document or sample_pages.document())
        self.settle()

    def _show(self, document, thorough, store):
        self.gate.wait(5)
        return RenderedView(document.view, VIEWS, self.make_page(document), "")

    def settle(self):
        self.qtbot.waitUntil(lambda: self.controller.worker.idle, timeout=60_000)
        self.qtbot.wait(5)
        for view in self.workspace.figures:
            view.plot.viewport().repaint()
            if view.plot.rendering:
                self.qtbot.waitUntil(lambda view=view: not view.plot.rendering)

    @property
    def plot(self):
        return self.workspace.figures[0].plot

    @property
    def settings(self):
        return self.controller.document.analysis.settings

    def spot(self, index, plot=None):
        plot = plot or self.plot
        return plot.drawing.spot(plot.frame.view, plot.drawing.points[0], index).toPoint()

    def click(self, spot, modifier=Qt.KeyboardModifier.NoModifier):
        self.qtbot.mouseClick(self.plot.viewport(), LEFT, modifier, spot)

    def drag(self, start, end, button=LEFT):
        viewport = self.plot.viewport()
        self.qtbot.mousePress(viewport, button, pos=start)
        for spot in ((QPointF(start + end) / 2).toPoint(), end):
            self.qtbot.wait(20)  # pyqtgraph drops moves that come too quickly
            self.qtbot.mouseMove(viewport, spot)
        self.qtbot.mouseRelease(viewport, button, pos=end)

    def choose(self, button, text):
        """Click the button, and then the entry of its menu that has this text."""
        self.qtbot.mouseClick(button, LEFT)
        menu = QApplication.activePopupWidget()
        entry = next(each for each in menu.actions() if each.text() == text)
        self.qtbot.mouseClick(menu, LEFT, pos=menu.actionGeometry(entry).center())
        self.settle()

    def name_file(self, path):
        dialog = next(each for each in self.workspace.findChildren(QFileDialog) if each.isVisible())
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.settle()
