"""Draw a row that stands for several observations as one point, whose area shows how many."""

from dataclasses import replace

import numpy as np

from engine.report.content import Figure, Layer, Points
from engine.table.table import Column


def one_point_per_row(figure: Figure, frequencies: Column) -> Figure:
    def is_of_rows(layer: Layer) -> bool:
        return (
            isinstance(layer, Points)
            and layer.rows is not None
            and layer.sizes is None
            and not layer.subjects
        )

    layers = tuple(_merged(each, frequencies) if isinstance(each, Points) else each for each in figure.layers)
    note = f"Area shows {frequencies.name}." * any(map(is_of_rows, figure.layers))
    return replace(figure, layers=layers, caption=f"{figure.caption} {note}".strip())


def _merged(points: Points, frequencies: Column) -> Points:
    """A row's observations coincide, except in a Q-Q plot, where the middle one stands for them."""
    if points.rows is None or points.subjects:
        return points
    order = np.argsort(points.rows, kind="stable")
    starts = np.flatnonzero(np.diff(points.rows[order], prepend=-1))
    places = np.sort(order[starts + np.diff(starts, append=len(order)) // 2])
    rows, values = points.rows[places], frequencies.values
    sizes = values[rows] / np.nanmax(values) if points.sizes is None else points.sizes[places]
    return replace(points, x=points.x[places], y=points.y[places], rows=rows, sizes=sizes)
