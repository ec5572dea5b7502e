"""The names of wells, of their roles, and of the columns of a table with one row for each well."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from engine.table.table import Column, Table

PLATE, WELL, ROW, COLUMN, READING = "plate", "well", "row", "column", "reading"  # made by the importer
ROLE, SAMPLE, CONCENTRATION = "role", "sample", "concentration"  # made by the map

Role = Literal["sample", "standard", "blank", "positive control", "negative control"]
ROLES: tuple[Role, ...] = get_args(Role)
BLANK: Role = "blank"
POSITIVE_CONTROL: Role = "positive control"
NEGATIVE_CONTROL: Role = "negative control"

LETTERS = "ABCDEFGHIJKLMNOP"
Position = tuple[int, int]  # row and column, from 0
SHAPES = ((8, 12), (16, 24))
_WELL = re.compile(r"([A-Pa-p])0?([1-9]|1[0-9]|2[0-4])")


@dataclass(frozen=True)
class Well:
    """What one well holds."""

    name: str  # such as "A01"
    role: Role
    sample: str = ""
    concentration: float | None = None


def well_name(position: Position) -> str:
    return f"{LETTERS[position[0]]}{position[1] + 1:02}"


def position_of(name: str) -> Position | None:
    found = _WELL.fullmatch(name)
    return (LETTERS.index(found[1].upper()), int(found[2]) - 1) if found else None


def shape_holding(positions: list[Position]) -> tuple[int, int]:
    """The smallest plate that has all these wells."""
    return next(
        shape for shape in SHAPES if all(row < shape[0] and column < shape[1] for row, column in positions)
    )


def well_column(table: Table) -> Column | None:
    """Labels such as A1 may be any codes, so they need the word "well" above them, or a whole plate."""
    for column in table.columns:
        n_levels = len(column.levels)
        likely = n_levels in (96, 384) or (n_levels > 0 and WELL in column.name.casefold())
        if likely and all(map(position_of, column.levels)):
            return column
    return None
