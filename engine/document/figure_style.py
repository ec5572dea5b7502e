"""How the user has styled a figure. None always means what the view itself chose.

Titles, names and texts are in the markup of `engine/report/markup.py`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from engine.document.compositions import SIZE_LIMITS

Place = tuple[float, float]  # fractions of the plot area's width and height, from its lower left corner
AnnotationKind = Literal["text", "equation", "estimates", "vertical", "horizontal", "point"]
LegendPlace = Literal["auto", "above", "inside", "ends", "none"]


@dataclass(frozen=True)
class SeriesStyle:
    """Of one group in all its layers, or of one layer in all its groups."""

    colour: int | str | None = None  # an index into the palette, "ink", "muted" or "#rrggbb"
    symbol: str | None = None
    hollow: bool | None = None
    size: float | None = None  # of symbols, in points
    dash: str | None = None
    width: float | None = None  # of lines, in points
    name: str | None = None
    hidden: bool = False


@dataclass(frozen=True)
class AxisStyle:
    title: str | None = None
    log: bool | None = None
    low: float | None = None
    high: float | None = None
    step: float | None = None  # between ticks
    ticks: tuple[float, ...] = ()  # the only ones, if there are any
    number_format: Literal["decimal", "scientific", "power", "percent"] | None = None
    decimals: int | None = None
    zero_break: bool = True  # whether a zero dose is drawn on a log axis, set off by a break


@dataclass(frozen=True)
class Annotation:
    """Text lies at `place`. A line and a marked point lie at `x` and `y`, in the data's units."""

    kind: AnnotationKind
    text: str = ""
    place: Place = (0.04, 0.96)
    x: float = 0.0
    y: float = 0.0
    drop_lines: bool = False  # from a point to both axes
    parameter: str = ""  # the only one whose estimates are listed

    def moved(self, place: Place, values: tuple[float, float]) -> "Annotation":
        if self.kind == "vertical":
            return replace(self, x=values[0])
        if self.kind == "horizontal":
            return replace(self, y=values[1])
        return replace(self, x=values[0], y=values[1]) if self.kind == "point" else replace(self, place=place)


@dataclass(frozen=True)
class Preset:
    """What a style can pass on to any other figure."""

    name: str = "Screen"
    width: float = 160  # of the export, in millimetres
    height: float = 100
    font_points: float = 9
    grid: bool | None = None
    frame: bool = False
    black_and_white: bool = False
    series: tuple[SeriesStyle, ...] = ()  # for the first series shown, the second, and so on
    layers: Mapping[str, SeriesStyle] = field(default_factory=dict)
    legend: LegendPlace = "auto"
    legend_place: Place | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in SIZE_LIMITS.items():  # a file may hold any number
            value = getattr(self, name)
            object.__setattr__(self, name, min(value, most) if value >= least else least)


@dataclass(frozen=True)
class FigureStyle:
    title: str | None = None
    x: AxisStyle = AxisStyle()
    y: AxisStyle = AxisStyle()
    series: Mapping[str, SeriesStyle] = field(default_factory=dict)  # by the layers' `series`
    layers: Mapping[str, SeriesStyle] = field(default_factory=dict)  # by the layers' `id`
    order: tuple[str, ...] = ()  # of series; those that it lacks follow
    legend: LegendPlace = "auto"
    legend_place: Place | None = None  # when inside; None finds an empty corner
    annotations: tuple[Annotation, ...] = ()
    panels: bool | None = None  # one small panel for each group
    preset: Preset | None = None
    grid: bool | None = None  # these three overrule the preset
    frame: bool | None = None
    black_and_white: bool | None = None

    def with_axis(self, name: str, **changes: Any) -> "FigureStyle":
        axis = getattr(self, name)
        if "log" in changes:  # on a log axis the step is in decades
            changes = {"step": None} | changes
        return replace(self, **{name: replace(axis, **changes)})

    def with_annotation(self, index: int, change: Callable[[Annotation], Annotation | None]) -> "FigureStyle":
        """A change to None removes it."""
        changed = (change(each) if place == index else each for place, each in enumerate(self.annotations))
        return replace(self, annotations=tuple(filter(None, changed)))


Styles = Mapping[str, FigureStyle]  # by the figures' ids
UNSTYLED, PLAIN = FigureStyle(), SeriesStyle()


def with_series_renamed(styles: Styles, names: Callable[[str], tuple[str, ...]]) -> dict[str, FigureStyle]:
    """Each series' style goes to the ids that `names` gives it. One that keeps its id keeps its style."""

    def renamed(style: FigureStyle) -> FigureStyle:
        moved = {new: each for old, each in style.series.items() for new in names(old)}
        kept = {old: each for old, each in style.series.items() if old in names(old)}
        order = dict.fromkeys(new for old in style.order for new in names(old))
        return replace(style, series=moved | kept, order=tuple(order))

    return {figure: renamed(style) for figure, style in styles.items()}


def with_layer_renamed(styles: Styles, old: str, new: str) -> dict[str, FigureStyle]:
    return {
        figure: replace(
            style, layers={new if key == old else key: each for key, each in style.layers.items()}
        )
        for figure, style in styles.items()
    }


def with_parameters_renamed(styles: Styles, names: Mapping[str, str]) -> dict[str, FigureStyle]:
    """A term's parameter has the name of its column."""

    def renamed(annotation: Annotation) -> Annotation:
        return replace(annotation, parameter=names.get(annotation.parameter, annotation.parameter))

    return {
        figure: replace(style, annotations=tuple(map(renamed, style.annotations)))
        for figure, style in styles.items()
    }


def needs_new_page(before: FigureStyle, after: FigureStyle) -> bool:
    """Whether they differ in what the views themselves read. The rest is applied to a finished page."""
    return (before.x.log, before.panels) != (after.x.log, after.panels)
