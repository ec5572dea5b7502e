"""Painting points: as markers while they are few enough, and as a density raster beyond that."""

import math
import time
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPainterStateGuard, QPen, QPolygonF

from engine.arrays import Floats, Mask
from engine.progress import checkpoint
from engine.report.content import Colour
from gui.plotting.density import count_cells, shade
from gui.plotting.style import ON_LIGHT, SELECTED, Style
from gui.plotting.viewport import PlacedPoints, Viewport

MOST_ON_SCREEN = 3_000
MOST_IN_PRINT = 10_000
LARGEST_BUBBLES = 200  # drawn on top of a density raster, which has no sizes
BUBBLE_RADIUS = 13
SKETCH_HEIGHT = 120  # a lower plot gets smaller markers
RASTER_CELLS = 1_200_000  # in all the rasters of one frame on screen


@dataclass(frozen=True)
class Marker:
    colour: Colour
    hollow: bool = False
    radius: float = 3.3
    selected: bool = False

    def outline(self) -> QPainterPath:
        """Where the palette's colours run out and repeat, the shape changes."""
        turn = self.colour // len(ON_LIGHT) % 4 if isinstance(self.colour, int) else 0
        path = QPainterPath()
        if turn == 0:
            path.addEllipse(QPointF(), self.radius, self.radius)
        else:
            corners, start = ((4, 45), (3, -90), (4, 0))[turn - 1]
            angles = np.radians(start + 360 / corners * np.arange(corners))
            path.addPolygon(QPolygonF([QPointF(np.cos(a), np.sin(a)) * 1.25 * self.radius for a in angles]))
            path.closeSubpath()
        return path

    def paint(self, painter: QPainter, style: Style, across: Floats, down: Floats) -> None:
        if self.selected:
            painter.setPen(QPen(QColor(SELECTED), 2.4) if self.hollow else QPen(style.ink, 1.3))
            fill = QColor(SELECTED)
        else:
            painter.setPen(style.pen(self.colour, 1.3 if self.hollow else 0.7))
            fill = style.colour(
                self.colour, 1.0 if self.colour == "ink" else 0.6 if self.radius < 6 else 0.35
            )
        painter.setBrush(Qt.BrushStyle.NoBrush if self.hollow else fill)
        outline = self.outline()
        for index, (x, y) in enumerate(zip(across.tolist(), down.tolist(), strict=True), 1):
            painter.drawPath(outline.translated(x, y))
            if index % 200 == 0:
                time.sleep(1e-4)  # a run of Qt calls would keep the GIL from the window

    def stamp(self, painter: QPainter, style: Style, across: Floats, down: Floats) -> None:
        """Copy one small image to each place, which is ten times quicker than painting each."""
        ratio = painter.device().devicePixelRatioF()
        side = 2 * math.ceil(ratio * (1.25 * self.radius + 1.5))
        sprite = QImage(side, side, QImage.Format.Format_ARGB32_Premultiplied)
        sprite.setDevicePixelRatio(ratio)
        sprite.fill(0)
        half = side / ratio / 2
        with QPainter(sprite) as stamper:
            stamper.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint(stamper, style, np.array([half]), np.array([half]))
        for x, y in zip((across - half).tolist(), (down - half).tolist(), strict=True):
            painter.drawImage(QPointF(x, y), sprite)


def paint_points(painter: QPainter, style: Style, view: Viewport, scatters: list[PlacedPoints]) -> None:
    _paint(painter, style, view, scatters, selected=False)


def paint_selection(
    painter: QPainter, style: Style, view: Viewport, scatters: list[PlacedPoints], selected: Mask
) -> None:
    """Highlight the points of the marked rows. The mask's last value, False, stands for all later rows."""
    chosen = [
        _subset(scatter, np.flatnonzero(selected.take(scatter.layer.rows, mode="clip")))
        for scatter in scatters
        if scatter.layer.rows is not None
    ]
    _paint(painter, style, view, chosen, selected=True)


def _subset(scatter: PlacedPoints, indexes: np.ndarray) -> PlacedPoints:
    sizes = None if scatter.layer.sizes is None else scatter.layer.sizes[indexes]
    return PlacedPoints(replace(scatter.layer, sizes=sizes), scatter.x[indexes], scatter.y[indexes])


