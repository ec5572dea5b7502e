"""The painters of reference lines, text, marked points and significance brackets."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPen

from engine.arrays import Floats
from engine.report.content import Brackets, Mark, Rule, Text
from gui.plotting.canvas import Canvas, Scales
from gui.plotting.layer_painter import Extent, LayerPainter, paint_level_line, rectangles
from gui.plotting.style import Style
from gui.plotting.symbols import Marker
from gui.plotting.text import TextLine, widest

INSET = 4  # text keeps this far from the axes
MARK_RADIUS = 4.0
BRACKET_TIP, BRACKET_GAP = 4.0, 2.0  # the gap keeps neighbours apart
NOTHING = np.empty((0, 4))


class RulePainter(LayerPainter[Rule]):
    is_annotation = True

    def __init__(self, layer: Rule) -> None:
        super().__init__(layer)
        self.movable = layer.movable

    def extent(self) -> Extent:
        at = [np.array([self.layer.at])]
        return (at, []) if self.layer.axis == "x" else ([], at)

    def _pen(self, style: Style) -> QPen:
        rule = self.layer
        return style.pen(
            rule.colour, style.width(rule.width, 1.6 if rule.dash == "dotted" else 1.3), rule.dash
        )

    def _ends(self, scales: Scales) -> tuple[Floats, Floats]:
        rect, at = scales.view.rect, np.full(2, self.layer.at)
        if self.layer.axis == "x":
            return scales.across(at), np.array([rect.bottom(), rect.top()])
        return np.array([rect.left(), rect.right()]), scales.down(at)

    def footprint(self, scales: Scales) -> Floats:
        across, down = self._ends(scales)
        return rectangles(across[0], down[0], across[1], down[1])

    def paint_stroke(self, canvas: Canvas) -> None:
        canvas.stroke(*self._ends(canvas), self._pen(canvas.style))

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        paint_level_line(painter, self._pen(style), box)

    def moved(self, scales: Scales, by: QPointF) -> Rule:
        across, down = self._ends(scales)
        x, y = scales.place(QPointF(across[0], down[0]) + by).values
        return replace(self.layer, at=x if self.layer.axis == "x" else y)


class TextPainter(LayerPainter[Text]):
    z_order, is_annotation, movable = 4, True, True

    def extent(self) -> Extent:
        text = self.layer
        return ([np.array([text.x])], [np.array([text.y])]) if text.in_data else ([], [])

    def _lay_out(self, scales: Scales) -> tuple[list[TextLine], QRectF]:
        """No lines if its place is out of view."""
        text = self.layer
        spot = scales.spot(text.x, text.y) if text.in_data else scales.view.spot((text.x, text.y))
        if text.in_data and not _in_view(scales, spot):
            return [], QRectF()
        lettering = scales.style.lettering_of(text.size)
        room = scales.view.rect.adjusted(INSET, 0, 0, -INSET / 2)
        lines = lettering.wrapped(text.text, room.width(), max(int(room.height() / lettering.height), 1))
        size = QSizeF(widest(lines), len(lines) * lettering.height)
        return lines, _kept_within(QRectF(spot - self._anchor(size), size), room)

    def _anchor(self, size: QSizeF) -> QPointF:
        return QPointF(self.layer.anchor[0] * size.width(), (1 - self.layer.anchor[1]) * size.height())

    def footprint(self, scales: Scales) -> Floats:
        lines, box = self._lay_out(scales)
        return _covering(box) if lines else NOTHING

    def paint_annotation(self, canvas: Canvas) -> None:
        lines, box = self._lay_out(canvas)
        canvas.painter.setPen(canvas.style.colour(self.layer.colour))
        _paint_lines(canvas, lines, box, self.layer.anchor[0])

    def moved(self, scales: Scales, by: QPointF) -> Text:
        _, box = self._lay_out(scales)
        place = scales.place(box.topLeft() + self._anchor(box.size()) + by)
        x, y = place.values if self.layer.in_data else place.fractions
        return replace(self.layer, x=x, y=y)


class MarkPainter(LayerPainter[Mark]):
    z_order, is_annotation, movable = 3, True, True

    def extent(self) -> Extent:
        return [np.array([self.layer.x])], [np.array([self.layer.y])]

    def _marker(self, style: Style) -> Marker:
        mark = self.layer
        return Marker(mark.colour, mark.symbol, style.radius(mark.size, MARK_RADIUS), opaque=True)

    def _lay_out(self, scales: Scales, spot: QPointF) -> tuple[list[TextLine], QRectF]:
        """The text lies to the right of the point, or to its left where it has no room there."""
        lettering, rect = scales.style.lettering, scales.view.rect
        lines = lettering.wrapped(self.layer.text, rect.width() / 2, 4)
        size, gap = (
            QSizeF(widest(lines), len(lines) * lettering.height),
            self._marker(scales.style).radius + 4,
        )
        left = gap if spot.x() + gap + size.width() <= rect.right() else -gap - size.width()
        return lines, _kept_within(QRectF(spot + QPointF(left, -size.height() / 2), size), rect)

    def footprint(self, scales: Scales) -> Floats:
        spot, radius = scales.spot(self.layer.x, self.layer.y), self._marker(scales.style).radius
        if not _in_view(scales, spot):
            return NOTHING
        symbol = QRectF(spot, spot).adjusted(-radius, -radius, radius, radius)
        return _covering(symbol | self._lay_out(scales, spot)[1])

    def paint_annotation(self, canvas: Canvas) -> None:
        mark, style, rect = self.layer, canvas.style, canvas.view.rect
        spot = canvas.spot(mark.x, mark.y)
        if not _in_view(canvas, spot):
            return
        if mark.drop_lines:
            across, down = [rect.left(), spot.x(), spot.x()], [spot.y(), spot.y(), rect.bottom()]
            canvas.stroke(
                np.array(across), np.array(down), style.pen(mark.colour, style.width(None, 1), "dotted")
            )
        self._marker(style).paint_at(canvas.painter, style, spot)
        canvas.painter.setPen(style.colour(mark.colour))
        _paint_lines(canvas, *self._lay_out(canvas, spot), 0)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        self._marker(style).paint_at(painter, style, box.center())

    def moved(self, scales: Scales, by: QPointF) -> Mark:
        x, y = scales.place(scales.spot(self.layer.x, self.layer.y) + by).values
        return replace(self.layer, x=x, y=y)


class BracketsPainter(LayerPainter[Brackets]):
    z_order = 3

    def extent(self) -> Extent:
        return [self.layer.left, self.layer.right], [self.layer.y, np.array([self.layer.top])]

    def _lay_out(self, scales: Scales) -> Iterator[tuple[QLineF, list[TextLine], QRectF]]:
        """The bar of each bracket in view, with its text and the text's box."""
        layer, lettering = self.layer, scales.style.lettering_of(self.layer.size)
        for left, right, y, text in zip(layer.left, layer.right, layer.y, layer.texts, strict=True):
            bar = QLineF(scales.spot(left, y), scales.spot(right, y))
            if text and _in_view(scales, bar.center()):
                lines = lettering.wrapped(text, scales.view.rect.width(), 1)
                size = QSizeF(widest(lines), lettering.height)
                box = QRectF(bar.center() - QPointF(size.width() / 2, size.height()), size)
                yield bar, lines, _kept_within(box, scales.view.rect)

    def footprint(self, scales: Scales) -> Floats:
        boxes = (box | QRectF(bar.p1(), bar.p2()) for bar, _, box in self._lay_out(scales))
        return np.vstack([NOTHING, *map(_covering, boxes)])

    def paint_annotation(self, canvas: Canvas) -> None:
        style = canvas.style
        for bar, lines, box in self._lay_out(canvas):
            if bar.dx() > 2 * BRACKET_GAP:
                across = np.repeat([bar.x1() + BRACKET_GAP, bar.x2() - BRACKET_GAP], 2)
                down = bar.y1() + BRACKET_TIP * np.array([1, 0, 0, 1])
                canvas.stroke(across, down, style.pen(self.layer.colour, style.width(self.layer.width, 1)))
            canvas.painter.setPen(style.colour(self.layer.colour))
            _paint_lines(canvas, lines, box, 0.5)


def _in_view(scales: Scales, spot: QPointF) -> bool:
    return not np.isnan(spot.x() + spot.y()) and scales.view.rect.adjusted(-1, -1, 1, 1).contains(spot)


def _covering(box: QRectF) -> Floats:
    return rectangles(box.left(), box.top(), box.right(), box.bottom())


def _kept_within(box: QRectF, room: QRectF) -> QRectF:
    left = max(min(box.left(), room.right() - box.width()), room.left())
    return QRectF(QPointF(left, max(min(box.top(), room.bottom() - box.height()), room.top())), box.size())


def _paint_lines(canvas: Canvas, lines: list[TextLine], box: QRectF, align: float) -> None:
    for index, line in enumerate(lines):
        down = line.lettering.ascent + index * line.lettering.height
        line.paint(canvas.painter, box.topLeft() + QPointF(align * box.width(), down), align)
