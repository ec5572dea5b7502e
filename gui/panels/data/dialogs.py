"""Small forms for changing the data. Each stays open, and says why, until its change can be made."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QLineEdit,
    QScrollArea,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.document import Document
from engine.formula.rewriting import name_tokens
from engine.problems import Refusal
from engine.table.replicates import (
    groups_and_replicates,
    row_names,
    split_names,
    suggested_repeats,
    suggested_stack,
)
from engine.table.steps import AddColumn, Relabel, RenameColumn, Stack, Step
from engine.table.table import Column
from engine.wording import count, listing, quoted
from gui import theme
from gui.controller import Controller
from gui.edits import Change
from gui.panels.data.intents import filtered, revised, step_replaced
from gui.widgets import Label, NoticeBar

W = TypeVar("W", bound=QWidget)


class ChangeDialog(QDialog):
    """Subclasses fill `form`, and set `change` to what makes the change, perhaps in an `old` step's place."""

    change: Callable[[], Change]

    def __init__(
        self, controller: Controller, parent: QWidget, title: str, hint: str = "", old: Step | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self._controller, self._old = controller, old
        self.form, self.problem = QFormLayout(), NoticeBar()
        self.buttons = ok_and_cancel(self)
        layout = QVBoxLayout(self)
        layout.addLayout(self.form)
        if hint:
            layout.addWidget(Label(hint, wrap=True, muted=True))
        layout.addWidget(self.problem)
        layout.addWidget(self.buttons)
        self.rejected.connect(lambda: controller.worker.drop("data form"))

    def line(self, label: str, text: str = "", placeholder: str = "") -> QLineEdit:
        return self.row(label, QLineEdit(text, placeholderText=placeholder))

    def row(self, label: str, control: W) -> W:
        control.setAccessibleName(label.replace("&", ""))
        self.form.addRow(label, control)
        return control

    def making(self, step: Step) -> Change:
        return (
            partial(step_replaced, self._old, step) if self._old else lambda document: revised(document, step)
        )

    def accept(self) -> None:
        controller, change, base = self._controller, self.change(), self._controller.document
        if base is None:
            return

        def done(changed: Document) -> None:
            controller.edit_on_worker(
                self.windowTitle(), lambda document: changed if document is base else change(document)
            )
            QDialog.accept(self)

        controller.run("data form", partial(change, base), done, label=self.windowTitle(), refused=self._show)

    def _show(self, refusal: Refusal) -> None:
        self.problem.show_notices([refusal.notice()])
        self.grow()

    def grow(self) -> None:
        if self.isVisible():
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


def ok_and_cancel(dialog: QDialog) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def likely_column(document: Document) -> str | None:
    """The column of numbers that a form starts with: the first that the model names, or else the last."""
    numbers = [column.name for column in document.table.columns if column.kind == "number"]
    named = (token.text for token in name_tokens(document.analysis.model.formula) if token.text in numbers)
    return next(named, numbers[-1] if numbers else None)


class ColumnTickList(QTreeWidget):
    def __init__(self, names: Sequence[str], ticked: Collection[str]) -> None:
        super().__init__()
        theme.style_list(self)
        self.setHeaderHidden(True)
        self.setIndentation(0)
        self.setSelectionMode(QTreeWidget.SelectionMode.MultiSelection)
        self._items = [QTreeWidgetItem(self, [name]) for name in names]
        for item in self._items:
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)  # a click anywhere selects it
            item.setSelected(item.text(0) in ticked)
        self.itemSelectionChanged.connect(self._show_ticks)
        self._show_ticks()

    def ticked(self) -> tuple[str, ...]:
        return tuple(item.text(0) for item in self._items if item.isSelected())

    def _show_ticks(self) -> None:
        for item in self._items:
            item.setCheckState(0, Qt.CheckState.Checked if item.isSelected() else Qt.CheckState.Unchecked)


class ColumnDialog(ChangeDialog):
    def __init__(
        self,
        controller: Controller,
        parent: QWidget,
        name: str = "",
        expression: str = "",
        old: AddColumn | None = None,
    ) -> None:
        hint = (
            "Put a name with spaces in `backticks`. Leave the expression out for a column to type in. "
            "A summary is written like mean(y) or median(y where dose = 0 by plate)."
        )
        super().__init__(controller, parent, "Change expression" if name else "Add column", hint, old)
        self.name = self.line("&Name", name)
        self.name.setEnabled(not name)
        self.expression = self.line("&Expression", expression, "log(dose) or weight / height^2")
        self.change = lambda: self.making(AddColumn(self.name.text().strip(), self.expression.text().strip()))


