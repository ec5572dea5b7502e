"""A painter for each type of layer. A new type is one `LayerPainter` and its line in PAINTERS."""

from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPen

from engine.arrays import Floats
from engine.report import content
from engine.report.content import DASHES, Band, Bars, Figure, Layer, Line, Points
from gui.plotting.annotations import BracketsPainter, MarkPainter, RulePainter, TextPainter
from gui.plotting.canvas import Canvas, Scales
from gui.plotting.heat_map import HeatMapPainter
from gui.plotting.intervals import BoxesPainter, ViolinsPainter, WhiskersPainter
from gui.plotting.layer_painter import Extent, LayerPainter, paint_level_line, rectangles, sampled, subdivided
from gui.plotting.style import Style
from gui.plotting.symbols import ARROW_SIZE, RADIUS, Marker

LINE_WIDTH = 1.9
FAINT_WIDTH, FAINT_OPACITY = 0.9, 0.35
FEW = 300  # points


class PointsPainter(LayerPainter[Points]):
    """The markers of all such layers are painted together, by `paint_points`."""

    z_order = 2

    def __init__(self, layer: Points) -> None:
        super().__init__(layer)
        self.in_front = layer.rows is None and len(layer.x) <= FEW and not layer.faint  # as means are

    def extent(self) -> Extent:
        return [self.layer.x], [self.layer.y]

    def footprint(self, scales: Scales) -> Floats:
        x, y = sampled(self.layer.x, self.layer.y)
        across, down, radius = scales.across(x), scales.down(y), scales.style.radius(self.layer.size, RADIUS)
        return rectangles(across - radius, down - radius, across + radius, down + radius)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        """Opaque, since a line or an interval may share the swatch."""
        radius = min(style.radius(self.layer.size, RADIUS), 0.6 * box.height())
        if self.layer.arrow:
            start = box.center() + QPointF(0, 0.7 * ARROW_SIZE * radius * self.layer.arrow)
            Marker.of(self.layer, radius).paint_at(painter, style, start)
            return
        if not self.in_front:
            blank = Marker.of(replace(self.layer, hollow=True), radius, opaque=True)
            blank.paint_at(painter, style, box.center())
        Marker.of(self.layer, radius, self.in_front).paint_at(painter, style, box.center())


class LinePainter(LayerPainter[Line]):
    is_curve = True

    def extent(self) -> Extent:
        return [self.layer.x], [self.layer.y]

    def footprint(self, scales: Scales) -> Floats:
        across, down = subdivided(*scales.curve(*sampled(self.layer.x, self.layer.y)))
        return rectangles(across[:-1], down[:-1], across[1:], down[1:])

    def pen(self, style: Style) -> QPen:
        line = self.layer
        dash = line.dash or "solid"
        if line.faint:
            pen = style.pen(line.colour, style.width(line.width, FAINT_WIDTH), dash)
            pen.setColor(style.colour(line.colour, FAINT_OPACITY))
            return pen
        usual = 1.3 if line.colour == "muted" and dash != "dotted" else LINE_WIDTH if dash == "solid" else 1.6
        if style.look.monochrome and isinstance(
            line.colour, int
        ):  # where the dashes repeat, the weight changes
            weight, turn = divmod(line.colour, len(DASHES))
            dash, usual = line.dash or DASHES[turn], (1.5, 0.8, 2.4)[weight % 3]
        return style.pen(line.colour, style.width(line.width, usual), dash)

    def paint_stroke(self, canvas: Canvas) -> None:
        across, down = canvas.curve(self.layer.x, self.layer.y)
        pen = self.pen(canvas.style)
        if self.layer.faint and canvas.overplotted:  # so many halos would hide all else
            canvas = replace(canvas, overplotted=False)
            pen.setColor(canvas.style.colour("ink", FAINT_OPACITY / 2))
        canvas.stroke(across, down, pen)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        paint_level_line(painter, self.pen(style), box)


