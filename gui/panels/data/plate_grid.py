"""A plate's wells to select: each shaded by its reading, over a band that says what it holds."""

import numpy as np
from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterStateGuard, QPen
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
)

from engine.arrays import Floats
from engine.table.plates.painting import SAMPLE_NAME, PlateMap
from engine.table.plates.wells import LETTERS, Position, Role, Well, well_name
from engine.wording import exact, trimmed
from gui.plotting.heat_map import heat_colour, heat_fractions, ink_on, reading_text
from gui.plotting.style import Style
from gui.widgets import tooltip

# None of them is the heat map's blue. Each band also has words, so the colours need not be told apart.
ROLE_COLOURS: dict[Role, str] = {
    "sample": "#7fd6b4",
    "standard": "#f4c04e",
    "blank": "#c9ccd1",
    "positive control": "#f59a6b",
    "negative control": "#dba6e8",
}
_SHORT: dict[Role, str] = {"blank": "Blank", "positive control": "Pos", "negative control": "Neg"}
ROOMY = 48  # pixels; a well this high has a line for the sample and another for its concentration


class PlateGrid(QTableWidget):
    def __init__(self, shape: tuple[int, int]) -> None:
        super().__init__(*shape)
        self.wells: PlateMap = {}
        self.readings = self.fractions = np.full(shape, np.nan)
        self.setAccessibleName("Wells")
        self.setVerticalHeaderLabels(list(LETTERS[: shape[0]]))
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setItemDelegate(_WellDelegate(self))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setMinimumSectionSize(16)
            header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
            header.setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        self.verticalHeader().setMinimumWidth(26)

    @property
    def selected(self) -> set[Position]:
        return {(index.row(), index.column()) for index in self.selectedIndexes()}

    def show_plate(self, wells: PlateMap, readings: Floats) -> None:
        self.wells, self.readings, self.fractions = wells, readings, heat_fractions(readings)
        for row, column in np.ndindex(readings.shape):
            text = _description((row, column), wells.get((row, column)), readings.item(row, column))
            item = QTableWidgetItem(text)  # for screen readers
            item.setToolTip(tooltip(text))
            self.setItem(row, column, item)


def _description(position: Position, well: Well | None, reading: float) -> str:
    lines = [f"{well_name(position)}: {'no reading' if np.isnan(reading) else trimmed(reading)}"]
    if well:
        lines.append(f"{well.sample} ({well.role})" if well.sample else well.role.capitalize())
        lines += [] if well.concentration is None else [f"Concentration {exact(well.concentration)}"]
    return "\n".join(lines)


class _WellDelegate(QStyledItemDelegate):
    def __init__(self, grid: PlateGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        grid, position = self._grid, (index.row(), index.column())
        style, box = Style.of_screen(grid.palette(), grid.font()), QRectF(option.rect).adjusted(1, 1, -1, -1)
        fraction, well, roomy = grid.fractions[position], grid.wells.get(position), box.height() >= ROOMY
        fill = style.grey(0.04) if np.isnan(fraction) else heat_colour(style, fraction)
        lines = _band_lines(well, roomy) if well else []
        line_height = box.height() * (0.26 if roomy else 0.48)
        top = box.bottom() - len(lines) * line_height
        font = QFont(style.font)
        font.setPixelSize(12 if roomy else 10)
        with QPainterStateGuard(painter):
            painter.setFont(font)
            painter.fillRect(box, fill)
            above = box.adjusted(0, 0, 0, top - box.bottom())
            _write(painter, above, reading_text(grid.readings[position]), ink_on(fill))
            if well:
                painter.fillRect(box.adjusted(0, top - box.top(), 0, 0), QColor(ROLE_COLOURS[well.role]))
            for place, text in enumerate(lines):
                line = QRectF(box.left(), top + place * line_height, box.width(), line_height)
                _write(painter, line, text, QColor("black"))
            if option.state & QStyle.StateFlag.State_Selected:
                painter.setPen(style.paper)  # one of the two outlines shows on any fill
                painter.drawRect(box.adjusted(1, 1, -2, -2))
                painter.setPen(QPen(style.ink, 2, j=Qt.PenJoinStyle.MiterJoin))
                painter.drawRect(box)


def _band_lines(well: Well, roomy: bool) -> list[str]:
    name = well.sample or _SHORT.get(well.role, "")
    if well.concentration is None:
        return [name if roomy else name.replace(f"{SAMPLE_NAME} ", "#")]
    amount = f"{well.concentration:.3g}" if well.concentration < 1000 else trimmed(well.concentration, 3)
    return [name, amount] if roomy else [amount]


def _write(painter: QPainter, box: QRectF, text: str, ink: QColor) -> None:
    """Long text gets smaller type, and then loses its middle, since names often differ at their ends."""
    with QPainterStateGuard(painter):
        font = painter.font()
        while font.pixelSize() > 8 and QFontMetricsF(font).horizontalAdvance(text) > box.width() - 2:
            font.setPixelSize(font.pixelSize() - 1)
        painter.setFont(font)
        painter.setPen(ink)
        shown = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideMiddle, box.width())
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, shown)
