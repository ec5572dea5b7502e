"""The series of a figure, and their layers in the user's style."""

import re
from collections import defaultdict
from dataclasses import dataclass, fields, replace
from typing import Any

from engine.document.figure_style import PLAIN, FigureStyle, SeriesStyle
from engine.report.content import DASHES, SYMBOLS, Colour, Figure, Layer, Points, default_symbol
from engine.report.markup import Markup

SIZES, WIDTHS = (1.0, 30.0), (0.1, 10.0)  # the least and most, in points
_COLOUR = re.compile("ink|muted|#[0-9a-fA-F]{6}")


@dataclass(frozen=True, eq=False)
class Series:
    """What one `SeriesStyle` applies to: a group in all its layers, or a layer in all its groups."""

    id: str
    is_group: bool
    layers: tuple[Layer, ...]
    label: str  # in the legend, if it has one of its own

    @property
    def colour(self) -> Colour:
        colours = [layer.colour for layer in self.layers]
        return next((each for each in colours if isinstance(each, int)), colours[0])

    def has(self, field: str) -> bool:
        return any(hasattr(layer, field) for layer in self.layers)

    def style_in(self, style: FigureStyle) -> SeriesStyle:
        return (style.series if self.is_group else style.layers).get(self.id, PLAIN)

    def restyled(self, style: FigureStyle, **changes: Any) -> FigureStyle:
        field = "series" if self.is_group else "layers"
        styles = {**getattr(style, field), self.id: replace(self.style_in(style), **changes)}
        kept: dict[str, Any] = {field: {key: each for key, each in styles.items() if each != PLAIN}}
        return replace(style, **kept)


def groups_of(figure: Figure, order: tuple[str, ...] = ()) -> list[Series]:
    members: dict[str, list[Layer]] = defaultdict(list)
    owners: dict[str, set[str]] = defaultdict(set)
    for layer in figure.layers:
        if layer.series:
            members[layer.series].append(layer)
            owners[layer.label].add(layer.series)

    def own_label(layers: list[Layer]) -> str:
        return next((each.label for each in layers if each.label and len(owners[each.label]) == 1), "")

    ids = [each for each in dict.fromkeys([*order, *members]) if each in members]
    return [Series(each, True, tuple(members[each]), own_label(members[each])) for each in ids]


def layers_of(figure: Figure) -> list[Series]:
    members: dict[str, list[Layer]] = defaultdict(list)
    for layer in figure.layers:
        members[layer.id].append(layer)

    def shared_label(layers: list[Layer]) -> str:
        return layers[0].label if all(each.label == layers[0].label for each in layers) else ""

    return [Series(key, False, tuple(layers), shared_label(layers)) for key, layers in members.items()]


def styled_layers(figure: Figure, style: FigureStyle, monochrome: bool) -> tuple[Layer, ...]:
    """In black and white a layer keeps its place in the palette, which gives it its dashes."""
    if not (style.series or style.layers or style.order):
        return figure.layers
    groups = {each.id: each for each in groups_of(figure, style.order)}
    shown = []
    for layer in _in_order(figure.layers, list(groups)):
        of_layer, of_group = style.layers.get(layer.id, PLAIN), style.series.get(layer.series, PLAIN)
        if of_layer.hidden or of_group.hidden:
            continue
        changes = valid_fields(of_layer)
        if group := groups.get(layer.series):
            own = valid_fields(of_group)
            if "colour" in changes or layer.colour != group.colour:  # such as black curves, or an overlay
                own.pop("colour", None)
            if layer.label != group.label:
                own.pop("label", None)
            changes |= own
        if monochrome:
            changes.pop("colour", None)
        shown.append(_changed(layer, changes))
    return tuple(shown)


def _in_order(layers: tuple[Layer, ...], groups: list[str]) -> list[Layer]:
    """The groups change places within each layer, so that bands stay behind points."""
    rank = {group: place for place, group in enumerate(groups)}
    queues: dict[str, list[Layer]] = defaultdict(list)
    for layer in sorted(layers, key=lambda each: rank.get(each.series, -1), reverse=True):
        queues[layer.id].append(layer)
    return [queues[layer.id].pop() for layer in layers]


def valid_fields(style: SeriesStyle) -> dict[str, Any]:
    """The fields of a layer that a style sets. A file may hold what cannot be drawn, which is passed over."""
    colour, size, width = style.colour, style.size, style.width
    changes = {
        "colour": colour if not isinstance(colour, str) or _COLOUR.fullmatch(colour) else None,
        "symbol": style.symbol if style.symbol in SYMBOLS else None,
        "hollow": style.hollow,
        "size": size if size is not None and SIZES[0] <= size <= SIZES[1] else None,
        "dash": style.dash if style.dash in DASHES else None,
        "width": width if width is not None and WIDTHS[0] <= width <= WIDTHS[1] else None,
        "label": None if style.name is None else Markup(style.name),
    }
    return {name: value for name, value in changes.items() if value is not None}


def _changed(layer: Layer, changes: dict[str, Any]) -> Layer:
    if isinstance(layer, Points) and "colour" in changes:  # the symbol would else follow the colour
        changes = {"symbol": layer.symbol or default_symbol(layer.colour)} | changes
    own = {field.name: changes[field.name] for field in fields(layer) if field.name in changes}
    return replace(layer, **own) if own else layer
