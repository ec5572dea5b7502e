"""The painters of intervals, box plots and violin plots."""

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from engine.arrays import Floats
from engine.report.content import Boxes, Violins, Whiskers
from gui.plotting.canvas import FAR, Canvas, Scales, path_through
from gui.plotting.layer_painter import Extent, LayerPainter, rectangles, sampled
from gui.plotting.style import Style

WIDTH = 1.2
CAP = 3.5  # half of its length
FILL_OPACITY = 0.25


class WhiskersPainter(LayerPainter[Whiskers]):
    def extent(self) -> Extent:
        places, ends = [self.layer.x], [self.layer.lower, self.layer.upper]
        return (ends, places) if self.layer.horizontal else (places, ends)

    def _pixels(self, scales: Scales, places: Floats, *ends: Floats) -> list[Floats]:
        across, along = (
            (scales.down, scales.across) if self.layer.horizontal else (scales.across, scales.down)
        )
        return [across(places), *map(along, ends)]

    def footprint(self, scales: Scales) -> Floats:
        at, lower, upper = self._pixels(scales, *sampled(self.layer.x, self.layer.lower, self.layer.upper))
        if self.layer.horizontal:
            return rectangles(lower, at - CAP, upper, at + CAP)
        return rectangles(at - CAP, lower, at + CAP, upper)

    def _pen(self, style: Style) -> QPen:
        return style.pen(self.layer.colour, style.width(self.layer.width, WIDTH))

    def _lines(self, at: float, ends: list[float], cap: float, edges: tuple[float, ...] = ()) -> list[QLineF]:
        """An end beyond the plot is an arrowhead at its edge, so that no interval looks too short."""
        shown = [min(max(end, edges[0]), edges[1]) for end in ends] if edges else ends
        lines = [(at, shown[0], at, shown[1])]
        for end, tip in zip(ends, shown, strict=True):
            if abs(end - tip) > 0.5:
                back = tip + (1.4 * CAP if end < tip else -1.4 * CAP)
                lines += [(at, tip, at + side, back) for side in (-0.8 * CAP, 0.8 * CAP)]
            elif self.layer.caps:
                lines.append((at - cap, tip, at + cap, tip))
        return [QLineF(b, a, d, c) if self.layer.horizontal else QLineF(a, b, c, d) for a, b, c, d in lines]

    def paint_stroke(self, canvas: Canvas) -> None:
        layer, rect = self.layer, canvas.view.rect
        sides, edges = (rect.left(), rect.right()), (rect.top(), rect.bottom())
        sides, edges = (edges, sides) if layer.horizontal else (sides, edges)
        at, *ends = self._pixels(canvas, layer.x, layer.lower, layer.upper)
        lower, upper = np.clip(ends, edges[0] - 5, edges[1] + 5)
        shown = (at >= sides[0] - 0.5) & (at <= sides[1] + 0.5)
        shown &= (np.maximum(lower, upper) >= edges[0]) & (np.minimum(lower, upper) <= edges[1])
        cap = min(CAP, (sides[1] - sides[0]) / (4 * shown.sum() + 1))
        distinct = np.unique(np.round(np.c_[at, lower, upper][shown], 1), axis=0).tolist()
        for pen in canvas.pens(self._pen(canvas.style)):
            canvas.painter.setPen(pen)
            for place, *pair in distinct:
                canvas.painter.drawLines(self._lines(place, pair, cap, edges))

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        painter.setPen(self._pen(style))
        if self.layer.horizontal:
            painter.drawLines(self._lines(box.center().y(), [box.left() + 1, box.right() - 1], 3))
        else:
            painter.drawLines(self._lines(box.center().x(), [box.top() - 1, box.bottom() + 1], 3))


class BoxesPainter(LayerPainter[Boxes]):
    z_order = 0

    def _sides(self) -> list[Floats]:
        return [self.layer.x - self.layer.breadth / 2, self.layer.x + self.layer.breadth / 2]

    def extent(self) -> Extent:
        return self._sides(), [self.layer.lower, self.layer.upper]

    def _between(self, scales: Scales, lower: Floats, upper: Floats) -> Floats:
        left, right = map(scales.across, self._sides())
        return rectangles(left, scales.down(lower), right, scales.down(upper))

    def footprint(self, scales: Scales) -> Floats:
        return self._between(scales, self.layer.lower, self.layer.upper)

    def paint_fill(self, canvas: Canvas) -> None:
        _take_up(canvas.painter, canvas.style, self.layer)
        boxes = self._between(canvas, self.layer.first_quartile, self.layer.third_quartile)
        for left, top, right, bottom in boxes.tolist():
            canvas.painter.drawRect(QRectF(left, top, right - left, bottom - top))

    def paint_stroke(self, canvas: Canvas) -> None:
        layer, style = self.layer, canvas.style
        heights = layer.lower, layer.first_quartile, layer.median, layer.third_quartile, layer.upper
        rows = np.column_stack([*map(canvas.across, self._sides()), *map(canvas.down, heights)])
        rows = np.clip(rows[~np.isnan(rows).any(axis=1)], -FAR, FAR)
        width = style.width(layer.width, WIDTH)
        for left, right, lower, first, median, third, upper in rows.tolist():
            middle, cap = (left + right) / 2, (right - left) / 4
            lines = [QLineF(middle, lower, middle, first), QLineF(middle, third, middle, upper)]
            lines += [QLineF(middle - cap, end, middle + cap, end) for end in (lower, upper)]
            canvas.painter.setPen(style.pen(layer.colour, width))
            canvas.painter.drawLines(lines)
            if canvas.overplotted:  # the points hide the box
                canvas.painter.setPen(style.pen("ink", width))
                canvas.painter.setBrush(Qt.BrushStyle.NoBrush)
                canvas.painter.drawRect(QRectF(left, third, right - left, first - third))
            canvas.painter.setPen(style.pen("ink" if canvas.overplotted else layer.colour, 1.8 * width))
            canvas.painter.drawLine(QLineF(left, median, right, median))

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        _take_up(painter, style, self.layer)
        painter.drawRect(box.adjusted(2, 0, -2, 0))


class ViolinsPainter(LayerPainter[Violins]):
    z_order = 0

    def _sides(self) -> list[Floats]:
        return [self.layer.x[:, None] + side * self.layer.half_breadths for side in (-1, 1)]

    def extent(self) -> Extent:
        return [side.ravel() for side in self._sides()], [self.layer.y.ravel()]

    def footprint(self, scales: Scales) -> Floats:
        left, right = (scales.across(side[:, 1:]).ravel() for side in self._sides())
        down = scales.down(self.layer.y)
        return rectangles(left, down[:, 1:].ravel(), right, down[:, :-1].ravel())

    def paint_fill(self, canvas: Canvas) -> None:
        _take_up(canvas.painter, canvas.style, self.layer)
        for left, right, down in zip(
            *map(canvas.across, self._sides()), canvas.down(self.layer.y), strict=True
        ):
            outline = np.clip([np.r_[left, right[::-1]], np.r_[down, down[::-1]]], -FAR, FAR)
            path = path_through(*outline[:, ~np.isnan(outline).any(axis=0)])
            path.closeSubpath()
            canvas.painter.drawPath(path)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        _take_up(painter, style, self.layer)
        painter.drawEllipse(box.adjusted(2, 0, -2, 0))


def _take_up(painter: QPainter, style: Style, layer: Boxes | Violins) -> None:
    """The pen and brush of an outlined shape."""
    painter.setPen(style.pen(layer.colour, style.width(layer.width, WIDTH)))
    painter.setBrush(style.fill(layer.colour, FILL_OPACITY))
