"""Painting the layers of a figure inside its axes."""

from collections.abc import Iterator

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPainterStateGuard, QPen

from engine.arrays import Floats, Mask
from engine.report.content import Band, Bars, Layer, Line, Points, Rule, Whiskers
from gui.plotting.drawing import Drawing, Viewport, placed
from gui.plotting.points import Marker, paint_points, paint_selection
from gui.plotting.style import Style

FAR = 1e6  # pixels; Qt and PDF readers mishandle coordinates much beyond this
LINE_WIDTH = 1.9
CROWD = 1500  # points, which would hide a band, or a line of their own colour
LONG_LINE, STROKE_POINTS = 2000, 64  # drawn in pieces, as stroking takes more than linear time


def paint_layers(
    painter: QPainter, style: Style, view: Viewport, drawing: Drawing, selected: Mask | None = None
) -> None:
    """Fills go at the back and strokes in front, so that no crowd of points hides the fitted line."""
    with QPainterStateGuard(painter):
        painter.setClipRect(view.rect, Qt.ClipOperation.IntersectClip)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        pencil = _Pencil(painter, style, view, drawing)
        for layer in drawing.figure.layers:
            if isinstance(layer, Band):
                pencil.band(layer)
            elif isinstance(layer, Bars):
                pencil.bars(layer)
        paint_points(painter, style, view, drawing.scatters)
        for layer in drawing.figure.layers:
            if isinstance(layer, Band) and pencil.crowded:
                pencil.band_edges(layer)
        for layer in drawing.figure.layers:
            if isinstance(layer, Rule):
                pencil.rule(layer)
            elif isinstance(layer, Whiskers):
                pencil.whiskers(layer)
            elif isinstance(layer, Line):
                pencil.line(layer)
        if selected is not None:
            paint_selection(painter, style, view, drawing.scatters, selected)


def paint_swatch(painter: QPainter, style: Style, layer: Layer, box: QRectF) -> None:
    """A layer's sample in the legend."""
    middle = box.center()
    match layer:
        case Points():
            Marker(layer.colour, layer.hollow).paint(
                painter, style, np.array([middle.x()]), np.array([middle.y()])
            )
        case Band() | Bars():
            painter.fillRect(box, style.colour(layer.colour, _opacity(layer, style)))
        case Line() | Rule():
            painter.setPen(_pen(layer, style))
            painter.drawLine(QLineF(box.left(), middle.y(), box.right(), middle.y()))
        case Whiskers():
            painter.setPen(_pen(layer, style))
            painter.drawLines(_whisker(middle.x(), box.bottom(), box.top(), 3))


def _opacity(layer: Band | Bars, style: Style) -> float:
    if isinstance(layer, Bars):
        return 0.5
    return (0.11 if layer.faint else 0.27) + (0.04 if style.paper.lightness() < 128 else 0)


def _pen(layer: Line | Rule | Whiskers, style: Style) -> QPen:
    if isinstance(layer, Whiskers):
        return style.pen(layer.colour, 1.6)
    thin = layer.dash != "dotted" and (isinstance(layer, Rule) or layer.colour == "muted")
    return style.pen(layer.colour, 1.3 if thin else LINE_WIDTH if layer.dash == "solid" else 1.6, layer.dash)


def _whisker(x: float, lower: float, upper: float, cap: float) -> list[QLineF]:
    return [QLineF(x, lower, x, upper), *(QLineF(x - cap, y, x + cap, y) for y in (lower, upper))]


