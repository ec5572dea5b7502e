"""Painting points: as markers while they are few enough, and as a density raster beyond that."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
from PySide6.QtGui import QColor, QPainter, QPainterStateGuard

from engine.arrays import Mask
from engine.progress import checkpoint
from engine.report.content import Points
from gui.plotting.density import count_cells, shade
from gui.plotting.style import SELECTED, Style, mixed
from gui.plotting.symbols import RADIUS, Marker
from gui.plotting.viewport import PlacedPoints, Viewport

MOST_ON_SCREEN = 3_000
MOST_IN_PRINT = 10_000
LARGEST_BUBBLES = 200  # drawn on top of a density raster, which has no sizes
BUBBLE_RADIUS = 13
SKETCH_HEIGHT = 120  # a lower plot gets smaller markers
RASTER_CELLS = 1_200_000  # in all the rasters of one frame on screen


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
    return replace(
        scatter, layer=replace(scatter.layer, sizes=sizes), x=scatter.x[indexes], y=scatter.y[indexes]
    )


def _paint(
    painter: QPainter, style: Style, view: Viewport, scatters: list[PlacedPoints], selected: bool
) -> None:
    most = MOST_IN_PRINT if style.for_print else MOST_ON_SCREEN
    markers, dense = _split(scatters, most)
    most -= sum(len(scatter.x) for scatter in markers)
    if dense and _paint_density(painter, style, view, dense, most, selected):
        scatters = [*(_largest(s) for s in dense if s.layer.sizes is not None), *markers]
    view = view.within(view.rect.adjusted(-0.5, -0.5, 0.5, 0.5))  # with the points on an axis's very end
    shown = [_subset(scatter, scatter.inside(view)) for scatter in scatters]
    count = sum(len(scatter.x) for scatter in shown)
    radius = RADIUS if count <= 300 else 2.7 if count <= 1500 else 2.2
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
    radii = np.full(len(across), style.radius(layer.size, radius))
    if layer.sizes is not None:  # area shows the size; to the half pixel, so that few markers are needed
        areas = np.clip(np.nan_to_num(layer.sizes), 0, 1)
        radii = np.round(2 * np.sqrt(4 + (BUBBLE_RADIUS**2 - 4) * areas)) / 2 * radii / radius
    for size in np.unique(radii)[::-1]:
        checkpoint()
        marker = Marker.of(layer, float(size) + 1.2 * selected, scatter.in_front, selected)
        these = radii == size
        draw = marker.paint if style.for_print or len(across) <= 100 else marker.stamp
        draw(painter, style, across[these], down[these])


def _raster_colour(style: Style, layer: Points) -> QColor:
    """A raster has no symbols, so what they would tell apart is paler."""
    pale = layer.hollow or layer.faint
    if style.look.monochrome and isinstance(layer.colour, int):
        return style.grey((0.4 if pale else 0.8) * (1 - layer.colour % 3 / 3))
    return mixed(style.paper, style.colour(layer.colour), 0.55 if pale else 1)


def _paint_density(
    painter: QPainter, style: Style, view: Viewport, scatters: list[PlacedPoints], most: int, selected: bool
) -> bool:
    """Paint the points as a density raster, unless at most `most` are in view."""
    groups = defaultdict(list)
    for scatter in scatters:
        groups[(QColor(SELECTED) if selected else _raster_colour(style, scatter.layer)).rgb()].append(scatter)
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
