"""Apply the user's styles to a page that is already made. Nothing here fits or predicts, so it is quick."""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite

import numpy as np

from engine.document.figure_style import (
    PLAIN,
    UNSTYLED,
    Annotation,
    AxisStyle,
    FigureStyle,
    Preset,
    SeriesStyle,
    Styles,
)
from engine.report.content import (
    Axis,
    Band,
    EstimateText,
    Figure,
    FitText,
    Layer,
    Legend,
    Line,
    Look,
    Mark,
    Page,
    Points,
    RenderedView,
    Rule,
    Text,
    Whiskers,
)
from engine.report.markup import Markup, as_markup
from engine.report.series import groups_of, styled_layers
from engine.wording import count, listing

MOST_DECIMALS = 12
MOST_ESTIMATES = 12  # lines of an annotation
_ANNOTATION = "annotation."


def styled_view(shown: RenderedView, styles: Styles) -> RenderedView:
    return replace(shown, page=styled_page(shown.page, styles, shown.fit_text))


def styled_page(page: Page, styles: Styles, fit: FitText) -> Page:
    blocks = (
        styled_figure(block, styles.get(block.id, UNSTYLED), fit) if isinstance(block, Figure) else block
        for block in page.blocks
    )
    return replace(page, blocks=tuple(blocks))


def styled_figure(figure: Figure, style: FigureStyle, fit: FitText) -> Figure:
    styled = figure if style == UNSTYLED else _restyled(figure, style, fit)
    notes = " ".join(filter(None, (_hidden_intervals(figure, style), *_points_not_drawn(styled))))
    return replace(styled, caption=f"{styled.caption} {notes}".strip()) if notes else styled


def annotation_index(layer: str) -> int | None:
    """Which of the style's annotations has the layer of this id."""
    return int(layer.removeprefix(_ANNOTATION)) if layer.startswith(_ANNOTATION) else None


def _restyled(figure: Figure, style: FigureStyle, fit: FitText) -> Figure:
    look = look_of(figure, style)
    layers, x = styled_layers(figure, style, look.monochrome), _axis(figure.x, style.x)
    if figure.x.zero_at is not None and x.zero_at is None:
        layers = tuple(_with_true_zero(layer, figure.x.zero_at) for layer in layers)
    groups = {each.id: each.style_in(style) for each in groups_of(figure)}
    annotations = (
        _annotation(f"{_ANNOTATION}{index}", each, fit, groups)
        for index, each in enumerate(style.annotations)
        if all(map(isfinite, (each.x, each.y, *each.place)))
    )
    return replace(
        figure,
        title=figure.title if style.title is None else Markup(style.title),
        x=x,
        y=_axis(figure.y, style.y),
        layers=(*layers, *annotations),
        legend=_legend(figure.legend, style),
        look=look,
        panels=figure.panels if style.panels is None else style.panels,
    )


def _axis(given: Axis, style: AxisStyle) -> Axis:
    axis = given if style.title is None else replace(given, title=Markup(style.title))
    if given.kind == "category":
        return axis
    log = given.log if style.log is None or given.kind != "number" else style.log

    def on_axis(value: float | None) -> float | None:
        return value if value is not None and isfinite(value) and (value > 0 or not log) else None

    low, high = on_axis(style.low), on_axis(style.high)
    if low is not None and high is not None and low >= high:
        low = high = None
    return replace(
        axis,
        log=log,
        limits=given.limits if log == given.log else None,
        minimum=given.minimum if low is None and log == given.log else low,
        maximum=given.maximum if high is None and log == given.log else high,
        tick_step=style.step if style.step and 0 < style.step < np.inf else given.tick_step,
        tick_values=tuple(each for each in style.ticks if on_axis(each) is not None) or given.tick_values,
        number_format=style.number_format or given.number_format,
        decimals=style.decimals if style.decimals in range(MOST_DECIMALS + 1) else given.decimals,
        zero_at=given.zero_at if style.zero_break else None,
    )


