"""A painter for each type of layer. A new type is one class here and its line in PAINTERS.

Axis limits, the legend, hit testing and every export follow from the painter.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from engine.arrays import Floats
from engine.report.content import Band, Bars, Layer, Line, Points, Rule, Whiskers
from gui.plotting.canvas import Canvas
from gui.plotting.points import Marker
from gui.plotting.style import Style

L = TypeVar("L", bound=Layer)
Extent = tuple[Sequence[Floats], Sequence[Floats]]  # the arrays that lie along x, and those along y
LINE_WIDTH = 1.9


class LayerPainter(ABC, Generic[L]):
    """All fills go at the back, then all markers, then the strokes, so that no points hide a fitted line."""

    z_order = 1  # among the strokes, and among the swatches of one legend entry
    is_curve = False  # on a log axis it may run off the plot towards zero, instead of stretching the axis
    stands_on_zero = False  # so the y axis needs no margin below zero

    def __init__(self, layer: L) -> None:
        self.layer = layer

    @abstractmethod
    def extent(self) -> Extent:
        """The values that the axes must cover."""

    @abstractmethod
    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        """The layer's sample in the legend."""

    def markers(self) -> Sequence[Points]:
        """What can be hovered over and selected. Those of all layers are painted together."""
        return ()

    def paint_fill(self, canvas: Canvas) -> None:
        """What lies behind the markers, if anything."""

    def paint_stroke(self, canvas: Canvas) -> None:
        """What lies in front of the markers, if anything."""


class PointsPainter(LayerPainter[Points]):
    z_order = 2

    def extent(self) -> Extent:
        return [self.layer.x], [self.layer.y]

    def markers(self) -> Sequence[Points]:
        return (self.layer,)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        across, down = np.array([box.center().x()]), np.array([box.center().y()])
        Marker(self.layer.colour, self.layer.hollow).paint(painter, style, across, down)


class LinePainter(LayerPainter[Line]):
    is_curve = True

    def extent(self) -> Extent:
        return [self.layer.x], [self.layer.y]

    def _pen(self, style: Style) -> QPen:
        line = self.layer
        thin = line.colour == "muted" and line.dash != "dotted"
        return style.pen(line.colour, 1.3 if thin else LINE_WIDTH if line.dash == "solid" else 1.6, line.dash)

    def paint_stroke(self, canvas: Canvas) -> None:
        canvas.stroke(canvas.across(self.layer.x), canvas.down(self.layer.y), self._pen(canvas.style))

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        _paint_level_line(painter, self._pen(style), box)


class RulePainter(LayerPainter[Rule]):
    def extent(self) -> Extent:
        at = [np.array([self.layer.at])]
        return (at, []) if self.layer.axis == "x" else ([], at)

    def _pen(self, style: Style) -> QPen:
        return style.pen(self.layer.colour, 1.6 if self.layer.dash == "dotted" else 1.3, self.layer.dash)

    def paint_stroke(self, canvas: Canvas) -> None:
        rect, at = canvas.view.rect, np.full(2, self.layer.at)
        if self.layer.axis == "x":
            across, down = canvas.across(at), np.array([rect.bottom(), rect.top()])
        else:
            across, down = np.array([rect.left(), rect.right()]), canvas.down(at)
        canvas.stroke(across, down, self._pen(canvas.style))

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        _paint_level_line(painter, self._pen(style), box)


class BandPainter(LayerPainter[Band]):
    z_order, is_curve = 0, True

    def extent(self) -> Extent:
        return [self.layer.x], [self.layer.lower, self.layer.upper]

    def _colour(self, style: Style) -> QColor:
        opacity = (0.11 if self.layer.faint else 0.27) + (0.04 if style.paper.lightness() < 128 else 0)
        return style.colour(self.layer.colour, opacity)

    def paint_fill(self, canvas: Canvas) -> None:
        lower, upper = canvas.down(self.layer.lower), canvas.down(self.layer.upper)
        canvas.fill_between(canvas.across(self.layer.x), lower, upper, self._colour(canvas.style))

    def paint_stroke(self, canvas: Canvas) -> None:
        """The edges, where the points hide the fill."""
        if canvas.overplotted:
            band = self.layer
            pen = canvas.style.pen(band.colour, 1, "dotted" if band.faint else "solid")
            for edge in (band.lower, band.upper):
                canvas.stroke(canvas.across(band.x), canvas.down(edge), pen)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        painter.fillRect(box, self._colour(style))


class BarsPainter(LayerPainter[Bars]):
    z_order, stands_on_zero = 0, True
    OPACITY = 0.5

    def extent(self) -> Extent:
        return [self.layer.edges], [self.layer.heights, np.zeros(1)]

    def paint_fill(self, canvas: Canvas) -> None:
        bars, rect = self.layer, canvas.view.rect
        edges = np.clip(canvas.across(bars.edges), rect.left() - 2, rect.right() + 2)
        ground, *tops = np.clip(canvas.down(np.r_[0.0, bars.heights]), rect.top() - 2, rect.bottom() + 2)
        fill = canvas.style.colour(bars.colour, self.OPACITY)
        for left, right, top in zip(edges[:-1], edges[1:], tops, strict=True):
            gap = min(0.5, (right - left) / 8)
            if top != ground and not np.isnan(top):
                box = QRectF(left + gap, top, right - left - 2 * gap, ground - top)
                canvas.painter.fillRect(box.normalized(), fill)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        painter.fillRect(box, style.colour(self.layer.colour, self.OPACITY))


class WhiskersPainter(LayerPainter[Whiskers]):
    WIDTH = 1.6

    def extent(self) -> Extent:
        return [self.layer.x], [self.layer.lower, self.layer.upper]

    def paint_stroke(self, canvas: Canvas) -> None:
        rect, across = canvas.view.rect, canvas.across(self.layer.x)
        lower, upper = (
            np.clip(canvas.down(ends), rect.top() - 5, rect.bottom() + 5)
            for ends in (self.layer.lower, self.layer.upper)
        )
        shown = (across >= rect.left()) & (across <= rect.right()) & ~np.isnan(lower + upper)
        cap = min(5.0, rect.width() / (4 * shown.sum() + 1))
        ends = np.unique(np.round(np.c_[across, lower, upper][shown], 1), axis=0).tolist()
        for pen in canvas.pens(canvas.style.pen(self.layer.colour, self.WIDTH)):
            canvas.painter.setPen(pen)
            for x, low, high in ends:
                canvas.painter.drawLines(_whisker(x, low, high, cap))

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        painter.setPen(style.pen(self.layer.colour, self.WIDTH))
        painter.drawLines(_whisker(box.center().x(), box.bottom(), box.top(), 3))


PAINTERS: dict[type, type[LayerPainter[Any]]] = {
    Points: PointsPainter,
    Line: LinePainter,
    Rule: RulePainter,
    Band: BandPainter,
    Bars: BarsPainter,
    Whiskers: WhiskersPainter,
}


def painter_for(layer: Layer) -> LayerPainter[Any]:
    if type(layer) not in PAINTERS:
        raise TypeError(f"The layer {type(layer).__name__} has no painter.")
    return PAINTERS[type(layer)](layer)


def _paint_level_line(painter: QPainter, pen: QPen, box: QRectF) -> None:
    painter.setPen(pen)
    painter.drawLine(QLineF(box.left(), box.center().y(), box.right(), box.center().y()))


def _whisker(x: float, lower: float, upper: float, cap: float) -> list[QLineF]:
    return [QLineF(x, lower, x, upper), *(QLineF(x - cap, y, x + cap, y) for y in (lower, upper))]
