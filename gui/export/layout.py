"""Sets plots on paper: one alone, or several with their letters and with their axes aligned."""

from PySide6.QtCore import QMarginsF, QPointF, QRectF
from PySide6.QtGui import QFontMetricsF, QPainter

from engine.document.compositions import LETTERS
from engine.report.content import Composite, Figure
from gui.plotting.drawing import Drawing
from gui.plotting.layout import PlotLayout, lay_out
from gui.plotting.style import Style
from gui.plotting.viewport import Span

LETTER_SCALE = 1.35  # of the text's size
LETTER_PAD = 4


def on_paper(
    figure: Figure,
    style: Style,
    box: QRectF,
    spans: tuple[Span, Span] | None = None,
    margins: QMarginsF | None = None,
) -> PlotLayout:
    drawing = Drawing(figure)
    return lay_out(drawing, style, box, spans or drawing.home, 0, margins)


def aligned_plots(composite: Composite, style: Style, boxes: list[QRectF]) -> list[PlotLayout]:
    """The plots of a column share their left and right margins, and those of a row their top and bottom."""
    placed = list(zip(composite.figures, boxes, strict=True))
    own = [on_paper(figure, style, box).own_margins for figure, box in placed]
    plots = []
    for index, (figure, box) in enumerate(placed):
        column = index % composite.columns
        above, beside = own[column :: composite.columns], own[index - column :][: composite.columns]
        margins = QMarginsF(
            max(each.left() for each in above),
            max(each.top() for each in beside),
            max(each.right() for each in above),
            own[index].bottom(),
        )
        # The spare room goes below the axis's title, so that this stays beside its labels.
        spare = max(each.bottom() for each in beside) - margins.bottom()
        plots.append(on_paper(figure, style, box.adjusted(0, 0, 0, -spare), None, margins))
    return plots


def paint_composite(painter: QPainter, composite: Composite, style: Style, paper: QRectF) -> None:
    font, columns, count = style.bold, composite.columns, len(composite.figures)
    font.setPixelSize(round(LETTER_SCALE * font.pixelSize()))
    drop = QFontMetricsF(font).capHeight() + LETTER_PAD
    width, height = paper.width() / columns, paper.height() / -(-count // columns)
    corners = [QPointF(index % columns * width, index // columns * height) for index in range(count)]
    boxes = [QRectF(corner.x(), corner.y() + drop, width, height - drop) for corner in corners]
    for letter, corner, plot in zip(LETTERS, corners, aligned_plots(composite, style, boxes), strict=False):
        plot.paint(painter)
        painter.setFont(font)
        painter.setPen(style.ink)
        painter.drawText(corner + QPointF(LETTER_PAD, drop), letter)
