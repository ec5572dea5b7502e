"""The two axes: which ticks have room, and the painting of lines, ticks, labels and grid."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from engine.arrays import Floats
from engine.report.content import Axis
from gui.plotting.canvas import Scales
from gui.plotting.text import Lettering, TextLine, widest
from gui.plotting.ticks import Tick, choose_ticks
from gui.plotting.viewport import Span

SLANT = 40  # degrees, for the names of levels that have no room side by side


class _AxisLayout:
    def __init__(self, lettering: Lettering) -> None:
        self.lettering, self.line = lettering, lettering.height
        self.tick_length = round(0.27 * self.line)
        self.ticks: list[Tick] = []

    def _widest(self, ticks: list[Tick]) -> float:
        longest = sorted((text for _, text in ticks if text), key=len)[-24:]
        return widest([line for text in longest for line in self.lettering.lines(text)])

    def _marks(self, to_pixels: Callable[[Floats], Floats]) -> list[Tick]:
        pixels = to_pixels(np.array([place for place, _ in self.ticks])).tolist()
        return [(pixel, text) for pixel, (_, text) in zip(pixels, self.ticks, strict=True)]

    def _length(self, text: str) -> float:
        return self.tick_length * (1 if text else 0.55)


class YAxis(_AxisLayout):
    """`depth` is the room that the ticks and their labels take beside the plot."""

    def __init__(
        self, axis: Axis, lettering: Lettering, span: Span, height: float, whole_width: float
    ) -> None:
        super().__init__(lettering)
        self.axis = axis
        ticks = choose_ticks(axis, *span, int(np.clip(height / (1.9 * self.line), 3, 10)))
        if axis.kind != "category":
            ticks = [(place, text.split("\n")[0] if "\n" in text else text) for place, text in ticks]
        self.ticks = _thinned(ticks, 0.85 * self.line * (span[1] - span[0]) / max(height, 1), axis)
        self.label_width = min(
            self._widest(self.ticks), (0.45 if axis.kind == "category" else 0.3) * whole_width
        )
        spacing = (
            np.diff([place for place, _ in self.ticks]).min() if len(self.ticks) > 1 else span[1] - span[0]
        )
        self._most_lines = int(np.clip(spacing * height / (span[1] - span[0]) / self.line - 0.3, 1, 3))
        if self.label_width < self._widest(self.ticks):  # wrapped labels may need less than they were allowed
            self.label_width = widest([line for _, text in self.ticks for line in self._wrapped(text)])
        self.depth = self.tick_length + (self.label_width + 4 if axis.labelled else 0)

    def _wrapped(self, text: str) -> list[TextLine]:
        return self.lettering.wrapped(text, self.label_width, self._most_lines)

    def marks(self, scales: Scales) -> list[Tick]:
        return self._marks(scales.view.down)

    def lines(self, scales: Scales) -> list[QLineF]:
        rect = scales.view.rect
        sides = (rect.left(), rect.right()) if scales.figure.look.frame else (rect.left(),)
        lines = [QLineF(x, rect.top(), x, rect.bottom()) for x in sides]
        return lines + [
            QLineF(sides[0] - self._length(text), y, sides[0], y) for y, text in self.marks(scales)
        ]

    def paint_labels(self, painter: QPainter, scales: Scales) -> None:
        right = scales.view.rect.left() - self.tick_length - 4
        for y, text in self.marks(scales) if self.axis.labelled else ():
            lines = self._wrapped(text)
            top = y + (self.lettering.cap_height - (len(lines) - 1) * self.line) / 2
            for index, line in enumerate(lines):
                line.paint(painter, QPointF(right, top + index * self.line), align=1)


class XAxis(_AxisLayout):
    """`depth` is the room that the ticks and their labels take below the plot."""

    def __init__(
        self, axis: Axis, lettering: Lettering, span: Span, width: float, whole_height: float
    ) -> None:
        super().__init__(lettering)
        self.axis, self.slanted, self.label_width = axis, False, width
        per_pixel = (span[1] - span[0]) / width
        for most in range(int(np.clip(width / (2.6 * self.line), 3, 12)), 1, -1):
            self.ticks = choose_ticks(axis, *span, most)
            needed = (self._widest(self.ticks) + 0.55 * self.line) * per_pixel
            if (np.diff([place for place, text in self.ticks if text]) >= needed).all():
                break
            if axis.wrapped:
                self.label_width = np.diff([place for place, _ in self.ticks]).min() / per_pixel - 4
                break
            if axis.kind == "category":
                self.slanted, self.ticks = True, _thinned(self.ticks, 1.4 * self.line * per_pixel, axis)
                self.label_width = min(self._widest(self.ticks), 0.3 * whole_height)
                break
        else:
            self.ticks = _thinned(self.ticks, needed, axis)
        height = self.line * (1 + any("\n" in text for _, text in self.ticks))
        if axis.wrapped:
            height = self.line * max((len(self._lines(text)) for _, text in self.ticks), default=1)
        if self.slanted:
            height = self.label_width * math.sin(math.radians(SLANT)) + 0.8 * self.line
        self.depth = self.tick_length + (height + 2 if axis.labelled else 0)

    def _lines(self, text: str) -> list[TextLine]:
        if not self.axis.wrapped:
            return self.lettering.lines(text)
        return [
            line for part in text.split("\n") for line in self.lettering.wrapped(part, self.label_width, 2)
        ]

    def overhang(self) -> float:
        """How far right of the plot a label at the axis's very end would reach."""
        reaches = self.axis.maximum is not None and not (self.slanted or self.axis.wrapped)
        return self._widest(self.ticks[-1:]) / 2 if reaches else 0

    def marks(self, scales: Scales) -> list[Tick]:
        return self._marks(scales.view.across)

    def lines(self, scales: Scales) -> list[QLineF]:
        rect, gap = scales.view.rect, scales.gap()
        lines = [
            QLineF(x, rect.bottom(), x, rect.bottom() + self._length(text)) for x, text in self.marks(scales)
        ]
        for y in (rect.bottom(), rect.top()) if scales.figure.look.frame else (rect.bottom(),):
            if gap and rect.left() < gap[0] and gap[1] < rect.right():
                lines += [QLineF(rect.left(), y, gap[0], y), QLineF(gap[1], y, rect.right(), y)]
                lines += [QLineF(x - 1.5, y + self.tick_length, x + 1.5, y - self.tick_length) for x in gap]
            else:
                lines.append(QLineF(rect.left(), y, rect.right(), y))
        return lines

    def paint_labels(self, painter: QPainter, scales: Scales, outer: QRectF) -> None:
        lettering, top = self.lettering, scales.view.rect.bottom() + self.tick_length + 2
        for x, text in self.marks(scales) if self.axis.labelled else ():
            if self.slanted:
                reach = (x - outer.left() - 4) / math.cos(math.radians(SLANT))
                label = lettering.line(text).elided(min(self.label_width, reach))
                label.paint(
                    painter, QPointF(x + 0.3 * lettering.cap_height, top + lettering.cap_height), 1, -SLANT
                )
                continue
            for index, part in enumerate(self._lines(text)):
                label = part.elided(self.label_width)
                middle = min(x, outer.right() - 2 - label.width / 2)
                label.paint(painter, QPointF(middle, top + lettering.ascent + index * self.line), align=0.5)


