"""The commands that start, reread and change the data."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QFileDialog, QWidget

from engine.document import Analysis, Document
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.importing import paste_dataset
from engine.table.table import Column, Table
from gui.controller import Controller
from gui.panels.data.arranging import AverageDialog
from gui.panels.data.dialogs import ColumnDialog, FilterDialog, StackDialog, open_form
from gui.panels.data.intents import reread
from gui.panels.data.options_dialog import open_options
from gui.panels.data.preparing import COLUMN_FORMS
from gui.panels.data.step_list import StepsDialog
from gui.widgets import action


class DataActions(QObject):
    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self._controller, self._parent = controller, parent
        self.paste = action(
            self,
            "&Paste as new table",
            self._paste,
            "content-paste",
            QKeySequence.StandardKey.Paste,
            "Start from cells copied in a spreadsheet",
        )
        self.paste.setIconText("Paste")
        self.new_table = action(
            self,
            "&New table",
            self._new_table,
            "table-plus",
            QKeySequence.StandardKey.New,
            "Type a small table in",
        )
        self.reload = action(
            self, "&Reload", self._reload, "refresh", "F5", "Read the file again, and keep the models"
        )
        self.import_options = action(
            self, "Import &options…", lambda: open_options(controller, parent), "tune"
        )
        self.add_column = action(
            self, "Add &column…", lambda: ColumnDialog(controller, parent).open(), "table-column-plus-after"
        )
        self.stack = action(
            self, "&Stack columns…", lambda: open_form(StackDialog, controller, parent), "layers-outline"
        )
        self.filter = action(
            self,
            "&Filter rows…",
            lambda: open_form(FilterDialog, controller, parent),
            "filter-outline",
            "Ctrl+Shift+L",
        )
        self.exclude = action(
            self,
            "E&xclude selected rows",
            lambda: controller.exclude(controller.selection),
            "eye-off-outline",
            "Ctrl+K",
        )
        self.include = action(
            self,
            "&Include selected rows",
            lambda: controller.include(controller.selection),
            "eye-outline",
            "Ctrl+Shift+K",
        )
        self.include_all = action(self, "Include &all rows", self._include_all)
        self.preparing = preparing_actions(controller, parent)
        self.steps = action(
            self, "S&teps…", lambda: StepsDialog(controller, parent).open(), "format-list-numbered"
        )
        controller.document_changed.connect(self._refresh)
        controller.selection_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        document, selected = self._controller.document, len(self._controller.selection) > 0
        source = document.data.source if document else None
        any_excluded = document is not None and len(document.excluded) > 0
        for each in (self.add_column, self.stack, self.filter, *self.preparing):
            each.setEnabled(document is not None)
        self.steps.setEnabled(bool(document and document.data.steps))
        self.reload.setEnabled(bool(source and source.path))
        self.import_options.setEnabled(source is not None)
        self.exclude.setEnabled(selected)
        self.include.setEnabled(selected and any_excluded)
        self.include_all.setEnabled(any_excluded)

    def _include_all(self) -> None:
        if self._controller.document is not None:
            self._controller.include(self._controller.document.excluded)

    def _paste(self) -> None:
        text = QGuiApplication.clipboard().text()
        if text.strip():
            self._controller.start(lambda: paste_dataset(text), unsaved=True)
        else:
            self._controller.report(
                Refusal("The clipboard holds no cells. Copy some in a spreadsheet first.")
            )

    def _new_table(self) -> None:
        table = Table.of(Column(name, "number", np.empty(0)) for name in ("x", "y"))
        first = Analysis("Model 1", LinearModel(formula="y ~ x"))
        self._controller.open(Document(Dataset.from_table("New table", table), (first,)))

    def _reload(self) -> None:
        document = self._controller.document
        if document is None or document.data.source is None:
            return
        if Path(document.data.source.path).exists():
            reread(self._controller, "Reload")
            return
        dialog = QFileDialog(self._parent, f"Where is {document.data.name} now?")
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda path: reread(self._controller, "Reload", path=path))
        dialog.open()


def preparing_actions(controller: Controller, parent: QWidget) -> list[QAction]:
    forms = [*COLUMN_FORMS.items(), ("A&verage replicates…", AverageDialog)]
    return [action(parent, text, partial(open_form, form, controller, parent)) for text, form in forms]
