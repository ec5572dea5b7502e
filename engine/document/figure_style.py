"""How the user has styled a figure. None always means what the view itself chose."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

Place = tuple[float, float]  # fractions of the plot area's width and height, from its top left corner


@dataclass(frozen=True)
class SeriesStyle:
    """Of one group in all its layers, or of one layer in all its groups."""

    colour: int | str | None = None  # an index into the palette, "ink", "muted" or "#rrggbb"
    symbol: str | None = None
    hollow: bool | None = None
    size: float | None = None  # of symbols, as a multiple of the usual size
    dash: str | None = None
    width: float | None = None  # of lines, as a multiple of the usual width
    name: str | None = None
    hidden: bool = False


@dataclass(frozen=True)
class AxisStyle:
    title: str | None = None
    log: bool | None = None
    low: float | None = None
    high: float | None = None
    step: float | None = None  # between ticks
    number_format: str | None = None
    decimals: int | None = None
    zero_break: bool = True  # whether a zero dose on a log axis is set off by a break


@dataclass(frozen=True)
class Annotation:
    """Text lies at `place`. A line and a marked point lie at `x` and `y`, in the data's units."""

    kind: Literal["text", "equation", "estimates", "vertical", "horizontal", "point"]
    text: str = ""
    place: Place = (0.04, 0.04)
    x: float = 0.0
    y: float = 0.0


@dataclass(frozen=True)
class Preset:
    """What a style can pass on to any other figure."""

    name: str = "Screen"
    width: float = 160  # of the export, in millimetres
    height: float = 100
    font_points: float = 9
    grid: bool = True
    frame: bool = False
    black_and_white: bool = False
    series: tuple[SeriesStyle, ...] = ()  # for the first series shown, the second, and so on


@dataclass(frozen=True)
class FigureStyle:
    title: str | None = None
    x: AxisStyle = AxisStyle()
    y: AxisStyle = AxisStyle()
    series: Mapping[str, SeriesStyle] = field(default_factory=dict)  # by the layers' `series`
    layers: Mapping[str, SeriesStyle] = field(default_factory=dict)  # by the layers' `id`
    order: tuple[str, ...] = ()  # of series; those that it lacks follow
    legend: Literal["auto", "inside", "ends", "none"] = "auto"
    legend_place: Place | None = None  # when inside; None finds an empty corner
    annotations: tuple[Annotation, ...] = ()
    panels: bool | None = None  # one small panel for each group
    preset: Preset | None = None


Styles = Mapping[str, FigureStyle]  # by the figures' ids
UNSTYLED = FigureStyle()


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
