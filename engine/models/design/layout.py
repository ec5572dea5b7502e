"""The columns of a design matrix, in R's order and coding, apart from any rows."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import product
from math import prod

import numpy as np

from engine.arrays import Integers
from engine.formula.terms import Term, Terms, term_name
from engine.formula.tree import Node
from engine.models.design.splines import SplineColumn
from engine.models.design.variables import ONE, Factor, Monomial, Numeric, describe, multiply
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import quoted

MAX_PARAMETERS = 5_000
INTERCEPT = "Intercept"

# One level of each of some factors.
Cell = frozenset[tuple[Node, int]]


@dataclass(frozen=True)
class Regressor:
    """One column: a monomial in the rows of a cell, and zero elsewhere."""

    name: str
    monomial: Monomial
    cell: Cell
    term: Term

    @property
    def splines(self) -> list[SplineColumn]:
        return sorted((base for base, _ in self.monomial if isinstance(base, SplineColumn)), key=repr)


@dataclass(frozen=True, eq=False)
class ColumnGroup:
    """The columns of a term that share a monomial. At most one of them is not zero in any row."""

    monomial: Monomial
    factors: tuple[Factor, ...]
    columns: Integers
    slots: Integers  # by the factors' levels, the index into `columns`; its length where there is none


@dataclass(frozen=True, eq=False)
class ColumnLayout:
    terms: Terms
    regressors: tuple[Regressor, ...]
    groups: tuple[ColumnGroup, ...]
    factors: tuple[Factor, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(regressor.name for regressor in self.regressors)

    def columns_of(self, *terms: Term) -> list[int]:
        return [index for index, regressor in enumerate(self.regressors) if regressor.term in terms]


def lay_out(terms: Terms, table: Table, references: Mapping[str, str]) -> ColumnLayout:
    nodes = dict.fromkeys(variable for term in terms.terms for variable in term)
    variables = {node: describe(node, table, references) for node in nodes}
    regressors: list[Regressor] = []
    groups: list[ColumnGroup] = []
    for term, coded_fully in _codings(terms, variables):
        choices = [_choices(variables[node], node in coded_fully) for node in term]
        if len(regressors) + prod(map(len, choices)) > MAX_PARAMETERS:
            raise Refusal(
                f"With {quoted(term_name(term))} the model has more than {MAX_PARAMETERS:,} parameters, "
                "which is the limit."
            )
        # The first variable changes fastest.
        added = [_joined(parts[::-1], term) for parts in product(*reversed(choices))]
        groups += _groups(added, len(regressors), _factors(variables[node] for node in term))
        regressors += added
    if not regressors:
        raise Refusal("The model has no terms and no intercept, so there is nothing to fit.")
    return ColumnLayout(terms, tuple(regressors), tuple(groups), _factors(variables.values()))


def _factors(variables: Iterable[Factor | Numeric]) -> tuple[Factor, ...]:
    return tuple(dict.fromkeys(variable for variable in variables if isinstance(variable, Factor)))


def _codings(terms: Terms, variables: Mapping[Node, Factor | Numeric]) -> Iterator[tuple[Term, set[Node]]]:
    """Each term, with the factors that need a column for every level because no earlier term spans it."""
    has_constant = terms.intercept
    if has_constant:
        yield (), set()
    earlier: list[set[Node]] = []
    for term in terms.terms:
        factors = [node for node in term if isinstance(variables[node], Factor)]
        full = {
            node
            for node in factors
            if len(term) > 1 and not any(set(term) - {node} <= other for other in earlier)
        }
        if factors and not has_constant:
            full.add(factors[0])
            has_constant = True
        earlier.append(set(term))
        yield term, full


def _choices(variable: Factor | Numeric, coded_fully: bool) -> list[Regressor]:
    if isinstance(variable, Numeric):
        return [Regressor(name, monomial, frozenset(), ()) for name, monomial in variable.columns]
    return [
        Regressor(f"{variable.name}[{level}]", ONE, frozenset([(variable.source, code)]), ())
        for code, level in enumerate(variable.levels)
        if coded_fully or code != variable.reference
    ]


def _joined(parts: tuple[Regressor, ...], term: Term) -> Regressor:
    name = ":".join(part.name for part in parts) or INTERCEPT
    monomial = reduce(multiply, (part.monomial for part in parts), ONE)
    return Regressor(name, monomial, frozenset().union(*(part.cell for part in parts)), term)


def _groups(
    regressors: list[Regressor], first_column: int, factors: tuple[Factor, ...]
) -> Iterator[ColumnGroup]:
    # A product of polynomials repeats monomials; each repeat starts a group of its own.
    members: dict[tuple[Monomial, int], list[int]] = {}
    repeats: dict[tuple[Monomial, Cell], int] = {}
    for index, regressor in enumerate(regressors):
        key = (regressor.monomial, regressor.cell)
        repeats[key] = repeats.get(key, 0) + 1
        members.setdefault((regressor.monomial, repeats[key]), []).append(index)
    for (monomial, _), indexes in members.items():
        slots = np.full([len(factor.levels) for factor in factors], len(indexes), np.intp)
        for slot, index in enumerate(indexes):
            level_of = dict(regressors[index].cell)
            slots[tuple(level_of[factor.source] for factor in factors)] = slot
        yield ColumnGroup(monomial, factors, np.array(indexes) + first_column, slots)
