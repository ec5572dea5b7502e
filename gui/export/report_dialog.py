"""What goes into the report."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QListWidgetItem,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from engine.document.report_options import ReportOptions
from engine.problems import Refusal
from engine.report.content import OVERVIEWS, TABS, SectionChoice, tab_of
from gui import preferences
from gui.controller import Controller
from gui.controls import TickList
from gui.export.saving import FILTERS, ask_and_save
from gui.widgets import Label

if TYPE_CHECKING:
    from engine.document import Document
    from engine.document.store import FitStore

SUFFIXES = (".docx", ".pdf", ".html")
JOB = "report sections"


class ReportDialog(QDialog):
    """Save keeps the choices in the project, as one edit, and asks for the file."""

    def __init__(self, controller: Controller, document: Document, parent: QWidget) -> None:
        super().__init__(parent.window())
        self._controller, self._document, self._window = controller, document, parent.window()
        self._choices: tuple[SectionChoice, ...] = ()
        self._ticks = dict(document.report.sections)
        self.setWindowTitle("Export report")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.title, self.notes = QLineEdit(document.report.title), QPlainTextEdit()
        self.title.setAccessibleName("Title")
        self.notes.setAccessibleName("Notes")
        self.notes.setPlainText(document.report.notes)
        self.notes.setPlaceholderText("Shown under the title and the date")
        self.notes.setTabChangesFocus(True)
        self.notes.setFixedHeight(4 * self.fontMetrics().lineSpacing())
        self.models, self.sections = TickList("Models"), TickList("Sections")
        for index, analysis in enumerate(document.analyses):
            self.models.add(analysis.name, index in document.reported)
        self.models.setFixedHeight(min(self.models.count(), 4) * (self.models.sizeHintForRow(0) + 4) + 8)
        self.format = QComboBox()
        self.format.setAccessibleName("Format")
        for suffix in SUFFIXES:
            self.format.addItem(FILTERS[suffix].partition(" (")[0], suffix)
        self.format.setCurrentIndex(
            max(self.format.findData(preferences.settings().value("report/format")), 0)
        )
        self.problem = Label(wrap=True, muted=True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.save_button = buttons.addButton("&Save…", QDialogButtonBox.ButtonRole.AcceptRole)
        layout = QVBoxLayout(self)
        layout.addLayout(self._form(), 1)
        layout.addWidget(self.problem)
        layout.addWidget(buttons)
        self.save_button.setDefault(True)
        self.resize(480, 620)
        self.models.itemChanged.connect(self._ask_sections)
        self.sections.itemChanged.connect(self._tick)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)
        self.finished.connect(lambda: controller.worker.drop(JOB))
        self.title.setFocus()
        self._ask_sections()

    def _form(self) -> QFormLayout:
        form = QFormLayout()
        form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("&Title", self.title)
        form.addRow("&Notes", self.notes)
        form.addRow("&Models", self.models)
        form.setRowVisible(self.models, self.models.count() > 1)
        form.addRow("S&ections", self.sections)
        form.addRow("&Format", self.format)
        return form

    def _chosen(self) -> Callable[[Document], Document]:
        options = ReportOptions(self.title.text(), self.notes.toPlainText(), dict(self._ticks))
        models = self.models.ticked
        return lambda document: document.with_report(options, models)

    def _ask_sections(self) -> None:
        """Which views a model has depends on its fit, so the worker is asked."""
        if not self.models.ticked:
            self._controller.worker.drop(JOB)
            self._show_problem("Tick at least one model.")
            return
        self._show_problem("")
        work = partial(_outline, self._chosen()(self._document), self._controller.results.store)
        self._controller.run(JOB, work, self._show_outline, label="Fitting", refused=self._refuse)

    def _show_outline(self, outline: tuple[str, tuple[SectionChoice, ...]]) -> None:
        title, self._choices = outline
        self.title.setPlaceholderText(title)
        self.sections.clear()
        for choice in self._choices:
            tab = f"{TABS.get(tab_of(choice.id), 'Table')}: " * ("." in choice.id)
            self.sections.add(tab + choice.title, self._ticks.get(choice.id, choice.default))
        self._check_sections()

    def _tick(self, item: QListWidgetItem) -> None:
        self._ticks[self._choices[self.sections.row(item)].id] = item.checkState() == Qt.CheckState.Checked
        if self.models.ticked:
            self._check_sections()

    def _check_sections(self) -> None:
        unfitted = all(choice.id in OVERVIEWS for choice in self._choices)
        why = "No ticked model has a fit, so only the table can be reported. " * unfitted
        self._show_problem("" if self.sections.ticked else f"{why}Tick at least one section.")

    def _refuse(self, refusal: Refusal) -> None:
        self.sections.clear()
        self._show_problem(refusal.message)

    def _show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.problem.setVisible(bool(text))
        self.save_button.setEnabled(not text)

    def _save(self) -> None:
        controller, window, first = self._controller, self._window, self.format.currentData()
        suffixes = sorted(SUFFIXES, key=lambda suffix: suffix != first)
        preferences.settings().setValue("report/format", first)

        def ask() -> None:
            if controller.document is not None:
                write = partial(_write, controller.document, controller.results.store)
                ask_and_save(controller, window, "report", suffixes, write)

        controller.edit("Change the report", self._chosen())
        self.accept()
        controller.edits.after(ask)


# These run on the worker, which is also where the slow imports belong.


def _outline(document: Document, store: FitStore) -> tuple[str, tuple[SectionChoice, ...]]:
    from engine.report.sections import default_title, section_choices

    return default_title(document), section_choices(document, store)


def _write(document: Document, store: FitStore, suffix: str, file: BinaryIO) -> None:
    from engine.requests import report
    from gui.export.reports import write_report

    write_report(report(document, store), suffix, file)
