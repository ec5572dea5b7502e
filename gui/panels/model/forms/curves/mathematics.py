"""Draw a typeset equation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from engine.formula.typeset import Arrow, Fence, Fraction, Piece, Row, Script, Text
from gui import theme

MARGIN = 6
MOST_HEIGHT = 240


@dataclass(frozen=True)
class Box:
    """Measured from the axis on which fraction bars lie. `paint` takes the left end of that axis."""

    width: float
    above: float
    below: float
    paint: Callable[[QPainter, QPointF], None]


def _placed(parts: Sequence[tuple[Box, float, float]]) -> Box:
    def paint(painter: QPainter, at: QPointF) -> None:
        for box, x, y in parts:
            box.paint(painter, at + QPointF(x, y))

    width = max(x + box.width for box, x, _ in parts)
    return Box(
        width, max(box.above - y for box, _, y in parts), max(box.below + y for box, _, y in parts), paint
    )


def _row(boxes: Sequence[Box]) -> Box:
    parts, x = [], 0.0
    for box in boxes:
        parts.append((box, x, 0.0))
        x += box.width
    return _placed(parts)


def _stroke(path: QPainterPath, width: float, size: float) -> Box:
    def paint(painter: QPainter, at: QPointF) -> None:
        painter.strokePath(path.translated(at), QPen(theme.live_colour("ink"), size / 15))

    return Box(width, -path.boundingRect().top(), path.boundingRect().bottom(), paint)


def _lines(*points: tuple[float, float]) -> QPainterPath:
    path = QPainterPath(QPointF(*points[0]))
    for point in points[1:]:
        path.lineTo(*point)
    return path


def _text(piece: Text, font: QFont, size: float) -> Box:
    font = QFont(font)
    font.setPixelSize(max(round(size), 8))
    font.setItalic(piece.style != "plain")
    metrics = QFontMetricsF(font)

    def paint(painter: QPainter, at: QPointF) -> None:
        painter.setFont(font)
        painter.setPen(theme.live_colour("accent" if piece.style == "parameter" else "ink"))
        painter.drawText(at + QPointF(0, 0.31 * size), piece.text)

    return Box(
        metrics.horizontalAdvance(piece.text) + font.italic() * size / 14, 0.55 * size, 0.55 * size, paint
    )


def _fraction(top: Box, bottom: Box, size: float) -> Box:
    width, gap = max(top.width, bottom.width) + size / 2, size / 7
    bar = _stroke(_lines((size / 10, 0), (width - size / 10, 0)), width, size)
    upper = top, (width - top.width) / 2, -top.below - gap
    return _placed([upper, (bar, 0, 0), (bottom, (width - bottom.width) / 2, bottom.above + gap)])


def _fence(inner: Box, kind: str, size: float) -> Box:
    top, bottom, width = -inner.above, inner.below, 0.4 * size
    if kind == "root":
        hook = (0, size / 8), (size / 7, 0), (size / 3, bottom), (0.6 * size, top - 1)
        sign = _stroke(_lines(*hook, (0.8 * size + inner.width, top - 1)), 0.9 * size + inner.width, size)
        return _placed([(sign, 0, 0), (inner, 0.7 * size, 0)])

    def side(ends: float, belly: float) -> Box:
        path = QPainterPath(QPointF(ends * width, top))
        path.quadTo(belly * width, (top + bottom) / 2, ends * width, bottom)
        return _stroke(path, width, size)

    if kind == "bars":
        return _row([side(0.5, 0.5), inner, side(0.5, 0.5)])
    return _row([side(0.85, -0.3), inner, side(0.15, 1.3)])


def _arrow(constants: Sequence[Box], size: float) -> Box:
    """With two constants, a pair of half arrows."""
    left, barb, gap = size / 3, size / 4, size / 10 * (len(constants) - 1)
    right = left + max(size / 2, *(box.width for box in constants)) + size
    path = _lines((left, -gap), (right, -gap), (right - 1.4 * barb, -gap - barb))
    if len(constants) == 1:
        path.addPath(_lines((right, 0), (right - 1.4 * barb, barb)))
    else:
        path.addPath(_lines((right, gap), (left, gap), (left + 1.4 * barb, gap + barb)))
    heights = -constants[0].below - gap - size / 8, constants[-1].above + gap + size / 8
    labels = [(box, (left + right - box.width) / 2, y) for box, y in zip(constants, heights, strict=False)]
    return _placed([(_stroke(path, right + left, size), 0, 0), *labels])


def lay_out(piece: Piece, font: QFont, size: float) -> Box:
    match piece:
        case Text():
            return _text(piece, font, size)
        case Row():
            return _row([lay_out(part, font, size) for part in piece.parts])
        case Fraction():
            return _fraction(lay_out(piece.top, font, size), lay_out(piece.bottom, font, size), size)
        case Fence():
            return _fence(lay_out(piece.inner, font, size), piece.kind, size)
        case Arrow():
            return _arrow([lay_out(each, font, 0.85 * size) for each in piece.constants], size)
        case Script():
            base, script = lay_out(piece.base, font, size), lay_out(piece.script, font, 0.72 * size)
            lift = -base.above + 0.15 * size if piece.raised else 0.3 * size
            return _placed([(base, 0, 0), (script, base.width, lift)])


def _wrapped(statements: Sequence[Sequence[Box]], width: float, size: float) -> Box:
    """One below another. A long one breaks between its terms, and goes on indented."""
    lines: list[tuple[float, list[Box]]] = []
    for first, *others in statements:
        lines.append((0, [first]))
        for term in others:
            if sum(box.width for box in lines[-1][1]) + term.width > width:
                lines.append((size, []))
            lines[-1][1].append(term)
    parts, y = [], 0.0
    for indent, terms in lines:
        line = _row(terms)
        parts.append((line, indent, y + line.above))
        y += line.above + line.below + size / 3
    return _placed(parts)


class TypesetView(QWidget):
    """An equation as it would be printed, with its parameters in colour. It shrinks to fit its width."""

    def __init__(self, magnification: float = 1.15) -> None:
        super().__init__()
        self._size = self.fontInfo().pixelSize() * magnification
        self._lines: list[list[Box]] = []
        self._box: Box | None = None
        self._scale = 1.0
        self.faded = False
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAccessibleName("The equation, typeset")

    def show_terms(self, terms: Sequence[Piece], spoken: str) -> None:
        self.show_lines([terms], spoken)

    def show_lines(self, lines: Sequence[Sequence[Piece]], spoken: str) -> None:
        self._lines = [[lay_out(term, self.font(), self._size) for term in line] for line in lines]
        self.faded = False
        self.setAccessibleDescription(spoken)
        self._fit_in()

    def fade(self) -> None:
        """Keep the last good equation in sight while the text has a mistake."""
        self.faded = True
        self.update()

    def _fit_in(self) -> None:
        if not self._lines:
            return
        room = max(self.width() - 2 * MARGIN, 50)
        self._box = _wrapped(self._lines, room / 0.8, self._size)
        height = self._box.above + self._box.below
        self._scale = min(1.0, room / self._box.width, MOST_HEIGHT / height)
        self.setFixedHeight(round(height * self._scale) + 2 * MARGIN)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_in()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._box is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setLayoutDirection(Qt.LayoutDirection.LeftToRight)
            painter.setOpacity(0.35 if self.faded else 1.0)
            painter.translate(QRectF(self.rect()).center().x(), MARGIN)
            painter.scale(self._scale, self._scale)
            self._box.paint(painter, QPointF(-self._box.width / 2, self._box.above))
