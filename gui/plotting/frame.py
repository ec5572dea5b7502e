"""What surrounds the data: the title, the legend above the axes where it can cover nothing, and the axes."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPainterStateGuard, QPen

from engine.report.content import Figure, Layer
from gui.plotting.layers import painter_for
from gui.plotting.style import Style
from gui.plotting.ticks import Tick, choose_ticks
from gui.plotting.viewport import Span, Viewport

PAD = 8
TICK = 4
SWATCH = 20
LEGEND_GAP = 14
SLANT = 40  # degrees, for the names of levels that have no room side by side


@dataclass(frozen=True)
class _LegendEntry:
    text: str
    layers: list[Layer]
    box: QRectF


class PlotFrame:
    """The layout of a figure in a rectangle.

    `corner` is the room kept for buttons at the top right. Plots are aligned by laying each out again
    with the greatest of their `own_margins` as its least `margins`.
    """

    def __init__(
        self,
        figure: Figure,
        style: Style,
        outer: QRectF,
        spans: tuple[Span, Span],
        corner: float = 0,
        margins: QMarginsF | None = None,
    ) -> None:
        self.figure, self.style = figure, style
        self.metrics = QFontMetricsF(style.font)
        self.line = line = self.metrics.height()
        self.inner = inner = outer.adjusted(PAD, PAD - 2, -PAD, -PAD + 3)
        self.title_box = QRectF(
            inner.left(), inner.top(), inner.width() - corner, line + 4 if figure.title else 0
        )
        self.legend, top = self._lay_out_legend(corner)
        top = max(top, inner.top() + (line + 4 if corner else 0)) + 5
        self.y_ticks = self._choose_y_ticks(spans[1], inner.bottom() - top - 2.5 * line)
        self.y_label_width = min(self._widest(self.y_ticks), 0.3 * inner.width())
        self.y_title = self._wrapped(figure.y.title, inner.bottom() - top)
        left = (
            inner.left()
            + (line * len(self.y_title) + 4 if self.y_title else 0)
            + self.y_label_width
            + TICK
            + 4
        )
        width = max(inner.right() - 6 - left, 20)
        self.x_ticks, self.slanted = self._choose_x_ticks(spans[0], width)
        self.x_label_width = min(self._widest(self.x_ticks), 0.3 * inner.height()) if self.slanted else width
        if self.slanted:
            label_height = self.x_label_width * np.sin(np.radians(SLANT)) + 0.8 * line
        else:
            label_height = line * (1 + any("\n" in text for _, text in self.x_ticks))
        bottom = inner.bottom() - (line + 2 if figure.x.title else 0) - label_height - TICK - 2
        self.own_margins = QMarginsF(left - outer.left(), top - outer.top(), PAD + 6, outer.bottom() - bottom)
        rect = QRectF(outer.marginsRemoved(self.own_margins | (margins or QMarginsF())).toRect())
        self.view = Viewport(QRectF(rect.topLeft(), rect.size().expandedTo(QSizeF(20, 20))), *spans)

    def _width(self, text: str) -> float:
        return max(self.metrics.horizontalAdvance(line) for line in text.split("\n"))

    def _widest(self, ticks: list[Tick]) -> float:
        longest = sorted((text for _, text in ticks), key=len)[-12:]
        return max(map(self._width, longest), default=0) + 1

    def _elided(self, text: str, width: float) -> str:
        return self.metrics.elidedText(" ".join(text.splitlines()), Qt.TextElideMode.ElideRight, width)

    def _wrapped(self, text: str, width: float) -> list[str]:
        """In up to two lines."""
        words = text.split()
        if len(words) < 2 or self._width(text) <= width:
            return [self._elided(text, width)] if words else []
        halves = [(" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(1, min(len(words), 60))]
        return [self._elided(half, width) for half in min(halves, key=lambda pair: max(map(len, pair)))]

    def _lay_out_legend(self, corner: float) -> tuple[list[_LegendEntry], float]:
        """The entries, flowing in lines, and the height where they end."""
        by_label: dict[str, list[Layer]] = {}
        for layer in self.figure.layers:
            if layer.label:
                by_label.setdefault(layer.label, []).append(layer)
        inner, step = self.inner, self.line + 2
        room = inner.width() - (0 if self.figure.title else corner)
        lowest = inner.top() + (0.45 if self.style.for_print else 0.3) * inner.height()
        x, y = 0.0, self.title_box.bottom()
        entries: list[_LegendEntry] = []
        for label, layers in by_label.items():
            text = self._elided(label, room - SWATCH - 6)
            width = SWATCH + 5 + self._width(text)
            if x and x + width > room:
                if y + 2 * step > lowest and y > self.title_box.bottom():
                    more = f"and {len(by_label) - len(entries) + 1} more"
                    entries[-1] = _LegendEntry(more, [], entries[-1].box)
                    break
                x, y = 0.0, y + step
            entries.append(_LegendEntry(text, layers, QRectF(inner.left() + x, y, width, step)))
            x += width + LEGEND_GAP
        return entries, y + (step if entries else 0)

    def _choose_y_ticks(self, span: Span, height: float) -> list[Tick]:
        ticks = choose_ticks(self.figure.y, *span, int(np.clip(height / (1.9 * self.line), 3, 10)))
        if self.figure.y.kind == "category":
            return _thinned(ticks, self.line * (span[1] - span[0]) / max(height, 1))
        return [(place, text.split("\n")[0]) for place, text in ticks]

    def _choose_x_ticks(self, span: Span, width: float) -> tuple[list[Tick], bool]:
        """The ticks, and whether their labels must be slanted to fit."""
        per_pixel = (span[1] - span[0]) / width
        for most in range(int(np.clip(width / 48, 3, 12)), 1, -1):
            ticks = choose_ticks(self.figure.x, *span, most)
            gaps = np.diff([place for place, text in ticks if text])
            if gaps.min(initial=np.inf) >= (self._widest(ticks) + 8) * per_pixel:
                break
            if self.figure.x.kind == "category":
                return _thinned(ticks, 1.4 * self.line * per_pixel), True
        return ticks, False

    def paint_grid(self, painter: QPainter) -> None:
        rect = self.view.rect
        grid = [QLineF(rect.left(), y, rect.right(), y) for y, text in self._y_marks() if text]
        if self.figure.x.kind != "category":
            grid += [QLineF(x, rect.top(), x, rect.bottom()) for x, text in self._x_marks() if text]
        painter.setPen(QPen(self.style.grey(0.08), 1))
        for line in grid:
            painter.drawLine(line)

    def paint(self, painter: QPainter) -> None:
        with QPainterStateGuard(painter):
            painter.setFont(self.style.font)
            self._paint_axes(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self.style.grey(1.0 if self.style.for_print else 0.75))
            self._paint_labels(painter)
            self._paint_legend(painter)
            self._paint_titles(painter)

    def _x_marks(self) -> list[Tick]:
        return [(self.view.across(np.array(place)).item(), text) for place, text in self.x_ticks]

    def _y_marks(self) -> list[Tick]:
        return [(self.view.down(np.array(place)).item(), text) for place, text in self.y_ticks]

    def _paint_axes(self, painter: QPainter) -> None:
        rect = self.view.rect
        left, bottom = rect.left(), rect.bottom()
        lines = [QLineF(left, rect.top(), left, bottom), QLineF(left, bottom, rect.right(), bottom)]
        lines += [QLineF(x, bottom, x, bottom + (TICK if text else TICK / 2)) for x, text in self._x_marks()]
        lines += [QLineF(left - (TICK if text else TICK / 2), y, left, y) for y, text in self._y_marks()]
        painter.setPen(QPen(self.style.grey(1.0 if self.style.for_print else 0.45), 1))
        painter.drawLines(lines)

    def _paint_labels(self, painter: QPainter) -> None:
        rect, ascent = self.view.rect, self.metrics.ascent()
        centring = self.metrics.capHeight() / 2
        for y, text in self._y_marks():
            text = self._elided(text, self.y_label_width)
            painter.drawText(QPointF(rect.left() - TICK - 4 - self._width(text), y + centring), text)
        top = rect.bottom() + TICK + 2
        for x, text in self._x_marks():
            if self.slanted:
                reach = (x - self.inner.left()) / np.cos(np.radians(SLANT))
                text = self._elided(text, min(self.x_label_width, reach))
                _paint_turned(
                    painter, text, QPointF(x, top + 3), -SLANT, QPointF(-self._width(text), centring)
                )
                continue
            for index, part in enumerate(text.splitlines()):
                part = self._elided(part, self.x_label_width)
                start = min(x - self._width(part) / 2, self.inner.right() + PAD - 2 - self._width(part))
                painter.drawText(QPointF(start, top + ascent + index * self.line), part)

    def _paint_legend(self, painter: QPainter) -> None:
        for entry in self.legend:
            middle = entry.box.center().y()
            swatch = QRectF(entry.box.left(), middle - 5, SWATCH, 10)
            for each in sorted(map(painter_for, entry.layers), key=lambda each: each.z_order):
                each.paint_swatch(painter, self.style, swatch)
            painter.setPen(self.style.grey(1.0 if self.style.for_print else 0.85))
            start = swatch.right() + 5 if entry.layers else swatch.left()
            painter.drawText(QPointF(start, middle + self.metrics.capHeight() / 2), entry.text)

    def _paint_titles(self, painter: QPainter) -> None:
        rect, inner, ascent = self.view.rect, self.inner, self.metrics.ascent()
        painter.setPen(self.style.ink)
        text = self._elided(self.figure.x.title, rect.width())
        baseline = inner.bottom() - self.metrics.descent()
        painter.drawText(QPointF(rect.center().x() - self._width(text) / 2, baseline), text)
        # A long title may run down into the empty corner beside the other axis's labels.
        for index, text in enumerate(self.y_title):
            start = max(rect.center().y() + self._width(text) / 2, rect.top() + self._width(text))
            across = inner.left() + ascent - 2 + index * self.line
            _paint_turned(painter, text, QPointF(across, start), -90, QPointF())
        painter.setFont(self.style.bold)
        title = " ".join(self.figure.title.splitlines())
        text = QFontMetricsF(self.style.bold).elidedText(
            title, Qt.TextElideMode.ElideRight, self.title_box.width()
        )
        painter.drawText(self.title_box.topLeft() + QPointF(0, ascent + 1), text)

    def title_at(self, spot: QPointF) -> str | None:
        """Which of "title", "x_title" and "y_title" lies at a spot."""
        if self.title_box.contains(spot):
            return "title"
        if spot.y() > self.inner.bottom() - self.line:
            return "x_title"
        return (
            "y_title"
            if spot.x() < self.inner.left() + self.line and spot.y() > self.view.rect.top()
            else None
        )


def _thinned(ticks: list[Tick], gap: float) -> list[Tick]:
    kept = ticks[:1]
    for tick in ticks[1:]:
        if tick[0] - kept[-1][0] >= gap:
            kept.append(tick)
    return kept


def _paint_turned(painter: QPainter, text: str, pivot: QPointF, degrees: float, start: QPointF) -> None:
    with QPainterStateGuard(painter):
        painter.translate(pivot)
        painter.rotate(degrees)
        painter.drawText(start, text)