def _paint(
    painter: QPainter, style: Style, view: Viewport, scatters: list[PlacedPoints], selected: bool
) -> None:
    most = MOST_IN_PRINT if style.for_print else MOST_ON_SCREEN
    view = view.within(view.rect.adjusted(-4, -4, 4, 4))  # a point just outside still shows its rim
    markers, dense = _split(scatters, most)
    most -= sum(len(scatter.x) for scatter in markers)
    if dense and _paint_density(painter, style, view, dense, most, selected):
        scatters = [*(_largest(s) for s in dense if s.layer.sizes is not None), *markers]
    shown = [_subset(scatter, scatter.inside(view)) for scatter in scatters]
    count = sum(len(scatter.x) for scatter in shown)
    radius = 3.3 if count <= 300 else 2.7 if count <= 1500 else 2.2
    radius *= 0.6 if view.rect.height() < SKETCH_HEIGHT else 1
    for scatter in shown:
        _paint_markers(painter, style, view, scatter, radius, selected)


def _split(scatters: list[PlacedPoints], most: int) -> tuple[list[PlacedPoints], list[PlacedPoints]]:
    """Layers much smaller than the largest, such as excluded rows or means, stay markers beside a raster."""
    by_size = sorted(scatters, key=lambda scatter: len(scatter.x))
    sizes = np.array([len(scatter.x) for scatter in by_size])
    if sizes.sum() <= most:
        return scatters, []
    few = np.count_nonzero((sizes.cumsum() <= most) & (5 * sizes < sizes[-1]))
    return by_size[:few], by_size[few:]


def _largest(scatter: PlacedPoints) -> PlacedPoints:
    sizes = np.nan_to_num(np.asarray(scatter.layer.sizes))
    return _subset(scatter, np.argpartition(-sizes, min(LARGEST_BUBBLES, len(sizes) - 1))[:LARGEST_BUBBLES])


def _paint_markers(
    painter: QPainter, style: Style, view: Viewport, scatter: PlacedPoints, radius: float, selected: bool
) -> None:
    layer = scatter.layer
    across, down = view.across(scatter.x), view.down(scatter.y)
    radii = np.full(len(across), radius)
    if layer.sizes is not None:  # area shows the size; to the half pixel, so that few markers are needed
        areas = np.clip(np.nan_to_num(layer.sizes), 0, 1)
        radii = np.round(2 * np.sqrt(4 + (BUBBLE_RADIUS**2 - 4) * areas)) / 2
    for size in np.unique(radii)[::-1]:
        checkpoint()
        marker = Marker(layer.colour, layer.hollow, float(size) + 1.2 * selected, selected)
        these = radii == size
        draw = marker.paint if style.for_print or len(across) <= 100 else marker.stamp
        draw(painter, style, across[these], down[these])


def _paint_density(
    painter: QPainter, style: Style, view: Viewport, scatters: list[PlacedPoints], most: int, selected: bool
) -> bool:
    """Paint the points as a density raster, unless at most `most` are in view."""
    groups = defaultdict(list)
    for scatter in scatters:
        colour = style.colour("muted" if scatter.layer.hollow else scatter.layer.colour)
        groups[(QColor(SELECTED) if selected else colour).rgb()].append(scatter)
    rect = view.rect
    # Cells to a logical pixel: the device's own, or fewer where that would make the frame slow.
    budget = math.sqrt(
        RASTER_CELLS * (20 if style.for_print else 1) / len(groups) / (rect.width() * rect.height())
    )
    fineness = min(3.0 if style.for_print else painter.device().devicePixelRatioF(), budget)
    width, height = max(round(rect.width() * fineness), 8), max(round(rect.height() * fineness), 8)
    counted = [(count_cells(members, view, width, height), QColor(rgb)) for rgb, members in groups.items()]
    if sum(int(counts.sum(dtype=np.int32)) for counts, _ in counted) <= most:
        return False
    with QPainterStateGuard(painter):
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(rect, shade(counted, max(round(2 * fineness), 1), style.ink, selected))
    return True
