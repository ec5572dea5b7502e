"""The groups of a random term: the combinations of its columns' values that occur."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.arrays import Floats, Integers
from engine.table.table import Column, Table


@dataclass(frozen=True, eq=False)
class Groups:
    columns: tuple[str, ...]
    labels: tuple[tuple[str, ...], ...]  # of each group, in each column
    codes: Integers  # of each row; -1 where a column has a gap

    @staticmethod
    def of(table: Table, columns: tuple[str, ...]) -> "Groups":
        """A grouping column is a category, whatever it holds."""
        parts = [table[name] for name in columns]
        codes = _codes(parts[0])
        for part in map(_codes, parts[1:]):
            cells = np.where((codes < 0) | (part < 0), np.nan, codes * (part.max(initial=0) + 1) + part)
            codes = _codes(Column("", "number", cells))
        examples = np.zeros(codes.max(initial=-1) + 2, np.intp)  # the last place takes the gaps
        examples[codes] = np.arange(len(codes))
        spelled = (map(cache(part.spell), part.values[examples[:-1]].tolist()) for part in parts)
        return Groups(columns, tuple(zip(*spelled, strict=True)), codes.astype(np.int32))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def name(self) -> str:
        return ":".join(self.columns)

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(map(":".join, self.labels))

    def places(self, table: Table) -> Integers:
        """The group of each row of another table; -1 for a new group, a gap or an absent column."""
        if not set(self.columns) <= set(table.names):
            return np.full(table.n_rows, -1)
        theirs, known = Groups.of(table, self.columns), {label: i for i, label in enumerate(self.labels)}
        return np.array([*(known.get(label, -1) for label in theirs.labels), -1])[theirs.codes]

    def same_as(self, other: "Groups") -> bool:
        """Whether both divide the same rows alike, under whatever names."""
        return len(self) == len(other) and self.hold_constant(other.codes)

    def hold_constant(self, values: Floats | Integers) -> bool:
        """Whether the rows of each group all have one value."""
        examples = np.empty(len(self), values.dtype)
        examples[self.codes] = values
        return np.array_equal(examples[self.codes], values)


def _codes(column: Column) -> Integers:
    """Each row's rank among the distinct values; -1 for a gap."""
    if column.n_missing:
        codes = np.full(len(column.values), -1)
        codes[~column.missing] = _codes(column.take(np.flatnonzero(~column.missing)))
        return codes
    values = column.values
    if len(values) and values.min() >= 0 and values.max() < 4 * len(values):
        whole = values.astype(np.intp)
        if (whole == values).all():  # counting is quicker than sorting
            return (np.cumsum(np.bincount(whole) > 0) - 1)[whole]
    return np.unique(values, return_inverse=True)[1]
