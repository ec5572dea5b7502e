"""The data panel: the file, what the importer decided, and the columns."""

from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from engine.document import Document
from engine.table.dataset import Dataset
from engine.table.replicates import suggested_stack
from engine.table.source import Note
from engine.table.steps import Stack
from engine.wording import count, quoted
from gui import theme
from gui.controller import Controller
from gui.panels.data.actions import open_options
from gui.panels.data.column_list import ColumnList
from gui.panels.data.dialogs import ColumnDialog, FilterDialog, StackDialog, open_form
from gui.panels.data.intents import choose_sheet, reread, revise
from gui.widgets import Label, literal, tool_button, tooltip

MOST_NOTES = 60
NOTES_HEIGHT = 200  # they get more where the columns leave room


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
        self.offer, self.notes = _StackOffer(controller), _Notes(controller)
        self.options = QPushButton("Import options…")
        self.options.clicked.connect(lambda: open_options(controller, self))
        self.columns = ColumnList(controller)
        self.search = QLineEdit(placeholderText="Find a column", clearButtonEnabled=True)
        self.search.setAccessibleName("Find a column")
        self.search.textChanged.connect(self.columns.search)
        self.add_column = tool_button(
            "table-column-plus-after", "Add a column", lambda: ColumnDialog(controller, self).open()
        )
        self.stack = tool_button(
            "layers-outline", "Stack columns", lambda: open_form(StackDialog, controller, self)
        )
        self.filter = tool_button(
            "filter-outline", "Filter rows", lambda: open_form(FilterDialog, controller, self)
        )
        tools, layout = QHBoxLayout(), QVBoxLayout(self)
        tools.setSpacing(2)
        for tool in (self.search, self.add_column, self.stack, self.filter):
            tools.addWidget(tool)
        layout.setContentsMargins(*[theme.SPACING] * 4)
        for part in (self.name, self.sheet, self.extent, self.left_out, self.offer, self.notes, self.options):
            layout.addWidget(part)
        layout.addSpacing(theme.SPACING // 2)
        layout.addLayout(tools)
        layout.addWidget(self.columns, 1)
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
        parts = (self.name, self.sheet, self.extent, self.left_out, self.offer, self.options, self.search)
        others = sum(part.sizeHint().height() + theme.SPACING for part in parts if not part.isHidden())
        needed = (n_columns + 1) * max(self.columns.sizeHintForRow(0), 0) + others + 3 * theme.SPACING
        self.notes.allow(max(self.height() - needed, NOTES_HEIGHT))

    def _choose_sheet(self, sheet: str) -> None:
        if self._shown and self._shown.source and sheet != self._shown.source.sheet:
            self.sheet.setCurrentText(self._shown.source.sheet or "")  # until the other has been read
            choose_sheet(self._controller, sheet)

    def _refresh(self) -> None:
        document = self._controller.document
        if document is None:
            return
        self._show_left_out(document)
        data, source = document.data, document.data.source
        if data is self._shown:
            return
        self._shown = data
        self.name.setText(data.name)
        self.name.setToolTip(tooltip(source.path if source else ""))
        self.extent.setText(f"{count(data.table.n_rows, 'row')}, {count(len(data.table.columns), 'column')}")
        self.sheet.clear()
        if source:
            self.sheet.addItems(source.sheets)
            self.sheet.setCurrentText(source.sheet or "")
        self.sheet.setVisible(self.sheet.count() > 1)
        self.options.setVisible(source is not None)
        self.notes.show_notes(data.notes, source.sheet if source else None)
        self.offer.show_for(data)
        self.columns.show_data(data)
        self._share_height()

    def _show_left_out(self, document: Document) -> None:
        lines = [f"{count(len(document.excluded), 'row')} excluded"] if len(document.excluded) else []
        lines += [f"Only rows where {document.row_filter}"] if document.row_filter else []
        self.left_out.setText("\n".join(lines))
        self.left_out.setVisible(bool(lines))


def _link(text: str) -> QPushButton:
    button = QPushButton(literal(text))
    button.setCursor(Qt.CursorShape.PointingHandCursor)
    theme.style(
        button,
        "QPushButton { border: 0; padding: 0; color: $accent }"
        "QPushButton:hover, QPushButton:focus { text-decoration: underline }",
    )
    return button


class _StackOffer(QFrame):
    """Shown while the table seems to hold replicates side by side."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._step: Stack | None = None
        self._label, button = Label(wrap=True), _link("Stack replicates")
        self._label.setMinimumWidth(1)
        button.clicked.connect(self._stack)
        self.setObjectName("offer")
        theme.style(self, "#offer { background: $accent_wash; border-radius: 5px } QLabel { color: $ink }")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 6, 6, 6)
        layout.setSpacing(3)
        layout.addWidget(self._label)
        layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        self.hide()

    def show_for(self, data: Dataset) -> None:
        stacked = any(isinstance(step, Stack) for step in data.steps)
        self._step = None if stacked else suggested_stack(data.table)
        if self._step:
            first, last = quoted(self._step.columns[0]), quoted(self._step.columns[-1])
            self._label.setText(f"{first} to {last} look like replicates. Stacked, they are fitted together.")
        self.setVisible(self._step is not None)

    def _stack(self) -> None:
        if self._step:
            revise(self._controller, "Stack replicates", self._step)


class _Notes(QScrollArea):
    """The importer's decisions, the doubtful ones first, each with a button for the other reading."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self._notes: tuple[Note, ...] | None = None
        self._room = NOTES_HEIGHT
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("What the importer decided")

    def show_notes(self, notes: tuple[Note, ...], sheet: str | None) -> None:
        if notes is self._notes:
            return
        self._notes, content = notes, QWidget()
        layout = QVBoxLayout(content)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(theme.SPACING // 2)
        for note in sorted(notes, key=lambda note: not note.serious)[:MOST_NOTES]:
            layout.addWidget(self._card(note, sheet))
        self.setWidget(content)
        self.setVisible(bool(notes))
        self._fit()

    def _card(self, note: Note, sheet: str | None) -> QWidget:
        card = QFrame()
        layout = QVBoxLayout(card)
        layout.setContentsMargins(*[6 if note.serious else 0] * 4)
        layout.setSpacing(3)
        label = Label(note.text, wrap=True, muted=not note.serious)
        label.setMinimumWidth(1)
        layout.addWidget(label)
        if note.serious:
            theme.style(
                card, ".QFrame { background: $warning_wash; border-radius: 5px } QLabel { color: $ink }"
            )
        if note.other_options is not None:
            button, options = _link(note.other_label), replace(note.other_options, sheet=sheet)
            button.clicked.connect(lambda: reread(self._controller, note.other_label, options))
            layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        return card

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def allow(self, height: int) -> None:
        self._room = height
        self._fit()

    def sizeHint(self) -> QSize:
        return QSize(0, self.maximumHeight())

    def _fit(self) -> None:
        if content := self.widget():
            self.setMaximumHeight(min(max(content.heightForWidth(self.width()), 0), self._room))
