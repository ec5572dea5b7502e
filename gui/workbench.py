"""The window at work: the views with the table below them, and a dock on either side."""

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QSplitter, QWidget

from gui import preferences, theme
from gui.controller import Controller
from gui.export.actions import ExportActions
from gui.panels.data.panel import DataPanel
from gui.panels.data.table_view import TableView
from gui.panels.model.dock import ModelPanel
from gui.views.workspace import Workspace
from gui.widgets import Label, tool_button

DOCK_WIDTHS = [230, 310]
LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


class Workbench(QSplitter):
    def __init__(self, window: QMainWindow, controller: Controller) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._window = window
        self.workspace, self.table = Workspace(controller), TableView(controller)
        self.data_panel, self.model_panel = DataPanel(controller), ModelPanel(controller)
        self.exports = ExportActions(controller, self.workspace)
        self.docks = [_dock("Data", self.data_panel), _dock("Model", self.model_panel)]
        self.addWidget(self.workspace)
        self.addWidget(self.table)
        self.setChildrenCollapsible(False)
        self.setStretchFactor(0, 1)
        self.table.hide()
        self._place_docks()
        for dock in self.docks:
            dock.hide()

    def show_table(self, wanted: bool) -> None:
        self.table.setVisible(wanted)
        if wanted:
            self.table.setFocus()

    def reset_layout(self) -> None:
        self._place_docks()
        for dock in self.docks:
            dock.show()
        self._window.resizeDocks(self.docks, DOCK_WIDTHS, Qt.Orientation.Horizontal)
        self.setSizes([self._window.height() // 2, self._window.height() // 3])

    def restore_layout(self) -> None:
        self.reset_layout()
        settings = preferences.settings()
        for key, owner in (("docks", self._window), ("splitter", self)):
            if isinstance(state := settings.value(key), QByteArray):
                owner.restoreState(state)

    def remember_layout(self) -> None:
        settings = preferences.settings()
        settings.setValue("docks", self._window.saveState())
        settings.setValue("splitter", self.saveState())

    def dock_actions(self) -> list[QAction]:
        return [dock.toggleViewAction() for dock in self.docks]

    def _place_docks(self) -> None:
        for area, dock in zip((LEFT, RIGHT), self.docks, strict=True):
            self._window.addDockWidget(area, dock)


def _dock(title: str, panel: QWidget) -> QDockWidget:
    dock = QDockWidget(title)
    dock.setObjectName(title)
    dock.setWidget(panel)
    dock.setTitleBarWidget(_title_bar(dock))
    dock.setAllowedAreas(LEFT | RIGHT)
    dock.setFeatures(
        QDockWidget.DockWidgetFeature.DockWidgetMovable | QDockWidget.DockWidgetFeature.DockWidgetClosable
    )
    return dock


def _title_bar(dock: QDockWidget) -> QWidget:
    """Level with the tabs, where Qt's own is cramped."""
    bar = QWidget()
    layout = QHBoxLayout(bar)
    layout.setContentsMargins(theme.SPACING, theme.SPACING // 2, theme.SPACING // 2, 0)
    layout.addWidget(Label(dock.windowTitle(), muted=True, bold=True), 1)
    close = tool_button("close", f"Hide the {dock.windowTitle()} panel", dock.close)
    close.setIconSize(QSize(14, 14))
    close.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the View menu does the same
    layout.addWidget(close)
    return bar
