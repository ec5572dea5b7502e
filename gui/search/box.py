"""The box, and the list that drops from it. What it searches is loaded at the first key."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget
from shiboken6 import isValid

from gui import theme
from gui.widgets import icon

if TYPE_CHECKING:
    from gui.search.entries import Entry

WIDTH, LIST_WIDTH = 360, 680
LONGEST_QUERY = 80
_STEPS: dict[int, int] = {Qt.Key.Key_Down: 1, Qt.Key.Key_Up: -1}


class SearchBox(QLineEdit):
    def __init__(self, search: Callable[[str], list[Entry]], hint: str) -> None:
        super().__init__(placeholderText=hint, maxLength=LONGEST_QUERY)
        self._search = search
        self._found: list[Entry] = []
        self._came_from: QWidget | None = None
        self.setAccessibleName("Search analyses and commands")
        self.addAction(icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.setFixedWidth(WIDTH)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # with the first focus, it would take pasted cells
        self.textEdited.connect(self._show_matches)

    @cached_property
    def matches(self) -> QTreeWidget:
        """Drawn over the window, unlike a popup, so that the keys stay with the box."""
        matches = QTreeWidget(self.window(), columnCount=2)
        matches.setAccessibleName("Matches")
        matches.setHeaderHidden(True)
        matches.setRootIsDecorated(False)
        matches.setMouseTracking(True)
        matches.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        matches.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        matches.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        theme.style(
            matches,
            "QTreeView { background: $paper; border: 1px solid $faint; border-radius: 4px; outline: 0 }"
            "QTreeView::item { padding: 6px }"
            "QTreeView::item:selected { background: $accent_wash; color: $ink }",
        )
        matches.itemEntered.connect(lambda item: matches.setCurrentItem(item))
        matches.clicked.connect(lambda index: self._choose(index.row()))
        return matches

    def begin(self) -> None:
        if not self.hasFocus():
            self._came_from = QApplication.focusWidget()
        self.setFocus()
        self.selectAll()

    def event(self, event: QEvent) -> bool:
        overridden = event.type() == QEvent.Type.ShortcutOverride
        if overridden and isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            event.accept()  # else it would cancel the running job
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self._leave()
        elif self._found and event.key() in _STEPS:
            row = (self.matches.currentIndex().row() + _STEPS[event.key()]) % len(self._found)
            self.matches.setCurrentIndex(self.matches.model().index(row, 0))
        elif self._found and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose(self.matches.currentIndex().row())
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self._came_from = None
            self.clear()
            self._show_matches("")

    def _show_matches(self, query: str) -> None:
        self._found = self._search(query) if query.strip() else []
        self.matches.clear()
        for entry in self._found:
            item = QTreeWidgetItem(self.matches, [entry.title, entry.detail])
            item.setIcon(0, icon(entry.icon, "accent"))
            item.setForeground(1, theme.live_colour("muted"))
        self.matches.setVisible(bool(self._found))
        if self._found:
            self.matches.setCurrentIndex(self.matches.model().index(0, 0))
            self._place_matches()

    def _place_matches(self) -> None:
        corner = self.mapTo(self.window(), QPoint(self.width(), self.height() + 2))
        height = len(self._found) * self.matches.sizeHintForRow(0) + 2 * self.matches.frameWidth()
        self.matches.setGeometry(max(corner.x() - LIST_WIDTH, 0), corner.y(), LIST_WIDTH, height)
        self.matches.raise_()

    def _leave(self) -> None:
        came_from = self._came_from
        self.clearFocus()
        self.clear()
        self._show_matches("")
        if came_from is not None and isValid(came_from):
            came_from.setFocus()

    def _choose(self, row: int) -> None:
        entry = self._found[row]
        self._leave()
        entry.choose()
