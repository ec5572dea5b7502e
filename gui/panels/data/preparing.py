"""Forms that write a computed column's expression: blanks, controls, centring and bins."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QSpinBox, QWidget

from engine.document import Document
from engine.formula.spelling import quote_name
from engine.models.spec import reads_any
from engine.problems import Refusal
from engine.table import preparations
from engine.table.preparations import Rows
from engine.table.steps import AddColumn
from engine.table.table import Table
from engine.wording import quoted
from gui.controller import Controller
from gui.controls import ChoiceBox, ColumnBox, Option
from gui.panels.data.dialogs import ChangeDialog, likely_column
from gui.panels.data.intents import revised
from gui.widgets import Label

AVERAGES: list[Option] = [("mean", "Mean"), ("median", "Median")]


class RowsBox(QWidget):
    """A column and one of its values."""

    changed = Signal()

    def __init__(self, table: Table, name: str, rows: Rows | None, none: str) -> None:
        super().__init__()
        self._table = table
        self.column, self.equals, self.value = ColumnBox(none=none), Label("is"), ChoiceBox()
        self.column.setAccessibleName(f"{name}: column")
        self.value.setAccessibleName(f"{name}: value")
        self.setFocusProxy(self.column)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for part, stretch in ((self.column, 1), (self.equals, 0), (self.value, 1)):
            layout.addWidget(part, stretch)
        self.column.show_columns(table, rows.column if rows else None)
        self._show_values(rows)
        self.column.chosen.connect(lambda: self._show_values(None))
        self.value.chosen.connect(self.changed)

    @property
    def rows(self) -> Rows | None:
        return Rows(self.column.value, self.value.value) if self.column.value else None

    def _show_values(self, rows: Rows | None) -> None:
        if name := self.column.value:
            options: list[Option] = [(text, text) for text in preparations.values_of(self._table[name])]
            if self._table[name].kind == "number" or not options:
                options.insert(min(len(options), 1), (None, "(its value in each row)"))
            self.value.show_options(options, rows.value if rows else options[0][0])
        for part in (self.equals, self.value):
            part.setVisible(name is not None)
        self.changed.emit()


class PreparingDialog(ChangeDialog):
    """A subclass adds its rows, calls `finish`, and writes the expression."""

    def __init__(
        self, controller: Controller, parent: QWidget, document: Document, column: str, title: str, hint: str
    ) -> None:
        super().__init__(controller, parent, title, hint)
        self.setMinimumWidth(520)
        self._document, self._table = document, document.table
        self._groups: list[ColumnBox] = []
        self.column = ColumnBox(["number"])
        self.column.show_columns(self._table, column or likely_column(document))
        self.row("&Column", self.column).chosen.connect(self._refresh)

    def expression(self, column: str) -> str:
        """Empty while a choice is missing."""
        raise NotImplementedError

    def suffix(self) -> str:
        raise NotImplementedError

    def choice(self, label: str, options: Sequence[Option]) -> ChoiceBox:
        box = self.row(label, ChoiceBox())
        box.show_options(options, options[0][0])
        box.chosen.connect(self._refresh)
        return box

    def rows_box(self, label: str, rows: Rows | None, none: str = "Choose a column") -> RowsBox:
        box = self.row(label, RowsBox(self._table, label.replace("&", ""), rows, none))
        box.changed.connect(self._refresh)
        return box

    def add_groups(self, first: str | None) -> None:
        for label, none, name in (
            ("&Within each", "(all rows together)", first),
            ("&And each", "(none)", None),
        ):
            box = self.row(label, ColumnBox(none=none))
            box.show_columns(self._table, name)
            box.chosen.connect(self._refresh)
            self._groups.append(box)

    @property
    def by(self) -> list[str]:
        names = [box.value for box in self._groups]
        return [name for name in names if name] if names[0] else []

    def finish(self, fitted: bool = True) -> None:
        self.name, self.shown = self.line("&New column"), Label(wrap=True, muted=True)
        self.fitted = QCheckBox("&Use the new column in the current model")
        self.fitted.setChecked(fitted)
        self.form.addRow("", self.shown)
        self.form.addRow("", self.fitted)
        self.change = lambda: partial(_added, self._step(), self._replaced())
        self._refresh()

    def _step(self) -> AddColumn:
        return AddColumn(
            self.name.text().strip(), self.expression(self.column.value) if self.column.value else ""
        )

    def _replaced(self) -> str | None:
        return self.column.value if self.fitted.isChecked() and not self.fitted.isHidden() else None

    def _refresh(self) -> None:
        column = self.column.value or ""
        if not self.name.isModified():
            self.name.setText(self._table.unused_name(f"{column}_{self.suffix()}"))
        if self._groups:
            self.form.setRowVisible(self._groups[1], bool(self.by))
        expression = self._step().expression
        self.shown.setText(f"= {expression}" if expression else "")
        self.form.setRowVisible(self.fitted, reads_any(self._document.analysis.model, self._table, [column]))
        self.buttons.button(self.buttons.StandardButton.Ok).setEnabled(bool(expression))
        self.grow()


def _added(step: AddColumn, replaced: str | None, document: Document) -> Document:
    if step.column in document.table:
        raise Refusal(f"There is already a column called {quoted(step.column)}.")
    document = revised(document, step)
    if document.table[step.column].n_empty == document.table.n_rows:
        raise Refusal("No row would get a value. Does each group have rows to be compared with?")
    if replaced is None:
        return document
    return document.with_analysis(model=document.analysis.model.with_column_renamed(replaced, step.column))


class BlankDialog(PreparingDialog):
    def __init__(self, controller: Controller, parent: QWidget, document: Document, column: str = "") -> None:
        hint = "Blanks that you exclude, now or later, do not count. Those that a filter hides do."
        super().__init__(controller, parent, document, column, "Subtract blank", hint)
        self.blank = self.rows_box("&Blank where", preparations.likely_blank(self._table))
        self.average = self.choice("&Take their", AVERAGES)
        self.add_groups(preparations.likely_plate(self._table))
        self.finish()

    def suffix(self) -> str:
        return "net"

    def expression(self, column: str) -> str:
        if not (rows := self.blank.rows):
            return ""
        blank = preparations.level_of(self._table, column, rows, str(self.average.value), self.by)
        return f"{quote_name(column)} - {blank}"


class NormalizeDialog(PreparingDialog):
    def __init__(self, controller: Controller, parent: QWidget, document: Document, column: str = "") -> None:
        hint = "Controls that you exclude, now or later, do not count. Those that a filter hides do."
        super().__init__(controller, parent, document, column, "Normalize to controls", hint)
        full, zero = preparations.likely_controls(self._table)
        self.full = self.rows_box("&100% where", full)
        self.zero = self.rows_box("&0% where", zero, "(a reading of zero)")
        self.average = self.choice("&Take their", AVERAGES)
        self.add_groups(preparations.likely_plate(self._table))
        scales = [("percent", "Percent"), ("fraction", "Fraction"), ("inhibition", "Percent inhibition")]
        self.scale = self.choice("&Give as", scales)
        self.finish()

    def suffix(self) -> str:
        return str(self.scale.value)

    def expression(self, column: str) -> str:
        full, zero = (
            preparations.level_of(self._table, column, rows, str(self.average.value), self.by)
            if rows
            else None
            for rows in (self.full.rows, self.zero.rows)
        )
        return preparations.normalized(column, full, zero, self.suffix()) if full else ""


class CentreDialog(PreparingDialog):
    def __init__(self, controller: Controller, parent: QWidget, document: Document, column: str = "") -> None:
        hint = "Rows that you exclude, now or later, do not count."
        super().__init__(controller, parent, document, column, "Centre or standardize", hint)
        ways = [("centred", "Centre: subtract the mean"), ("z", "Standardize: also divide by the SD")]
        self.way = self.choice("&Method", ways)
        self.add_groups(None)
        self.finish()

    def suffix(self) -> str:
        return str(self.way.value)

    def expression(self, column: str) -> str:
        return preparations.centred(column, self.suffix() == "z", self._document.row_filter, self.by)


class BinDialog(PreparingDialog):
    def __init__(self, controller: Controller, parent: QWidget, document: Document, column: str = "") -> None:
        hint = "A bin holds its lower limit, and not its upper one."
        super().__init__(controller, parent, document, column, "Bin", hint)
        ways = [("cut_number", "Equal counts"), ("cut_interval", "Equal widths"), ("cut", "My own limits")]
        self.way = self.choice("&Method", ways)
        self.number = self.row("&Bins", QSpinBox(minimum=2, maximum=100, value=4))
        self.limits = self.line("&Limits", placeholder="18.5, 25, 30")
        self.number.valueChanged.connect(self._refresh)
        self.limits.textChanged.connect(self._refresh)
        self.finish(fitted=False)

    def suffix(self) -> str:
        return "bin"

    def expression(self, column: str) -> str:
        numbers = self.limits.text().strip(" ,") if self.way.value == "cut" else self.number.value()
        return f"{self.way.value}({quote_name(column)}, {numbers})" if numbers else ""

    def _refresh(self) -> None:
        self.form.setRowVisible(self.limits, self.way.value == "cut")
        self.form.setRowVisible(self.number, self.way.value != "cut")
        super()._refresh()


COLUMN_FORMS: dict[str, Callable[..., ChangeDialog]] = {
    "Subtract &blank…": BlankDialog,
    "&Normalize to controls…": NormalizeDialog,
    "Centre or standardi&ze…": CentreDialog,
    "Bin…": BinDialog,
}
