"""The list of what the importer decided."""

from dataclasses import replace

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QFrame,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from engine.table.source import Note
from gui import theme
from gui.controller import Controller
from gui.panels.data.intents import reread
from gui.panels.data.limits_dialog import LimitsDialog
from gui.panels.data.link_button import link_button
from gui.panels.data.options_dialog import open_options
from gui.widgets import Label

MOST_NOTES = 60
NOTES_HEIGHT = 200  # they get more where the columns leave room


class ImportNotes(QScrollArea):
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
            button, options = link_button(note.other_label), replace(note.other_options, sheet=sheet)
            button.clicked.connect(lambda: reread(self._controller, note.other_label, options))
            layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        if note.opens_options:
            button = link_button("Choose the cells…")
            button.clicked.connect(lambda: open_options(self._controller, self.parentWidget() or self))
            layout.addWidget(button, alignment=Qt.AlignmentFlag.AlignLeft)
        if note.asks_limits:
            button = link_button("Give the limit…")
            button.clicked.connect(
                lambda: LimitsDialog(self._controller, self.window(), note.asks_limits).open()
            )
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
