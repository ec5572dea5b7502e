"""A density raster of very many points: a 2-D histogram, convolved with a disc and shaded by log count.

Every point is counted, so one that stands alone shows as clearly as a marker would.
"""

from functools import cache, reduce

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QImage

from engine.arrays import Floats
from engine.progress import checkpoint
from gui.plotting.style import mixed
from gui.plotting.viewport import PlacedPoints, Viewport

BLOCK = 32768  # points at a time, so that the work stays in the processor's cache
SHADES = 64
LONE_OPACITY = 0.58


def count_cells(scatters: list[PlacedPoints], view: Viewport, width: int, height: int) -> NDArray[np.int32]:
    """How many points fall in each cell of a grid laid over the viewport."""
    counts = np.zeros((height + 2, width + 2), np.int32)  # the border takes all that lie outside
    across, down = width / (view.x[1] - view.x[0]), height / (view.y[0] - view.y[1])
    with np.errstate(invalid="ignore", over="ignore"):
        for scatter in scatters:
            for start in range(0, len(scatter.x), BLOCK):
                checkpoint()
                cells = _cells(scatter.y[start : start + BLOCK], view.y[1], down, height)
                cells *= width + 2
                cells += _cells(scatter.x[start : start + BLOCK], view.x[0], across, width)
                np.add.at(counts.reshape(-1), cells.astype(np.intp), np.int32(1))
    return counts[1:-1, 1:-1]


def _cells(places: Floats, origin: float, scale: float, count: int) -> NDArray[np.int32]:
    cells = places - (origin - 1 / scale)
    cells *= scale
    # NaN and huge values convert to zero or to an extreme integer, and so end in the border too.
    whole = cells.astype(np.int32)
    return np.clip(whole, np.int32(0), np.int32(count + 1), out=whole)


def shade(groups: list[tuple[NDArray[np.int32], QColor]], radius: int, ink: QColor, solid: bool) -> QImage:
    """Dots of each group's colour, which deepen towards the ink where they pile up."""
    most = 65535 // (2 * radius + 1) ** 2 // len(groups)
    piles = [
        _spread(np.minimum(counts, most, out=np.empty(counts.shape, np.uint16), casting="unsafe"), radius)
        for counts, _ in groups
    ]
    piled = reduce(np.add, piles)
    depth = np.arange(int(piled.max(initial=0)) + 1)
    # Logarithmic, and never so steep that two points on top of each other look dense.
    levels = 1 + (SHADES - 2) * np.log(np.maximum(depth, 1)) / np.log(max(len(depth), 30))
    levels = np.where(depth > 0, levels, 0).astype(np.intp)
    colours = np.concatenate([_shades(colour.rgb(), ink.rgb(), solid)[levels] for _, colour in groups])
    picks = piled if len(groups) == 1 else _foremost(piles) * len(depth) + piled
    height, width = piled.shape
    image = QImage(width, height, QImage.Format.Format_ARGB32_Premultiplied)
    pixels = np.frombuffer(image.bits(), np.uint32).reshape(height, width)
    for start in range(0, height, 32):
        colours.take(picks[start : start + 32], out=pixels[start : start + 32], mode="clip")
    return image


def _foremost(piles: list[NDArray[np.uint16]]) -> NDArray[np.int32]:
    """For each cell, the group that has the largest share of itself there, so a small one shows too."""
    group, largest = np.zeros(piles[0].shape, np.int32), np.zeros(piles[0].shape, np.float32)
    for index, pile in enumerate(piles):
        share = pile * np.float32(1 / max(int(pile.sum()), 1))
        np.putmask(group, share > largest, index)
        np.maximum(largest, share, out=largest)
    return group


@cache
def _shades(colour: int, ink: int, solid: bool) -> NDArray[np.uint32]:
    """Premultiplied ARGB values, from none through a lone point to the highest density."""
    shades = np.zeros(SHADES, np.uint32)
    for level in range(1, SHADES):
        opacity = 1.0 if solid else LONE_OPACITY + (1 - LONE_OPACITY) * level / SHADES
        tint = mixed(
            QColor("black"), mixed(QColor(colour), QColor(ink), 0.25 * (level / SHADES) ** 2), opacity
        )
        tint.setAlphaF(opacity)
        shades[level] = tint.rgba()
    return shades


def _spread(counts: NDArray[np.uint16], radius: int) -> NDArray[np.uint16]:
    """For each cell, the sum over a disc around it."""
    half_widths = [int(np.sqrt((radius + 0.45) ** 2 - lift**2)) for lift in range(radius + 1)]
    strip, discs = counts.copy(), np.zeros_like(counts)
    for half in range(radius + 1):
        if half:
            strip[:, half:] += counts[:, :-half]
            strip[:, :-half] += counts[:, half:]
        for lift in (lift for lift, wanted in enumerate(half_widths) if wanted == half):
            discs[lift:] += strip[: -lift or None]
            if lift:
                discs[:-lift] += strip[lift:]
    return discs
