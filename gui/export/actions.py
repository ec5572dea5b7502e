"""The Export menu."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu

from engine.report.export.data import write_data
from gui.controller import Controller
from gui.export.clipboard import TABLE_FORMS
from gui.export.composites import FiguresMenu
from gui.export.saving import ask_and_save
from gui.widgets import action, icon, literal

if TYPE_CHECKING:
    from engine.document import Document
    from engine.document.store import FitStore
    from gui.views.workspace import Workspace

Target = tuple[str, Callable[[], object]]  # the name of a plot or table, and what to do with it


class ExportActions(QObject):
    def __init__(self, controller: Controller, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._controller, self._workspace = controller, workspace
        self._awaiting_page: Callable[[], None] | None = None
        ask = partial(controller.edits.after, self._ask_report)
        self.report = action(self, "&Report…", ask, "file-document-outline", "Ctrl+Shift+E")
        self.plot = self._page_action("&Plot…", self._export_plot, "chart-scatter-plot", "Ctrl+E")
        self.copy_plot = self._page_action("&Copy plot", self._copy_plot, "content-copy", "Ctrl+Shift+C")
        self.copy_table = {
            form: self._page_action(f"Copy table {form}", partial(self._copy_table, form))
            for form in TABLE_FORMS
        }
        self.data = self._saver(
            "&Data with fitted values…", "fitted values", (".xlsx", ".csv"), _write_fitted
        )
        self.data.setIcon(icon("table-arrow-right"))
        self.predictions = self._saver("Pr&edictions…", "predictions", (".xlsx", ".csv"), _write_predictions)
        self.menu_actions: list[QAction | None] = [
            *(self.report, None),
            *(self.plot, FiguresMenu(controller, workspace).menuAction(), self.copy_plot, None),
            *(*self.copy_table.values(), None),
            *(self.data, self.predictions),
        ]
        workspace.page_changed.connect(self._enable)
        controller.results.changed.connect(self._resume, Qt.ConnectionType.QueuedConnection)
        self._enable()

    def _enable(self) -> None:
        workspace = self._workspace
        for each in (self.report, self.data, self.predictions):
            each.setEnabled(self._controller.document is not None)
        for each in (self.plot, self.copy_plot):
            each.setEnabled(workspace.current and bool(workspace.figures))
        for each in self.copy_table.values():
            each.setEnabled(workspace.current and bool(workspace.grids))

    def _page_action(
        self, text: str, command: Callable[[], None], icon_name: str = "", keys: str = ""
    ) -> QAction:
        """A command on what the page shows, which waits until that includes every edit."""

        def begin() -> None:
            self._awaiting_page = command
            self._resume()

        return action(self, text, partial(self._controller.edits.after, begin), icon_name, keys)

    def _resume(self) -> None:
        results = self._controller.results
        if self._awaiting_page and (results.refusal or not results.stale):
            command, self._awaiting_page = self._awaiting_page, None
            if not results.refusal:
                command()

    def _saver(
        self,
        text: str,
        what: str,
        suffixes: Sequence[str],
        write: Callable[[Document, FitStore, str, BinaryIO], object],
    ) -> QAction:
        def ask() -> None:
            if (document := self._controller.document) is not None:
                writer = partial(write, document, self._controller.results.store)
                ask_and_save(self._controller, self._workspace, what, suffixes, writer)

        return action(self, text, partial(self._controller.edits.after, ask))

    def _ask_report(self) -> None:
        from gui.export.report_dialog import ReportDialog

        if (document := self._controller.document) is not None:
            ReportDialog(self._controller, document, self._workspace).open()

    def _export_plot(self) -> None:
        self._choose("plot", [(view.name, view.export) for view in self._workspace.figures])

    def _copy_plot(self) -> None:
        self._choose("plot", [(view.name, view.copy) for view in self._workspace.figures])

    def _copy_table(self, form: str) -> None:
        self._choose("table", [(view.name, partial(view.copy, form)) for view in self._workspace.grids])

    def _choose(self, noun: str, targets: list[Target]) -> None:
        """Act on the page's only plot or table, or ask which."""
        if len(targets) == 1:
            targets[0][1]()
            return
        menu = QMenu(self._workspace)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._workspace.page_changed.connect(menu.close)  # a late reply may take the targets away
        menu.addAction(f"Which {noun}?").setEnabled(False)
        for name, command in targets:
            menu.addAction(action(menu, literal(name), command))
        middle = self._workspace.mapToGlobal(self._workspace.rect().center())
        menu.popup(middle - menu.rect().center())


# These run on the worker, which is also where the slow imports belong.


def _write_fitted(document: Document, store: FitStore, suffix: str, file: BinaryIO) -> None:
    from engine.requests import data_with_fit

    write_data(data_with_fit(document, store), suffix, file)


def _write_predictions(document: Document, store: FitStore, suffix: str, file: BinaryIO) -> None:
    from engine.requests import predictions

    write_data(predictions(document, store), suffix, file)
