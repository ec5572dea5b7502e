"""Apply the present work to each file of a folder, and show one table of results."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import count as count_from
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QHBoxLayout,
    QProgressBar,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from engine.document import Document
from engine.document.replay.applying import applied
from engine.document.replay.columns import Answers, Mismatch
from engine.document.store import FitStore
from engine.files import replacing
from engine.problems import Refusal
from engine.report.batch import ResultRow, result_rows, results_table
from engine.report.export.data import write_data
from engine.table.dataset import Dataset
from engine.wording import count, number, p_value, quoted
from gui import theme
from gui.controller import Controller
from gui.editable_table import DISPLAY, READ_ONLY, ROOT, STYLE, TIP, EditableModel, Index
from gui.export.report_dialog import SUFFIXES
from gui.export.saving import FILTERS, ask_and_save
from gui.replay.questions import ask_columns
from gui.widgets import Label, tooltip

JOB = "batch"
WIDEST = 260  # of a column, until it is dragged


class _Results(EditableModel):
    """Read-only, so without the spare line. A problem stands in place of the estimates that it prevented."""

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self.table.n_rows

    def flags(self, index: Index) -> Qt.ItemFlag:
        return READ_ONLY

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        column, row = self.table.columns[index.column()], index.row()
        if column.name == "parameter" and not column.text(row):
            column = self.table["problem"]
        if role == TIP:
            return tooltip(column.text(row))
        if role == DISPLAY and column.kind == "category":
            return column.text(row)
        if role == DISPLAY and column.kind == "number" and column.name != "n" and column.text(row):
            return p_value(column.values[row]) if column.name == "p" else number(column.values[row])
        return super().data(index, role)


class BatchDialog(QDialog):
    """Each file is a job of its own, so that Cancel keeps the results so far."""

    def __init__(
        self, controller: Controller, document: Document, paths: list[Path], parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._controller, self._document, self._paths = controller, document, paths
        self._answers, self._reports_folder = Answers(), _unused_folder(paths[0].parent)
        self._rows: dict[Path, list[ResultRow]] = {}
        self._mismatches: dict[Path, Mismatch] = {}
        self._running = False
        self.setWindowTitle(f"Apply to the folder {paths[0].parent.name}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.status, self.progress = Label(wrap=True), QProgressBar(textVisible=False, maximum=len(paths))
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedHeight(10)
        self.reports = QComboBox()
        self.reports.setAccessibleName("Reports")
        self.reports.addItem("No reports", "")
        for suffix in SUFFIXES:
            self.reports.addItem(f"A report for each file: {FILTERS[suffix].partition(' (')[0]}", suffix)
        self.results, self.table = _Results(), QTableView()
        self.table.setModel(self.results)
        self.table.setAccessibleName("Results")
        self.table.setWordWrap(False)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.table.horizontalHeader().setResizeContentsPrecision(50)
        self.table.horizontalHeader().setStretchLastSection(True)
        theme.style(self.table, STYLE)
        self._buttons = QHBoxLayout()
        self._buttons.addWidget(self.reports)
        self.match = self._button("&Match columns…", self._match)
        self._buttons.addStretch()
        self.start, self.cancel = self._button("&Start", self._start), self._button("Cancel", self._stop)
        self.save, self.use = self._button("Sa&ve…", self._save), self._button("&Open as data", self._open)
        self.leave = self._button("Close", self.reject)
        layout = QVBoxLayout(self)
        for widget in (self.status, self.progress, self.table):
            layout.addWidget(widget)
        layout.addLayout(self._buttons)
        self.start.setDefault(True)
        self.resize(1100, 540)
        self.finished.connect(lambda: controller.worker.drop(JOB))
        self._show()

    def _button(self, text: str, clicked: Callable[[], object]) -> QPushButton:
        button = QPushButton(text, autoDefault=False)
        button.clicked.connect(lambda: clicked())
        self._buttons.addWidget(button)
        return button

    @property
    def _waiting(self) -> list[Path]:
        return [path for path in self._paths if path not in self._rows]

    def reject(self) -> None:
        """Esc stops the work before it closes the dialog."""
        if self._running:
            self._stop()
        else:
            super().reject()

    def _start(self) -> None:
        waiting = self._waiting
        self._running = bool(waiting)
        if waiting:
            path, suffix = waiting[0], self.reports.currentData()
            report = self._reports_folder / f"{path.name}{suffix}" if suffix else None
            work = partial(_results_of, self._document, path, self._answers, report)
            done, refused = partial(self._record, path), partial(self._refuse, path)
            self._controller.run(JOB, work, done, refused=refused)
        self._show()

    def _record(self, path: Path, rows: list[ResultRow]) -> None:
        self._rows[path] = rows
        self._start()

    def _refuse(self, path: Path, refusal: Refusal) -> None:
        if isinstance(refusal, Mismatch):
            self._mismatches[path] = refusal
        self._record(path, [ResultRow(path.name, problem=refusal.message)])

    def _stop(self) -> None:
        self._controller.worker.drop(JOB)
        self._running = False
        self._show()

    def _match(self) -> None:
        def again(answers: Answers) -> None:
            self._answers |= answers
            self._rows = {path: rows for path, rows in self._rows.items() if path not in self._mismatches}
            self._mismatches = {}
            self._start()

        path, mismatch = next(iter(self._mismatches.items()))
        ask_columns(self, path.name, mismatch, again)

    def _show(self) -> None:
        running, begun = self._running, bool(self._rows)
        self.status.setText(self._status())
        self.progress.setValue(len(self._rows))
        for widget in (self.progress, self.cancel):
            widget.setVisible(running)
        for widget in (self.save, self.use):
            widget.setVisible(begun and not running)
        self.leave.setVisible(not running)
        self.start.setVisible(bool(self._waiting) and not running)
        self.start.setText("Co&ntinue" if begun else "&Start")
        self.match.setVisible(bool(self._mismatches) and not running)
        self.reports.setEnabled(not running and not begun)
        if not running:
            self._show_table()

    def _show_table(self) -> None:
        left = "Not fitted: cancelled." if self._rows else ""
        rows = [
            row for path in self._paths for row in self._rows.get(path, [ResultRow(path.name, problem=left)])
        ]
        self.results.show_table(results_table(rows), reset=True)
        names = self.results.table.names
        self.table.clearSpans()
        for line in (line for line, row in enumerate(rows) if row.problem):
            self.table.setSpan(line, names.index("parameter"), 1, len(names) - names.index("parameter"))
        for place, name in enumerate(names):
            self.table.setColumnHidden(place, name == "problem" if self._rows else name != "file")
        for place in range(len(names) - 1 if self._rows else 0):  # the last one stretches
            self.table.resizeColumnToContents(place)
            self.table.setColumnWidth(place, min(self.table.columnWidth(place), WIDEST))

    def _status(self) -> str:
        files = count(len(self._paths), "file")
        if self._running:
            return f"Fitting {self._waiting[0].name} ({len(self._rows) + 1:,} of {files})"
        if not self._rows:
            return f"The steps and {count(len(self._document.analyses), 'model')} will be applied to {files}."
        failed = sum(any(row.problem for row in rows) for rows in self._rows.values())
        warned = sum(any(row.warnings for row in rows) for rows in self._rows.values())
        parts = {"had a problem": failed, "gave warnings": warned, "cancelled": len(self._waiting)}
        text = "; ".join(
            [
                f"{len(self._rows) - failed:,} of {files} fitted",
                *(f"{n:,} {what}" for what, n in parts.items() if n),
            ]
        )
        saved = self.reports.currentData() and self._reports_folder.exists()
        return f"{text}." + (
            f" The reports are in its folder {quoted(self._reports_folder.name)}." if saved else ""
        )

    def _save(self) -> None:
        folder = self._paths[0].parent  # beside it, or the next run would take the results for data
        name = str(folder.parent / f"{folder.name} results.xlsx")
        ask_and_save(
            self._controller,
            self,
            "results",
            (".xlsx", ".csv"),
            partial(write_data, self.results.table),
            name,
        )

    def _open(self) -> None:
        from engine.document.first_model import first_document

        data = Dataset.from_table(f"{self._paths[0].parent.name} results", self.results.table)
        self._controller.open(first_document(data), unsaved=True, then=self.accept)


def _unused_folder(parent: Path) -> Path:
    folders = (parent / ("Reports" if number == 1 else f"Reports {number}") for number in count_from(1))
    return next(folder for folder in folders if not folder.exists())


def _results_of(
    document: Document, path: Path, answers: Answers, report_path: Path | None
) -> list[ResultRow]:
    """Runs on the worker."""
    fresh, store = applied(document, path, answers=answers), FitStore()
    rows = list(result_rows(fresh, store))
    if report_path is None or all(row.problem for row in rows):
        return rows
    from engine.requests import report  # slow to import
    from gui.export.reports import write_report

    try:
        content = report(fresh, store)
        report_path.parent.mkdir(exist_ok=True)
        with replacing(report_path) as file:
            write_report(content, report_path.suffix, file)
    except (Refusal, OSError) as error:
        rows.append(ResultRow(path.name, problem=f"The report could not be written. {error}"))
    return rows
