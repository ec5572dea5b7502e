"""What the mouse can do to the random terms of a formula. Those that it cannot show are left as typed."""

from dataclasses import replace
from itertools import permutations

import numpy as np

from engine.formula.terms import RandomTerm, Term, Terms, own_slope
from engine.formula.tree import Name, names_in
from engine.table.repeats import can_have_own_slope, reuses_labels, varies_within
from engine.table.roles import FEWEST_SUBJECTS, TIME_WORDS, is_named, sampled_values
from engine.table.table import Table
from gui.panels.model.terms.edits import CATEGORY, Formula, column_shapes, remove_columns

MOST_EXAMINED = 20  # predictors, for whether they can have an own slope
_INTERCEPT = Terms(True, ())


def shown_terms(formula: Formula) -> list[RandomTerm]:
    """At most two, with intercepts. Each is of one column, or of one within another.

    Where there are two, that other column must be the other term's.
    """
    by_column: dict[str, RandomTerm] = {}
    for term in formula.random:
        if term.effects.intercept and len(term.grouping) <= 2:
            by_column.setdefault(term.grouping[-1], term)
    terms = list(by_column.values())[:2]
    outer = [(), *(term.grouping for term in terms if len(term.grouping) == 1)]
    return [term for term in terms if term.grouping[:-1] in outer] or terms[:1]


def shown_columns(formula: Formula) -> list[str]:
    return [term.grouping[-1] for term in shown_terms(formula)]


def outer_column(formula: Formula) -> str | None:
    """The column within which the other's labels start afresh, if they do."""
    return next((term.grouping[0] for term in shown_terms(formula) if len(term.grouping) > 1), None)


def nestings(formula: Formula, table: Table) -> list[tuple[str, str]]:
    """The outer and inner columns that only the user can say are nested, or has said are.

    A single grouping may lie within a predictor, as when each diet numbers its animals from 1.
    """
    names, outer = shown_columns(formula), outer_column(formula)
    pairs = list(permutations(names, 2))
    if len(names) == 1:
        pairs = [
            (name, names[0]) for name in _categories(formula, table) if not is_named(table[name], TIME_WORDS)
        ]
    stated = [(outer, name) for name in names if outer and name != outer]
    return list(dict.fromkeys([*(pair for pair in pairs if _is_ambiguous(pair, table)), *stated]))


def choose(formula: Formula, table: Table, place: int, name: str | None) -> Formula:
    """Put a column in the first or second place. None empties that place, and any after it."""
    old = shown_terms(formula)
    if name == next(iter(shown_columns(formula)[place:]), None):
        return formula
    if name is None:
        return _regrouped(formula, old[:place], None)
    slopes = [
        slope for term in old[place:][:1] for slope in term.effects.terms if _varies(slope, table, name)
    ]
    new = [*old[:place], RandomTerm(_INTERCEPT, (name,)).with_slopes(slopes), *old[place + 1 :]]
    return _regrouped(formula, new, _likely_outer(formula, table, [term.grouping[-1] for term in new]))


def nest(formula: Formula, outer: str | None) -> Formula:
    """With the other column within this one; crossed, for None."""
    return _regrouped(formula, shown_terms(formula), outer)


def own_slopes(formula: Formula, table: Table) -> dict[str, bool]:
    """The predictors that have an own slope in the first grouping, or could have, and whether they do."""
    found, categories = {}, _categories(formula, table)
    grouped = {name for term in formula.random for name in term.grouping}
    for term in shown_terms(formula)[:1]:
        group = term.grouping[-1]
        for place, (name, shape) in enumerate(column_shapes(formula).items()):
            examined = place < MOST_EXAMINED and name not in grouped and name in table and group in table
            if own_slope(shape.of(Name(name))) in term.effects.terms:
                found[name] = True
            elif examined and can_have_own_slope(table[group], table[name], name in categories):
                found[name] = False
    return found


def toggle_slope(formula: Formula, name: str) -> Formula:
    term, slope = shown_terms(formula)[0], own_slope(column_shapes(formula)[name].of(Name(name)))
    slopes = term.effects.terms
    new = term.with_slopes(
        [each for each in slopes if each != slope] if slope in slopes else [*slopes, slope]
    )
    return replace(formula, random=tuple(new if each == term else each for each in formula.random))


def _varies(slope: Term, table: Table, group: str) -> bool:
    names = [name for part in slope for name in names_in(part) if name in table]
    return any(varies_within(table[group], table[name]) for name in names)


def _categories(formula: Formula, table: Table) -> list[str]:
    shapes = list(column_shapes(formula).items())[:MOST_EXAMINED]
    return [
        name
        for name, shape in shapes
        if name in table and (shape is CATEGORY or table[name].kind == "category")
    ]


def _is_ambiguous(pair: tuple[str, ...], table: Table) -> bool:
    return all(name in table for name in pair) and reuses_labels(*(table[name] for name in pair))


def _likely_outer(formula: Formula, table: Table, names: list[str]) -> str | None:
    """A predictor (as in a split plot), or a few labels that come round again, are taken as nested."""
    for outer, inner in permutations(names, 2):
        if _is_ambiguous((outer, inner), table):
            few = len(np.unique(sampled_values(table[inner]))) < FEWEST_SUBJECTS
            if few or inner in column_shapes(formula):
                return outer
    return None


def _regrouped(formula: Formula, terms: list[RandomTerm], outer: str | None) -> Formula:
    """These take the place of the shown terms. A column cannot be both a grouping and a predictor."""
    old, new = shown_terms(formula), [_within(term, outer) for term in terms]
    random = dict.fromkeys([*new, *(term for term in formula.random if term not in old)])
    return remove_columns(replace(formula, random=tuple(random)), [term.group for term in new])


def _within(term: RandomTerm, outer: str | None) -> RandomTerm:
    """The outer column is constant within the new groups, so it can have no slope there."""
    name = term.grouping[-1]
    slopes = [slope for slope in term.effects.terms if all(outer not in names_in(part) for part in slope)]
    return replace(term, grouping=(outer, name) if outer and outer != name else (name,)).with_slopes(slopes)
