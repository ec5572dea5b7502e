"""A figure made ready to draw: where its values lie along the axes, and which row lies where."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.arrays import Floats, Integers
from engine.report.content import Axis, Band, Bars, Figure, Layer, Line, Points, Rule, Whiskers

Span = tuple[float, float]  # places along an axis: values, or their logarithms on a log axis
MARGIN = 0.04


@dataclass(frozen=True)
class Viewport:
    """Which spans of the axes fill which rectangle."""

    rect: QRectF
    x: Span
    y: Span

    def across(self, places: Floats) -> Floats:
        return (places - self.x[0]) * (self.rect.width() / (self.x[1] - self.x[0])) + self.rect.left()

    def down(self, places: Floats) -> Floats:
        return (self.y[1] - places) * (self.rect.height() / (self.y[1] - self.y[0])) + self.rect.top()

    def within(self, part: QRectF) -> Viewport:
        """The same mapping, for another rectangle."""
        x = _stretch(self.x, (part.left() - self.rect.left()), part.width(), self.rect.width())
        y = _stretch(self.y, (self.rect.bottom() - part.bottom()), part.height(), self.rect.height())
        return Viewport(part, x, y)

    def rect_of(self, other: Viewport) -> QRectF:
        """Where the spans of another viewport fall in this one."""
        (left, right), (bottom, top) = self.across(np.array(other.x)), self.down(np.array(other.y))
        return QRectF(QPointF(left, top), QPointF(right, bottom))


def _stretch(span: Span, offset: float, length: float, whole: float) -> Span:
    unit = (span[1] - span[0]) / whole
    return span[0] + offset * unit, span[0] + (offset + length) * unit


def placed(axis: Axis, values: Floats) -> Floats:
    """Places along the axis. What a log axis cannot show lies infinitely far down it."""
    if not axis.log:
        return np.asarray(values, float)
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(values, 0.0))


@dataclass(frozen=True, eq=False)
class Scatter:
    """A layer of points with their places."""

    layer: Points
    x: Floats
    y: Floats

    def inside(self, view: Viewport) -> Integers:
        """Which of the points lie in the viewport."""
        x, y = self.x, self.y
        return np.flatnonzero((x >= view.x[0]) & (x <= view.x[1]) & (y >= view.y[0]) & (y <= view.y[1]))


class Drawing:
    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.points = [layer for layer in figure.layers if isinstance(layer, Points)]
        self.size = sum(len(values) for layer in figure.layers for values in _values(layer, "x"))
        self.selectable = any(layer.rows is not None for layer in self.points)

    @cached_property
    def scatters(self) -> list[Scatter]:
        x, y = self.figure.x, self.figure.y
        return [Scatter(layer, placed(x, layer.x), placed(y, layer.y)) for layer in self.points]

    @cached_property
    def home(self) -> tuple[Span, Span]:
        """The spans shown before any zooming."""
        return self._home(self.figure.x, "x"), self._home(self.figure.y, "y")

    def _home(self, axis: Axis, name: str) -> Span:
        ends = placed(axis, np.array(axis.limits or (np.nan, np.nan)))
        if not np.isfinite(ends).all():
            known = placed(axis, np.array(list(self._extremes(name, axis.log))))
            ends = np.where(np.isfinite(ends), ends, (known.min(), known.max()) if len(known) else (0, 1))
        low, high = float(ends.min()), float(ends.max())
        if axis.kind == "category" and axis.ticks and axis.limits is None:
            places = [place for place, _ in axis.ticks]
            return min(low, min(places) - 0.5), max(high, max(places) + 0.5)
        if high - low <= max(1e-13 * abs(high), 1e-290):  # all one value
            half = 0.5 if axis.log or axis.kind == "date" or abs(high) < 1e-280 else 0.1 * abs(high)
            return low - half, high + half
        bubbles = any(layer.sizes is not None for layer in self.points)
        margin = (2 if bubbles else 1) * MARGIN * (high - low)
        grounded = name == "y" and low == 0 and any(isinstance(layer, Bars) for layer in self.figure.layers)
        return low if grounded else low - margin, high + margin

    def _extremes(self, name: str, log: bool) -> Iterator[float]:
        for layer in self.figure.layers:
            for values in _values(layer, name):
                # On a log axis, a curve that falls through zero runs off the plot instead of stretching it.
                falls = log and isinstance(layer, Line | Band) and bool(self.points) and (values <= 0).any()
                yield from _ends(values, log)[1 if falls else 0 :]

    def rows_in(self, view: Viewport) -> Integers:
        """The table positions of the points in the viewport."""
        found = [s.layer.rows[s.inside(view)] for s in self.scatters if s.layer.rows is not None]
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


def _values(layer: Layer, axis: str) -> Iterator[Floats]:
    """The arrays that a layer lays along an axis."""
    match layer:
        case Points() | Line():
            yield layer.x if axis == "x" else layer.y
        case Band() | Whiskers():
            yield from (layer.x,) if axis == "x" else (layer.lower, layer.upper)
        case Bars():
            yield from (layer.edges,) if axis == "x" else (layer.heights, np.zeros(1))
        case Rule() if layer.axis == axis:
            yield np.array([layer.at])


def _ends(values: Floats, positive: bool) -> tuple[float, ...]:
    """The least and greatest value that can be drawn, if there is any."""
    floor = 0 if positive else -np.inf
    if len(values) and not (floor < (low := values.min()) and (high := values.max()) < np.inf):
        return _ends(values[(values > floor) & (values < np.inf)], positive)
    return (low, high) if len(values) else ()
