"""Choices shown as cards: a sketch and a few words."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QPushButton

from engine.report.content import Card
from gui import theme
from gui.controller import Controller
from gui.plotting.drawing import Drawing
from gui.plotting.style import Style
from gui.plotting.viewport import Viewport
from gui.widgets import tooltip

SKETCH_HEIGHT = 110
TEXT_LINES = 3
PAD = 10


class CardView(QPushButton):
    card: Card
    _drawing: Drawing

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        self.setAutoDefault(True)  # so that Enter presses it
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setFixedHeight(SKETCH_HEIGHT + (TEXT_LINES + 1) * self.fontMetrics().lineSpacing() + 3 * PAD)
        self.clicked.connect(self._choose)

    def show_block(self, card: Card) -> None:
        self.card, self._drawing = card, Drawing(card.figure)
        self.setAccessibleName(card.figure.title or card.remedy.label)
        self.setAccessibleDescription(card.text)
        self.setToolTip(tooltip(f"{card.figure.title}\n{card.text}\nClick: {card.remedy.label}".strip()))
        self.update()

    def least_width(self) -> int:
        return 200

    def _choose(self) -> None:
        self._controller.apply(self.card.remedy)

    def paintEvent(self, event: QPaintEvent) -> None:
        style = Style.of_screen(self.palette(), self.font())
        lit = self.underMouse() or self.hasFocus()
        inner = QRectF(self.rect()).adjusted(PAD, PAD, -PAD, -PAD)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.live_colour("accent" if lit else "line"), 1.6 if lit else 1))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 6, 6)
            sketch = QRectF(inner.left(), inner.top(), inner.width(), SKETCH_HEIGHT)
            self._drawing.paint(painter, style, Viewport(sketch, *self._drawing.home))
            title = self.card.figure.title
            lines = [(title, style.bold, "ink")] if title else []
            lines += [(line, style.font, "muted" if title else "ink") for line in self.card.text.splitlines()]
            for index, (text, font, colour) in enumerate(lines[: TEXT_LINES + 1]):
                painter.setFont(font)
                painter.setPen(theme.live_colour(colour))
                top = SKETCH_HEIGHT + PAD + index * self.fontMetrics().lineSpacing()
                text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(inner.width()))
                painter.drawText(inner.adjusted(0, top, 0, 0), text)
