"""The document's models, each with its rank."""

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem

from engine.document import Document
from gui import theme
from gui.controller import Controller
from gui.panels.model.kinds import entry_for
from gui.widgets import icon, tooltip

NAME, RANK = range(2)
MOST_ROWS_SHOWN = 5


class ModelList(QTreeWidget):
    def __init__(self, controller: Controller, commands: list[QAction]) -> None:
        super().__init__()
        self._controller, self._commands = controller, commands
        self._updating = False
        self.setAccessibleName("Models")
        self.setColumnCount(2)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setAllColumnsShowFocus(True)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(RANK, QHeaderView.ResizeMode.ResizeToContents)
        theme.style_list(self)
        self.currentItemChanged.connect(self._choose)
        self.itemChanged.connect(self._rename)
        self.doubleClicked.connect(self.begin_rename)
        self.customContextMenuRequested.connect(self._offer_commands)
        controller.document_changed.connect(self.refresh)
        controller.results.ranks_changed.connect(self.refresh)

    def begin_rename(self, _: QModelIndex | None = None) -> None:
        if item := self.currentItem():
            self.editItem(item, NAME)

    def refresh(self) -> None:
        document = self._controller.document
        if document is not None:
            self._updating = True
            self._show(document)
            self._updating = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):  # the latter is a Mac's Delete key
            self._commands[-1].trigger()
        else:
            super().keyPressEvent(event)

    def _show(self, document: Document) -> None:
        while self.topLevelItemCount() > len(document.analyses):
            self.takeTopLevelItem(self.topLevelItemCount() - 1)
        ranks = {rank.name: rank for rank in self._controller.results.ranks}
        for row, analysis in enumerate(document.analyses):
            item = self.topLevelItem(row) or QTreeWidgetItem(self)
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
            item.setText(NAME, analysis.name)
            item.setIcon(NAME, icon(entry_for(analysis.model).icon, "accent"))
            item.setToolTip(NAME, tooltip(analysis.model.formula[:400]))
            rank = ranks.get(analysis.name)
            item.setText(RANK, ("★ " if rank.best else "") + rank.text if rank else "")
            item.setToolTip(RANK, tooltip(rank.tooltip if rank else ""))
            item.setTextAlignment(RANK, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            tone = "faint" if self._controller.results.ranks_stale else "muted"
            item.setForeground(RANK, theme.live_colour(tone))
            if row == document.current and item is not self.currentItem():
                self.setCurrentItem(item)
        rows = min(len(document.analyses), MOST_ROWS_SHOWN)
        self.setFixedHeight(rows * self.sizeHintForRow(0) + 2 * self.frameWidth())

    def _choose(self, item: QTreeWidgetItem | None) -> None:
        if not self._updating and item is not None:
            self._controller.set_current(self.indexOfTopLevelItem(item))

    def _rename(self, item: QTreeWidgetItem) -> None:
        if not self._updating:
            name = item.text(NAME)
            self._controller.edit("Rename the model", lambda document: document.rename(name))

    def _offer_commands(self, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions(self._commands)
        menu.popup(self.viewport().mapToGlobal(place))
