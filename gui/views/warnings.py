"""The serious notices above a page."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QVBoxLayout, QWidget

from engine.problems import Notice
from engine.wording import count
from gui.widgets import NoticeBar, icon

MOST_UNFOLDED = 2


class Warnings(QWidget):
    """Many notices can be folded behind the first, so that they leave the page its room."""

    def __init__(self) -> None:
        super().__init__()
        self._notices: Sequence[Notice] = ()
        self._folds = False
        self.bar = NoticeBar()
        self.more = QToolButton(autoRaise=True)
        self.more.setCheckable(True)
        self.more.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.more.toggled.connect(self._refresh)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        layout.addWidget(self.bar)
        layout.addWidget(self.more, 0, Qt.AlignmentFlag.AlignLeft)
        self.hide()

    def show_notices(self, notices: Sequence[Notice], may_fold: bool) -> None:
        self._notices, self._folds = notices, may_fold and len(notices) > MOST_UNFOLDED
        self._refresh()

    def _refresh(self) -> None:
        folded = self._folds and not self.more.isChecked()
        self.bar.show_notices(self._notices[:1] if folded else self._notices)
        self.more.setText(f"Show {count(len(self._notices) - 1, 'more warning')}" if folded else "Show fewer")
        self.more.setIcon(icon("chevron-down" if folded else "chevron-up", "warning"))
        self.more.setVisible(self._folds)
        self.setVisible(bool(self._notices))
