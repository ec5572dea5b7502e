"""The window at work: the views with the table below them, and a dock on either side."""

from PySide6.QtCore import QByteArray, QSize, Qt, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDockWidget, QHBoxLayout, QMainWindow, QSplitter, QVBoxLayout, QWidget

from engine.document import Document
from engine.report.content import OVERVIEWS
from gui import preferences, theme
from gui.controller import Controller
from gui.export.actions import ExportActions
from gui.panels.data.panel import DataPanel
from gui.panels.data.table_view import TableView
from gui.panels.figure.inspector import InspectorStack
from gui.panels.model.dock import ModelPanel
from gui.views.tabs import CELLS, table_tabs
from gui.views.workspace import Workspace
from gui.widgets import Label, tool_button

DOCK_WIDTHS = [230, 310]
LEFT, RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


class Workbench(QSplitter):
    table_shown = Signal(bool)  # whether its cells, or another view of it, are in sight

    def __init__(self, window: QMainWindow, controller: Controller) -> None:
        super().__init__(Qt.Orientation.Vertical)
        self._window, self._controller = window, controller
        self._table_wanted = False
        self._model_view = "fit"  # to go back to from a view of the table
        self._shown: Document | None = None
        self.workspace, self.table = Workspace(controller), TableView(controller)
        self.data_panel, self.model_panel = DataPanel(controller), ModelPanel(controller)
        self.exports = ExportActions(controller, self.workspace)
        self.side = InspectorStack(controller, self.model_panel, "Back to the model")
        self.docks = [_dock("Data", self.data_panel), _dock("Model", self.side)]
        self._results = controller.results
        self._results.changed.connect(self._follow_page)
        self.side.currentChanged.connect(self._show_side)
        controller.figure_chosen.connect(lambda *_: self.docks[1].show())
        self.model_panel.needed.connect(self.side.go_back)
        self.model_panel.needed.connect(self.docks[1].show)
        self.addWidget(self.workspace)
        self.table_tabs = table_tabs()
        self._pane = _stacked(self.table_tabs, self.table)
        self.addWidget(self._pane)
        for tabs in (self.table_tabs, self.workspace.table_tabs):
            tabs.chosen.connect(self._turn_table_to)
        controller.document_changed.connect(self._follow_document)
        self.setChildrenCollapsible(False)
        self.setStretchFactor(0, 1)
        self._pane.hide()
        self._place_docks()
        for dock in self.docks:
            dock.hide()

    def show_table(self, wanted: bool) -> None:
        self._table_wanted = wanted
        self._leave_overview()
        self._pane.setVisible(wanted)
        self.table_shown.emit(wanted)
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

    def _turn_table_to(self, tab: str) -> None:
        if tab == CELLS:
            self.show_table(True)
        else:
            self._controller.set_view(tab)
            self.table_tabs.show_tab(CELLS)
            self.workspace.table_tabs.bar.setFocus()

    def _leave_overview(self) -> None:
        if self._shown is not None and self._shown.view in OVERVIEWS:
            self._controller.set_view(self._model_view)

    def _follow_document(self) -> None:
        """A view of the table takes the room of both the model and the cells, until the model is changed."""
        old, new = self._shown, self._controller.document
        if new is None:
            return
        self._shown = new
        self._pane.setVisible(self._table_wanted and new.view not in OVERVIEWS)
        self.table_shown.emit(self._table_wanted or new.view in OVERVIEWS)
        if new.view not in OVERVIEWS:
            self._model_view = new.view
        elif old is not None and old.data is new.data and old.analysis.model != new.analysis.model:
            self._leave_overview()

    def _follow_page(self) -> None:
        if self._results.refusal is not None:  # it is the model that needs attention
            self.side.go_back()
        elif (made := self._results.unstyled) is not None:
            self.side.show_page(made.page, made.fit_text)

    def _show_side(self) -> None:
        if title := self.docks[1].titleBarWidget().findChild(Label):
            title.setText("Figure" if self.side.editing else "Model")

    def _place_docks(self) -> None:
        for area, dock in zip((LEFT, RIGHT), self.docks, strict=True):
            self._window.addDockWidget(area, dock)


def _stacked(*widgets: QWidget) -> QWidget:
    layout = QVBoxLayout(pane := QWidget())
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget)
    return pane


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
