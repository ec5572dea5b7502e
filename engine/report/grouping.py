"""The predictor that gives a plot one curve for each of its levels, or for a few of its values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.tree import names_in
from engine.models.fitted import Fit
from engine.models.groups import MAX_GROUPS
from engine.numerics.scaling import standard_deviation
from engine.table.categories import as_category, codes_among
from engine.table.table import Column, Table
from engine.wording import trimmed

MOST_COLOURS = 16
MOST_VALUES = 6  # of a number that has a curve for each


@dataclass(frozen=True, eq=False)
class Grouping:
    name: str
    levels: tuple[str, ...]
    colours: tuple[int, ...]
    values: Floats | None = None  # what the levels stand for, if they are chosen from a number's range

    def label(self, index: int) -> str:
        """For the legend, where a bare number or letter would not say what it is of."""
        level = self.levels[index]
        if self.values is not None:
            return f"{self.name} = {trimmed(self.values[index], 4)} ({level})"
        if not any(character.isalpha() for each in self.levels for character in each):
            return f"{self.name} = {level}"
        return f"{self.name} {level}" if all(len(each) == 1 for each in self.levels) else level

    def codes(self, table: Table) -> Integers:
        """Each row's level, or the one nearest to its value."""
        if self.values is None:
            return codes_among(table[self.name], self.levels)
        return np.searchsorted((self.values[1:] + self.values[:-1]) / 2, table[self.name].values)


def by_levels(used: Column, whole: Column) -> Grouping:
    """Colours go by the whole table's levels, so that leaving some out does not change the others'."""
    levels = as_category(used).levels
    known = as_category(whole).levels if has_at_most(whole, MOST_COLOURS) else levels
    return Grouping(used.name, levels, tuple(map(known.index, levels)))


def by_chosen_levels(whole: Column, levels: Sequence[str]) -> Grouping:
    places = {
        level: place % MOST_COLOURS for place, level in enumerate(as_category(whole, MAX_GROUPS).levels)
    }
    return Grouping(whole.name, tuple(levels), tuple(places[level] for level in levels))


def by_number(used: Column, whole: Column) -> Grouping:
    """Simple slopes: at the mean and one SD to either side, or at like percentiles to stay in range."""
    if has_at_most(used, MOST_VALUES):
        return by_levels(used, whole)
    n = len(used.values)
    sd = standard_deviation(used.values) * np.sqrt(n / (n - 1))
    values = used.values.mean() + sd * np.array([-1.0, 0.0, 1.0])
    levels = ("mean − SD", "mean", "mean + SD")
    if values[0] < used.values.min() or values[-1] > used.values.max():
        values = np.quantile(used.values, [0.16, 0.5, 0.84])
        levels = ("16th percentile", "median", "84th percentile")
        if not np.diff(values).all():  # most rows share one value
            values = np.linspace(used.values.min(), used.values.max(), 3)
            levels = ("minimum", "midrange", "maximum")
    return Grouping(used.name, levels, (0, 1, 2), values)


def has_at_most(column: Column, n_values: int) -> bool:
    if column.kind == "category":
        return bool(np.count_nonzero(np.bincount(column.values + 1)[1:]) <= n_values)
    # The first rows settle it for most columns, without a sort of all.
    parts = (column.values[:1000], column.values)
    return all(len(np.unique(part[~np.isnan(part)])) <= n_values for part in parts)


def is_binary(values: Floats) -> bool:
    return all(((part == 0) | (part == 1)).all() for part in (values[:100], values))


def is_whole(values: Floats) -> bool:
    return all((part == np.rint(part)).all() for part in (values[:100], values))


def interacts(fit: Fit, first: str, second: str) -> bool:
    """Whether one term holds both. An equation has no terms, and any of its columns may interact."""
    if fit.design is None:
        return True
    terms = fit.design.layout.terms.terms
    return any({first, second} <= {name for node in term for name in names_in(node)} for term in terms)
