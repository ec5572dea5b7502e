"""The painter of a heat map, with its colour bar."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFontInfo, QPainter

from engine.arrays import Floats
from engine.report.content import Colour, HeatMap
from engine.wording import number
from gui.plotting.canvas import Canvas, Scales
from gui.plotting.layer_painter import Extent, LayerPainter, rectangles
from gui.plotting.style import Style, mixed
from gui.plotting.text import Lettering

BAR = (0.02, 0.045, 0.12)  # its edges and the end of its labels, as fractions of the map's width beyond it
BAR_STEPS = 48
SMALLEST_TEXT = 0.7  # of the usual size


def heat_fractions(values: Floats) -> Floats:
    """From 0 at the least value to 1 at the greatest."""
    low, high = (extreme.reduce(values, None) for extreme in (np.fmin, np.fmax))
    return (values / 2 - low / 2) / (high / 2 - low / 2) if high > low else values * 0 + 0.5


def heat_colour(style: Style, fraction: float, colour: Colour = 0) -> QColor:
    """One hue that grows away from the paper, so it suits either theme, and keeps its order in grey."""
    return mixed(style.paper, style.colour(colour), 0.07 + 0.93 * fraction)


def ink_on(fill: QColor) -> QColor:
    luma = 0.299 * fill.redF() + 0.587 * fill.greenF() + 0.114 * fill.blueF()
    return QColor("black" if luma > 0.5 else "white")


def reading_text(value: float) -> str:
    return "" if np.isnan(value) else number(value, 3)


class HeatMapPainter(LayerPainter[HeatMap]):
    z_order = 0

    def extent(self) -> Extent:
        n_rows, n_columns = self.layer.values.shape
        return [np.array([-0.5, n_columns * (1 + BAR[2]) - 0.5])], [np.array([-0.5, n_rows - 0.5])]

    def footprint(self, scales: Scales) -> Floats:
        y, x = np.indices(self.layer.values.shape, float).reshape(2, -1)
        return rectangles(
            scales.across(x - 0.5), scales.down(y - 0.5), scales.across(x + 0.5), scales.down(y + 0.5)
        )

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        painter.fillRect(box, heat_colour(style, 0.7, self.layer.colour))

    def paint_fill(self, canvas: Canvas) -> None:
        values, style = self.layer.values.ravel(), canvas.style
        boxes = [QRectF(QPointF(*each[:2]), QPointF(*each[2:])) for each in self.footprint(canvas).tolist()]
        if not boxes:
            return
        texts = [reading_text(value) for value in values.tolist()]
        lettering = _fitting(style.lettering, max(texts, key=len), boxes[0])
        for box, fraction, text in zip(boxes, heat_fractions(values).tolist(), texts, strict=False):
            if text:
                fill = heat_colour(style, fraction, self.layer.colour)
                canvas.painter.fillRect(box.adjusted(0.5, 0.5, -0.5, -0.5), fill)
                if lettering:
                    _write(canvas, lettering, text, box.center(), ink_on(fill), 0.5)
        self._paint_bar(canvas)

    def _paint_bar(self, canvas: Canvas) -> None:
        values, style = self.layer.values, canvas.style
        n_rows, n_columns = values.shape
        known = values[~np.isnan(values)]
        if not len(known):
            return
        left, right = canvas.across(n_columns * (1 + np.array(BAR[:2])) - 0.5).tolist()
        bottom, top = canvas.down(np.array([0, n_rows - 1.0])).tolist()
        for fraction in np.linspace(0, 1, BAR_STEPS, endpoint=False).tolist():  # each over the last: no seams
            box = QRectF(left, top, right - left, (bottom - top) * (1 - fraction))
            canvas.painter.fillRect(box, heat_colour(style, fraction, self.layer.colour))
        texts = [reading_text(value) for value in np.linspace(known.min(), known.max(), 3).tolist()]
        room = QRectF(0, 0, canvas.view.rect.right() - right - 2, bottom - top)
        lettering = _fitting(style.lettering, max(texts, key=len), room, 0.3) or style.lettering
        for text, down in zip(texts, np.linspace(bottom, top, 3).tolist(), strict=True):
            _write(canvas, lettering, text, QPointF(right + 3, down), style.axis_colour(0.8), 0)


def _fitting(lettering: Lettering, text: str, box: QRectF, least: float = SMALLEST_TEXT) -> Lettering | None:
    """As large as the box allows, up to the usual size. None if that would be too small to read."""
    share = min(1, (box.width() - 3) / max(lettering.line(text).width, 1), box.height() / lettering.height)
    return (
        lettering.resized(share * lettering.scale * QFontInfo(lettering.font).pixelSize())
        if share >= least
        else None
    )


def _write(canvas: Canvas, lettering: Lettering, text: str, spot: QPointF, ink: QColor, align: float) -> None:
    canvas.painter.setPen(ink)
    lettering.line(text).paint(canvas.painter, spot + QPointF(0, lettering.cap_height / 2), align)
