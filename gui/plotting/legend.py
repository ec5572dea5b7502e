"""The legend: in lines above the axes, in a box inside them, or as labels at the ends of the curves."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QColor, QPainter, QPen

from engine.report.content import Fractions, Legend
from gui.plotting.canvas import Scales
from gui.plotting.layer_painter import LayerPainter, distances
from gui.plotting.layers import LinePainter, PointsPainter
from gui.plotting.style import Style
from gui.plotting.text import TextLine

INSET = 5  # from the axes to a legend inside them
LEADER = 16  # from the plot's edge to a curve's label
_CORNERS = ((1.0, 1.0), (0.0, 1.0), (1.0, 0.0), (0.0, 0.0))


@dataclass(frozen=True)
class Entry:
    text: TextLine
    painters: list[LayerPainter[Any]]  # of the layers with this label
    curve: LinePainter | None = None  # of those layers, or else of their series
    swatch: float = 0  # its width
    box: QRectF = field(default_factory=QRectF)
    leader: QLineF | None = None  # from the curve's end

    @property
    def indent(self) -> float:
        return self.swatch + 5 if self.swatch else 0

    @property
    def width(self) -> float:
        return self.indent + self.text.width

    @property
    def height(self) -> float:
        return 1.08 * self.text.lettering.height

    def within(self, width: float) -> "Entry":
        return replace(self, text=self.text.elided(width - self.indent))

    def at(self, left: float, top: float) -> "Entry":
        return replace(self, box=QRectF(left, top, self.width, self.height))

    def paint(self, painter: QPainter, style: Style) -> None:
        middle, lettering = self.box.center().y(), self.text.lettering
        if self.swatch:
            swatch = QRectF(
                self.box.left(), middle - 0.33 * lettering.height, self.swatch, 0.66 * lettering.height
            )
            for each in sorted(self.painters, key=lambda each: each.z_order):
                each.paint_swatch(painter, style, swatch)
        painter.setPen(style.axis_colour(0.85))
        if self.leader is not None and self.curve is not None:
            colour = style.colour(self.curve.layer.colour)
            painter.setPen(QPen(style.colour(self.curve.layer.colour, 0.55), style.width(None, 0.6)))
            painter.drawLine(self.leader)
            painter.setPen(colour)
        self.text.paint(painter, QPointF(self.box.left() + self.indent, middle + lettering.cap_height / 2))


def entries_of(painters: list[LayerPainter[Any]], style: Style) -> list[Entry]:
    """One for each label, showing all the layers that have it."""
    by_label: dict[str, list[LayerPainter[Any]]] = {}
    for each in painters:
        if each.layer.label:
            by_label.setdefault(each.layer.label, []).append(each)
    curves = [each for each in painters if isinstance(each, LinePainter)]
    of_series = {
        each.layer.series: each for each in reversed(curves) if each.layer.series and not each.layer.label
    }
    entries = []
    for label, members in by_label.items():
        own = [each for each in members if isinstance(each, LinePainter)]
        curve = own[0] if own else of_series.get(members[0].layer.series)
        if curve and not own and any(isinstance(each, PointsPainter) for each in members):
            members.append(curve)
        entries.append(Entry(style.lettering.line(label), members, curve))
    dashed = style.look.monochrome or any(
        entry.curve and entry.curve.pen(style).dashPattern() for entry in entries
    )
    swatch = (2.5 if dashed and curves else 1.35) * style.lettering.height  # a whole pattern of dashes shows
    return [replace(entry, swatch=swatch) for entry in entries]


def bounds(entries: list[Entry]) -> QRectF:
    whole = QRectF()
    for entry in entries:
        whole |= entry.box
    return whole


def _shortened(entries: list[Entry], most: int) -> list[Entry]:
    if len(entries) <= most:
        return entries
    more = entries[0].text.lettering.line(f"and {len(entries) - most + 1} more")
    return [*entries[: most - 1], Entry(more, [])]


def above(entries: list[Entry], room: QRectF) -> list[Entry]:
    """On one line if they fit, and else in as many aligned columns as do."""
    if not entries:
        return []
    gap, rows = 0.8 * entries[0].height, max(int(room.height() / entries[0].height), 2)
    entries = [entry.within(room.width()) for entry in _shortened(entries, 20 * rows)]
    sizes = [entry.width + gap for entry in entries]
    for columns in range(min(len(entries), 20), 0, -1):
        widths = [max(sizes[: rows * columns][column::columns]) for column in range(columns)]
        if sum(widths) - gap <= room.width():
            break
    return [
        entry.at(room.left() + sum(widths[: index % columns]), room.top() + index // columns * entry.height)
        for index, entry in enumerate(_shortened(entries, rows * columns))
    ]


def inside(entries: list[Entry], rect: QRectF, at: Fractions) -> list[Entry]:
    """In one column, or in as few as the plot's height allows."""
    if not entries:
        return []
    room, height = _room(rect), entries[0].height
    most = max(int(room.height() / height), 1)
    entries = _shortened(entries, most * max(int(room.width() / (entries[0].indent + 4 * height)), 1))
    columns = math.ceil(len(entries) / most)
    rows, left = math.ceil(len(entries) / columns), 0.0
    placed: list[Entry] = []
    for start in range(0, len(entries), rows):
        column = [each.within(room.width() / columns - INSET) for each in entries[start : start + rows]]
        placed += [entry.at(left, row * height) for row, entry in enumerate(column)]
        left += max(entry.width for entry in column) + INSET
    corner = _box_at(bounds(placed).size(), rect, at).topLeft()
    return [replace(entry, box=entry.box.translated(corner)) for entry in placed]


