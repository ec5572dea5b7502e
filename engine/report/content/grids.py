"""Tables and named statistics."""

from dataclasses import dataclass, field
from heapq import nlargest
from itertools import groupby
from typing import Literal

from engine.arrays import Floats
from engine.lazy import lazy
from engine.wording import ABSENT, apart_from, number, p_phrase, p_value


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

    @property
    def brief(self) -> str:
        """An estimate without its interval."""
        return self.text.partition(" (")[0]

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
    brief: str = ""  # for the estimates alone, if a narrow window may leave their intervals to tooltips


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

    @lazy
    def longest(self) -> list[list[Cell]]:
        """The few cells of each column that decide its width, in full and in brief."""

        def of_column(index: int) -> list[Cell]:
            cells = [row[index] for row in self.rows]
            found = nlargest(3, cells, key=lambda cell: len(cell.text) + (cell.role == "member"))
            return found + nlargest(
                3 * bool(self.headings[index].brief), cells, key=lambda cell: len(cell.brief)
            )

        return [of_column(index) for index in range(len(self.headings))]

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
