"""Censored rows as arrows that start at their limits."""

from dataclasses import replace

import numpy as np

from engine.arrays import Integers, Sides
from engine.report.content import Layer, Points

ARROWS = {-1: ("below", "Below the limit"), 1: ("above", "Above the limit")}
CAPTION = "Arrows mark censored values: each starts at its limit, and points to where the value lies."


def with_arrows(layers: list[Layer], rows: Integers, sides: Sides | None) -> list[Layer]:
    """Splits the censored ones off each layer of rows. `sides` are of these ascending table positions."""
    if sides is None:
        return layers
    parts = (part for layer in layers for part in _split(layer, rows, sides))
    return sorted(parts, key=lambda part: isinstance(part, Points) and bool(part.arrow))  # last in the legend


def _split(layer: Layer, rows: Integers, sides: Sides) -> list[Layer]:
    if not isinstance(layer, Points) or layer.rows is None:
        return [layer]
    own = sides[np.searchsorted(rows, layer.rows)]
    parts: list[Layer] = []
    for side in (0, *np.unique(own[own != 0]).tolist()):
        chosen = own == side
        part = replace(layer, x=layer.x[chosen], y=layer.y[chosen], rows=layer.rows[chosen], arrow=side)
        if side:
            name, label = ARROWS[side]
            label = layer.label if layer.id == "excluded" else label
            part = replace(part, id=f"{layer.id}-{name}", label=label, faint=False)
        parts.append(part)
    return parts
