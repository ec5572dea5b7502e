"""A figure laid out as one plot, or as a grid of small panels on shared axes."""

from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from typing import NamedTuple

from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPainterStateGuard

from engine.report.content import Figure
from engine.report.panels import surround_of
from gui.plotting.drawing import Drawing
from gui.plotting.frame import LEAST, PlotFrame
from gui.plotting.parts import Part
from gui.plotting.pointing import part_at
from gui.plotting.style import Style
from gui.plotting.viewport import Span

BEST_SHAPE = 1.3  # of a panel: width over height
GAP, HEADING, ROW_GAP = 1.1, 1.15, 0.5  # in lines of text: between columns, above a panel, and above that


class Panel(NamedTuple):
    drawing: Drawing
    frame: PlotFrame


class PlotLayout:
    """Its panels are in the order of reading. A plain plot is its own only panel."""

    def __init__(self, panels: list[Panel], own_margins: QMarginsF) -> None:
        self.panels, self.own_margins = panels, own_margins

    def paint_grid(self, painter: QPainter) -> None:
        """What lies behind the layers."""
        for panel in self.panels:
            panel.frame.paint_grid(painter)

    def paint_front(self, painter: QPainter) -> None:
        for panel in self.panels:
            panel.frame.paint(painter)

    def paint(self, painter: QPainter) -> None:
        self.paint_grid(painter)
        for drawing, frame in self.panels:
            drawing.paint(painter, frame.style, frame.view)
        self.paint_front(painter)

    def index_at(self, spot: QPointF) -> int:
        """Of the panel at a spot, or else the nearest."""
        gaps = [(panel.frame.view.rect.center() - spot).manhattanLength() for panel in self.panels]
        return gaps.index(min(gaps))

    def part_at(self, spot: QPointF) -> Part:
        return part_at(*self.panels[self.index_at(spot)], spot)


class PanelGrid(PlotLayout):
    """The titles and the legend are written once, and ticks are labelled along the left and the bottom."""

    def __init__(
        self,
        drawing: Drawing,
        style: Style,
        outer: QRectF,
        spans: tuple[Span, Span],
        corner: float,
        margins: QMarginsF,
        stand_ins: Mapping[int, Figure],
    ) -> None:
        self._drawings, self._style, self._spans, self._stand_ins = drawing.panels, style, spans, stand_ins
        shared = surround_of(drawing.figure)
        # The labels of a small panel may need other room than those of one large plot.
        whole = PlotFrame(shared, style, outer, spans, corner)
        self._columns = _columns(len(self._drawings), whole.view.rect.size(), whole.line)
        corner_panel = (len(self._drawings) - 1) // self._columns * self._columns
        self._slanted = False
        probe = self._panel(corner_panel, whole).frame
        self._slanted = probe.x_axis.slanted
        own = whole.own_margins + QMarginsF(
            max(probe.y_axis.depth - whole.y_axis.depth, 0),
            HEADING * whole.line,
            0,
            max(probe.x_axis.depth - whole.x_axis.depth, 0),
        )
        self.surround = PlotFrame(shared, style, outer, spans, corner, own | margins)
        super().__init__([self._panel(index, self.surround) for index in range(len(self._drawings))], own)

    def _panel(self, index: int, surround: PlotFrame) -> Panel:
        count, (row, column) = len(self._drawings), divmod(index, self._columns)
        whole, outer, line = surround.view.rect, surround.outer, surround.line
        size = _panel_size(count, self._columns, whole.size(), line).expandedTo(LEAST)
        left = round(whole.left() + column * (size.width() + GAP * line))
        top = round(whole.top() + row * (size.height() + (HEADING + ROW_GAP) * line))
        area = QRectF(QPointF(left, top), QSizeF(size.toSize()))
        drawing = self._drawings[index]
        # Above a gap in the last row, slanted labels would run into the panel beside the gap.
        labelled = row == (count - 1) // self._columns if self._slanted else index + self._columns >= count
        figure = _bare(self._stand_ins.get(index, drawing.figure), labelled, column == 0)
        # Its frame spans the whole figure, so that long labels are cut no sooner than in one plot.
        room = outer.united(area.adjusted(-line, -line, line, line))
        near, far = area.topLeft() - room.topLeft(), room.bottomRight() - area.bottomRight()
        margins = QMarginsF(near.x(), near.y(), far.x(), far.y())
        return Panel(drawing, PlotFrame(figure, self._style, room, self._spans, 0, margins))

    def paint_front(self, painter: QPainter) -> None:
        super().paint_front(painter)
        style = self.surround.style
        with QPainterStateGuard(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.surround.paint_titles(painter)
            for drawing, frame in self.panels:
                rect = frame.view.rect
                heading = style.lettering.line(drawing.figure.title).elided(rect.width() + frame.line / 2)
                heading.paint(painter, QPointF(rect.center().x(), rect.top() - 0.3 * frame.line), 0.5)
            for entry in self.surround.legend:
                entry.paint(painter, style)

    def part_at(self, spot: QPointF) -> Part:
        surround, (drawing, frame) = self.surround, self.panels[self.index_at(spot)]
        rect = frame.view.rect
        if QRectF(rect.topLeft(), QSizeF(rect.width(), -HEADING * frame.line)).contains(spot):
            last = drawing.figure.layers[-1]
            return Part("series", last.id, last.series)
        if surround.view.rect.contains(spot):
            return super().part_at(spot)
        return Part("legend" if surround.legend_at(spot) else surround.margin_at(spot))


def lay_out(
    drawing: Drawing,
    style: Style,
    outer: QRectF,
    spans: tuple[Span, Span],
    corner: float = 0,
    margins: QMarginsF | None = None,
    stand_ins: Mapping[int, Figure] | None = None,
) -> PlotLayout:
    """As `PlotFrame` does. A panel's frame may be of a stand-in for its figure, as during a drag."""
    stand_ins = stand_ins or {}
    if drawing.panels:
        return PanelGrid(drawing, style, outer, spans, corner, margins or QMarginsF(), stand_ins)
    frame = PlotFrame(stand_ins.get(0, drawing.figure), style, outer, spans, corner, margins)
    return PlotLayout([Panel(drawing, frame)], frame.own_margins)


def _bare(figure: Figure, x_labelled: bool, y_labelled: bool) -> Figure:
    x, y = replace(figure.x, title="", labelled=x_labelled), replace(figure.y, title="", labelled=y_labelled)
    return replace(figure, title="", x=x, y=y)


def _panel_size(count: int, columns: int, whole: QSizeF, line: float) -> QSizeF:
    rows = ceil(count / columns)
    return QSizeF(
        (whole.width() - (columns - 1) * GAP * line) / columns,
        (whole.height() - (rows - 1) * (HEADING + ROW_GAP) * line) / rows,
    )


def _columns(count: int, whole: QSizeF, line: float) -> int:
    """As many as make the panels largest at a good shape, with a leaning towards full rows."""

    def merit(columns: int) -> float:
        size = _panel_size(count, columns, whole, line)
        return min(size.width() / BEST_SHAPE, size.height()) * (0.85 if count % columns else 1)

    return max(range(1, count + 1), key=merit)