class BandPainter(LayerPainter[Band]):
    z_order, is_curve = -1, True

    def extent(self) -> Extent:
        return [self.layer.x], [self.layer.lower, self.layer.upper]

    def footprint(self, scales: Scales) -> Floats:
        band = self.layer
        across, lower, upper = subdivided(*scales.curve(*sampled(band.x, band.lower, band.upper)))
        return rectangles(across[:-1], lower[:-1], across[1:], upper[1:])

    def _colour(self, style: Style) -> QColor:
        opacity = (0.11 if self.layer.faint else 0.27) + (0.04 if style.paper.lightness() < 128 else 0)
        return style.colour(self.layer.colour, opacity * (0.55 if style.look.monochrome else 1))

    def paint_fill(self, canvas: Canvas) -> None:
        across, lower, upper = canvas.curve(self.layer.x, self.layer.lower, self.layer.upper)
        canvas.fill_between(across, lower, upper, self._colour(canvas.style))

    def paint_stroke(self, canvas: Canvas) -> None:
        """The edges, where the points hide the fill."""
        if canvas.overplotted:
            band, style = self.layer, canvas.style
            pen = style.pen(band.colour, style.width(None, 1), "dotted" if band.faint else "solid")
            across, *edges = canvas.curve(band.x, band.lower, band.upper)
            for edge in edges:
                canvas.stroke(across, edge, pen)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        painter.fillRect(box, self._colour(style))


class BarsPainter(LayerPainter[Bars]):
    z_order, stands_on_zero = 0, True
    OPACITY = 0.5

    @property
    def _bases(self) -> Floats:
        return np.zeros(1) if self.layer.bases is None else self.layer.bases

    def extent(self) -> Extent:
        return [self.layer.edges], [self.layer.heights, self._bases]

    def footprint(self, scales: Scales) -> Floats:
        edges, ground = scales.across(self.layer.edges), scales.down(self._bases)
        return rectangles(edges[:-1], ground, edges[1:], scales.down(self.layer.heights))

    def paint_fill(self, canvas: Canvas) -> None:
        fill = canvas.style.fill(self.layer.colour, self.OPACITY)
        for left, top, right, bottom in self.footprint(canvas).tolist():
            gap = min(0.5, (right - left) / 8)
            box = QRectF(left + gap, top, right - left - 2 * gap, bottom - top) & canvas.view.rect
            if not box.isEmpty():
                canvas.painter.fillRect(box, fill)

    def paint_swatch(self, painter: QPainter, style: Style, box: QRectF) -> None:
        painter.fillRect(box, style.fill(self.layer.colour, self.OPACITY))


class AtRiskPainter(LayerPainter[content.AtRisk]):
    """It takes no room within the axes. The frame paints all such layers as one `AtRiskTable`."""

    def extent(self) -> Extent:
        return [], []

    def footprint(self, scales: Scales) -> Floats:
        return np.empty((0, 4))


PAINTERS: dict[type, type[LayerPainter[Any]]] = {
    Points: PointsPainter,
    Line: LinePainter,
    Band: BandPainter,
    Bars: BarsPainter,
    content.HeatMap: HeatMapPainter,
    content.Whiskers: WhiskersPainter,
    content.Boxes: BoxesPainter,
    content.Violins: ViolinsPainter,
    content.Rule: RulePainter,
    content.Text: TextPainter,
    content.Mark: MarkPainter,
    content.Brackets: BracketsPainter,
    content.AtRisk: AtRiskPainter,
}


def painters_of(figure: Figure) -> list[LayerPainter[Any]]:
    """In the order of the layers."""
    for layer in figure.layers:
        if type(layer) not in PAINTERS:
            raise TypeError(f"The layer {type(layer).__name__} has no painter.")
    layers = _in_palette(figure.layers) if figure.look.monochrome else figure.layers
    painters = [PAINTERS[type(layer)](layer) for layer in layers]
    intervals = [layer for layer in layers if isinstance(layer, content.Whiskers)]
    for each in painters:
        if isinstance(each, PointsPainter) and not each.layer.faint:
            each.in_front |= any(_stands_on(each.layer, whiskers) for whiskers in intervals)
    return painters


def _stands_on(points: Points, whiskers: content.Whiskers) -> bool:
    return np.array_equal(points.y if whiskers.horizontal else points.x, whiskers.x)


def _in_palette(layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
    """Each chosen colour becomes a free place in the palette, and so has a symbol and dash of its own."""
    colours = dict.fromkeys(layer.colour for layer in layers)
    chosen = [colour for colour in colours if str(colour).startswith("#")]
    places = dict(zip(chosen, (index for index in count() if index not in colours), strict=False))
    return tuple(
        replace(each, colour=places[each.colour]) if each.colour in places else each for each in layers
    )
