"""The list of columns, each with its kind, its missing cells and a small histogram."""

from typing import Any

from PySide6.QtCore import (
    QAbstractListModel,
    QModelIndex,
    QPersistentModelIndex,
    QPoint,
    QRect,
    QRectF,
    QSize,
    Qt,
)
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate

from engine.table.dataset import Dataset
from engine.table.overview import BINS, Overview, overview
from engine.table.table import Column
from gui import theme
from gui.controller import Controller
from gui.panels.data.column_menu import show_column_menu
from gui.widgets import icon, tooltip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
ICONS = {"number": "pound", "category": "format-letter-case", "date": "calendar-blank-outline"}
BAR_WIDTH = 4


class ColumnsModel(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.columns: list[Column] = []
        self.computed: dict[str, str] = {}
        self.overviews: dict[Column, Overview] = {}

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        column = self.columns[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return column.name
        if role in (Qt.ItemDataRole.ToolTipRole, Qt.ItemDataRole.AccessibleDescriptionRole):
            lines = [" = ".join(filter(None, [column.name, self.computed.get(column.name)]))]
            lines += [column.label] if column.label else []
            if known := self.overviews.get(column):
                lines += [known.description, f"{known.n_missing:,} missing"]
                lines += [f"{known.n_censored:,} censored"] if known.n_censored else []
            return tooltip("\n".join(lines)) if role == Qt.ItemDataRole.ToolTipRole else ". ".join(lines)
        return None


class ColumnList(QListView):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self.columns = controller, ColumnsModel()
        self._all: tuple[Column, ...] = ()
        self._search = ""
        self.setModel(self.columns)
        self.setItemDelegate(_Delegate(self))
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName("Columns")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_menu)
        theme.style(
            self,
            "QListView { background: $paper; border: 1px solid $line; border-radius: 4px }"
            "QListView:focus { border-color: $accent }",
        )

    def show_data(self, data: Dataset) -> None:
        self._all, self.columns.computed = data.table.columns, dict(data.computed)
        self.search(self._search)
        columns, known = self._all, self.columns.overviews
        self._controller.run(
            "column overviews",
            lambda: {column: known.get(column) or overview(column) for column in columns},
            self._show_overviews,
        )

    def search(self, text: str) -> None:
        self._search, scrolled = text, self.verticalScrollBar().value()
        self.columns.beginResetModel()
        self.columns.columns = [column for column in self._all if text.casefold() in column.name.casefold()]
        self.columns.endResetModel()
        self.verticalScrollBar().setValue(scrolled)

    def _show_overviews(self, overviews: dict[Column, Overview]) -> None:
        self.columns.overviews = overviews
        self.viewport().update()

    def _show_menu(self, at: QPoint) -> None:
        index = self.indexAt(at) if self.indexAt(at).isValid() else self.currentIndex()
        if index.isValid():
            show_column_menu(self._controller, self, index.data(), self.viewport().mapToGlobal(at))


def _gaps(known: Overview, censored: str, missing: str) -> str:
    counts = (known.n_censored, censored), (known.n_missing, missing)
    return ", ".join(f"{n:,} {word}" for n, word in counts if n)


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: ColumnList) -> None:
        super().__init__(view)
        self._model = view.columns
        self._icons = {
            kind: icon(name, "muted") for kind, name in (ICONS | {"computed": "function-variant"}).items()
        }

    def sizeHint(self, option: Any, index: Index) -> QSize:
        return QSize(100, option.fontMetrics.height() + 10)

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        column, metrics = self._model.columns[index.row()], option.fontMetrics
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, theme.live_colour("accent_wash"))
        area: QRect = option.rect.adjusted(6, 0, -6, 0)
        kind = "computed" if column.name in self._model.computed else column.kind
        self._icons[kind].paint(painter, QRect(area.left(), area.center().y() - 7, 16, 16))
        text = area.adjusted(22, 0, -BINS * BAR_WIDTH - 6, 0)
        middle = Qt.AlignmentFlag.AlignVCenter
        if known := self._model.overviews.get(column):
            tallest, tint = max(known.counts, default=1) or 1, theme.live_colour("accent")
            for place, height in enumerate(known.counts):
                size = max((area.height() - 10) * height / tallest, min(height, 1))
                left = area.right() - (BINS - place) * BAR_WIDTH + 1
                painter.fillRect(QRectF(left, area.bottom() - 4 - size, BAR_WIDTH - 1, size), tint)
            if missing := _gaps(known, "censored", "missing"):
                if metrics.horizontalAdvance(f"{column.name}  {missing}") > text.width():
                    missing = _gaps(known, "cens.", "NA").partition(", ")[0]  # the tooltip has both
                painter.setPen(theme.live_colour("muted"))
                painter.drawText(text, middle | Qt.AlignmentFlag.AlignRight, missing)
                text.setRight(text.right() - metrics.horizontalAdvance(missing) - 6)
        painter.setPen(theme.live_colour("ink"))
        painter.drawText(
            text, middle, metrics.elidedText(column.name, Qt.TextElideMode.ElideRight, text.width())
        )
