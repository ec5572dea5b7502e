"""What a figure is drawn from."""

from dataclasses import dataclass, field
from typing import Literal, get_args

import numpy as np

from engine.arrays import Floats, Integers

# An index into the palette, "ink" or "muted" for the theme's own black or grey, or "#rrggbb".
Colour = int | str
Dash = Literal["solid", "dashed", "dotted", "dash-dot", "long-dash", "dash-dot-dot"]
Symbol = Literal[
    "circle",
    "square",
    "triangle",
    "diamond",
    "triangle-down",
    "cross",
    "star",
    "plus",
    "triangle-left",
    "pentagon",
    "triangle-right",
    "bowtie",
    "tick",
]
DASHES: tuple[Dash, ...] = get_args(Dash)
SYMBOLS: tuple[Symbol, ...] = get_args(Symbol)
N_COLOURS = 12  # of the palette
Fractions = tuple[float, float]  # of the plot's width and height, from its lower left corner


def default_symbol(colour: Colour) -> Symbol:
    """Twelve series differ in both colour and symbol, and later ones pair them anew."""
    if isinstance(colour, str):
        return "circle"
    return SYMBOLS[(colour + colour // N_COLOURS) % N_COLOURS]


@dataclass(frozen=True, eq=False)
class BaseLayer:
    """No two layers of a figure have the same id and series.

    Sizes and widths are in points, and None leaves them to the painter. Labels may be `Markup`.
    """

    id: str  # what it shows, such as "rows", "fit" or "confidence"
    series: str = field(default="", kw_only=True)  # the group that it shows that of


@dataclass(frozen=True, eq=False)
class Subjects:
    """What the points of a layer stand for, where each is all the rows of one subject."""

    group: str
    levels: tuple[str, ...]
    codes: Integers  # of each point, into `levels`
    rows: Integers  # the table positions of all subjects' rows
    row_codes: Integers


@dataclass(frozen=True, eq=False)
class Points(BaseLayer):
    x: Floats
    y: Floats
    rows: Integers | None = None  # table positions, if each point is a row and can be selected
    label: str = ""  # a layer with no label stays out of the legend
    colour: Colour = 0
    hollow: bool = False
    sizes: Floats | None = None  # from 0 to 1, for bubbles
    symbol: Symbol | None = None  # None is the colour's `default_symbol`
    size: float | None = None  # the symbol's diameter
    faint: bool = False  # pale and behind the intervals, as are rows under their means
    subjects: Subjects | None = None  # `rows` then has one row of each
    arrow: int = 0  # in place of the symbol, an arrow that points down (-1) or up (1) from each point

    def rows_of(self, places: Integers) -> Integers:
        """The table positions that these points select."""
        if self.subjects:
            return self.subjects.rows[np.isin(self.subjects.row_codes, self.subjects.codes[places])]
        return np.empty(0, np.intp) if self.rows is None else self.rows[places]


@dataclass(frozen=True, eq=False)
class Line(BaseLayer):
    x: Floats
    y: Floats  # NaN breaks the line
    label: str = ""
    colour: Colour = 0
    dash: Dash | None = None  # None is solid, but in black and white it follows the colour
    width: float | None = None
    faint: bool = False  # thin and pale, as are subjects' lines about the population's


@dataclass(frozen=True, eq=False)
class Band(BaseLayer):
    x: Floats
    lower: Floats  # NaN breaks the band; an infinite limit runs off the plot
    upper: Floats
    label: str = ""
    colour: Colour = 0
    faint: bool = False


@dataclass(frozen=True, eq=False)
class Bars(BaseLayer):
    edges: Floats
    heights: Floats  # where they end
    label: str = ""
    colour: Colour = 0
    bases: Floats | None = None  # where they begin, if not at zero


@dataclass(frozen=True, eq=False)
class HeatMap(BaseLayer):
    """Cells shaded by their values, with a colour bar. `values[y, x]` is centred on x and y."""

    values: Floats  # NaN leaves a cell empty
    label: str = ""
    colour: Colour = 0


@dataclass(frozen=True, eq=False)
class Whiskers(BaseLayer):
    """Intervals. An end that lies off the plot is drawn as an arrow."""

    x: Floats  # where each stands: on the y axis, if they are horizontal
    lower: Floats
    upper: Floats
    label: str = ""
    colour: Colour = 0
    horizontal: bool = False
    width: float | None = None
    caps: bool = True


@dataclass(frozen=True, eq=False)
class Boxes(BaseLayer):
    """Box plots. Outliers are a layer of points."""

    x: Floats
    lower: Floats  # the end of the whisker
    first_quartile: Floats
    median: Floats
    third_quartile: Floats
    upper: Floats
    label: str = ""
    colour: Colour = 0
    breadth: float = 0.6  # of a box, in the units of x
    width: float | None = None


@dataclass(frozen=True, eq=False)
class Violins(BaseLayer):
    """Mirrored densities. `y` and `half_breadths` have a row for each x."""

    x: Floats
    y: Floats
    half_breadths: Floats  # in the units of x
    label: str = ""
    colour: Colour = 0
    width: float | None = None


@dataclass(frozen=True, eq=False)
class Rule(BaseLayer):
    """A line across the whole plot at this value of an axis."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    colour: Colour = "muted"
    dash: Dash = "dashed"
    width: float | None = None
    movable: bool = False  # by dragging, as text and marked points always are
    setting: str = ""  # the key of a probability that a drag stores, in place of moving an annotation


@dataclass(frozen=True, eq=False)
class Text(BaseLayer):
    """An annotation of one or more lines. It is moved as far as it must be to stay within the plot."""

    text: str
    x: float
    y: float
    in_data: bool = False  # x and y are values on the axes, and not `Fractions`
    anchor: Fractions = (0.0, 1.0)  # the spot of the text's own box that lies at x and y
    label: str = ""
    colour: Colour = "ink"
    size: float | None = None


@dataclass(frozen=True, eq=False)
class Mark(BaseLayer):
    """A marked point, with its text beside it."""

    x: float
    y: float
    text: str = ""
    label: str = ""
    colour: Colour = "ink"
    symbol: Symbol = "diamond"
    size: float | None = None
    drop_lines: bool = False  # to both axes


@dataclass(frozen=True, eq=False)
class Brackets(BaseLayer):
    """Significance brackets, each with its text above it. One whose ends coincide is only its text."""

    left: Floats
    right: Floats
    y: Floats
    texts: tuple[str, ...]
    top: float  # that the y axis must reach, to leave room for the texts
    label: str = ""
    colour: Colour = "ink"
    size: float | None = None
    width: float | None = None


@dataclass(frozen=True, eq=False)
class AtRisk(BaseLayer):
    """A row of the numbers at risk, which stand under the ticks of a time axis."""

    exits: Floats  # each subject's time, ascending
    label: str = ""
    colour: Colour = 0

    def counts(self, times: Floats) -> Integers:
        return len(self.exits) - np.searchsorted(self.exits, times)


Layer = (
    AtRisk
    | Points
    | Line
    | Band
    | Bars
    | HeatMap
    | Whiskers
    | Boxes
    | Violins
    | Rule
    | Text
    | Mark
    | Brackets
)
