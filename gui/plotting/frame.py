"""What surrounds the data: the titles, the axes and the legend, with the annotations in front."""

from dataclasses import replace

from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPainterStateGuard

from engine.report.content import Axis, Figure, Legend
from gui.plotting import legend
from gui.plotting.at_risk import AtRiskTable
from gui.plotting.axes import XAxis, YAxis, paint_axes, paint_grid
from gui.plotting.canvas import Canvas, Scales
from gui.plotting.layers import painters_of
from gui.plotting.legend import Entry
from gui.plotting.parts import PartKind
from gui.plotting.style import Style
from gui.plotting.text import TextLine
from gui.plotting.viewport import Span, Viewport

PAD = 8
LEAST = QSizeF(20, 20)


class PlotFrame:
    """The layout of a figure in a rectangle.

    `corner` is the room kept for buttons at the top right. Plots are aligned by laying each out again
    with the greatest of their `own_margins` as its least `margins`.
    """

    view: Viewport
    scales: Scales
    legend: list[Entry]  # as they are placed

    def __init__(
        self,
        figure: Figure,
        style: Style,
        outer: QRectF,
        spans: tuple[Span, Span],
        corner: float = 0,
        margins: QMarginsF | None = None,
    ) -> None:
        self.figure, self.style = figure, style.with_look(figure.look)
        self.outer, self.inner = outer, outer.adjusted(PAD, PAD - 2, -PAD, -PAD + 3)
        self.at_risk = AtRiskTable(figure, self.style, self.inner.width(), self.inner.height())
        self.inner.setBottom(self.inner.bottom() - self.at_risk.depth)
        self._spans, self._corner, self._margins = spans, corner, margins or QMarginsF()
        self.line = self.style.lettering.height
        self.title = self.style.lettering_of(None, bold=True).wrapped(
            figure.title, self.inner.width() - corner
        )
        height = len(self.title) * self.line + 4 if self.title else 0
        self.title_box = QRectF(self.inner.topLeft(), QSizeF(self.inner.width() - corner, height))
        self.painters = painters_of(figure)
        self.entries = [] if figure.legend.place == "none" else legend.entries_of(self.painters, self.style)
        self.placement = self._lay_out_legend(figure.legend)  # never "auto"

    def _lay_out_legend(self, wanted: Legend) -> Legend:
        entries = self.entries
        if not entries:
            self._lay_out([], [])
            return Legend("none")
        if wanted.place == "ends":
            room = 0.3 * self.inner.width()
            named = [replace(entry, swatch=0).within(room) for entry in entries if entry.curve]
            self._lay_out([entry for entry in entries if not entry.curve], named)
            if named and (len(named) - 1) * self.line <= self.view.rect.height():
                self.legend += legend.at_ends(named, self.scales)
                return wanted
        elif wanted.place != "above":
            self._lay_out([], [])
            at, covered = (wanted.at, 0)
            if wanted.place == "auto":
                at, covered = legend.emptiest(entries, self.painters, self.scales)
            self.legend = legend.inside(entries, self.view.rect, at)
            whole = [entry.text for entry in self.legend] == [entry.text for entry in entries]
            if wanted.place == "inside" or (whole and not covered):
                return Legend("inside", at)
        self._lay_out(entries, [])
        return Legend("above")

    def _lay_out(self, above: list[Entry], at_ends: list[Entry]) -> None:
        inner, outer, line = self.inner, self.outer, self.line
        room = QRectF(self.title_box.bottomLeft(), inner.bottomRight())
        room.setWidth(inner.width() - (0 if self.title else self._corner))
        room.setBottom(inner.top() + (0.45 if self.style.for_print else 0.3) * inner.height())
        self.legend = legend.above(above, room)
        top = max(
            room.top(), legend.bounds(self.legend).bottom(), inner.top() + (line + 4) * bool(self._corner)
        )
        top += 0.33 * line
        right = max((legend.LEADER + entry.width + PAD / 2 for entry in at_ends), default=PAD + 6)
        self.y_title = self._axis_title(self.figure.y, inner.bottom() - top)
        self._choose_y(inner.bottom() - top - 2.5 * line)
        left = inner.left() + (line * len(self.y_title) + 4 if self.y_title else 0) + self.y_axis.depth
        self._indent = max(inner.left() + self.at_risk.indent - left, 0)  # of the y axis, with its title
        left += self._indent
        self.x_title = self._axis_title(self.figure.x, outer.right() - right - left)
        self._choose_x(outer.right() - right - left)
        bottom = inner.bottom() - (line * len(self.x_title) + 2 if self.x_title else 0) - self.x_axis.depth
        right = max(right, self.x_axis.overhang() + 3, self.at_risk.widest_count / 2)
        self.own_margins = QMarginsF(left - outer.left(), top - outer.top(), right, outer.bottom() - bottom)
        rect = QRectF(outer.marginsRemoved(self.own_margins | self._margins).toRect())
        rect.setSize(rect.size().expandedTo(LEAST))
        if not self._margins.isNull():  # so that aligned plots on the same axes have the same ticks
            self._choose_x(rect.width())
            self._choose_y(rect.height())
        self.view = Viewport(rect, *self._spans)
        self.scales = Scales(self.style, self.view, self.figure)

    def _axis_title(self, axis: Axis, length: float) -> list[TextLine]:
        return self.style.lettering.wrapped(axis.title, length) if axis.labelled else []

    def _choose_x(self, width: float) -> None:
        width = max(width, LEAST.width())
        self.x_axis = XAxis(self.figure.x, self.style.lettering, self._spans[0], width, self.inner.height())

    def _choose_y(self, height: float) -> None:
        self.y_axis = YAxis(self.figure.y, self.style.lettering, self._spans[1], height, self.inner.width())

    def paint_grid(self, painter: QPainter) -> None:
        """What lies behind the layers."""
        wanted = self.figure.look.grid
        if wanted or (wanted is None and not self.style.for_print):
            paint_grid(painter, self.scales, self.x_axis, self.y_axis)

    def paint(self, painter: QPainter) -> None:
        """What lies in front of the layers."""
        with QPainterStateGuard(painter):
            paint_axes(painter, self.scales, self.x_axis, self.y_axis)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(self.style.axis_colour(0.75))
            self.x_axis.paint_labels(painter, self.scales, self.outer)
            self.y_axis.paint_labels(painter, self.scales)
            self.paint_titles(painter)
            self.at_risk.paint(painter, self.scales, self.x_axis, self.inner.left(), self.inner.bottom())
            if self.placement.place == "inside":
                legend.paint_backing(painter, self.style, legend.bounds(self.legend))
            for entry in self.legend:
                entry.paint(painter, self.style)
            canvas = Canvas(self.style, self.view, self.figure, painter)
            for each in self.painters:
                each.paint_annotation(canvas)

    def paint_titles(self, painter: QPainter) -> None:
        rect, inner, ascent = self.view.rect, self.inner, self.style.lettering.ascent
        painter.setPen(self.style.ink)
        for index, text in enumerate(self.x_title, -len(self.x_title)):
            text.paint(painter, QPointF(rect.center().x(), inner.bottom() + index * self.line + ascent), 0.5)
        # A long title may run down into the empty corner beside the other axis's labels.
        for index, text in enumerate(self.y_title):
            middle = max(rect.center().y(), rect.top() + text.width / 2)
            text.paint(
                painter,
                QPointF(inner.left() + self._indent + ascent - 2 + index * self.line, middle),
                0.5,
                -90,
            )
        for index, text in enumerate(self.title):
            text.paint(painter, self.title_box.topLeft() + QPointF(0, ascent + 1 + index * self.line))

    def legend_at(self, spot: QPointF) -> bool:
        boxes = [entry.box for entry in self.legend]
        if self.placement.place != "ends":
            boxes = [legend.bounds(self.legend)]
        return bool(self.legend) and any(box.contains(spot) for box in boxes)

    def margin_at(self, spot: QPointF) -> PartKind:
        """What lies at a spot outside the axes, other than the legend."""
        rect, inner = self.view.rect, self.inner
        if self.title_box.contains(spot):
            return "title"
        if spot.y() > rect.bottom() and spot.x() > rect.left() - self.line:
            on_title = self.x_title and spot.y() > inner.bottom() - self.line * len(self.x_title)
            return "x_title" if on_title else "x_axis"
        if spot.x() < rect.left() and spot.y() > rect.top() - self.line / 2:
            on_title = self.y_title and spot.x() < inner.left() + self._indent + self.line * len(self.y_title)
            return "y_title" if on_title else "y_axis"
        return "background"