def paint_axes(painter: QPainter, scales: Scales, x: XAxis, y: YAxis) -> None:
    style = scales.style
    painter.setPen(QPen(style.axis_colour(0.45), style.width(None, 1), c=Qt.PenCapStyle.SquareCap))
    painter.drawLines(x.lines(scales) + y.lines(scales))


def paint_grid(painter: QPainter, scales: Scales, x: XAxis, y: YAxis) -> None:
    rect, style = scales.view.rect, scales.style
    lines = [QLineF(rect.left(), at, rect.right(), at) for at, text in y.marks(scales) if text]
    if x.axis.kind != "category":
        lines += [QLineF(at, rect.top(), at, rect.bottom()) for at, text in x.marks(scales) if text]
    painter.setPen(QPen(style.grey(0.14), 0.6) if style.for_print else QPen(style.grey(0.08), 1))
    for line in lines:
        painter.drawLine(line)


def _thinned(ticks: list[Tick], gap: float, axis: Axis) -> list[Tick]:
    """Labels at least a gap apart. A number that has no room keeps its tick."""
    kept, last = [], -math.inf
    for place, text in ticks:
        if text and place - last >= gap:
            kept.append((place, text))
            last = place
        elif axis.kind != "category":
            kept.append((place, ""))
    return kept
