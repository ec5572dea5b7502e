"""The vocabulary of a page. All text in it but `Markup` is plain text, and must be drawn as such.

Every block and layer has an id that never changes, so that settings can name it and no code reads a title.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, get_args

from engine.arrays import Floats, Integers
from engine.models.spec import Model
from engine.problems import Notice, Remedy
from engine.table.table import Kind, Table
from engine.wording import ABSENT, apart_from, number, p_phrase, p_value

# Titles by id. A tab's main view has the tab's id, and its others add to that, as in "compare.groups".
TABS = {
    "fit": "Fit",
    "summary": "Summary",
    "leverage": "Leverage",
    "residuals": "Residuals",
    "compare": "Compare",
    "predict": "Predict",
}
# The views of the table itself, which stand beside its cells and need no fit.
OVERVIEWS = {
    "data.descriptives": "Descriptives",
    "data.correlations": "Correlations",
    "data.scatter": "Scatter matrix",
    "data.missing": "Missing values",
}


def tab_of(view: str) -> str:
    tab = view.partition(".")[0]
    return view if view in OVERVIEWS else tab if tab in TABS else "fit"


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
]
DASHES: tuple[Dash, ...] = get_args(Dash)
SYMBOLS: tuple[Symbol, ...] = get_args(Symbol)
Fractions = tuple[float, float]  # of the plot's width and height, from its lower left corner


def default_symbol(colour: Colour) -> Symbol:
    """Twelve series differ in both colour and symbol, and later ones pair them anew."""
    if isinstance(colour, str):
        return "circle"
    return SYMBOLS[(colour + colour // len(SYMBOLS)) % len(SYMBOLS)]


@dataclass(frozen=True, eq=False)
class BaseLayer:
    """No two layers of a figure have the same id and series.

    Sizes and widths are in points, and None leaves them to the painter. Labels may be `Markup`.
    """

    id: str  # what it shows, such as "rows", "fit" or "confidence"
    series: str = field(default="", kw_only=True)  # the group that it shows that of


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


@dataclass(frozen=True, eq=False)
class Line(BaseLayer):
    x: Floats
    y: Floats  # NaN breaks the line
    label: str = ""
    colour: Colour = 0
    dash: Dash | None = None  # None is solid, but in black and white it follows the colour
    width: float | None = None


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
    heights: Floats
    label: str = ""
    colour: Colour = 0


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


Layer = Points | Line | Band | Bars | HeatMap | Whiskers | Boxes | Violins | Rule | Text | Mark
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


@dataclass(frozen=True)
class CellSource:
    """The numbers in a cell's text, so that they can be written anew to other digits."""

    pattern: str  # has {} for each number, and {p} or {p_phrase} for the p-value
    numbers: tuple[float, ...] = ()
    digits: int = 4  # significant ones, unless the user chooses
    p: float = float("nan")
    null: float = 0.0  # the value of no effect, to which no other is rounded


@dataclass(frozen=True)
class Cell:
    text: str
    value: float | None = None  # the number at full precision; a cell with one is right-aligned
    tooltip: str = ""
    # Of a row's first cell: "group" names the rows below it, each of which is a "member" and is indented.
    role: Literal["", "group", "member"] = ""
    source: CellSource | None = field(default=None, compare=False)  # None for what keeps its text

    @staticmethod
    def of(value: float | None, digits: int = 4, tooltip: str = "") -> "Cell":
        if isinstance(value, int):
            return Cell(f"{value:,}", value, tooltip)
        value = float("nan") if value is None else float(value)
        return Cell(number(value, digits), value, tooltip, source=CellSource("{}", (value,), digits))

    @staticmethod
    def of_p(value: float | None) -> "Cell":
        value = float("nan") if value is None else float(value)
        return Cell(p_value(value), value, source=CellSource("{p}", p=value))

    @staticmethod
    def of_interval(numbers: Floats, digits: int, null: float, tooltip: str = "") -> "Cell":
        """An estimate and its two limits."""
        source = CellSource("{} ({} to {})", tuple(numbers.tolist()), digits, null=null)
        text = source.pattern.format(*apart_from(null, source.numbers, digits))
        return Cell(text, source.numbers[0], tooltip, source=source)

    @staticmethod
    def of_test(statistic: float, p: float) -> "Cell":
        source = CellSource("{} ({p_phrase})", (statistic,), p=p)
        return Cell(source.pattern.format(number(statistic), p_phrase=p_phrase(p)), statistic, source=source)

    @staticmethod
    def absent(reason: str) -> "Cell":
        return Cell(ABSENT, float("nan"), reason)


@dataclass(frozen=True)
class Heading:
    text: str
    tooltip: str = ""
    spanner: str = ""  # a heading above this one, which spans the neighbours that have the same


@dataclass(frozen=True)
class Browsing:
    """A click on a heading or a row of a table stores a setting, and the page is made anew."""

    sort_key: str
    orders: tuple[str, ...]  # what a click on each heading stores
    sorted_by: int
    descending: bool
    row_key: str = ""  # for a row's first text, which a second click clears; empty if none can be chosen
    chosen: int | None = None


