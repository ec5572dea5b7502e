"""The list in which predictors are ticked. It is virtual, so that thousands of columns cost nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QPoint, QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QSizePolicy, QTreeView

from engine.formula.terms import Term
from gui import theme
from gui.widgets import icon, tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
NAME, SLOPE, SHAPE = range(3)
OWN_SLOPE = "own slope"
FEWEST_ROWS_SHOWN, MOST_ROWS_SHOWN = 4, 14
MOST_SPANNED = 200  # lines; Qt sets each span on its own
BOX_AND_ICON, LEAST_SHAPE_WIDTH = 56, 84  # pixels
ICONS = {
    "number": "pound",
    "category": "format-letter-case",
    "date": "calendar-blank",
    "term": "link-variant",
}
_ROOT = QModelIndex()


@dataclass(frozen=True)
class PredictorItem:
    """A column of the table or, where `term` is set, a term that no single column stands for."""

    name: str
    kind: str  # a key of ICONS
    ticked: bool
    shape: str = ""  # how the column enters the model
    term: Term | None = None
    own_slope: bool | None = None  # None where it cannot have one


class _PredictorModel(QAbstractTableModel):
    def __init__(self, parent: QTreeView) -> None:
        super().__init__(parent)
        self.lines: Sequence[PredictorItem] = ()
        self.arrows_only = False  # in place of the shapes
        self._icons = {kind: icon(name, "muted") for kind, name in ICONS.items()}

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.lines)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 3

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        line = self.lines[index.row()]
        if index.column() == SHAPE:
            return _shape_data(line, role, self.arrows_only)
        if index.column() == SLOPE:
            return None if line.own_slope is None else _slope_data(line.own_slope, role)
        if role == Role.CheckStateRole:
            return _check_state(line.ticked)
        if role == Role.ToolTipRole:
            return tooltip(line.name)
        if role == Role.DecorationRole:
            return self._icons[line.kind]
        return line.name if role == Role.DisplayRole else None


def _check_state(ticked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked


def _slope_data(ticked: bool, role: int) -> Any:
    if role == Role.CheckStateRole:
        return _check_state(ticked)
    if role == Role.ForegroundRole:
        return theme.live_colour("ink" if ticked else "muted")
    if role == Role.ToolTipRole:
        return tooltip("A random slope: the effect of this predictor differs from one subject to another.")
    return OWN_SLOPE if role == Role.DisplayRole else None


def _shape_data(line: PredictorItem, role: int, arrow_only: bool) -> Any:
    if role == Role.DisplayRole:
        return line.shape and ("▾" if arrow_only else f"{line.shape} ▾")
    if role == Role.ForegroundRole:
        return theme.live_colour("accent")
    if role == Role.TextAlignmentRole:
        return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
    if role == Role.ToolTipRole and line.shape:
        return tooltip("Transform it, choose its reference level, or add an interaction")
    return None


class PredictorList(QTreeView):
    """A click anywhere on a line ticks it, except on its shape, which opens its menu. Space and Enter too."""

    toggled = Signal(object)  # a PredictorItem
    slope_toggled = Signal(object)  # a PredictorItem
    menu_wanted = Signal(object, QPoint)  # a PredictorItem, and a place on the screen

    def __init__(self) -> None:
        super().__init__()
        self._model = _PredictorModel(self)
        self.setModel(self._model)
        self.setAccessibleName("Predictors")
        self.setAccessibleDescription("Space ticks a predictor. Enter opens its options.")
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Maximum)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(0)
        self.header().setDefaultSectionSize(0)  # without one, Qt resets the widths with each theme
        self.header().setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        theme.style_list(self)
        self._n_unfiltered = 0

    @property
    def lines(self) -> Sequence[PredictorItem]:
        return self._model.lines

    def show_items(self, lines: Sequence[PredictorItem], n_unfiltered: int) -> None:
        current = self.lines[self.currentIndex().row()].name if self.currentIndex().isValid() else None
        scrolled = self.verticalScrollBar().value()
        self._model.beginResetModel()
        self._model.lines, self._n_unfiltered = lines, n_unfiltered
        self._model.endResetModel()
        self._fit_columns()
        for row, line in enumerate(lines):
            if not line.shape and len(lines) <= MOST_SPANNED:  # its name has the whole line
                self.setFirstColumnSpanned(row, _ROOT, True)
            if line.name == current:
                self.setCurrentIndex(self._model.index(row, NAME))
        self.doItemsLayout()
        self.verticalScrollBar().setValue(scrolled)
        self.updateGeometry()

    def _fit_columns(self) -> None:
        """Names come first: where a ticked one would be cut short, the shapes shrink to their arrows."""
        width, shaped = self.fontMetrics().horizontalAdvance, [line for line in self.lines if line.shape]
        slopes = (width(OWN_SLOPE) + 32) * any(line.own_slope is not None for line in shaped)
        names = max((width(line.name) for line in shaped[:MOST_SPANNED]), default=0) + BOX_AND_ICON
        wanted = max((width(f"{shape} ▾") + 12 for shape in {line.shape for line in shaped}), default=0)
        room = self.viewport().width() - slopes - names
        self._model.arrows_only = room < min(wanted, LEAST_SHAPE_WIDTH)
        self.setColumnWidth(SHAPE, width("▾") + 16 if self._model.arrows_only else min(wanted, room))
        self.setColumnWidth(SLOPE, slopes)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def reveal_first_ticked(self) -> None:
        for row in [row for row, line in enumerate(self.lines) if line.ticked][:1]:
            self.scrollTo(self._model.index(row, NAME), QTreeView.ScrollHint.PositionAtCenter)

    def sizeHint(self) -> QSize:
        return self._size_for(min(self._n_unfiltered, MOST_ROWS_SHOWN))

    def minimumSizeHint(self) -> QSize:
        return self._size_for(min(self._n_unfiltered, FEWEST_ROWS_SHOWN))

    def _size_for(self, n_rows: int) -> QSize:
        row_height = self.sizeHintForRow(0) if self.lines else self.fontMetrics().height() + 7
        return QSize(100, max(n_rows, 1) * row_height + 2 * self.frameWidth())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self.indexAt(event.position().toPoint())
        if event.button() != Qt.MouseButton.LeftButton or not index.isValid():
            return
        self.setCurrentIndex(index)
        line = self.lines[index.row()]
        if index.column() == SHAPE and line.shape:
            self._ask_for_menu(index)
        elif index.column() == SLOPE and line.own_slope is not None:
            self.slope_toggled.emit(line)
        else:
            self.toggled.emit(line)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.currentIndex()
        if index.isValid() and event.key() == Qt.Key.Key_Space:
            self.toggled.emit(self.lines[index.row()])
        elif index.isValid() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._ask_for_menu(index)
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        by_mouse = event.reason() == QContextMenuEvent.Reason.Mouse
        index = self.indexAt(event.pos()) if by_mouse else self.currentIndex()
        if index.isValid():
            self.setCurrentIndex(index)
            self._ask_for_menu(index)

    def _ask_for_menu(self, index: QModelIndex) -> None:
        corner = self.visualRect(index).bottomLeft()
        self.menu_wanted.emit(self.lines[index.row()], self.viewport().mapToGlobal(corner))