class RenameDialog(ChangeDialog):
    def __init__(
        self, controller: Controller, parent: QWidget, column: str, old: RenameColumn | None = None
    ) -> None:
        super().__init__(
            controller, parent, "Rename column", "Models, filters and computed columns follow.", old
        )
        self.name = self.line("&Name", old.name if old else column)
        self.name.selectAll()
        self.change = lambda: self.making(RenameColumn(column, self.name.text().strip()))


class LabelsDialog(ChangeDialog):
    def __init__(
        self, controller: Controller, parent: QWidget, column: Column, old: Relabel | None = None
    ) -> None:
        hint = "Give several the same label to merge them. Models, filters and computed columns follow."
        super().__init__(controller, parent, "Rename or merge labels", hint, old)
        content, area = QWidget(), QScrollArea(widgetResizable=True)
        rows = QFormLayout(content)
        rows.setContentsMargins(0, 0, 0, 0)
        self.labels = {level: QLineEdit(old.new_label(level) if old else level) for level in column.levels}
        sizes = column.level_sizes().tolist()
        for (level, edit), size in zip(self.labels.items(), sizes, strict=True):
            edit.setAccessibleName(f"New label for {level}")
            rows.addRow(Label(f"{level[:40]}  ({count(size, 'row')})"), edit)
        area.setFrameShape(QFrame.Shape.NoFrame)
        area.setWidget(content)
        self.form.addRow(area)
        self.change = lambda: self.making(Relabel(column.name, self._changed()))

    def _changed(self) -> tuple[tuple[str, str], ...]:
        return tuple((old, edit.text().strip()) for old, edit in self.labels.items() if edit.text() != old)


class FilterDialog(ChangeDialog):
    def __init__(self, controller: Controller, parent: QWidget, document: Document) -> None:
        hint = "Every model uses only the rows that meet the condition. Leave it empty to use all rows."
        if document.data.computed:
            hint += " The other rows still count in the means of computed columns, unless you exclude them."
        super().__init__(controller, parent, "Filter rows", hint)
        self.condition = self.line("&Condition", document.row_filter, 'age >= 18 and group = "treated"')
        self.change = lambda: partial(filtered, condition=self.condition.text())


class StackDialog(ChangeDialog):
    def __init__(
        self, controller: Controller, parent: QWidget, document: Document, old: Stack | None = None
    ) -> None:
        hint = "Tick replicates or groups that stand side by side. The other columns are repeated for each."
        super().__init__(controller, parent, "Stack columns", hint, old)
        step = old or suggested_repeats(document.table) or suggested_stack(document.table) or Stack(())
        self._grouped = step.grouped
        names = [column.name for column in document.table.columns if column.kind != "category"]
        self.columns = self.row("&Columns", ColumnTickList(names, step.columns))
        self.columns.setAccessibleName("Columns to stack")
        self.value_name = self.line("&Values go in", step.value_name)
        self.group_name = self.line("&Names go in", step.group_name)
        self.replicate_name = self.line(
            "&Replicates go in", step.replicate_name, "Nowhere: keep the names whole"
        )
        self._subject_name = step.subject_name or row_names(document.table)
        self.repeated = QCheckBox("Each row is one &subject, measured repeatedly")
        self.repeated.setChecked(bool(step.subject_name))
        self.form.addRow("", self.repeated)
        self.outcome = Label(wrap=True, muted=True)
        self.form.addRow("", self.outcome)
        self.columns.itemSelectionChanged.connect(self._show_choice)
        self.replicate_name.textChanged.connect(self._show_choice)
        self._show_choice()
        self.change = lambda: self.making(self._step())

    def _step(self) -> Stack:
        boxes = (self.value_name, self.group_name, self.replicate_name)
        names = (box.text().strip() for box in boxes)
        subjects = self._subject_name if self.repeated.isChecked() else ""
        return Stack(self.columns.ticked(), *names, grouped=self._grouped, subject_name=subjects)

    def _show_choice(self) -> None:
        step = self._step()
        split = split_names(step) or groups_and_replicates(step.columns)
        labels = dict.fromkeys(split[0] if split and step.replicate_name else step.columns)
        self.form.setRowVisible(self.replicate_name, split is not None)
        self.outcome.setText(f"Labels: {listing([quoted(label) for label in labels], 4)}" if labels else "")


def open_form(
    dialog: Callable[[Controller, QWidget, Document], QDialog], controller: Controller, parent: QWidget
) -> None:
    if controller.document is not None:
        dialog(controller, parent, controller.document).open()
