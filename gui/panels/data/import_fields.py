"""The controls of Import options. Each shows some options, and reports the fields that the user changes."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from engine.table.source import (
    ENCODINGS,
    MAX_COLUMNS,
    MAX_ROWS,
    ONE_COLUMN,
    SEPARATORS,
    CellRange,
    ImportOptions,
    Source,
)

AUTOMATIC: dict[Any, str] = {None: "Automatic"}


class ReadingFields(QWidget):
    """How text becomes cells, and cells become values."""

    changed = Signal(str, object)  # a field of ImportOptions, and its value

    def __init__(self) -> None:
        super().__init__()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._choices: dict[str, QComboBox] = {}
        separators = {mark: name.capitalize() for mark, name in SEPARATORS.items()}
        self.encoding = self._choice("&Encoding", "encoding", ENCODINGS)
        self.separator = self._choice(
            "Se&parator", "separator", separators | {ONE_COLUMN: "None: one column"}
        )
        self.header_row = QSpinBox(minimum=-1, maximum=MAX_ROWS)
        self.header_row.setSpecialValueText("Automatic")
        self.header_row.setToolTip("The file's row that holds the names; 0 if none does")
        self.header_row.valueChanged.connect(
            lambda row: self.changed.emit("header_row", None if row < 0 else row)
        )
        self._add("&Header row", self.header_row)
        self.decimal = self._choice(
            "&Decimal mark", "decimal", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
        )
        self.order = self._choice(
            "D&ates", "day_first", {True: "Day first: 31/12", False: "Month first: 12/31"}
        )
        self.missing = QLineEdit(placeholderText="-999; not measured")
        self.missing.textEdited.connect(
            lambda text: self.changed.emit("missing", tuple(filter(None, map(str.strip, text.split(";")))))
        )
        self._add("Also &missing", self.missing)
        self.keep_rows = self._switch("&Keep units, totals and footnotes as data", "keep_rows")
        self.keep_codes = self._switch("Keep &codes such as 999 as numbers", "keep_codes")
        self.skip_hidden = self._switch("Leave out h&idden rows", "skip_hidden")

    def show_options(self, options: ImportOptions) -> None:
        with QSignalBlocker(self):
            for field, box in self._choices.items():
                value = getattr(options, field)
                if value not in map(box.itemData, range(box.count())):  # as the command line may give
                    box.addItem(str(value), value)
                box.setCurrentIndex([*map(box.itemData, range(box.count()))].index(value))
            self.header_row.setValue(-1 if options.header_row is None else options.header_row)
            self.missing.setText("; ".join(options.missing))
            self.keep_rows.setChecked(options.keep_rows)
            self.keep_codes.setChecked(options.keep_codes)
            self.skip_hidden.setChecked(options.skip_hidden)

    def offer(self, source: Source, transposed: bool, has_hidden_rows: bool) -> None:
        """Show only what applies. Some formats say themselves what is a name, a number or a date."""
        cells = not source.names_columns
        for widget, applies in (
            (self.encoding, bool(source.path) and not source.sheets),
            (self.separator, cells and not source.sheets),
            (self.header_row, cells and not transposed),
            (self.skip_hidden, has_hidden_rows),
            (self.decimal, cells),
            (self.order, cells),
            (self.keep_rows, cells),
        ):
            self._form.setRowVisible(widget, applies)

    def _add(self, label: str, widget: QWidget) -> None:
        widget.setAccessibleName(label.replace("&", ""))
        self._form.addRow(label, widget)

    def _choice(self, label: str, field: str, choices: Mapping[Any, str]) -> QComboBox:
        box = self._choices[field] = QComboBox(minimumContentsLength=16)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        for value, text in {**AUTOMATIC, **choices}.items():
            box.addItem(text, value)
        box.view().setMinimumWidth(box.view().sizeHintForColumn(0) + 24)
        box.currentIndexChanged.connect(lambda: self.changed.emit(field, box.currentData()))
        self._add(label, box)
        return box

    def _switch(self, label: str, field: str) -> QCheckBox:
        box = QCheckBox(label)
        box.toggled.connect(lambda on: self.changed.emit(field, on))
        self._form.addRow(box)
        return box


class RangeFields(QWidget):
    """The first and last row and column, counted from 1."""

    changed = Signal(object)  # a CellRange

    def __init__(self) -> None:
        super().__init__()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        self.first_row = self._number(layout, "&Rows", "First row", MAX_ROWS)
        self.last_row = self._number(layout, "to", "Last row", MAX_ROWS)
        self.to_end = QCheckBox("the e&nd")
        self.to_end.setAccessibleName("To the end of the file")
        self.to_end.setToolTip("Read to the end of the file, also when it has grown")
        self.to_end.toggled.connect(self._report)
        layout.addWidget(self.to_end)
        layout.addSpacing(12)
        self.first_column = self._number(layout, "Co&lumns", "First column", MAX_COLUMNS)
        self.last_column = self._number(layout, "to", "Last column", MAX_COLUMNS)

    def show_range(self, cells: CellRange, last_row: int) -> None:
        """`last_row` is the file's, from 0."""
        bottom = last_row if cells.bottom is None else cells.bottom
        with QSignalBlocker(self):
            for box, place in zip(self._boxes, (cells.top, bottom, cells.left, cells.right), strict=True):
                if box.value() != place + 1:  # or what is being typed would be overwritten
                    box.setValue(place + 1)
            self.to_end.setChecked(cells.bottom is None)

    @property
    def _boxes(self) -> tuple[QSpinBox, ...]:
        return self.first_row, self.last_row, self.first_column, self.last_column

    def _number(self, layout: QHBoxLayout, label: str, name: str, most: int) -> QSpinBox:
        box, words = QSpinBox(minimum=1, maximum=most), QLabel(label)
        box.setKeyboardTracking(False)
        box.setAccessibleName(name)
        box.valueChanged.connect(self._report)
        words.setBuddy(box)
        layout.addWidget(words)
        layout.addWidget(box)
        return box

    def _report(self) -> None:
        """An end that lies before its start moves to it."""
        top, bottom, left, right = (box.value() - 1 for box in self._boxes)
        self.last_row.setEnabled(not self.to_end.isChecked())
        self.changed.emit(
            CellRange(top, left, None if self.to_end.isChecked() else max(top, bottom), max(left, right))
        )