def _with_true_zero(layer: Layer, zero_at: float) -> Layer:
    if not isinstance(layer, Points | Line | Band | Whiskers):
        return layer
    return replace(layer, x=np.where(layer.x == zero_at, 0.0, layer.x))


def _legend(given: Legend, style: FigureStyle) -> Legend:
    if style.legend != "inside":
        return given if style.legend == "auto" else Legend(style.legend)
    place = style.legend_place
    return Legend("inside", place) if place and all(map(isfinite, place)) else Legend("auto")


def look_of(figure: Figure, style: FigureStyle) -> Look:
    """The user's own switches come before the preset's."""
    preset, look = style.preset or Preset(), figure.look
    if style.preset:
        look = replace(look, grid=preset.grid, frame=preset.frame, monochrome=preset.black_and_white)
    return replace(
        look,
        grid=look.grid if style.grid is None else style.grid,
        frame=look.frame if style.frame is None else style.frame,
        monochrome=look.monochrome if style.black_and_white is None else style.black_and_white,
    )


def _annotation(id: str, annotation: Annotation, fit: FitText, groups: Mapping[str, SeriesStyle]) -> Layer:
    text: str = Markup(annotation.text)
    match annotation.kind:
        case "vertical":
            return Rule(id, "x", annotation.x, text, movable=True)
        case "horizontal":
            return Rule(id, "y", annotation.y, text, movable=True)
        case "point":
            return Mark(id, annotation.x, annotation.y, text, drop_lines=annotation.drop_lines)
        case "equation":
            text = fit.equation
        case "estimates":
            text = _estimates(fit, annotation.parameter, groups)
    return Text(id, text, *annotation.place)


def _estimates(fit: FitText, parameter: str, groups: Mapping[str, SeriesStyle]) -> str:
    """A parameter that the model no longer has stands for them all."""

    def line(estimate: EstimateText) -> str:
        text, name = as_markup(estimate.text), groups.get(estimate.group, PLAIN).name
        return text if name is None else text.replace(f"[{estimate.group}]", f"[{name}]", 1)

    chosen = [each for each in fit.estimates if each.parameter == parameter] or fit.estimates
    lines = [line(each) for each in chosen if not groups.get(each.group, PLAIN).hidden]
    if len(lines) > MOST_ESTIMATES:
        lines[MOST_ESTIMATES - 1 :] = [f"and {len(lines) - MOST_ESTIMATES + 1:,} more"]
    return Markup("\n".join(lines))


def _hidden_intervals(figure: Figure, style: FigureStyle) -> str:
    """The caption says what bars and bands are, so it must also say when they are gone."""
    names = dict.fromkeys(
        "bands" if isinstance(layer, Band) else "bars"
        for layer in figure.layers
        if isinstance(layer, Band | Whiskers) and layer.id in style.layers and style.layers[layer.id].hidden
    )
    return f"Some {listing(list(names))} are hidden." if names else ""


def _points_not_drawn(figure: Figure) -> list[str]:
    below_zero = outside = 0
    for layer in figure.layers:
        if isinstance(layer, Points):
            impossible = beyond = np.zeros(len(layer.x), bool)
            for axis, values in ((figure.x, layer.x), (figure.y, layer.y)):
                if axis.log:
                    impossible = impossible | (values <= 0)
                if axis.minimum is not None:
                    beyond = beyond | ((values < axis.minimum) & (values != axis.zero_at))
                if axis.maximum is not None:
                    beyond = beyond | (values > axis.maximum)
            below_zero += int(np.count_nonzero(impossible))
            outside += int(np.count_nonzero(beyond & ~impossible))
    reasons = {"at or below zero on a log axis": below_zero, "beyond the axes": outside}
    return [f"Not drawn: {count(n, 'point')} {why}." for why, n in reasons.items() if n]
