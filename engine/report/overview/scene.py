"""What a page about the table is given: the rows that are kept, and the user's columns and groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Integers
from engine.document import Document
from engine.document.settings import GROUP_KEY, column_key
from engine.models.variables import informative
from engine.problems import Notice
from engine.progress import checkpoint
from engine.report.content import Cell, CellSource, Choice, ColumnChoice, Page, Paragraph
from engine.report.scene import Settings
from engine.table.roles import sampled_values
from engine.table.table import Column
from engine.wording import count, listing, number, quoted

MOST_GROUPS = 20
MOST_POINTS = 1_000_000  # in a figure


@dataclass(frozen=True, eq=False)
class Group:
    label: str
    members: Integers  # positions among the kept rows


@dataclass(frozen=True, eq=False)
class Chosen:
    """The columns to show, with their control, and a notice if more were ticked."""

    columns: list[Column]
    control: ColumnChoice
    notices: tuple[Notice, ...]

    @property
    def without_censored(self) -> tuple[Notice, ...]:
        """The notices of a page that leaves censored cells out."""
        names = listing([quoted(each.name) for each in self.columns if each.censored])
        text = (
            f"The censored cells of {names} are left out here, which narrows the range and weakens relations."
        )
        return self.notices + (Notice("censored-dropped", text),) * any(
            each.censored for each in self.columns
        )

    def too_few(self, text: str) -> Page:
        return Page((Paragraph("problem", text),), (self.control,) * bool(self.control.names))


class TableScene(Settings):
    def __init__(self, document: Document, view: str) -> None:
        super().__init__(document.analysis.settings)
        self.document, self.view, self.table = document, view, document.table
        self.level = document.analysis.model.level
        keep = document.kept_rows()
        self.rows = np.arange(self.table.n_rows) if keep is None else np.flatnonzero(keep)

    def kept(self, column: Column) -> Column:
        checkpoint()
        return column if len(self.rows) == self.table.n_rows else column.take(self.rows)

    def measurements(self) -> list[Column]:
        """Not IDs, row numbers, constant or empty columns, nor text that is different in most rows."""
        return [
            column
            for column in informative(self.table)
            if len(column.levels) <= max(MOST_GROUPS, self.table.n_rows / 2)
        ]

    def choose(self, offered: Sequence[Column], usual: Sequence[Column], most: int) -> Chosen:
        """The usual columns, with those that the user ticked and without those that they unticked."""
        ticked = [each for each in offered if self.flag(column_key(self.view, each.name), each in usual)]
        names, shown = (tuple(each.name for each in columns) for columns in (offered, ticked))
        text = f"This page has room for {most} columns, and shows the first {most} of those that are ticked."
        notices = (Notice("too-many-columns", text),) * (len(ticked) > most)
        return Chosen(ticked[:most], ColumnChoice(self.view, "Columns", names, shown), notices)

    def grouping(self, label: str) -> tuple[tuple[Choice, ...], Column | None]:
        """The control, if any column makes a few groups, and the chosen column."""
        names = [(column.name, column.name) for column in self.table.columns if _makes_groups(column)]
        choice = self.choice(GROUP_KEY, label, [("", "None"), *names])
        return (choice,) * bool(names), self.table[choice.value] if choice.value else None

    def groups(self, column: Column) -> list[Group]:
        """Those that have rows. Rows without a value are the last."""
        column = self.kept(column)
        distinct, codes = column.distinct()
        masks = [(label, codes == code) for code, label in enumerate(distinct.texts()) if label]
        return [
            Group(label, np.flatnonzero(mask))
            for label, mask in (*masks, ("(missing)", column.empty))
            if mask.any()
        ]

    def rows_summary(self) -> str:
        n_excluded = len(self.document.excluded)
        left_out = {"excluded": n_excluded, "filtered out": self.table.n_rows - len(self.rows) - n_excluded}
        used = f"{count(len(self.rows), 'row')} used"
        return ", ".join([used, *(f"{n:,} {why}" for why, n in left_out.items() if n)])

    def caption(self, *sentences: str) -> str:
        """It says so if rows are left out, since an exported table or figure goes without the window."""
        left_out = f"{self.rows_summary()}." * (len(self.rows) < self.table.n_rows)
        return " ".join(filter(None, (*sentences, left_out)))


def share(part: int, whole: int) -> Cell:
    if not whole:
        return Cell.absent("There are no values.")
    value = 100 * part / whole
    digits = 3 if not 99.9 < value < 100 else len(str(whole)) + 1  # nearly all is not rounded to all
    return Cell(f"{number(value, digits)}%", value, source=CellSource("{}%", (value,), digits))


def _makes_groups(column: Column) -> bool:
    checkpoint()
    if column.kind == "category":
        return 2 <= len(column.levels) <= MOST_GROUPS
    sample = sampled_values(column)
    if not 2 <= len(np.unique(sample)) <= min(MOST_GROUPS, len(sample) / 2):
        return False
    return len(np.unique(column.values[~column.missing])) <= MOST_GROUPS
