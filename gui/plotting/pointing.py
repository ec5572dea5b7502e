"""Which part of a plot lies under the pointer, and where a drag takes the legend or an annotation."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QCursor, QMouseEvent
from PySide6.QtWidgets import QWidget

from engine.report.content import Figure, Layer, Mark, Rule, Text
from gui.plotting import legend
from gui.plotting.drawing import Drawing
from gui.plotting.frame import PlotFrame
from gui.plotting.layer_painter import LayerPainter, distances
from gui.plotting.layers import PointsPainter
from gui.plotting.parts import Part, Place

REACH = 5  # how near the pointer must be to a line or a marker's centre
AXIS_REACH = 3
PREVIEW_MILLISECONDS = 1500  # after a drag, if no restyled figure comes


def part_at(drawing: Drawing, frame: PlotFrame, spot: QPointF) -> Part:
    """The shown_job part. Among those that are equally far forward, the nearest."""
    if held := movable_at(frame, spot):
        return part_of(held)
    if frame.legend_at(spot):
        return Part("legend")
    rect = frame.view.rect
    if rect.adjusted(-REACH, -REACH, REACH, REACH).contains(spot):
        if point := drawing.nearest(frame.view, spot, REACH + 1):
            return Part("series", point[0].id, point[0].series)
        others = [each for each in frame.painters if not isinstance(each, PointsPainter)]
        if rect.contains(spot) and (found := _foremost(others, frame, spot)):
            return part_of(found)
    if rect.adjusted(AXIS_REACH, 0, 0, -AXIS_REACH).contains(spot):
        return Part("background")
    return Part(frame.margin_at(spot + QPointF(-AXIS_REACH, AXIS_REACH) if rect.contains(spot) else spot))


def part_of(painter: LayerPainter[Any]) -> Part:
    return Part("annotation" if painter.is_annotation else "series", painter.layer.id, painter.layer.series)


def movable_at(frame: PlotFrame, spot: QPointF) -> LayerPainter[Any] | None:
    movable = [each for each in frame.painters if each.movable]
    return _foremost(movable, frame, spot) if frame.view.rect.contains(spot) else None


def _foremost(painters: list[LayerPainter[Any]], frame: PlotFrame, spot: QPointF) -> LayerPainter[Any] | None:
    gaps = {
        each: distances(each.footprint(frame.scales), QRectF(spot, spot)).min(initial=np.inf)
        for each in reversed(painters)
    }
    near = [each for each, gap in gaps.items() if gap <= REACH - 1]
    return min(near, key=lambda each: (-each.z_order, gaps[each]), default=None)


class Drag:
    """Of an annotation, or else of the legend. `figure` is how the plot would look if it ended now."""

    def __init__(self, frame: PlotFrame, start: QPointF, annotation: LayerPainter[Any] | None) -> None:
        self._frame, self._start, self.annotation = frame, start, annotation
        self.figure: Figure | None = None
        self.layer: Layer | None = None  # the annotation where it is now

    @staticmethod
    def starting_at(frame: PlotFrame, spot: QPointF) -> "Drag | None":
        annotation = movable_at(frame, spot)
        if annotation or (frame.legend_at(spot) and frame.placement.place != "ends"):
            return Drag(frame, spot, annotation)
        return None

    def move_to(self, spot: QPointF) -> None:
        frame, by = self._frame, spot - self._start
        if self.figure is None and by.manhattanLength() < REACH:  # still a click
            return
        if self.annotation is None:
            grip = self._start - legend.bounds(frame.legend).topLeft()
            self.figure = replace(
                frame.figure, legend=legend.dropped(frame.entries, frame.view.rect, spot, grip)
            )
            return
        self.layer = moved = self.annotation.moved(frame.scales, by)
        layers = list(frame.figure.layers)
        layers[frame.painters.index(self.annotation)] = moved
        self.figure = replace(frame.figure, layers=tuple(layers))


class Editor(QObject):
    """Takes the mouse before the plot's navigation does, to drag a part or to ask for a place."""

    changed = Signal()  # of the preview
    legend_moved = Signal(object)
    annotation_moved = Signal(object, float, float)
    place_chosen = Signal(object)

    def __init__(self, surface: QWidget, frame: Callable[[QMouseEvent], PlotFrame | None]) -> None:
        super().__init__(surface)
        self._surface, self._frame = surface, frame
        self.preview: Figure | None = None  # during a drag, and until the figure comes back restyled
        self.placing = False
        self._drag: Drag | None = None
        self._own_cursor: QCursor | None = None  # the surface's, while another shows
        self._expiry = QTimer(self, singleShot=True, interval=PREVIEW_MILLISECONDS)
        self._expiry.timeout.connect(self.drop_preview)
        surface.installEventFilter(self)

    @property
    def active(self) -> bool:
        return self.placing or self._drag is not None

    def ask_for_place(self) -> None:
        self.placing = True
        self._show_cursor(Qt.CursorShape.CrossCursor)

    def cancel(self) -> None:
        self._drag = None
        self.drop_preview()
        if self.placing:
            self._answer(None)

    def drop_preview(self) -> None:
        if self.preview is not None and self._drag is None:
            self.preview = None
            self.changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or (frame := self._frame(event)) is None:
            return False
        if event.type() == QEvent.Type.MouseMove:
            return self._move(frame, event)
        if event.button() != Qt.MouseButton.LeftButton:
            self.cancel()
            return False
        if event.type() == QEvent.Type.MouseButtonRelease:
            return self._release(frame, event.position())
        if event.type() == QEvent.Type.MouseButtonPress and not self.placing:
            self._drag = Drag.starting_at(frame, event.position())
        return self.active

    def _move(self, frame: PlotFrame, event: QMouseEvent) -> bool:
        if self._drag is not None:
            self._drag.move_to(event.position())
            self.preview = self._drag.figure
            self.changed.emit()
        elif not self.placing and event.buttons() == Qt.MouseButton.NoButton:
            movable = Drag.starting_at(frame, event.position()) is not None
            self._show_cursor(Qt.CursorShape.SizeAllCursor if movable else None)
        return self._drag is not None

    def _release(self, frame: PlotFrame, spot: QPointF) -> bool:
        if self.placing:
            self._answer(frame.scales.place(spot) if frame.view.rect.contains(spot) else None)
            return True
        drag, self._drag = self._drag, None
        if drag is not None and drag.figure is not None:
            self._expiry.start()
            if drag.annotation is None:
                self.legend_moved.emit(drag.figure.legend)
            elif isinstance(drag.layer, Rule):
                self.annotation_moved.emit(part_of(drag.annotation), drag.layer.at, drag.layer.at)
            elif isinstance(drag.layer, Text | Mark):
                self.annotation_moved.emit(part_of(drag.annotation), drag.layer.x, drag.layer.y)
        return drag is not None

    def _answer(self, place: Place | None) -> None:
        self.placing = False
        self._show_cursor(None)
        self.place_chosen.emit(place)

    def _show_cursor(self, shape: Qt.CursorShape | None) -> None:
        if shape is not None:
            self._own_cursor = self._own_cursor or self._surface.cursor()
            self._surface.setCursor(shape)
        elif self._own_cursor is not None:
            self._surface.setCursor(self._own_cursor)
            self._own_cursor = None