def _room(rect: QRectF) -> QRectF:
    return rect.adjusted(INSET + 2, INSET - 2, -INSET, -INSET)


def _box_at(size: QSizeF, rect: QRectF, at: Fractions) -> QRectF:
    room = _room(rect)
    free, (x, y) = room.size() - size, np.clip(at, 0, 1)
    return QRectF(room.topLeft() + QPointF(x * free.width(), (1 - y) * free.height()), size)


def dropped(entries: list[Entry], rect: QRectF, pointer: QPointF, grip: QPointF) -> Legend:
    """Where a legend is, that is held at `grip` from its top left corner."""
    if pointer.y() < rect.top():
        return Legend("above")
    room, size = _room(rect), bounds(inside(entries, rect, (0, 0))).size()
    grip = QPointF(min(grip.x(), size.width()), min(grip.y(), size.height()))
    free, corner = (room.size() - size).expandedTo(QSizeF(1, 1)), pointer - grip - room.topLeft()
    x, y = np.clip([corner.x() / free.width(), 1 - corner.y() / free.height()], 0, 1).tolist()
    return Legend("inside", (x, y))


def emptiest(
    entries: list[Entry], painters: list[LayerPainter[Any]], scales: Scales
) -> tuple[Fractions, int]:
    """The corner where the legend covers least, and how many pieces of layers it covers there."""
    rect = scales.view.rect
    size = bounds(inside(entries, rect, (0, 0))).size()
    footprint = np.concatenate([each.footprint(scales) for each in painters])
    gaps = {at: distances(footprint, _box_at(size, rect, at)) for at in _CORNERS}
    covered = {at: int(np.count_nonzero(gap < 2)) for at, gap in gaps.items()}
    best = min(_CORNERS, key=lambda at: (covered[at], -min(gaps[at].min(initial=np.inf), 12)))
    return best, covered[best]


def at_ends(entries: list[Entry], scales: Scales) -> list[Entry]:
    """Right of the plot, each as near to the height where its curve ends as the others allow."""
    rect = scales.view.rect
    ends = [(end, entry) for entry in entries if (end := _last_in_view(entry, scales)) is not None]
    if not ends:
        return []
    ends.sort(key=lambda pair: pair[0].y())
    step = ends[0][1].text.lettering.height
    heights = spread([end.y() for end, _ in ends], step, rect.top(), rect.bottom())
    return [
        replace(
            entry.at(rect.right() + LEADER, height - entry.height / 2),
            leader=QLineF(end + QPointF(3, 0), QPointF(rect.right() + LEADER - 2, height)),
        )
        for (end, entry), height in zip(ends, heights, strict=True)
    ]


def _last_in_view(entry: Entry, scales: Scales) -> QPointF | None:
    assert entry.curve is not None
    pieces = entry.curve.footprint(scales)
    pieces = pieces[distances(pieces, scales.view.rect) == 0]
    if not len(pieces):
        return None
    _, top, right, bottom = pieces[pieces[:, 2].argmax()]
    return scales.view.spot(scales.view.fractions(QPointF(right, (top + bottom) / 2)))


def spread(wanted: list[float], step: float, low: float, high: float) -> list[float]:
    """The nearest places to rising ones that are a step apart: pool adjacent violators, within bounds."""
    pools: list[list[float]] = []
    for index, place in enumerate(wanted):
        pools.append([place - index * step])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    last = high - (len(wanted) - 1) * step
    levels = [max(min(float(np.mean(pool)), last), low) for pool in pools for _ in pool]
    return [level + index * step for index, level in enumerate(levels)]


def paint_backing(painter: QPainter, style: Style, box: QRectF) -> None:
    """Keeps a legend inside the axes legible, and lets what lies under it be seen."""
    paper = QColor(style.paper)
    paper.setAlphaF(0.7)
    painter.fillRect(box.adjusted(-2, 0, 2, 0), paper)
