"""The controls above a page."""

from dataclasses import dataclass
from typing import Literal

from engine.models.spec import Model
from engine.table.table import Table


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
    step: float = 0.0  # for a probability: how far the Up and Down keys move it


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
