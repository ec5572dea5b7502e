"""A figure made ready to draw: its axis limits, its layers in order, and which row lies where."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterStateGuard

from engine.arrays import Floats, Integers, Mask
from engine.report.content import Axis, Figure, Points
from engine.report.panels import panels_of
from gui.plotting.canvas import Canvas
from gui.plotting.layers import PointsPainter, painters_of
from gui.plotting.points import paint_points, paint_selection
from gui.plotting.style import Style
from gui.plotting.viewport import BREAK_DECADES, PlacedPoints, Span, Viewport, break_place, placed

X, Y = 0, 1
MARGIN = 0.04
OVERPLOTTED = 1500  # points


class Drawing:
    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.painters = painters_of(figure)
        self.points = [each.layer for each in self.painters if isinstance(each, PointsPainter)]
        self.size = sum(len(values) for each in self.painters for values in each.extent()[X])
        self.selectable = any(layer.rows is not None for layer in self.points)

    @property
    def identity(self) -> tuple[object, ...]:
        """Equal for successive versions of one figure, on the same scales."""
        return self.figure.id, self.figure.x.log, self.figure.y.log

    @cached_property
    def scatters(self) -> list[PlacedPoints]:
        x, y = self.figure.x, self.figure.y
        return [
            PlacedPoints(each.layer, placed(x, each.layer.x), placed(y, each.layer.y), each.in_front)
            for each in self.painters
            if isinstance(each, PointsPainter)
        ]

    @cached_property
    def panels(self) -> list["Drawing"]:
        """Empty unless the figure is split into small panels."""
        return [Drawing(each) for each in panels_of(self.figure)]

    @cached_property
    def home(self) -> tuple[Span, Span]:
        """The spans shown before any zooming."""
        return self._home(self.figure.x, X), self._home(self.figure.y, Y)

    def _home(self, axis: Axis, along: int) -> Span:
        """A typed end is kept exactly, unless the axis cannot show it. The other end makes way for it."""
        low, high = self._fitted_span(axis, along)
        typed = np.array([axis.minimum, axis.maximum], float)
        first, last = placed(axis, np.where(axis.log & (typed <= 0), np.nan, typed)).tolist()
        if math.isfinite(first) and math.isfinite(last):
            ends = min(first, last), max(first, last)
        elif math.isfinite(first):
            ends = first, high if high > first else first + (high - low)
        elif math.isfinite(last):
            ends = low if low < last else last - (high - low), last
        else:
            return low, high
        return (low, high) if _all_one_value(*ends) or ends[1] - ends[0] > 1e305 else ends

    def _fitted_span(self, axis: Axis, along: int) -> Span:
        ends = placed(axis, np.array(axis.limits or (np.nan, np.nan)))
        if not np.isfinite(ends).all():
            known = placed(axis, np.array(list(self._extremes(along, axis.log))))
            ends = np.where(np.isfinite(ends), ends, (known.min(), known.max()) if len(known) else (0, 1))
        low, high = float(ends.min()), float(ends.max())
        if axis.kind == "category" and axis.ticks and axis.limits is None:
            places = [place for place, _ in axis.ticks]
            return min(low, min(places) - 0.5), max(high, max(places) + 0.5)
        if _all_one_value(low, high):
            half = 0.5 if axis.log or axis.kind == "date" or abs(high) < 1e-280 else 0.1 * abs(high)
            return low - half, high + half
        bubbles = any(layer.sizes is not None for layer in self.points)
        margin = (2 if bubbles else 1) * MARGIN * (high - low)
        if (broken := break_place(axis)) is not None:  # room for the level piece of curve around zero
            return min(low - margin, broken - 2 * BREAK_DECADES), high + margin
        grounded = along == Y and low == 0 and any(each.stands_on_zero for each in self.painters)
        return low if grounded else low - margin, high + margin

    def _extremes(self, along: int, log: bool) -> Iterator[float]:
        for each in self.painters:
            for values in each.extent()[along]:
                falls_off = log and each.is_curve and bool(self.points) and (values <= 0).any()
                yield from _ends(values, log)[1 if falls_off else 0 :]

    def paint(self, painter: QPainter, style: Style, view: Viewport, selected: Mask | None = None) -> None:
        """The layers, without the axes."""
        style = style.with_look(self.figure.look)
        overplotted = sum(len(points.x) for points in self.points) > OVERPLOTTED
        canvas = Canvas(style, view, self.figure, painter, overplotted)
        with QPainterStateGuard(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            with _clipped(painter, view):
                for each in self.painters:
                    each.paint_fill(canvas)
            # Markers are not clipped, so that one at the very end of an axis is whole.
            paint_points(painter, style, view, [each for each in self.scatters if not each.in_front])
            with _clipped(painter, view):
                for each in sorted(self.painters, key=lambda each: each.z_order):
                    each.paint_stroke(canvas)
            paint_points(painter, style, view, [each for each in self.scatters if each.in_front])
            if selected is not None:
                paint_selection(painter, style, view, self.scatters, selected)

    def rows_in(self, view: Viewport) -> Integers:
        """The table positions of the points in the viewport."""
        found = [s.layer.rows_of(s.inside(view)) for s in self.scatters if s.layer.rows is not None]
        return np.concatenate(found) if found else np.empty(0, np.intp)

    def spot(self, view: Viewport, layer: Points, index: int) -> QPointF:
        x, y = placed(self.figure.x, layer.x[[index]]), placed(self.figure.y, layer.y[[index]])
        return QPointF(view.across(x)[0], view.down(y)[0])

    def nearest(self, view: Viewport, to: QPointF, reach: float) -> tuple[Points, int] | None:
        """The layer and index of the point nearest to a spot, if one is within reach."""
        around = view.within(QRectF(to.x() - reach, to.y() - reach, 2 * reach, 2 * reach))
        best = None
        for scatter in self.scatters:
            near = scatter.inside(around)
            distances = np.hypot(view.across(scatter.x[near]) - to.x(), view.down(scatter.y[near]) - to.y())
            if len(near) and distances.min() <= reach:
                reach, best = distances.min(), (scatter.layer, int(near[distances.argmin()]))
        return best


@contextmanager
def _clipped(painter: QPainter, view: Viewport) -> Iterator[None]:
    with QPainterStateGuard(painter):
        painter.setClipRect(view.rect, Qt.ClipOperation.IntersectClip)
        yield


def _all_one_value(low: float, high: float) -> bool:
    return high - low <= max(1e-13 * abs(high), 1e-290)


def _ends(values: Floats, positive: bool) -> tuple[float, ...]:
    """The least and greatest value that can be drawn, if there is any."""
    floor = 0 if positive else -np.inf
    if len(values) and not (floor < (low := values.min()) and (high := values.max()) < np.inf):
        return _ends(values[(values > floor) & (values < np.inf)], positive)
    return (low, high) if len(values) else ()
