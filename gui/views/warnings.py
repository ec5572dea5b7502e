"""Notices that must be seen, and yet must leave the plot its room."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QToolButton, QVBoxLayout, QWidget

from engine.bidi import in_reading_order
from engine.problems import Notice
from gui import theme
from gui.widgets import SIGN_SIZE, Label, NoticeBar, icon, paint_notice, tool_button, tooltip

PADDING = 3


class FoldingNotices(NoticeBar):
    """Notices in full as far as they fit a height, and then a line of each. A button spells them all out."""

    def __init__(self, most_height: int, *, dismissible: bool = False) -> None:
        super().__init__(dismissible=dismissible)
        self._most_height = most_height
        self.more = QToolButton(autoRaise=True)
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._fold)
        self._dismiss = tool_button("close", "Dismiss", self.dismissed.emit)
        self._digest = _Digest(self.more, self._dismiss)
        self._layout.addWidget(self._digest)

    def show_notices(self, notices: Sequence[Notice]) -> None:
        if tuple(notices) != self.notices:
            super().show_notices(notices)
            self.more.setChecked(False)
            self._fold()

    def limit_height(self, most_height: int) -> None:
        if most_height != self._most_height:
            self._most_height = most_height
            self._fold()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fold()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())  # folding must not change the width

    def _fold(self) -> None:
        n_notices, unfolded = len(self.notices), self.more.isChecked()
        n_full = self._count_in_full()
        for index, row in enumerate(self._rows):
            row.setVisible(unfolded or index < n_full)
        rest = () if unfolded else self.notices[n_full:]
        lines = len(rest) if n_full else max((self._most_height - 2 * PADDING) // self._line_height, 1)
        self._digest.show_notices(rest[:lines])
        self._digest.setVisible(n_full < n_notices)
        self._dismiss.setVisible(self._dismissible and not unfolded and not n_full)
        unlisted = f"Show all {n_notices}" if lines < len(rest) else "Show in full"
        self.more.setText("Show less" if unfolded else unlisted)
        self.more.setIcon(icon("chevron-up" if unfolded else "chevron-down"))

    @property
    def _line_height(self) -> int:
        return self.fontMetrics().height() + 1

    def _count_in_full(self) -> int:
        """As many as leave a line for each of the others."""
        margins, gap = self.contentsMargins(), self._layout.spacing()
        width = self.width() - margins.left() - margins.right()
        heights = [row.heightForWidth(width) + gap for row in self._rows]

        def needed(n_full: int) -> int:
            lines = (len(heights) - n_full) * self._line_height
            digest = max(lines, self.more.sizeHint().height()) + 2 * PADDING if lines else -gap
            return sum(heights[:n_full]) + digest

        return max((n for n in range(len(heights) + 1) if needed(n) <= self._most_height), default=0)


class _Digest(QWidget):
    """The beginning of each notice, on one line."""

    def __init__(self, *buttons: QWidget) -> None:
        super().__init__()
        self._notices: Sequence[Notice] = ()
        self._lines: list[_Line] = []
        self._column = QVBoxLayout()
        self._column.setSpacing(1)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(2 * theme.SPACING + SIGN_SIZE, PADDING, theme.SPACING, PADDING)
        layout.addLayout(self._column, 1)
        for button in buttons:
            layout.addWidget(button, 0, Qt.AlignmentFlag.AlignRight)

    def show_notices(self, notices: Sequence[Notice]) -> None:
        self._notices = notices
        self._lines += [_Line() for _ in notices[len(self._lines) :]]
        for index, line in enumerate(self._lines):
            self._column.insertWidget(index, line)
            line.setVisible(index < len(notices))
        for line, notice in zip(self._lines, notices, strict=False):
            line.setText(notice.message)
            line.setToolTip(tooltip(notice.message))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._notices:
            paint_notice(self, max(self._notices, key=lambda each: (each.code == "refused", each.serious)))


class _Line(Label):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setFixedHeight(self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        text = in_reading_order(" ".join(self.text().split()))
        elided = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, elided)
