"""The immutable table that every model reads.

Code addresses rows by position, from 0. People see the row number, which is the position plus 1.
"""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.arrays import Floats, Integers, Mask
from engine.problems import Refusal
from engine.table.censoring import SIGNS, Censored
from engine.table.quantities import in_numeric_order
from engine.wording import no_such_column

if TYPE_CHECKING:
    import pandas as pd

Kind = Literal["number", "category", "date"]
MAX_LEVELS = 5_000  # of a category in a model
MILLISECONDS_PER_DAY = 86_400_000
_SIGNS_FIRST = {ord(sign): place for place, sign in enumerate(" _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$", 1)}


def default_name(place: int) -> str:
    """For a column without a heading, by its place from 1."""
    return f"Column {place}"


def is_default_name(name: str) -> bool:
    place = name.rpartition(" ")[2]
    return place.isdecimal() and len(place) < 10 and name == default_name(int(place))


def level_order(label: str) -> tuple[str, str]:
    """Sort as R does: signs before digits before letters, and only then by accent and case."""
    letters = label if label.isascii() else unicodedata.normalize("NFKD", label)
    return letters.casefold().translate(_SIGNS_FIRST), label.swapcase()


def sorted_levels(labels: Iterable[str]) -> list[str]:
    """The default order: by the numbers in the labels, and otherwise as text."""
    levels = sorted(set(labels), key=level_order)
    return in_numeric_order(levels) if len(levels) <= MAX_LEVELS else levels


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers and dates (days since 1970) are float64, NaN where missing, and never infinite.

    A category holds int32 indexes into `levels`, -1 where missing. A censored number is NaN too, and counts
    as missing, so that whatever does not read `censored` leaves it out.
    """

    name: str
    kind: Kind
    values: NDArray[Any]
    levels: tuple[str, ...] = ()
    label: str = ""  # a longer description, as SPSS, Stata and SAS give their variables
    censored: Censored | None = None  # never empty

    @staticmethod
    def of_numbers(name: str, values: ArrayLike, kind: Kind = "number") -> Column:
        numbers = np.ascontiguousarray(values, dtype=float)
        finite = np.isfinite(numbers)
        n_missing = finite.size - int(np.count_nonzero(finite))
        infinite = n_missing and np.isinf(numbers).any()
        column = Column(name, kind, np.where(finite, numbers, np.nan) if infinite else numbers)
        vars(column)["n_missing"] = n_missing  # known already, which spares the first fit a pass
        return column

    @staticmethod
    def of_codes(name: str, codes: NDArray[Any], labels: Sequence[str]) -> Column:
        """A category from indexes into labels, which may repeat and come in any order."""
        levels = sorted_levels(labels)
        place = {level: index for index, level in enumerate(levels)}
        recode = np.array([*(place[label] for label in labels), -1], dtype=np.int32)
        return Column(name, "category", recode[codes], tuple(levels))

    @staticmethod
    def joined(name: str, parts: Sequence[Column]) -> Column:
        """Columns of numbers, or of dates, under one another."""
        starts = np.cumsum([0, *(len(part.values) for part in parts)]).tolist()
        censored = Censored.joined(zip((part.censored for part in parts), starts, strict=False))
        return Column(name, parts[0].kind, np.concatenate([part.values for part in parts]), censored=censored)

    @cached_property
    def missing(self) -> Mask:
        return self.values < 0 if self.kind == "category" else np.isnan(self.values)

    def level_sizes(self) -> Integers:
        """Of a category, the rows that have each level."""
        return np.bincount(self.values + 1, minlength=len(self.levels) + 1)[1:]

    @cached_property
    def n_missing(self) -> int:
        if self.kind != "category" and not np.isnan(self.values.max(initial=0)):
            return 0  # the usual case, without keeping a mask
        return int(np.count_nonzero(self.missing))

    @property
    def n_censored(self) -> int:
        return len(self.censored or ())

    @property
    def empty(self) -> Mask:
        """The cells that are missing and not censored."""
        return np.isnan(self.at_limits()) if self.censored else self.missing

    @property
    def n_empty(self) -> int:
        return self.n_missing - self.n_censored

    def at_limits(self) -> NDArray[Any]:
        """The values, with each censored one at its limit."""
        if not self.censored:
            return self.values
        values = self.values.copy()
        values[self.censored.rows] = self.censored.limits
        return values

    def blank(self, n_rows: int) -> Column:
        """A column like this one, of empty cells."""
        values = np.full(n_rows, -1 if self.kind == "category" else np.nan, self.values.dtype)
        return replace(self, values=values, censored=None)

    def bounds(self) -> tuple[Floats, Floats]:
        """Of each number: equal where it is known, one infinite where censored, and NaN where missing."""
        if not (cells := self.censored):
            return self.values, self.values
        lower, upper = self.values.copy(), self.values.copy()
        lower[cells.rows] = np.where(cells.above, cells.limits, -np.inf)
        upper[cells.rows] = np.where(cells.above, np.inf, cells.limits)
        return lower, upper

    def take(self, rows: Integers | slice) -> Column:
        censored = self.censored and self.censored.take(rows, len(self.values))
        return replace(self, values=self.values[rows], censored=censored)

    def text(self, row: int) -> str:
        """One cell in full, as it would be typed; empty where missing."""
        if self.censored and (cell := self.censored.at(row)):
            return cell[0] + self.spell(cell[1])
        return self.spell(self.values[row])

    def texts(self) -> list[str]:
        """Every cell, as `text` gives it."""
        texts = list(map(self.spell, self.at_limits().tolist()))
        if self.censored:
            for row, sign in zip(self.censored.rows.tolist(), self.censored.signs.tolist(), strict=True):
                texts[row] = SIGNS[sign] + texts[row]
        return texts

    def distinct(self) -> tuple[Column, Integers]:
        """Each different cell once, ascending with the empty one last; and each row's place there."""
        values, codes = np.unique(self.at_limits(), return_inverse=True)
        if not (cells := self.censored):
            return replace(self, values=values), codes
        keys = codes * (2 * len(SIGNS) + 1)  # <5 goes before 5, and >5 after it
        keys[cells.rows] += np.where(cells.above, len(SIGNS) - cells.signs, cells.signs - len(SIGNS))
        _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        return self.take(firsts), codes

    def spell(self, value: float) -> str:
        """One of this column's values as text."""
        if self.kind == "category":
            return self.levels[int(value)] if value >= 0 else ""
        if math.isnan(value):
            return ""
        if self.kind == "date" and np.isfinite(value):  # an exported limit may be open
            moment = np.datetime64(round(value * MILLISECONDS_PER_DAY), "ms")
            return str(moment).removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")
        return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    n_rows: int

    @staticmethod
    def of(columns: Iterable[Column]) -> Table:
        columns = tuple(columns)
        return Table(columns, len(columns[0].values) if columns else 0)

    @staticmethod
    def from_frame(frame: pd.DataFrame) -> Table:
        from engine.table.frames import table_from_frame  # pandas is slow to import

        return table_from_frame(frame)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._by_name)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> Column:
        if name not in self._by_name:
            raise Refusal(no_such_column(name, self.names))
        return self._by_name[name]

    def unused_name(self, stem: str) -> str:
        """The stem itself, or else stem_2, stem_3 and so on."""
        names = (f"{stem}_{number}" if number > 1 else stem for number in range(1, len(self.columns) + 2))
        return next(name for name in names if name not in self)

    def select(self, names: Iterable[str]) -> Table:
        return Table(tuple(self[name] for name in dict.fromkeys(names)), self.n_rows)

    def take(self, rows: Integers | slice) -> Table:
        n_rows = len(range(self.n_rows)[rows]) if isinstance(rows, slice) else len(rows)
        return Table(tuple(column.take(rows) for column in self.columns), n_rows)

    def with_column(self, column: Column) -> Table:
        """Replace the column of that name, or add it at the end."""
        return Table(tuple({**self._by_name, column.name: column}.values()), self.n_rows)