def _runs(drawable: Mask) -> list[slice]:
    edges = np.flatnonzero(np.diff(drawable, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _path(across: Floats, down: Floats) -> QPainterPath:
    return arrayToQPath(across, down, connect="all", finiteCheck=False)


def _polylines(across: Floats, down: Floats) -> Iterator[QPainterPath]:
    for run in _runs(np.isfinite(across) & np.isfinite(down)):
        x, y = np.clip(across[run], -FAR, FAR), np.clip(down[run], -FAR, FAR)
        if len(x) > LONG_LINE:  # drop each point that is within half a pixel of the one before
            moved = np.r_[True, (np.diff(np.round(2 * x)) != 0) | (np.diff(np.round(2 * y)) != 0)]
            x, y = x[moved], y[moved]
        piece = len(x) if len(x) <= LONG_LINE else STROKE_POINTS
        for start in range(0, len(x) - 1, piece):
            yield _path(x[start : start + piece + 1], y[start : start + piece + 1])


class _Pencil:
    def __init__(self, painter: QPainter, style: Style, view: Viewport, drawing: Drawing) -> None:
        self.painter, self.style, self.view, self.figure = painter, style, view, drawing.figure
        self.crowded = sum(len(layer.x) for layer in drawing.points) > CROWD

    def across(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.view.across(placed(self.figure.x, values))

    def down(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.view.down(placed(self.figure.y, values))

    def line(self, line: Line) -> None:
        across, down = self.across(line.x), self.down(line.y)
        self._stroke(across, down, _pen(line, self.style))

    def _stroke(self, across: Floats, down: Floats, pen: QPen) -> None:
        paths = list(_polylines(across, down))
        for each in self._pens(pen):
            for path in paths:
                self.painter.strokePath(path, each)

    def _pens(self, pen: QPen) -> list[QPen]:
        """In a crowd, a stroke is laid on a wider one of the paper's colour."""
        halo = QColor(self.style.paper)
        halo.setAlphaF(0.8)
        return [QPen(halo, pen.widthF() + 2, c=Qt.PenCapStyle.FlatCap), pen] if self.crowded else [pen]

    def band_edges(self, band: Band) -> None:
        pen = self.style.pen(band.colour, 1, "dotted" if band.faint else "solid")
        for edge in (band.lower, band.upper):
            self._stroke(self.across(band.x), self.down(edge), pen)

    def band(self, band: Band) -> None:
        across, lower, upper = self.across(band.x), self.down(band.lower), self.down(band.upper)
        fill = self.style.colour(band.colour, _opacity(band, self.style))
        for run in _runs(np.isfinite(across) & ~np.isnan(lower) & ~np.isnan(upper)):
            x, y = np.r_[across[run], across[run][::-1]], np.r_[lower[run], upper[run][::-1]]
            self.painter.fillPath(_path(np.clip(x, -FAR, FAR), np.clip(y, -FAR, FAR)), fill)

    def bars(self, bars: Bars) -> None:
        rect = self.view.rect
        edges = np.clip(self.across(bars.edges), rect.left() - 2, rect.right() + 2)
        ground, *tops = np.clip(self.down(np.r_[0.0, bars.heights]), rect.top() - 2, rect.bottom() + 2)
        fill = self.style.colour(bars.colour, _opacity(bars, self.style))
        for left, right, top in zip(edges[:-1], edges[1:], tops, strict=True):
            gap = min(0.5, (right - left) / 8)
            if top != ground and not np.isnan(top):
                box = QRectF(left + gap, top, right - left - 2 * gap, ground - top)
                self.painter.fillRect(box.normalized(), fill)

    def whiskers(self, whiskers: Whiskers) -> None:
        rect = self.view.rect
        across = self.across(whiskers.x)
        lower, upper = (
            np.clip(self.down(ends), rect.top() - 5, rect.bottom() + 5)
            for ends in (whiskers.lower, whiskers.upper)
        )
        shown = (across >= rect.left()) & (across <= rect.right()) & ~np.isnan(lower + upper)
        cap = min(5.0, rect.width() / (4 * shown.sum() + 1))
        ends = np.unique(np.round(np.c_[across, lower, upper][shown], 1), axis=0).tolist()
        for pen in self._pens(_pen(whiskers, self.style)):
            self.painter.setPen(pen)
            for x, low, high in ends:
                self.painter.drawLines(_whisker(x, low, high, cap))

    def rule(self, rule: Rule) -> None:
        rect, at = self.view.rect, np.full(2, rule.at)
        if rule.axis == "x":
            across, down = self.across(at), np.array([rect.bottom(), rect.top()])
        else:
            across, down = np.array([rect.left(), rect.right()]), self.down(at)
        self._stroke(across, down, _pen(rule, self.style))