@dataclass(frozen=True)
class Grid:
    id: str
    title: str
    headings: tuple[Heading, ...]
    rows: tuple[tuple[Cell, ...], ...]
    caption: str = ""  # the note under the table
    foot: int = 0  # how many of the last rows are statistics of the whole, set off from the body
    browsing: Browsing | None = None

    @property
    def spanners(self) -> list[tuple[str, int]]:
        """The upper row of headings, each with how many columns it spans. Empty if there is no such row."""
        texts = [heading.spanner for heading in self.headings]
        return [(text, len(list(run))) for text, run in groupby(texts)] if any(texts) else []


@dataclass(frozen=True)
class Fact:
    label: str
    cell: Cell
    tooltip: str


@dataclass(frozen=True)
class Facts:
    """Named statistics. With no title they run along one line; with one they are a two-column table."""

    id: str
    title: str
    facts: tuple[Fact, ...]


@dataclass(frozen=True)
class Paragraph:
    id: str
    text: str
    headline: bool = False


@dataclass(frozen=True)
class Card:
    """One choice in a gallery: a sketch, a few words, and what a click on it does."""

    figure: Figure
    text: str
    remedy: Remedy


@dataclass(frozen=True)
class Gallery:
    id: str
    cards: tuple[Card, ...]


# Neighbouring figures share the space side by side, as do neighbouring titled facts.
Block = Figure | Grid | Facts | Paragraph | Gallery


@dataclass(frozen=True)
class Choice:
    key: str
    label: str
    value: str
    options: tuple[tuple[str, str], ...]  # (value, what is shown)
    tooltip: str = ""


@dataclass(frozen=True)
class Toggle:
    key: str
    label: str
    value: bool
    tooltip: str = ""


@dataclass(frozen=True)
class Entry:
    """A short text or number that the user types."""

    key: str
    label: str
    value: str
    placeholder: str = ""
    tooltip: str = ""


@dataclass(frozen=True)
class ColumnChoice:
    """Columns to tick. Each tick is a setting of its own, under the `column_key` of this key."""

    key: str
    label: str
    names: tuple[str, ...]
    ticked: tuple[str, ...]
    tooltip: str = ""


@dataclass(frozen=True, eq=False)
class NewRows:
    """A small table that the user types, pastes or loads."""

    label: str
    table: Table
    field: Literal["new_rows", "unknowns"] = "new_rows"  # of the analysis, where it is kept
    needed: tuple[str, ...] = ()  # the columns that a loaded file should have, if not all


@dataclass(frozen=True, eq=False)
class OpenTable:
    """A button that opens a table of results as the data of a new project."""

    key: str
    label: str
    name: str  # of the data
    table: Table
    model: Model  # the first to be fitted to them
    tooltip: str = ""


# A change to a control stores its value under its key in the model's settings, and the page is made anew.
Control = Choice | Toggle | Entry | ColumnChoice | OpenTable | NewRows


@dataclass(frozen=True)
class Page:
    blocks: tuple[Block, ...]
    controls: tuple[Control, ...] = ()
    notices: tuple[Notice, ...] = ()
    pending: str = ""  # what slow work is still to come, such as "Profiling the likelihood"


@dataclass(frozen=True)
class EstimateText:
    parameter: str
    group: str  # or level, if the parameter has a value for each
    text: str  # such as "EC50[A] = 1.25 (SE 0.11)"


@dataclass(frozen=True)
class FitText:
    """What annotations may quote of the fit."""

    equation: str = ""
    estimates: tuple[EstimateText, ...] = ()


@dataclass(frozen=True)
class RenderedView:
    """A page of the current model, with the views that the model offers."""

    view: str  # the one asked for or, where that does not apply, the first of its tab
    views: Mapping[str, str]  # titles by id
    page: Page
    rows_summary: str  # such as "48 rows used, 2 excluded"
    fit_text: FitText = FitText()


@dataclass(frozen=True)
class ModelRank:
    """A model's line in the list of models."""

    name: str
    text: str  # such as "AICc -1.7"
    best: bool  # the lowest AICc among the models that can be compared with it
    tooltip: str


@dataclass(frozen=True)
class PrintSize:
    width: float  # millimetres
    height: float
    font_points: float


@dataclass(frozen=True)
class Section:
    heading: str
    page: Page
    model: str = ""  # in a report of several models, the one under whose heading it stands
    sizes: Mapping[str, PrintSize] = field(default_factory=dict)  # that the user chose, by the figures' ids
    composites: tuple[Composite, ...] = ()

    @property
    def level(self) -> int:
        return 2 if self.model else 1


@dataclass(frozen=True)
class SectionChoice:
    """A section that a report can have."""

    id: str
    title: str
    default: bool


@dataclass(frozen=True)
class Report:
    title: str
    sections: tuple[Section, ...]
    date: str
    notes: str = ""
