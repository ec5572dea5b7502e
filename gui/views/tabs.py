"""A row of tabs with a rule under it."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QTabBar, QWidget

from engine.report.content import OVERVIEWS
from gui import theme

CELLS = "cells"
STYLE = """
    #header { border-bottom: 1px solid $line }
    QTabBar::tab { padding: %dpx 12px; border-bottom: 2px solid transparent; color: $muted }
    QTabBar::tab:hover { color: $ink }
    QTabBar[lit="true"]::tab:selected { color: $accent; border-bottom-color: $accent }
    QLabel { color: $muted }
"""


class TabRow(QWidget):
    chosen = Signal(str)

    def __init__(self, name: str, titles: Mapping[str, str], padding: int) -> None:
        super().__init__()
        self._ids = list(titles)
        self.bar = QTabBar(drawBase=False, expanding=False)
        self.bar.setAccessibleName(name)
        self.bar.setProperty("lit", True)
        for title in titles.values():
            self.bar.addTab(title)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        header = QWidget()
        header.setObjectName("header")
        theme.style(header, STYLE % padding)
        self.row = QHBoxLayout(header)
        self.row.setContentsMargins(4, 0, 12, 0)
        self.row.addWidget(self.bar)
        self.row.addStretch()
        outer = QHBoxLayout(self)
        outer.setContentsMargins(0, 0, 0, 0)
        outer.addWidget(header)
        self.bar.currentChanged.connect(lambda index: self.chosen.emit(self._ids[index]))
        self.bar.tabBarClicked.connect(self._choose_again)

    def show_tab(self, tab: str) -> None:
        """Qt always has a current tab, so for a tab of another row that one is only drawn like the rest."""
        if (lit := tab in self._ids) != self.bar.property("lit"):
            self.bar.setProperty("lit", lit)
            self.bar.style().polish(self.bar)
            self.bar.update()
        if lit:
            with QSignalBlocker(self.bar):
                self.bar.setCurrentIndex(self._ids.index(tab))

    def _choose_again(self, index: int) -> None:
        if index == self.bar.currentIndex():
            self.chosen.emit(self._ids[index])


def table_tabs() -> TabRow:
    return TabRow("Views of the table", {CELLS: "Cells", **OVERVIEWS}, 5)
