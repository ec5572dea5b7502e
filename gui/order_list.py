"""A list whose items the user puts in order, by dragging or with two buttons."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QAbstractButton, QListWidget

from gui.widgets import tool_button


class OrderList(QListWidget):
    reordered = Signal()  # by the user

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.model().rowsMoved.connect(self.reordered, Qt.ConnectionType.QueuedConnection)
        self.buttons: list[QAbstractButton] = [  # for its owner to place
            tool_button("arrow-up", "Move up", lambda: self._move(-1)),
            tool_button("arrow-down", "Move down", lambda: self._move(1)),
        ]

    @property
    def order(self) -> tuple[str, ...]:
        return tuple(self.item(row).text() for row in range(self.count()))

    def show_order(self, order: Sequence[str]) -> None:
        if tuple(order) != self.order:
            self.clear()
            self.addItems(list(order))
            self.setCurrentRow(0)

    def _move(self, by: int) -> None:
        row = self.currentRow()
        if row >= 0 and 0 <= row + by < self.count():
            self.insertItem(row + by, self.takeItem(row))
            self.setCurrentRow(row + by)
            self.reordered.emit()
