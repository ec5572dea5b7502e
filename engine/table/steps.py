"""The changes that a user can make to a table. They are kept, to be made again on a reloaded file."""

from dataclasses import dataclass, field
from typing import ClassVar, get_args

from engine.table.plates.wells import CONCENTRATION, ROLE, SAMPLE, Well
from engine.table.table import Kind


@dataclass(frozen=True)
class SetCells:
    """Typed or pasted cells of one column. Rows past the end are added."""

    step: ClassVar[str] = "set-cells"
    column: str
    rows: tuple[int, ...]
    texts: tuple[str, ...]


@dataclass(frozen=True)
class AddColumn:
    """An empty column; or, with an expression, one that follows the columns it is computed from.

    An expression for a column that is already computed replaces the old one.
    """

    step: ClassVar[str] = "add-column"
    column: str
    expression: str = ""


@dataclass(frozen=True)
class RemoveColumn:
    step: ClassVar[str] = "remove-column"
    column: str


@dataclass(frozen=True)
class RenameColumn:
    step: ClassVar[str] = "rename-column"
    column: str
    name: str


@dataclass(frozen=True)
class SetKind:
    step: ClassVar[str] = "set-kind"
    column: str
    kind: Kind
    unit: str = ""  # of the numbers that labels such as "500 nM" become


@dataclass(frozen=True)
class Relabel:
    """Rename labels of a category. Those that get the same name become one level."""

    step: ClassVar[str] = "relabel"
    column: str
    labels: tuple[tuple[str, str], ...]  # (old, new)

    def new_label(self, old: str) -> str:
        return dict(self.labels).get(old, old)


@dataclass(frozen=True)
class Stack:
    """Put columns under one another, with a category that says which each value came from.

    Names such as WT_1, WT_2 and KO_1 give two categories, unless `replicate_name` is empty.
    """

    step: ClassVar[str] = "stack"
    columns: tuple[str, ...]
    value_name: str = "value"
    group_name: str = "group"
    replicate_name: str = "replicate"
    grouped: bool = field(default=False, kw_only=True)  # WT_1 and WT_2 alone give two categories too
    # Where each row is a subject, the column that names it. If there is no such column, it numbers the rows.
    subject_name: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class MapPlate:
    """Say what each well holds, in three new columns. Every plate of the table gets the same map."""

    step: ClassVar[str] = "map-plate"
    column: str  # that names the wells
    wells: tuple[Well, ...]
    role_name: str = ROLE
    sample_name: str = SAMPLE
    concentration_name: str = CONCENTRATION


@dataclass(frozen=True)
class OrderLevels:
    """Levels that are not listed go last."""

    step: ClassVar[str] = "order-levels"
    column: str
    levels: tuple[str, ...]


@dataclass(frozen=True)
class Average:
    """One row for each combination of the columns `by`, from the rows that meet the condition."""

    step: ClassVar[str] = "average"
    column: str
    by: tuple[str, ...]
    condition: str = ""


@dataclass(frozen=True)
class LeaveOut:
    """The rows that were excluded when the next step made other rows of them. It belongs to one file."""

    step: ClassVar[str] = "leave-out"
    rows: tuple[int, ...]


Step = (
    SetCells
    | AddColumn
    | RemoveColumn
    | RenameColumn
    | SetKind
    | Relabel
    | Stack
    | MapPlate
    | OrderLevels
    | Average
    | LeaveOut
)
STEPS: dict[str, type[Step]] = {kind.step: kind for kind in get_args(Step)}
