"""One small panel for each series of a figure."""

from dataclasses import replace

import numpy as np

from engine.report.content import (
    AtRisk,
    Boxes,
    Brackets,
    Figure,
    Layer,
    Legend,
    Line,
    Points,
    Text,
    Violins,
    Whiskers,
)


def panels_of(figure: Figure) -> tuple[Figure, ...]:
    """Each has its series' name as its title, and the layers of no series too. Empty if there is no split."""
    by_series: dict[str, list[Layer]] = {}
    for layer in figure.layers if figure.panels else ():
        if not isinstance(layer, AtRisk):  # a small panel has no room for them
            by_series.setdefault(layer.series, []).append(layer)
    # Brackets join places that the panels part.
    common = [layer for layer in by_series.pop("", []) if not isinstance(layer, Brackets)]
    if len(by_series) < 2:
        return ()
    if figure.x.kind == "category":
        by_series = {series: _centred(layers) for series, layers in by_series.items()}
    repeated = [layer for layer in common if not isinstance(layer, Text)]
    shared = _shared_labels(figure)
    return tuple(
        replace(
            figure,
            title=next((each.label for each in layers if each.label and each.label not in shared), series),
            layers=(*(repeated if index else common), *layers),  # an annotation is written once
            legend=Legend("none"),
            panels=False,
        )
        for index, (series, layers) in enumerate(by_series.items())
    )


def surround_of(figure: Figure) -> Figure:
    """What the panels share: the titles, and the entries of the legend that do not name a panel."""
    shared = _shared_labels(figure)
    keys = {(type(layer), layer.label): layer for layer in reversed(figure.layers) if layer.label in shared}
    legend = Legend("none" if figure.legend.place == "none" else "above")
    return replace(figure, layers=tuple(reversed(keys.values())), legend=legend, panels=False)


def _centred(layers: list[Layer]) -> list[Layer]:
    """A series that was dodged to stand beside the others goes back to its levels' ticks."""
    placed = [each for each in layers if isinstance(each, Points | Line | Whiskers | Boxes | Violins)]
    # Rows are jittered, so any other layer tells the offset better.
    steady = [each for each in placed if not isinstance(each, Points) or each.rows is None] or placed
    x = np.concatenate([np.empty(0), *(each.x for each in steady)])
    x = x[np.isfinite(x)]
    offset = float(np.median(x - np.round(x))) if len(x) else 0.0
    moved: dict[Layer, Layer] = {each: replace(each, x=each.x - offset) for each in placed}
    return [moved.get(each, each) for each in layers]


def _shared_labels(figure: Figure) -> set[str]:
    series_of: dict[str, set[str]] = {}
    for layer in figure.layers:
        series_of.setdefault(layer.label, set()).add(layer.series)
    return {label for label, series in series_of.items() if label and (len(series) > 1 or "" in series)}
