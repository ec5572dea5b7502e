"""The symbols that mark points."""

import math
import time
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF

from engine.arrays import Floats
from engine.report.content import Colour, Points, Symbol, default_symbol
from gui.plotting.style import SELECTED, Style, mixed

RADIUS = 3.3
REACH = 1.5  # no symbol extends further than this many radii


def _ring(start: float, *radii: float) -> list[QPointF]:
    """Corners at even angles, clockwise from `start` degrees past the top."""
    angles = np.radians(start + 360 * np.arange(len(radii)) / len(radii))
    return [QPointF(r * math.sin(a), -r * math.cos(a)) for r, a in zip(radii, angles, strict=True)]


def _cross(start: float) -> list[QPointF]:
    tips = zip(_ring(start - 16, *[1.3] * 4), _ring(start + 16, *[1.3] * 4), strict=True)
    return [
        corner
        for tip, nook in zip(tips, _ring(start + 45, *[0.5] * 4), strict=True)
        for corner in (*tip, nook)
    ]


# In radii, and sized to look as heavy as the circle.
_CORNERS: dict[Symbol, list[QPointF]] = {
    "square": _ring(45, *[1.25] * 4),
    "triangle": _ring(0, *[1.35] * 3),
    "diamond": _ring(0, 1.35, 1.1, 1.35, 1.1),
    "triangle-down": _ring(180, *[1.35] * 3),
    "cross": _cross(45),
    "star": _ring(0, *[1.45, 0.62] * 5),
    "plus": _cross(0),
    "triangle-left": _ring(270, *[1.35] * 3),
    "pentagon": _ring(0, *[1.15] * 5),
    "triangle-right": _ring(90, *[1.35] * 3),
    "bowtie": [QPointF(*at) for at in ((-1, -1), (0, -0.2), (1, -1), (1, 1), (0, 0.2), (-1, 1))],
    "tick": [QPointF(*at) for at in ((-0.06, -1.3), (0.06, -1.3), (0.06, 1.3), (-0.06, 1.3))],
}
# A bar at the limit and an arrow down from it, which needs a larger radius to look as heavy.
_HALF_ARROW = ((0.42, -0.05), (0.42, 0.05), (0.05, 0.05), (0.05, 0.8), (0.36, 0.8), (0.0, 1.45))
_ARROW = [*_HALF_ARROW, *((-x, y) for x, y in reversed(_HALF_ARROW))]
ARROW_SIZE = 2.4


@dataclass(frozen=True)
class Marker:
    colour: Colour
    symbol: Symbol = "circle"
    radius: float = RADIUS
    hollow: bool = False
    opaque: bool = False  # so that nothing shows through, even if it is hollow
    faint: bool = False
    selected: bool = False
    arrow: int = 0

    @staticmethod
    def of(layer: Points, radius: float, opaque: bool = False, selected: bool = False) -> "Marker":
        symbol = layer.symbol or default_symbol(layer.colour)
        radius *= ARROW_SIZE if layer.arrow else 1
        return Marker(layer.colour, symbol, radius, layer.hollow, opaque, layer.faint, selected, layer.arrow)

    def outline(self) -> QPainterPath:
        path = QPainterPath()
        if self.arrow:
            path.addPolygon(QPolygonF([QPointF(x, -self.arrow * y) * self.radius for x, y in _ARROW]))
            path.closeSubpath()
        elif self.symbol in _CORNERS:
            path.addPolygon(QPolygonF([corner * self.radius for corner in _CORNERS[self.symbol]]))
            path.closeSubpath()
        else:
            path.addEllipse(QPointF(), self.radius, self.radius)
        return path

    def _pen(self, style: Style) -> QPen:
        if self.selected:
            return QPen(QColor(SELECTED), 2.4) if self.hollow else QPen(style.ink, 1.3)
        pen = style.pen(self.colour, min(style.width(None, 1.2 if self.hollow else 0.7), self.radius / 2))
        pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
        if self.faint:
            pen.setColor(mixed(style.paper, pen.color(), 0.5))
        return pen

    def _fill(self, style: Style) -> QColor | None:
        if self.hollow:
            return style.paper if self.opaque and not self.selected else None
        if self.selected:
            return QColor(SELECTED)
        if self.faint:
            return style.colour(self.colour, 0.4 if style.paper.lightness() < 128 else 0.25)
        if self.opaque or self.arrow or self.colour == "ink":
            return style.colour(self.colour)
        return style.colour(self.colour, 0.6 if self.radius < 6 else 0.35)

    def paint(self, painter: QPainter, style: Style, across: Floats, down: Floats) -> None:
        fill = self._fill(style)
        painter.setPen(self._pen(style))
        painter.setBrush(Qt.BrushStyle.NoBrush if fill is None else fill)
        outline = self.outline()
        for index, (x, y) in enumerate(zip(across.tolist(), down.tolist(), strict=True), 1):
            painter.drawPath(outline.translated(x, y))
            if index % 200 == 0:
                time.sleep(1e-4)  # a run of Qt calls would keep the GIL from the window

    def paint_at(self, painter: QPainter, style: Style, spot: QPointF) -> None:
        self.paint(painter, style, np.array([spot.x()]), np.array([spot.y()]))

    def stamp(self, painter: QPainter, style: Style, across: Floats, down: Floats) -> None:
        """Copy one small image to each place, which is ten times quicker than painting each."""
        ratio = painter.device().devicePixelRatioF()
        side = 2 * math.ceil(ratio * (REACH * self.radius + 1.5))
        sprite = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
        sprite.setDevicePixelRatio(ratio)
        sprite.fill(0)
        half = side / ratio / 2
        with QPainter(sprite) as stamper:
            stamper.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_at(stamper, style, QPointF(half, half))
        for x, y in zip((across - half).tolist(), (down - half).tolist(), strict=True):
            painter.drawImage(QPointF(x, y), sprite)
