"""The table of numbers at risk under a time axis. It follows the axis's ticks, through any zoom."""

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from engine.report.content import AtRisk, Figure
from gui.plotting.axes import XAxis
from gui.plotting.canvas import Scales
from gui.plotting.style import Style
from gui.plotting.text import widest
from gui.plotting.viewport import value_at

HEADING = "Number at risk"
ROUNDING = 1e-9  # of a tick's time, which must still count the rows that end at it


class AtRiskTable:
    """`depth` is the room that it takes below the axis's title, and `indent` that left of the plot."""

    def __init__(self, figure: Figure, style: Style, whole_width: float, whole_height: float) -> None:
        self.style, self.line = style, style.lettering.height
        rows = [layer for layer in figure.layers if isinstance(layer, AtRisk)]
        self.rows = rows if (len(rows) + 1) * self.line < whole_height / 2 else []
        self.names = [style.lettering.line(row.label).elided(whole_width / 4) for row in self.rows]
        self.widest_count = widest([style.lettering.line(f"{len(row.exits):,}") for row in self.rows])
        self.depth = (len(self.rows) + 1) * self.line if self.rows else 0
        self.indent = widest(self.names) + self.widest_count / 2 + self.line if self.rows else 0

    def paint(self, painter: QPainter, scales: Scales, axis: XAxis, left: float, top: float) -> None:
        if not self.rows:
            return
        style, baseline = self.style, top + self.style.lettering.ascent
        painter.setPen(style.ink)
        style.lettering_of(None, bold=True).line(HEADING).paint(painter, QPointF(left, baseline))
        places = np.array([place for place, text in axis.ticks if text])
        pixels = scales.view.across(places)
        if len(places) > 1:  # long counts may need more room than the ticks' own labels
            stride = int((self.widest_count + 4) // np.diff(pixels).min()) + 1
            places, pixels = places[::stride], pixels[::stride]
        times = np.array([value_at(axis.axis, place) for place in places]) * (1 - ROUNDING)
        for row, name in zip(self.rows, self.names, strict=True):
            baseline += self.line
            painter.setPen(style.colour(row.colour))
            name.paint(painter, QPointF(left, baseline))
            painter.setPen(style.axis_colour(0.85))
            for x, n in zip(pixels, row.counts(times), strict=True):
                style.lettering.line(f"{n:,}").paint(painter, QPointF(x, baseline), 0.5)
