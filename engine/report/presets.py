"""Presets: what one figure's style can pass on to any other."""

from dataclasses import replace

from engine.document.figure_style import FigureStyle, Preset
from engine.report.content import Figure, default_symbol
from engine.report.series import Series, groups_of, layers_of
from engine.report.styling import look_of

BUILT_IN = (
    Preset(),
    Preset("Journal column", 85, 70, 8, grid=False, legend="inside"),
    Preset("Slide", 240, 135, 18, grid=False),
    Preset("Black and white", 85, 70, 8, grid=False, black_and_white=True, legend="inside"),
)


def with_preset(figure: Figure, style: FigureStyle, preset: Preset) -> FigureStyle:
    """Titles, ranges, names, annotations and what is hidden belong to the figure, and stay."""
    pairs = list(zip(_shown_groups(figure, style), preset.series, strict=False))
    pairs += [(each, preset.layers[each.id]) for each in layers_of(figure) if each.id in preset.layers]
    for series, look in pairs:
        own = series.style_in(style)
        style = series.restyled(style, **vars(replace(look, name=own.name, hidden=own.hidden)))
    if preset.legend != "auto":
        style = replace(style, legend=preset.legend, legend_place=preset.legend_place or style.legend_place)
    return replace(style, preset=preset, grid=None, frame=None, black_and_white=None)


def preset_from(figure: Figure, style: FigureStyle, name: str) -> Preset:
    look, series = look_of(figure, style), []
    for group in _shown_groups(figure, style):
        own = group.style_in(style)
        colour = group.colour if own.colour is None else own.colour
        series.append(
            replace(own, name=None, colour=colour, symbol=own.symbol or default_symbol(group.colour))
        )
    return replace(
        style.preset or Preset(),
        name=name,
        grid=look.grid,
        frame=look.frame,
        black_and_white=look.monochrome,
        series=tuple(series),
        layers={key: replace(each, name=None, hidden=False) for key, each in style.layers.items()},
        legend=style.legend,
        legend_place=style.legend_place,
    )


def _shown_groups(figure: Figure, style: FigureStyle) -> list[Series]:
    return [each for each in groups_of(figure, style.order) if not each.style_in(style).hidden]
