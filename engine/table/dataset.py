"""The data of a document: a table, with where it came from."""

from dataclasses import dataclass

from engine.table.table import Table


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    table: Table

    @staticmethod
    def from_table(name: str, table: Table) -> "Dataset":
        return Dataset(name, table)
