"""The list of the steps that were made on the table, where each can be changed or removed."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QListWidget, QVBoxLayout, QWidget

from engine.document import Document
from engine.problems import Refusal
from engine.table.step_text import describe
from engine.table.steps import AddColumn, Average, MapPlate, OrderLevels, Relabel, RenameColumn, Stack, Step
from gui.controller import Controller
from gui.panels.data.arranging import AverageDialog, OrderDialog
from gui.panels.data.dialogs import ColumnDialog, LabelsDialog, RenameDialog, StackDialog
from gui.panels.data.intents import as_before, step_replaced
from gui.panels.data.plate_offer import open_plate_map
from gui.widgets import Label, NoticeBar

EDITABLE = (AddColumn, RenameColumn, Relabel, OrderLevels, Stack, Average, MapPlate)


class StepsDialog(QDialog):
    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Steps")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(560, 340)
        self._controller = controller
        self._steps: tuple[Step, ...] = ()
        self.list, self.problem = QListWidget(), NoticeBar()
        self.list.setAccessibleName("Steps")
        self.list.setWordWrap(True)
        self.list.setSpacing(2)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.edit = buttons.addButton("&Edit…", QDialogButtonBox.ButtonRole.ActionRole)
        self.remove = buttons.addButton("&Remove", QDialogButtonBox.ButtonRole.ActionRole)
        hint = Label(
            "The steps are made in this order, again after each change here and each reload.",
            wrap=True,
            muted=True,
        )
        layout = QVBoxLayout(self)
        for part in (self.list, hint, self.problem, buttons):
            layout.addWidget(part)
        buttons.rejected.connect(self.reject)
        self.rejected.connect(lambda: controller.worker.drop("steps"))
        self.edit.clicked.connect(self._edit)
        self.list.itemDoubleClicked.connect(self._edit)
        self.remove.clicked.connect(self._remove)
        self.list.currentRowChanged.connect(self._enable)
        controller.document_changed.connect(self._refresh)
        self._refresh()

    @property
    def _step(self) -> Step | None:
        row = self.list.currentRow()
        return self._steps[row] if 0 <= row < len(self._steps) else None

    def _refresh(self) -> None:
        document, row = self._controller.document, self.list.currentRow()
        self._steps = document.data.steps if document else ()
        self.list.clear()
        self.list.addItems([f"{place}.  {describe(step)}" for place, step in enumerate(self._steps, 1)])
        self.list.setCurrentRow(row if 0 <= row < len(self._steps) else len(self._steps) - 1)
        self._enable()

    def _enable(self) -> None:
        self.problem.show_notices([])
        self.edit.setEnabled(isinstance(self._step, EDITABLE))
        self.remove.setEnabled(self._step is not None)

    def _show(self, refusal: Refusal) -> None:
        self.problem.show_notices([refusal.notice()])

    def _remove(self) -> None:
        controller, step, base = self._controller, self._step, self._controller.document
        if step is None or base is None:
            return
        change = partial(step_replaced, step, None)

        def done(changed: Document) -> None:
            controller.edit_on_worker("Remove step", lambda now: changed if now is base else change(now))

        controller.run("steps", partial(change, base), done, label="Remove step", refused=self._show)

    def _edit(self) -> None:
        step, document = self._step, self._controller.document
        if isinstance(step, EDITABLE) and document:
            job = partial(as_before, document, step)
            self._controller.run("steps", job, partial(self._open, step), refused=self._show)

    def _open(self, step: Step, before: Document) -> None:
        controller = self._controller
        match step:
            case AddColumn():
                ColumnDialog(controller, self, step.column, step.expression, step).open()
            case RenameColumn():
                RenameDialog(controller, self, step.column, step).open()
            case Relabel():
                LabelsDialog(controller, self, before.table[step.column], step).open()
            case OrderLevels():
                OrderDialog(controller, self, before.table[step.column], step).open()
            case Stack():
                StackDialog(controller, self, before, step).open()
            case Average():
                AverageDialog(controller, self, before, step).open()
            case MapPlate():
                open_plate_map(controller, self)
