"""From the data's values to places along the axes, and from those to pixels."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF

from engine.arrays import Floats, Integers
from engine.report.content import Axis, Fractions, Points

Span = tuple[float, float]  # places along an axis: values, or their logarithms on a log axis
BREAK_DECADES = 0.5  # from the place of zero to the break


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

    def spot(self, fractions: Fractions) -> QPointF:
        rect = self.rect
        return rect.bottomLeft() + QPointF(fractions[0] * rect.width(), -fractions[1] * rect.height())

    def fractions(self, spot: QPointF) -> Fractions:
        """Of the nearest spot within the rectangle."""
        rect = self.rect
        x, y = (spot.x() - rect.left()) / rect.width(), (rect.bottom() - spot.y()) / rect.height()
        return min(max(x, 0.0), 1.0), min(max(y, 0.0), 1.0)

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
    if axis.zero_at:
        values = np.where(values == 0, axis.zero_at, values)
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(values, 0.0))


def value_at(axis: Axis, place: float) -> float:
    return float(10 ** np.clip(place, -300, 300) if axis.log else place)


def break_place(axis: Axis) -> float | None:
    """Where a log axis is broken, between zero and the least value."""
    return math.log10(axis.zero_at) + BREAK_DECADES if axis.log and axis.zero_at else None


@dataclass(frozen=True, eq=False)
class PlacedPoints:
    """A layer of points with their places."""

    layer: Points
    x: Floats
    y: Floats
    in_front: bool = False  # of lines and intervals, which then do not show through the markers

    def inside(self, view: Viewport) -> Integers:
        """Which of the points lie in the viewport."""
        x, y = self.x, self.y
        return np.flatnonzero((x >= view.x[0]) & (x <= view.x[1]) & (y >= view.y[0]) & (y <= view.y[1]))
