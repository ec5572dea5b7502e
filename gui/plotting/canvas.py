"""What a layer is painted on: a QPainter with a figure's scales, and lines that break at NaN."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPainterPath, QPen

from engine.arrays import Floats, Mask
from engine.report.content import Figure
from gui.plotting.parts import Place
from gui.plotting.style import Style
from gui.plotting.viewport import Viewport, break_place, placed, value_at

FAR = 1e6  # pixels; Qt and PDF readers mishandle coordinates much beyond this
GAP = 6  # pixels, of a break in an axis
LONG_LINE, STROKE_POINTS = 2000, 64  # drawn in pieces, as stroking takes more than linear time


@dataclass(frozen=True)
class Scales:
    """From a figure's values to pixels, and back."""

    style: Style
    view: Viewport
    figure: Figure

    def across(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.view.across(placed(self.figure.x, values))

    def down(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.view.down(placed(self.figure.y, values))

    def spot(self, x: float, y: float) -> QPointF:
        across, down = np.clip([self.across(np.array(x)), self.down(np.array(y))], -FAR, FAR)
        return QPointF(across, down)

    def place(self, spot: QPointF) -> Place:
        """A spot left of a break is at zero."""
        fractions, gap = self.view.fractions(spot), self.gap()
        x, y = (
            value_at(axis, low + fraction * (high - low))
            for axis, (low, high), fraction in zip(
                (self.figure.x, self.figure.y), (self.view.x, self.view.y), fractions, strict=True
            )
        )
        return Place(fractions, (0.0 if gap and spot.x() < gap[0] else x, y))

    def gap(self) -> tuple[float, float] | None:
        """The left and right edges of the break in the x axis, if it has one."""
        place = break_place(self.figure.x)
        if place is None:
            return None
        middle, zero = self.view.across(np.array(place)).item(), self.across(np.zeros(1))[0]
        half = min(GAP / 2, 0.4 * (middle - zero))
        return middle - half, middle + half

    def curve(self, x: Floats, *heights: Floats) -> list[Floats]:
        """The pixels of a curve, or of a band's edges. Left of a break it is level, at its value for zero."""
        across, downs = self.across(x), [self.down(each) for each in heights]
        gap = self.gap()
        if gap is None:
            return [across, *downs]
        zero = self.across(np.zeros(1))[0]
        at_zero, beyond = np.flatnonzero(np.abs(across - zero) < 1e-6)[:1], ~(across < gap[1])
        if not len(at_zero):
            return [each[beyond] for each in (across, *downs)]
        level = np.r_[2 * zero - gap[0], gap[0], np.nan]
        return [
            np.r_[level, across[beyond]],
            *(np.r_[down[at_zero], down[at_zero], np.nan, down[beyond]] for down in downs),
        ]


@dataclass(frozen=True)
class Canvas(Scales):
    painter: QPainter
    overplotted: bool = False  # so many points that they would hide a band, or a line of their own colour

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
            self.painter.fillPath(path_through(np.clip(x, -FAR, FAR), np.clip(y, -FAR, FAR)), colour)


def _runs(drawable: Mask) -> list[slice]:
    edges = np.flatnonzero(np.diff(drawable, prepend=False, append=False)).tolist()
    return [slice(start, stop) for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def path_through(across: Floats, down: Floats) -> QPainterPath:
    return arrayToQPath(across, down, connect="all", finiteCheck=False)


def _polylines(across: Floats, down: Floats) -> Iterator[QPainterPath]:
    for run in _runs(np.isfinite(across) & np.isfinite(down)):
        x, y = np.clip(across[run], -FAR, FAR), np.clip(down[run], -FAR, FAR)
        if len(x) > LONG_LINE:  # drop each point that is within half a pixel of the one before
            moved = np.r_[True, (np.diff(np.round(2 * x)) != 0) | (np.diff(np.round(2 * y)) != 0)]
            x, y = x[moved], y[moved]
        piece = len(x) if len(x) <= LONG_LINE else STROKE_POINTS
        for start in range(0, len(x) - 1, piece):
            yield path_through(x[start : start + piece + 1], y[start : start + piece + 1])
