"""What the painter of a layer provides. Axis limits, the legend, hit testing and exports follow from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter, QPen

from engine.arrays import Floats
from engine.report.content import Layer
from gui.plotting.canvas import FAR, Canvas, Scales
from gui.plotting.style import Style

L = TypeVar("L", bound=Layer)
Extent = tuple[Sequence[Floats], Sequence[Floats]]  # the arrays that lie along x, and those along y
MOST_RECTANGLES = 4000  # of a footprint, which takes an even sample of a longer layer


class LayerPainter(ABC, Generic[L]):
    """From the back: fills, the markers of rows, strokes, the markers of means, and annotations.

    So no rows hide a fitted line, and no interval shows through its own marker.
    """

    z_order = 1  # among the strokes, among the swatches of one legend entry, and for the pointer
    is_curve = False  # on a log axis it may run off the plot towards zero, instead of stretching the axis
    stands_on_zero = False  # so the y axis needs no margin below zero
    is_annotation = False
    movable = False

    def __init__(self, layer: L) -> None:
        self.layer = layer

    @abstractmethod
    def extent(self) -> Extent:
        """The values that the axes must cover."""

    @abstractmethod
    def footprint(self, scales: Scales) -> Floats:
        """Rectangles that cover what is drawn, as made by `rectangles`."""

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        """The layer's sample in the legend."""

    def paint_fill(self, canvas: Canvas) -> None:
        """What lies behind the markers, if anything."""

    def paint_stroke(self, canvas: Canvas) -> None:
        """What lies in front of the markers of rows, if anything."""

    def paint_annotation(self, canvas: Canvas) -> None:
        """What lies in front of everything, if anything."""

    def moved(self, scales: Scales, by: QPointF) -> L:
        """A movable layer after a drag."""
        return self.layer


def rectangles(x0: Floats | float, y0: Floats | float, x1: Floats | float, y1: Floats | float) -> Floats:
    """From opposite corners, a row of left, top, right and bottom for each that can be drawn."""
    sides = np.broadcast_arrays(
        np.minimum(x0, x1), np.minimum(y0, y1), np.maximum(x0, x1), np.maximum(y0, y1)
    )
    rows = np.clip(np.column_stack(sides), -FAR, FAR)
    return rows[~np.isnan(rows).any(axis=1)]


def distances(footprint: Floats, to: QRectF) -> Floats:
    """From each rectangle to another, or zero where they touch."""
    left, top, right, bottom = footprint.T
    across = np.maximum(np.maximum(left - to.right(), to.left() - right), 0)
    return np.hypot(across, np.maximum(np.maximum(top - to.bottom(), to.top() - bottom), 0))


def sampled(*arrays: Floats) -> list[Floats]:
    return [values[:: len(values) // MOST_RECTANGLES + 1] for values in arrays]


def subdivided(*arrays: Floats) -> list[Floats]:
    """A curve in so many pieces that a rectangle around each lies close to it."""
    count = len(arrays[0])
    if count < 2:
        return list(arrays)
    steps = np.linspace(0, count - 1, (count - 1) * (400 // count + 1) + 1)
    return [np.interp(steps, np.arange(count), np.clip(values, -FAR, FAR)) for values in arrays]


def paint_level_line(painter: QPainter, pen: QPen, box: QRectF) -> None:
    painter.setPen(pen)
    painter.drawLine(QLineF(box.left(), box.center().y(), box.right(), box.center().y()))
