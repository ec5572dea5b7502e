"""Choose the columns for an analysis: those of the model in view where they suit, else the likeliest."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from engine.formula.tree import names_in
from engine.models.conversion import variables_of
from engine.models.spec import Model
from engine.models.variables import (
    MOST_LEVELS,
    informative,
    likeliest_predictor,
    likeliest_response,
    suits,
)
from engine.table.roles import MOST_EXAMINED, is_code, is_two_valued, sampled_values
from engine.table.table import Column, Table

T = TypeVar("T")
Suits = Callable[[Column], bool]


class Unsuitable(Exception):
    """The table lacks a column that the analysis needs."""


def first(found: Iterable[T | None]) -> T:
    for each in found:
        if each is not None:
            return each
    raise Unsuitable


def n_values(column: Column) -> int:
    return len(np.unique(sampled_values(column)))


def is_number(column: Column) -> bool:
    return column.kind == "number" and not is_two_valued(column)


def is_whole(column: Column) -> bool:
    """And not negative."""
    return column.kind == "number" and suits("poisson", column) and not (sampled_values(column) % 1).any()


def is_count(column: Column) -> bool:
    return is_number(column) and is_whole(column)


def is_grouping(column: Column) -> bool:
    """Whether a few labels or numbers recur in it."""
    most = min(len(sampled_values(column)) / 2, np.inf if column.kind == "category" else MOST_LEVELS)
    return 1 < n_values(column) <= most


def is_category(column: Column) -> bool:
    return is_grouping(column) and (column.kind == "category" or is_code(column) or is_two_valued(column))


class Columns:
    """Gives each column out once, and raises `Unsuitable` when none is left that suits."""

    def __init__(self, table: Table, model: Model) -> None:
        if not table.n_rows:
            raise Unsuitable
        self.table, self.model, self.variables = table, model, variables_of(model, table)
        self._responses = [table[name] for name in names_in(self.variables.response) if name in table]
        self._predictors = [table[name] for name in self.variables.predictors]
        self._others = informative(table)[:MOST_EXAMINED]
        self._taken: list[Column] = []

    def take(self, column: Column) -> Column:
        self._taken.append(column)
        return column

    def free(self, suits: Suits) -> list[Column]:
        return self._free(dict.fromkeys([*self._responses, *self._predictors, *self._others]), suits)

    def response(self, suits: Suits) -> Column:
        if not (found := self._free(self._responses, suits) or self._free(self._others, suits)):
            raise Unsuitable
        return self.take(likeliest_response(found))

    def predictor(self, *preferences: Suits) -> Column:
        """Of the first sort that there is. The response must have been taken."""

        def best(suits: Suits) -> Column | None:
            in_view = next(iter(self._free(self._predictors, suits)), None)
            return in_view or likeliest_predictor(self._taken[0], self.free(suits))

        return self.take(first(map(best, preferences)))

    def in_view(self, suits: Suits = lambda column: True) -> list[Column]:
        """The predictors of the model in view that are still free."""
        return self._free(self._predictors, suits)

    def predictors(self) -> list[Column]:
        return [*map(self.take, self.in_view())] or [self.predictor(lambda column: True)]

    def _free(self, columns: Iterable[Column], suits: Suits) -> list[Column]:
        return [
            column
            for column in columns
            if column not in self._taken and column.name != self.model.frequencies and suits(column)
        ]
