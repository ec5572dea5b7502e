"""Overrides for the importer, over a live preview of the file's cells."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QSpinBox,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.problems import Refusal
from engine.table.source import ENCODINGS, MAX_ROWS, ONE_COLUMN, SEPARATORS, ImportOptions, Source
from engine.wording import count
from gui import theme
from gui.controller import Controller
from gui.panels.data.dialogs import ok_and_cancel
from gui.panels.data.intents import reread
from gui.widgets import Label, NoticeBar

if TYPE_CHECKING:
    from engine.table.importing.opening import ImportPreview

AUTOMATIC: dict[Any, str] = {None: "Automatic"}
KIND_NAMES = {"number": "Number", "category": "Category", "date": "Date"}


class OptionsDialog(QDialog):
    def __init__(self, controller: Controller, parent: QWidget, source: Source) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import options")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(920, 600)
        self._controller, self._source, options = controller, source, source.options
        self._kinds = dict(options.kinds)
        self._pause = QTimer(self, singleShot=True, interval=120)
        self._pause.timeout.connect(self._request)
        separators = {mark: name.capitalize() for mark, name in SEPARATORS.items()} | {
            ONE_COLUMN: "None: one column"
        }
        self.sheet = self._choice({sheet: sheet for sheet in source.sheets}, source.sheet)
        self.encoding = self._choice(AUTOMATIC | ENCODINGS, options.encoding)
        self.separator = self._choice(AUTOMATIC | separators, options.separator)
        self.decimal = self._choice(
            AUTOMATIC | {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}, options.decimal
        )
        self.order = self._choice(
            AUTOMATIC | {True: "Day first: 31/12", False: "Month first: 12/31"}, options.day_first
        )
        self.header_row = QSpinBox(minimum=-1, maximum=MAX_ROWS)
        self.header_row.setSpecialValueText("Automatic")
        self.header_row.setValue(-1 if options.header_row is None else options.header_row)
        self.header_row.valueChanged.connect(self._changed)
        self.missing = QLineEdit("; ".join(options.missing), placeholderText="-999; not measured")
        self.missing.textChanged.connect(self._changed)
        self.keep_rows = QCheckBox("&Keep units, totals and footnotes as data")
        self.keep_rows.setChecked(options.keep_rows)
        self.keep_rows.toggled.connect(self._changed)
        self.keep_codes = QCheckBox("Keep &codes such as 999 as numbers")
        self.keep_codes.setChecked(options.keep_codes)
        self.keep_codes.toggled.connect(self._changed)
        self.cells = QTableWidget()
        self.cells.setAccessibleName("The first cells of the file")
        self.cells.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.cells.setTabKeyNavigation(False)
        self.cells.setWordWrap(False)
        self.cells.horizontalHeader().setDefaultSectionSize(140)
        self.cells.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        self.outcome, self.problem = Label(wrap=True, muted=True), NoticeBar()
        self.buttons = ok_and_cancel(self)
        self._lay_out()
        self.finished.connect(self._stop)
        self._request()

    def _lay_out(self) -> None:
        left, right = QFormLayout(), QFormLayout()
        is_text = not self._source.sheets
        for form, label, widget, applies in (
            (left, "&Sheet", self.sheet, not is_text),
            (left, "&Encoding", self.encoding, is_text and bool(self._source.path)),
            (left, "Se&parator", self.separator, is_text),
            (left, "&Header row (0 for none)", self.header_row, True),
            (right, "&Decimal mark", self.decimal, True),
            (right, "D&ates", self.order, True),
            (right, "Also &missing", self.missing, True),
        ):
            if applies:
                widget.setAccessibleName(label.replace("&", ""))
                form.addRow(label, widget)
        forms, layout = QHBoxLayout(), QVBoxLayout(self)
        forms.setSpacing(3 * theme.SPACING)
        forms.addLayout(left, 1)
        forms.addLayout(right, 1)
        left.setSpacing(theme.SPACING)
        right.setSpacing(theme.SPACING)
        layout.addLayout(forms)
        for part in (self.keep_rows, self.keep_codes, self.cells, self.outcome, self.problem, self.buttons):
            layout.addWidget(part)

    def _choice(self, choices: Mapping[Any, str], chosen: object) -> QComboBox:
        box = QComboBox()
        for value, text in choices.items():
            box.addItem(text, value)
        box.setCurrentIndex(list(choices).index(chosen) if chosen in choices else 0)
        box.currentIndexChanged.connect(self._changed)
        return box

    def options(self) -> ImportOptions:
        return ImportOptions(
            sheet=self.sheet.currentData(),
            encoding=self.encoding.currentData(),
            separator=self.separator.currentData(),
            decimal=self.decimal.currentData(),
            day_first=self.order.currentData(),
            header_row=None if self.header_row.value() < 0 else self.header_row.value(),
            missing=tuple(filter(None, map(str.strip, self.missing.text().split(";")))),
            kinds=tuple(self._kinds.items()),
            keep_rows=self.keep_rows.isChecked(),
            keep_codes=self.keep_codes.isChecked(),
            missing_in=() if self.keep_codes.isChecked() else self._source.options.missing_in,
        )

    def accept(self) -> None:
        reread(self._controller, "Change import options", self.options())
        super().accept()

    def _changed(self) -> None:
        self._pause.start()

    def _stop(self) -> None:
        self._pause.stop()
        self._controller.worker.drop("import preview")

    def _request(self) -> None:
        source, options = self._source, self.options()

        def work() -> ImportPreview:
            from engine.table.importing.opening import preview

            return preview(source, options)

        self._controller.run("import preview", work, self._show, refused=self._refused)

    def _refused(self, refusal: Refusal) -> None:
        self.outcome.clear()
        self.problem.show_notices([refusal.notice()])

    def _show(self, preview: ImportPreview) -> None:
        result, width = preview.result, max(map(len, preview.rows.values()), default=0)
        data_rows = set(result.file_rows.tolist()) if result else set()
        name_rows, readings = (result.name_rows, result.readings) if result else ((), {})
        self.cells.setRowCount(0)
        self.cells.setRowCount(len(preview.rows) + 1)
        self.cells.setColumnCount(width)
        self.cells.setVerticalHeaderLabels(["Kind", *(str(row + 1) for row in preview.rows)])
        self.cells.setHorizontalHeaderLabels(
            [readings[place].column.name if place in readings else "" for place in range(width)]
        )
        for line, (row, texts) in enumerate(preview.rows.items(), 1):
            for place, text in enumerate(texts):
                item = QTableWidgetItem(text[:200])
                if row in name_rows:
                    item.setBackground(theme.live_colour("accent_wash"))
                elif row not in data_rows:
                    item.setForeground(theme.live_colour("faint"))
                self.cells.setItem(line, place, item)
        for place in readings.keys() & range(width):
            self.cells.setCellWidget(
                0, place, self._kind_box(readings[place].column.name, readings[place].column.kind)
            )
        if result is None:
            self._refused(Refusal(preview.problem))
            return
        self.problem.show_notices([])
        doubts = [note.text for note in result.notes if note.serious][:2]
        legend = f"{count(len(readings), 'column')}. Shaded rows give the names; grey rows are left out."
        self.outcome.setText("\n".join([legend, *doubts]))

    def _kind_box(self, name: str, found: str) -> QComboBox:
        automatic = AUTOMATIC if name in self._kinds else {None: f"{KIND_NAMES[found]} (auto)"}
        box = self._choice(automatic | KIND_NAMES, self._kinds.get(name))
        box.setAccessibleName(f"Kind of {name}")

        def choose() -> None:
            self._kinds.pop(name, None)
            if box.currentData():
                self._kinds[name] = box.currentData()

        box.currentIndexChanged.connect(choose)
        return box
