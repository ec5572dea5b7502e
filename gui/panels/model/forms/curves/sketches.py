"""Small pictures of curves."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QPen, QPixmap
from PySide6.QtWidgets import QWidget

from engine.arrays import Floats
from engine.report.content import Figure
from gui import theme
from gui.plotting.drawing import Drawing
from gui.plotting.style import Style
from gui.plotting.viewport import Viewport


def sketch_icon(heights: Floats, size: QSize, pixel_ratio: float) -> QIcon:
    picture = QPixmap(size * pixel_ratio)
    picture.setDevicePixelRatio(pixel_ratio)
    picture.fill(Qt.GlobalColor.transparent)
    area = QRectF(0, 0, size.width(), size.height()).adjusted(2, 2, -2, -2)
    known = np.flatnonzero(np.isfinite(heights))
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(theme.live_colour("faint"))
        painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
        if len(known) > 1:
            area.adjust(2, 0, 0, -2)
            x = area.left() + area.width() * known / (len(heights) - 1)
            y = area.bottom() - area.height() * (heights[known] - heights[known].min()) / (
                np.ptp(heights[known]) or 1
            )
            painter.setPen(QPen(theme.live_colour("accent"), 1.8))
            painter.drawPolyline([QPointF(*point) for point in zip(x, y, strict=True)])
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)  # else Qt tints it
    return icon


class StartPreview(QWidget):
    """A figure without axes, under a caption. Hidden while there is none."""

    def __init__(self) -> None:
        super().__init__()
        self.figure: Figure | None = None
        self._drawing: Drawing | None = None
        self.setFixedHeight(130)
        self.setAccessibleName("Preview of the start curve")
        self.hide()

    def show_figure(self, figure: Figure | None) -> None:
        self.figure, self._drawing = figure, None if figure is None else Drawing(figure)
        self.setVisible(figure is not None)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.figure is None or self._drawing is None:
            return
        inner = QRectF(self.rect()).adjusted(8, 4, -8, -6)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.live_colour("line"))
            painter.setBrush(theme.live_colour("paper"))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
            painter.setPen(theme.live_colour("muted"))
            painter.drawText(inner, self.figure.title)
            inner.setTop(inner.top() + self.fontMetrics().lineSpacing())
            style = Style.of_screen(self.palette(), self.font())
            self._drawing.paint(painter, style, Viewport(inner, *self._drawing.home))
