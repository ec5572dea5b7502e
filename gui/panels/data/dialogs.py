"""Small forms for changing the data. Each stays open, and says why, until its change can be made."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from engine.document import Document
from engine.problems import Refusal
from engine.table.steps import AddColumn, RenameColumn, Stack
from gui import theme
from gui.controller import Change, Controller
from gui.panels.data.intents import filtered, revised
from gui.widgets import Label, NoticeBar


class ChangeDialog(QDialog):
    """Subclasses fill `form`, and set `change` to what makes the change from it."""

    change: Callable[[], Change]

    def __init__(self, controller: Controller, parent: QWidget, title: str, hint: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        self._controller = controller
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
        edit = QLineEdit(text, placeholderText=placeholder)
        edit.setAccessibleName(label.replace("&", ""))
        self.form.addRow(label, edit)
        return edit

    def accept(self) -> None:
        controller, change, base = self._controller, self.change(), self._controller.document
        if base is None:
            return

        def done(changed: Document) -> None:
            if controller.document is base:
                controller.edit(self.windowTitle(), lambda _: changed)
            else:
                controller.edit_on_worker(self.windowTitle(), change)
            QDialog.accept(self)

        controller.run("data form", partial(change, base), done, label=self.windowTitle(), refused=self._show)

    def _show(self, refusal: Refusal) -> None:
        self.problem.show_notices([refusal.notice()])
        self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))


def ok_and_cancel(dialog: QDialog) -> QDialogButtonBox:
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    return buttons


def _making(step: AddColumn | RenameColumn | Stack) -> Change:
    return lambda document: revised(document, step)


class ColumnDialog(ChangeDialog):
    def __init__(self, controller: Controller, parent: QWidget, name: str = "", expression: str = "") -> None:
        hint = "Put a name with spaces in `backticks`. Leave the expression out for a column to type in."
        super().__init__(controller, parent, "Change expression" if name else "Add column", hint)
        self.name = self.line("&Name", name)
        self.name.setEnabled(not name)
        self.expression = self.line("&Expression", expression, "log(dose) or weight / height^2")
        self.change = lambda: _making(AddColumn(self.name.text().strip(), self.expression.text().strip()))


class RenameDialog(ChangeDialog):
    def __init__(self, controller: Controller, parent: QWidget, column: str) -> None:
        super().__init__(controller, parent, "Rename column", "Models, filters and computed columns follow.")
        self.name = self.line("&Name", column)
        self.name.selectAll()
        self.change = lambda: _making(RenameColumn(column, self.name.text().strip()))


class FilterDialog(ChangeDialog):
    def __init__(self, controller: Controller, parent: QWidget, document: Document) -> None:
        hint = "Every model uses only the rows that meet the condition. Leave it empty to use all rows."
        super().__init__(controller, parent, "Filter rows", hint)
        self.condition = self.line("&Condition", document.row_filter, 'age >= 18 and group = "treated"')
        self.change = lambda: partial(filtered, condition=self.condition.text())


class StackDialog(ChangeDialog):
    def __init__(self, controller: Controller, parent: QWidget, document: Document) -> None:
        hint = "Tick replicates or groups that stand side by side. The other columns are repeated for each."
        super().__init__(controller, parent, "Stack columns", hint)
        self.columns = QTreeWidget()
        theme.style_list(self.columns)
        self.columns.setHeaderHidden(True)
        self.columns.setIndentation(0)
        self.columns.setAccessibleName("Columns to stack")
        self.columns.setSelectionMode(QTreeWidget.SelectionMode.MultiSelection)
        names = [column.name for column in document.table.columns if column.kind != "category"]
        self._items = [QTreeWidgetItem(self.columns, [name]) for name in names]
        for item in self._items:
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)  # a click anywhere selects it
        self.columns.itemSelectionChanged.connect(self._show_ticks)
        self._show_ticks()
        self.form.addRow("&Columns", self.columns)
        self.value_name = self.line("&Values go in", "value")
        self.group_name = self.line("&Names go in", "group")
        self.change = lambda: _making(
            Stack(self._chosen(), self.value_name.text().strip(), self.group_name.text().strip())
        )

    def _chosen(self) -> tuple[str, ...]:
        return tuple(item.text(0) for item in self._items if item.isSelected())

    def _show_ticks(self) -> None:
        for item in self._items:
            item.setCheckState(0, Qt.CheckState.Checked if item.isSelected() else Qt.CheckState.Unchecked)


def open_form(dialog: type[StackDialog | FilterDialog], controller: Controller, parent: QWidget) -> None:
    if controller.document is not None:
        dialog(controller, parent, controller.document).open()
