"""A widget that sets its children like words in a paragraph."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QRect, QSize
from PySide6.QtWidgets import QWidget


class Flow(QWidget):
    def __init__(self, across: int, down: int) -> None:
        super().__init__()
        self._across, self._down = across, down
        self._sizes: dict[QWidget, QSize] = {}

    def arrange(self, widgets: Sequence[QWidget]) -> None:
        """Show these in this order, and hide any others."""
        for widget in self._sizes.keys() - widgets:
            widget.hide()
        for widget in widgets:
            if widget.parent() is not self:
                widget.setParent(self)
            widget.show()
        self._measure(widgets)

    def _measure(self, widgets: Sequence[QWidget]) -> None:
        sizes = {widget: widget.sizeHint() for widget in widgets}
        if list(sizes.items()) != list(self._sizes.items()):
            self._sizes = sizes
            self.updateGeometry()
            self._place()

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((box.bottom() + 1 for box in self._boxes(width)), default=0)

    def sizeHint(self) -> QSize:
        return QSize(100, self.heightForWidth(2**20))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._measure(list(self._sizes))
        elif event.type() == QEvent.Type.Resize:
            self._place()
        return super().event(event)

    def _place(self) -> None:
        for widget, box in zip(self._sizes, self._boxes(self.width()), strict=True):
            widget.setGeometry(box)

    def _boxes(self, width: int) -> list[QRect]:
        line = max((size.height() for size in self._sizes.values()), default=0)
        boxes, x, y = [], 0, 0
        for size in self._sizes.values():
            if x and x + size.width() > width:
                x, y = 0, y + line + self._down
            boxes.append(QRect(x, y, min(size.width(), width), line))
            x += size.width() + self._across
        return boxes
