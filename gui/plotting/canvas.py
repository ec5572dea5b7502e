"""What a layer is painted on: a QPainter with a figure's scales, and lines that break at NaN."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from engine.arrays import Floats, Mask
from engine.report.content import Figure
from gui.plotting.style import Style
from gui.plotting.viewport import Viewport, placed

FAR = 1e6  # pixels; Qt and PDF readers mishandle coordinates much beyond this
LONG_LINE, STROKE_POINTS = 2000, 64  # drawn in pieces, as stroking takes more than linear time


@dataclass(frozen=True)
class Canvas:
    painter: QPainter
    style: Style
    view: Viewport
    figure: Figure
    overplotted: bool  # so many points that they would hide a band, or a line of their own colour

    def across(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.view.across(placed(self.figure.x, values))

    def down(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.view.down(placed(self.figure.y, values))

    def pens(self, pen: QPen) -> list[QPen]:
        """Over many points, a stroke is laid on a halo of the paper's colour."""
        halo = QColor(self.style.paper)
        halo.setAlphaF(0.8)
        return [QPen(halo, pen.widthF() + 2, c=Qt.PenCapStyle.FlatCap), pen] if self.overplotted else [pen]

    def stroke(self, across: Floats, down: Floats, pen: QPen) -> None:
        paths = list(_polylines(across, down))
        for each in self.pens(pen):
            for path in paths:
                self.painter.strokePath(path, each)

    def fill_between(self, across: Floats, lower: Floats, upper: Floats, colour: QColor) -> None:
        for run in _runs(np.isfinite(across) & ~np.isnan(lower) & ~np.isnan(upper)):
            x, y = np.r_[across[run], across[run][::-1]], np.r_[lower[run], upper[run][::-1]]
            self.painter.fillPath(_path(np.clip(x, -FAR, FAR), np.clip(y, -FAR, FAR)), colour)


def _runs(drawable: Mask) -> list[slice]:
    edges = np.flatnonzero(np.diff(drawable, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _path(across: Floats, down: Floats) -> QPainterPath:
    return arrayToQPath(across, down, connect="all", finiteCheck=False)


def _polylines(across: Floats, down: Floats) -> Iterator[QPainterPath]:
    for run in _runs(np.isfinite(across) & np.isfinite(down)):
        x, y = np.clip(across[run], -FAR, FAR), np.clip(down[run], -FAR, FAR)
        if len(x) > LONG_LINE:  # drop each point that is within half a pixel of the one before
            moved = np.r_[True, (np.diff(np.round(2 * x)) != 0) | (np.diff(np.round(2 * y)) != 0)]
            x, y = x[moved], y[moved]
        piece = len(x) if len(x) <= LONG_LINE else STROKE_POINTS
        for start in range(0, len(x) - 1, piece):
            yield _path(x[start : start + piece + 1], y[start : start + piece + 1])
