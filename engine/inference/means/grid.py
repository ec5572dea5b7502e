"""The reference grid: the predictor at each combination of levels, averaged over the other categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.tree import Name, names_in
from engine.lazy import lazy
from engine.models.fitted import Fit, mean_of
from engine.numerics.scaling import standard_deviation
from engine.problems import Refusal
from engine.table.categories import as_category
from engine.table.table import Column, Table
from engine.wording import count, listing, quoted

MOST_MEANS = 1_000
MOST_GRID_NUMBERS = 20_000_000  # its rows times the parameters


def categories_of(fit: Fit) -> set[str]:
    """The columns that the model uses as categories."""
    names = {column.name for column in fit.sample.table.columns if column.kind == "category"}
    for layout in [each.layout for each in fit.blocks] + ([fit.design.layout] if fit.design else []):
        names |= {f.source.name for f in layout.factors if isinstance(f.source, Name)}
    return names | set(fit.model.group_columns)


@dataclass(frozen=True, eq=False)
class Levels:
    """A predictor taken as a category."""

    name: str
    labels: tuple[str, ...]
    codes: Integers  # of the rows used
    values: Column  # a row for each level, of the kind that the table has

    @staticmethod
    def of(column: Column) -> "Levels":
        category = as_category(column)
        rows = np.zeros(len(category.levels), np.intp)
        rows[category.values] = np.arange(len(category.values))
        return Levels(column.name, category.levels, category.values, column.take(rows))


def nudged(table: Table, name: str, sample: Table) -> tuple[Table, Table, Floats]:
    """The table with this column a little higher and a little lower, and the step of a central difference."""
    column, known = table[name], sample[name].values
    size = standard_deviation(known) or 1.0
    step = 1e-4 * (np.minimum(size, np.abs(column.values)) if known.min() > 0 else size)
    high, low = (Column(name, column.kind, column.values + sign * step) for sign in (1, -1))
    return table.with_column(high), table.with_column(low), high.values - low.values


def mean_column(column: Column) -> Column:
    """Of one row. The mean of a centred column is zero, and not what rounding has left of that."""
    mean = column.values.mean()
    return Column(
        column.name, column.kind, np.array([0.0 if abs(mean) < 1e-8 * column.values.max() else mean])
    )


class ReferenceGrid:
    """Its cells are the combinations of the levels of `by`, of which the first varies fastest."""

    def __init__(self, fit: Fit, by: Sequence[str], held: Mapping[str, float]) -> None:
        self.fit, table, categories = fit, fit.sample.table, categories_of(fit)
        self.by = [Levels.of(table[name]) for name in by]
        others = [name for name in mean_of(fit).surface.columns if name not in by]
        self.averaged = [Levels.of(table[name]) for name in others if name in categories]
        self.held = [
            Column(name, table[name].kind, np.array([held[name]]))
            if name in held
            else mean_column(table[name])
            for name in others
            if name not in categories
        ]
        self.size = prod(len(each.labels) for each in self.by)
        if self.size > MOST_MEANS:
            raise Refusal(f"That is {count(self.size, 'mean')}, and the limit is {MOST_MEANS:,}.")

    @lazy
    def names(self) -> tuple[str, ...]:
        return tuple(" | ".join(cell[::-1]) for cell in product(*(each.labels for each in self.by[::-1])))

    @lazy
    def cells(self) -> Integers:
        """Of the rows used."""
        shape = [len(each.labels) for each in self.by]
        return np.ravel_multi_index([each.codes for each in self.by], shape, order="F")

    @lazy
    def sizes(self) -> Integers:
        return np.bincount(self.cells, minlength=self.size)

    def average(self, slope: str = "") -> tuple[Floats, Floats]:
        """The predictor of each cell, or its slope in a column, and the gradient. NaN where not estimable.

        A set of categories that interacts with no other adds the same to every cell, so it is averaged
        alone, and the grid grows as the sum of such sets and not as their product.
        """
        first, *others = self._interacting_sets()
        found = self._evaluate([*self.by, *first], slope)
        found = found.reshape(-1, self.size, found.shape[1]).mean(axis=0)
        anchor = int(np.argmax(~np.isnan(found[:, 0])))
        for levels in others:
            added = self._evaluate(levels, slope, anchor)
            found += added.mean(axis=0) - added[0]
        return found[:, 0], found[:, 1:]

    def _interacting_sets(self) -> list[list[Levels]]:
        """Of the averaged categories. The first set interacts with `by`, and may be empty."""
        if self.fit.design is None or not mean_of(self.fit).surface.additive:
            return [self.averaged]
        by = {each.name for each in self.by}
        sets = [by, *({each.name} for each in self.averaged)]
        for term in self.fit.design.layout.terms.terms:
            names = {name for node in term for name in names_in(node)}
            if joined := [each for each in sets if each & names]:
                sets = [set().union(*joined), *(each for each in sets if not each & names)]
        sets.sort(key=lambda names: not names & by)
        return [[each for each in self.averaged if each.name in names] for names in sets]

    def _evaluate(self, varied: Sequence[Levels], slope: str, cell: int = 0) -> Floats:
        """The predictor beside its gradient, for each combination of these levels."""
        surface = mean_of(self.fit).surface
        shape = [len(each.labels) for each in varied]
        if (n := prod(shape)) * surface.rank > MOST_GRID_NUMBERS:
            names = listing([quoted(each.name) for each in varied])
            raise Refusal(f"{names} have {n:,} combinations of levels, which is too many to average over.")
        places = np.unravel_index(cell, [len(each.labels) for each in self.by], order="F")
        codes = {each.name: np.full(n, place) for each, place in zip(self.by, places, strict=True)}
        combinations = np.unravel_index(np.arange(n), shape, order="F")
        codes |= {each.name: own for each, own in zip(varied, combinations, strict=True)}
        first = np.zeros(n, np.intp)
        columns = [each.values.take(codes.get(each.name, first)) for each in (*self.by, *self.averaged)]
        table = Table.of([*columns, *(column.take(first) for column in self.held)])

        def at(rows: Table) -> Floats:
            found = np.column_stack([surface.predictor(rows), surface.gradient(rows)])
            found[~surface.estimable(rows)] = np.nan
            return found

        if not slope:
            return at(table)
        high, low, step = nudged(table, slope, self.fit.sample.table)
        return (at(high) - at(low)) / step[:, None]
