"""A button that drops down a list of columns to tick."""

from dataclasses import replace

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

from engine.report.content import ColumnChoice
from gui.controls import TickList

TICKED, UNTICKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ColumnsButton(QPushButton):
    ticked = Signal(list, bool)  # the names, and whether they are now ticked

    def __init__(self) -> None:
        super().__init__(autoDefault=False)
        self._choice = ColumnChoice("", "", (), ())
        self.search = QLineEdit(placeholderText="Find a column")
        self.list = TickList("Columns to show")
        self.list.setUniformItemSizes(True)
        buttons = QHBoxLayout()
        for text, wanted in (("All", True), ("None", False)):
            buttons.addWidget(button := QPushButton(text, autoDefault=False))
            button.clicked.connect(lambda _=False, wanted=wanted: self._tick_listed(wanted))
        layout = QVBoxLayout(panel := QWidget())
        layout.addWidget(self.search)
        layout.addWidget(self.list)
        layout.addLayout(buttons)
        menu, holder = QMenu(self), QWidgetAction(self)
        holder.setDefaultWidget(panel)
        menu.addAction(holder)
        self.setMenu(menu)
        self.ticked.connect(self._remember)
        menu.aboutToShow.connect(self._open)
        self.search.textEdited.connect(self._fill)
        self.list.itemChanged.connect(
            lambda item: self.ticked.emit([item.text()], item.checkState() == TICKED)
        )

    def show_choice(self, choice: ColumnChoice) -> None:
        self._choice = choice
        self.setText(f"{choice.label}: {len(choice.ticked):,} of {len(choice.names):,}")

    def _remember(self, names: list[str], wanted: bool) -> None:
        """The page that confirms a tick may be slow to come."""
        before = set(self._choice.ticked)
        self.show_choice(
            replace(self._choice, ticked=tuple(before.union(names) if wanted else before - {*names}))
        )

    def _open(self) -> None:
        self.search.clear()
        self._fill()
        self.search.setFocus()

    def _fill(self) -> None:
        wanted, ticked = self.search.text().casefold(), set(self._choice.ticked)
        with QSignalBlocker(self.list):
            self.list.clear()
            for name in self._choice.names:
                if wanted in name.casefold():
                    self.list.add(name, name in ticked)

    def _tick_listed(self, wanted: bool) -> None:
        items = [self.list.item(row) for row in range(self.list.count())]
        with QSignalBlocker(self.list):
            for item in items:
                item.setCheckState(TICKED if wanted else UNTICKED)
        self.ticked.emit([item.text() for item in items], wanted)
