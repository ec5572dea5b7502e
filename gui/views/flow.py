"""A widget that sets its children like words in a paragraph."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtWidgets import QToolButton, QWidget

from gui.widgets import icon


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
        self._measure(widgets)
        self._place()

    def _measure(self, widgets: Sequence[QWidget]) -> None:
        sizes = {widget: widget.sizeHint() for widget in widgets}
        if list(sizes.items()) != list(self._sizes.items()):
            self._sizes = sizes
            self.updateGeometry()
            self._place()

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((box.bottom() + 1 for box in self._boxes(width).values()), default=0)

    def sizeHint(self) -> QSize:
        return QSize(100, self.heightForWidth(2**20))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:
            self._measure(list(self._sizes))
        elif event.type() == QEvent.Type.Resize:
            self._place()
        return super().event(event)

    def _place(self) -> None:
        boxes = self._boxes(self.width())
        for widget in self._sizes:
            widget.setVisible(widget in boxes)
        for widget, box in boxes.items():
            widget.setGeometry(box)

    def _shown(self, width: int) -> list[QWidget]:
        return list(self._sizes)

    def _boxes(self, width: int) -> dict[QWidget, QRect]:
        line = max((size.height() for size in self._sizes.values()), default=0)
        boxes, x, y = {}, 0, 0
        for widget in self._shown(width):
            size = self._sizes[widget]
            if x and x + size.width() > width:
                x, y = 0, y + line + self._down
            boxes[widget] = QRect(x, y, min(size.width(), width), line)
            x += size.width() + self._across
        return boxes


class FoldingFlow(Flow):
    """Can keep to one line, which then ends in a button that shows the rest."""

    def __init__(self, across: int, down: int) -> None:
        super().__init__(across, down)
        self.folds = False
        self.more = QToolButton(self, autoRaise=True)
        self.more.setText("More")
        self.more.setCheckable(True)
        self.more.setAccessibleName("More controls")
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.setIcon(icon("chevron-down"))
        self.more.toggled.connect(self._unfold)

    def arrange(self, widgets: Sequence[QWidget]) -> None:
        super().arrange([*widgets, self.more])

    def _unfold(self, unfolded: bool) -> None:
        self.more.setIcon(icon("chevron-up" if unfolded else "chevron-down"))
        self.updateGeometry()
        self._place()

    def _shown(self, width: int) -> list[QWidget]:
        """The button stays where it is when the rest appears."""
        widgets = [widget for widget in self._sizes if widget is not self.more]
        ends = list(accumulate(self._sizes[widget].width() + self._across for widget in widgets))
        if not self.folds or not widgets or ends[-1] - self._across <= width:
            return widgets
        fitting = max(bisect_right(ends, width - self._sizes[self.more].width()), 1)
        return [*widgets[:fitting], self.more, *(widgets[fitting:] if self.more.isChecked() else ())]
