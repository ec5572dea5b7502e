"""The data panel: the file, what the importer decided, and the columns."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from engine.document import Document
from engine.table.dataset import Dataset
from engine.wording import count
from gui import theme
from gui.controller import Controller
from gui.panels.data.actions import preparing_actions
from gui.panels.data.column_list import ColumnList
from gui.panels.data.dialogs import ColumnDialog, FilterDialog, StackDialog, open_form
from gui.panels.data.import_notes import NOTES_HEIGHT, ImportNotes
from gui.panels.data.intents import choose_sheet
from gui.panels.data.link_button import link_button
from gui.panels.data.offer import StepOffer
from gui.panels.data.options_dialog import open_options
from gui.panels.data.plate_offer import PlateOffer
from gui.panels.data.step_list import StepsDialog
from gui.widgets import Label, search_field, tool_button, tooltip


class DataPanel(QWidget):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._shown: Dataset | None = None
        self.name, self.extent, self.left_out = Label(bold=True), Label(muted=True), Label(wrap=True)
        self.sheet = QComboBox()
        self.sheet.setAccessibleName("Sheet")
        self.sheet.textActivated.connect(self._choose_sheet)
        for widget in (self.name, self.sheet, self.left_out):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.offer, self.notes = StepOffer(controller), ImportNotes(controller)
        self.plate = PlateOffer(controller)
        self.options = QPushButton("Import options…")
        self.options.clicked.connect(lambda: open_options(controller, self))
        self.columns = ColumnList(controller)
        self.search = search_field("Find a column")
        self.search.setAccessibleName("Find a column")
        self.search.textChanged.connect(self.columns.search)
        self.add_column = tool_button(
            "table-column-plus-after", "Add a column", lambda: ColumnDialog(controller, self).open()
        )
        self.stack = tool_button(
            "layers-outline", "Stack columns", lambda: open_form(StackDialog, controller, self)
        )
        self.prepare, menu = tool_button("calculator-variant-outline", "Prepare"), QMenu(self)
        menu.addActions(preparing_actions(controller, self))
        self.prepare.setMenu(menu)
        self.prepare.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        theme.style(self.prepare, "QToolButton::menu-indicator { image: none }")
        self.steps = link_button("")
        self.steps.clicked.connect(lambda: StepsDialog(controller, self).open())
        self.filter = tool_button(
            "filter-outline", "Filter rows", lambda: open_form(FilterDialog, controller, self)
        )
        self._lay_out()
        controller.document_replaced.connect(self.search.clear)
        controller.document_changed.connect(self._refresh)
        self._refresh()

    def sizeHint(self) -> QSize:
        return QSize(250, 500)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._share_height()

    def _share_height(self) -> None:
        n_columns = len(self._shown.table.columns) if self._shown else 0
        parts = (
            self.name,
            self.sheet,
            self.extent,
            self.left_out,
            self.offer,
            self.plate,
            self.options,
            self.search,
        )
        others = sum(part.sizeHint().height() + theme.SPACING for part in parts if not part.isHidden())
        needed = (n_columns + 1) * max(self.columns.sizeHintForRow(0), 0) + others + 3 * theme.SPACING
        self.notes.allow(max(self.height() - needed, NOTES_HEIGHT))

    def _choose_sheet(self, sheet: str) -> None:
        if self._shown and self._shown.source and sheet != self._shown.source.sheet:
            self.sheet.setCurrentText(self._shown.source.sheet or "")  # until the other has been read
            choose_sheet(self._controller, sheet)

    def _lay_out(self) -> None:
        size = QHBoxLayout()
        size.addWidget(self.extent, 1)
        size.addWidget(self.steps)
        tools, layout = QHBoxLayout(), QVBoxLayout(self)
        tools.setSpacing(2)
        for tool in (self.search, self.add_column, self.prepare, self.stack, self.filter):
            tools.addWidget(tool)
        layout.setContentsMargins(*[theme.SPACING] * 4)
        for part in (self.name, self.sheet, self.left_out, self.offer, self.plate, self.notes, self.options):
            layout.addWidget(part)
        layout.insertLayout(2, size)
        layout.addSpacing(theme.SPACING // 2)
        layout.addLayout(tools)
        layout.addWidget(self.columns, 1)

    def _refresh(self) -> None:
        document = self._controller.document
        if document is None:
            return
        self._show_left_out(document)
        data, source = document.data, document.data.source
        if data is not self._shown:
            self.offer.find_for(data)
        self.offer.show_beside(document)
        if data is self._shown:
            return
        self._shown = data
        self.name.setText(data.name)
        self.name.setToolTip(tooltip("\n".join(source.paths[:20]) if source else ""))
        self.extent.setText(f"{count(data.table.n_rows, 'row')}, {count(len(data.table.columns), 'column')}")
        self.steps.setText(count(len(data.steps), "step"))
        self.steps.setVisible(bool(data.steps))
        self.sheet.clear()
        if source:
            self.sheet.addItems(source.sheets)
            self.sheet.setCurrentText(source.sheet or "")
        self.sheet.setVisible(self.sheet.count() > 1)
        self.options.setVisible(source is not None)
        self.notes.show_notes(data.notes, source.sheet if source else None)
        self.plate.show_for(data)
        self.columns.show_data(data)
        self._share_height()

    def _show_left_out(self, document: Document) -> None:
        lines = [f"{count(len(document.excluded), 'row')} excluded"] if len(document.excluded) else []
        lines += [f"Only rows where {document.row_filter}"] if document.row_filter else []
        self.left_out.setText("\n".join(lines))
        self.left_out.setVisible(bool(lines))
