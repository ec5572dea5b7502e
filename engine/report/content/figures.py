"""Figures, with their axes and legends."""

from dataclasses import dataclass
from typing import Literal

from engine.report.content.layers import Fractions, Layer
from engine.table.table import Kind

NumberFormat = Literal["auto", "decimal", "scientific", "power", "percent"]


@dataclass(frozen=True)
class Axis:
    """Layers hold values in the data's own units, on a logarithmic axis too."""

    title: str  # may be `Markup`
    kind: Kind = "number"  # dates are days since 1970
    ticks: tuple[tuple[float, str], ...] = ()  # labelled places, such as a category's levels
    log: bool = False
    limits: tuple[float, float] | None = None  # what to show at first, with a margin; None shows all layers
    minimum: float | None = None  # exactly where the axis ends, whatever the limits
    maximum: float | None = None
    tick_step: float | None = None  # in decades on a log axis, and in days for dates
    tick_values: tuple[float, ...] = ()  # the only ticks, if there are any
    number_format: NumberFormat = "auto"  # 1,500 or 1.5×10³; "power" is 10³ on a log axis
    decimals: int | None = None
    whole: bool = False  # ticks only at whole numbers, as for counts or a 0/1 variable
    zero_at: float | None = None  # where a log x axis has zero, left of a break: a decade below the data
    labelled: bool = True  # False leaves out the title and the ticks' labels, as between panels
    wrapped: bool = False  # long labels of a category on x are wrapped, and not slanted


@dataclass(frozen=True)
class Legend:
    """The place "auto" is the emptiest corner, or above where none has room; "ends" labels the curves."""

    place: Literal["above", "auto", "inside", "ends", "none"] = "above"
    at: Fractions = (1.0, 1.0)  # for "inside", of the room that it can move in: (1, 1) is the top right


@dataclass(frozen=True)
class Look:
    """What holds for a figure as a whole."""

    grid: bool | None = None  # None draws it on the screen and not in exports
    frame: bool = False  # all four sides, and not only the two axes
    monochrome: bool = False  # black and white: the palette's series differ by symbol and dash


@dataclass(frozen=True)
class MatrixCell:
    """The unit square around x and y in a scatter matrix. A click on it starts the model of its columns."""

    x: int
    y: int
    predictor: str
    response: str


@dataclass(frozen=True, eq=False)
class Figure:
    """The user's style for a figure is kept under its id."""

    id: str
    title: str  # may be `Markup`
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    caption: str = ""
    legend: Legend = Legend()
    look: Look = Look()
    panels: bool = False  # one small panel for each series, on shared axes
    cells: tuple[MatrixCell, ...] = ()
    in_legend: str = ""  # the part of the caption that only repeats the legend

    @property
    def brief_caption(self) -> str:
        """For the screen. An export has the whole caption, as a journal asks."""
        return self.caption.replace(self.in_legend, "").strip()

    def cell_at(self, x: float, y: float) -> MatrixCell | None:
        return next((each for each in self.cells if max(abs(x - each.x), abs(y - each.y)) < 0.5), None)


@dataclass(frozen=True, eq=False)
class Composite:
    """A figure of several plots, which are lettered along its rows."""

    title: str
    figures: tuple[Figure, ...]
    columns: int
    size: tuple[int, int]  # millimetres
    font_points: float
