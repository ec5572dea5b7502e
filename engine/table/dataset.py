"""The data of a document: a table, with where it came from and what was done to it since."""

from __future__ import annotations

from dataclasses import dataclass

from engine.arrays import Integers
from engine.table.source import Note, Source
from engine.table.steps import Step
from engine.table.table import Table


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    table: Table  # what the models read: `imported` after `steps`
    imported: Table
    source: Source | None = None  # None for a table that was typed or simulated
    notes: tuple[Note, ...] = ()
    steps: tuple[Step, ...] = ()
    computed: tuple[tuple[str, str], ...] = ()  # (column, expression), each after those that it reads
    other_sheets: tuple[SheetLeft, ...] = ()

    @staticmethod
    def from_table(name: str, table: Table) -> Dataset:
        return Dataset(name, table, table)


@dataclass(frozen=True, eq=False)
class SheetLeft:
    """Another sheet of the same workbook, as the user left it."""

    data: Dataset  # which has no other sheets of its own
    excluded: Integers
    row_filter: str
    model: str  # the name of the one that was shown

    @property
    def name(self) -> str | None:
        return self.data.source.sheet if self.data.source else None
