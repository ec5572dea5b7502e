"""A layout bound to the rows of a table. The matrix exists only a block at a time."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.tree import Node
from engine.models.design.block import Block, Coded
from engine.models.design.layout import ColumnGroup, ColumnLayout
from engine.models.design.splines import base_values
from engine.models.design.variables import Factor, Monomial, column_of
from engine.numerics.blocks import fill_blocks
from engine.numerics.scaling import ordinary_exponent
from engine.table.categories import codes_among
from engine.table.table import Table

# Up to here, multiplying a group's few dummies is quicker than counting by codes.
MOST_DUMMIES = 4
SMALL_CELLS = 30_000
# Iterative fits keep the blocks of a matrix up to this size, instead of building them in every pass.
KEPT_CELLS = 2_000_000


def _exponent(values: Floats) -> int:
    """A few rows are enough to show that a column is ordinary."""
    few = values[:: len(values) // 1024 | 1]
    return 0 if few.any() and not ordinary_exponent(few) else ordinary_exponent(values)


@dataclass(frozen=True, eq=False)
class Matrix:
    layout: ColumnLayout
    n_rows: int
    bases: Mapping[Node, Floats]
    codes: Mapping[Factor, Integers]
    exponents: Mapping[Node, int]  # of the powers of two that the bases have been divided by
    shifts: Mapping[Node, float] = field(default_factory=dict)
    _kept: dict[tuple[int, int], Block] = field(default_factory=dict, init=False)

    @staticmethod
    def of(layout: ColumnLayout, table: Table, exponents: Mapping[Node, int] | None = None) -> "Matrix":
        nodes = dict.fromkeys(base for group in layout.groups for base, _ in group.monomial)
        bases = {node: base_values(node, table) for node in nodes}
        if exponents is None:
            exponents = {node: power for node, values in bases.items() if (power := _exponent(values))}
        bases |= {node: np.ldexp(bases[node], -power) for node, power in exponents.items()}
        codes = {f: codes_among(column_of(f.source, table), f.levels) for f in layout.factors}
        return Matrix(layout, table.n_rows, bases, codes, exponents)

    @property
    def column_exponents(self) -> Integers:
        monomials = (column.monomial for column in self.layout.regressors)
        return np.array([sum(self.exponents.get(base, 0) * power for base, power in m) for m in monomials])

    @property
    def width(self) -> int:
        return len(self.layout.regressors)

    @property
    def small(self) -> bool:
        return self.n_rows * self.width <= SMALL_CELLS

    @cached_property
    def row_size(self) -> int:
        """How many numbers a block holds for each row."""
        return sum(1 if self._is_coded(group) else len(group.columns) for group in self.layout.groups)

    def take(self, rows: Integers) -> "Matrix":
        bases = {node: values[rows] for node, values in self.bases.items()}
        codes = {factor: values[rows] for factor, values in self.codes.items()}
        return replace(self, n_rows=len(rows), bases=bases, codes=codes)

    def block(self, rows: slice) -> Block:
        if self.n_rows * len(self.layout.groups) > KEPT_CELLS:
            return self._build(rows)
        key = (rows.start, rows.stop)
        if key not in self._kept:
            self._kept[key] = self._build(rows)
        return self._kept[key]

    def drop_blocks(self) -> None:
        self._kept.clear()

    def times(self, coefficients: Floats) -> Floats:
        return fill_blocks(lambda rows: self.block(rows).times(coefficients), self.n_rows, self.row_size)

    def _is_coded(self, group: ColumnGroup) -> bool:
        return len(group.columns) > MOST_DUMMIES and not self.small

    @cached_property
    def _dense_columns(self) -> Integers:
        groups = self.layout.groups
        return np.array(
            sorted(c for group in groups if not self._is_coded(group) for c in group.columns), np.intp
        )

    @cached_property
    def _plan(self) -> tuple[list[tuple[int, Floats, float]], list[ColumnGroup]]:
        """The columns that are one variable, each with its place, values and shift; and the other groups.

        Hundreds of them would take longer to look up for each block than to copy.
        """
        plain, others = [], []
        for group in self.layout.groups:
            if group.factors or [power for _, power in group.monomial] != [1]:
                others.append(group)
                continue
            ((base, _),) = group.monomial
            place = int(self._dense_columns.searchsorted(group.columns[0]))
            plain.append((place, self.bases[base], self.shifts.get(base, 0.0)))
        return plain, others

    def _build(self, rows: slice) -> Block:
        (plain, others), size = self._plan, rows.stop - rows.start
        dense, coded = np.empty((len(self._dense_columns), size)), []
        for place, variable, shift in plain:
            np.subtract(variable[rows], shift, dense[place])
        for group in others:
            if not group.factors:
                self._multiply(
                    group.monomial, rows, dense[self._dense_columns.searchsorted(group.columns[0])]
                )
                continue
            slots = group.slots[tuple(self.codes[factor][rows] for factor in group.factors)]
            values = self._multiply(group.monomial, rows, np.empty(size)) if group.monomial else None
            if self._is_coded(group):
                coded.append(Coded(group.columns, slots, values))
                continue
            for slot, place in enumerate(self._dense_columns.searchsorted(group.columns)):
                np.multiply(slots == slot, 1.0 if values is None else values, out=dense[place])
        return Block(dense, self._dense_columns, tuple(coded), self.width)

    def _multiply(self, monomial: Monomial, rows: slice, out: Floats) -> Floats:
        if not monomial:
            out.fill(1.0)
        # Sets have no fixed order, and three factors round differently in another one.
        for index, (base, power) in enumerate(sorted(monomial, key=repr) if len(monomial) > 2 else monomial):
            factor = np.subtract(self.bases[base][rows], self.shifts.get(base, 0.0), None if index else out)
            if power > 1:
                factor **= power
            if index:
                out *= factor
        return out
