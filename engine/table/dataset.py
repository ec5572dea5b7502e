"""The data of a document: a table, with where it came from and what was done to it since."""

from __future__ import annotations

from dataclasses import dataclass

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

    @staticmethod
    def from_table(name: str, table: Table) -> Dataset:
        return Dataset(name, table, table)
