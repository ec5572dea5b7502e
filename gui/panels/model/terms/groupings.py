"""What the mouse can do to the random terms of a formula. Those that it cannot show are left as typed."""

from dataclasses import replace

import numpy as np

from engine.formula.terms import RandomTerm, Term, Terms, own_slope
from engine.formula.tree import Name, names_in
from engine.table.repeats import can_have_own_slope, reuses_labels, varies_within
from engine.table.roles import FEWEST_SUBJECTS, sampled_values
from engine.table.table import Table
from gui.panels.model.terms.edits import CATEGORY, Formula, column_shapes, remove_columns

MOST_EXAMINED = 20  # predictors, for whether they can have an own slope
_INTERCEPT = Terms(True, ())


def shown_terms(formula: Formula) -> list[RandomTerm]:
    """At most two, with intercepts: each is of one column, or of one column within the other's."""
    by_column: dict[str, RandomTerm] = {}
    for term in formula.random:
        if term.effects.intercept:
            by_column.setdefault(term.grouping[-1], term)
    terms = list(by_column.values())[:2]
    outer = [(), *(term.grouping for term in terms if len(term.grouping) == 1)]
    return [term for term in terms if term.grouping[:-1] in outer]


def shown_columns(formula: Formula) -> list[str]:
    return [term.grouping[-1] for term in shown_terms(formula)]


def outer_column(formula: Formula) -> str | None:
    """The column within which the other's labels start afresh, if they do."""
    return next((term.grouping[0] for term in shown_terms(formula) if len(term.grouping) > 1), None)


def is_ambiguous(names: list[str], table: Table) -> bool:
    """Whether only the user can say if these columns are nested or crossed."""
    columns = [table[name] for name in names if name in table]
    return len(columns) == 2 and reuses_labels(*columns)


def choose(formula: Formula, table: Table, place: int, name: str | None) -> Formula:
    """Put a column in the first or second place, or take that place's term out."""
    old = shown_terms(formula)
    if name == next(iter(shown_columns(formula)[place:]), None):
        return formula
    new = [replace(term, grouping=term.grouping[-1:]) for term in old]
    slopes = [slope for term in old[place:][:1] for slope in term.effects.terms]
    kept = [slope for slope in slopes if name and _varies(slope, table, name)]
    new[place : place + 1] = [RandomTerm(_INTERCEPT, (name,)).with_slopes(kept)] if name else []
    names = [term.group for term in new]
    return _regrouped(formula, new, _likely_outer(formula, table, names))


def nest(formula: Formula, outer: str | None) -> Formula:
    """With the other column within this one; crossed, for None."""
    return _regrouped(formula, shown_terms(formula), outer)


def own_slopes(formula: Formula, table: Table) -> dict[str, bool]:
    """The predictors that have an own slope in the first grouping, or could have, and whether they do."""
    found = {}
    for term in shown_terms(formula)[:1]:
        group = term.grouping[-1]
        for place, (name, shape) in enumerate(column_shapes(formula).items()):
            if own_slope(shape.of(Name(name))) in term.effects.terms:
                found[name] = True
            elif place < MOST_EXAMINED and name in table and group in table:
                as_category = shape is CATEGORY or table[name].kind == "category"
                if can_have_own_slope(table[group], table[name], as_category):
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


def _likely_outer(formula: Formula, table: Table, names: list[str]) -> str | None:
    """A predictor (as in a split plot), or a few labels that come round again, are taken as nested."""
    if is_ambiguous(names, table):
        for outer, inner in (names, names[::-1]):
            if (
                inner in column_shapes(formula)
                or len(np.unique(sampled_values(table[inner]))) < FEWEST_SUBJECTS
            ):
                return outer
    return None


def _regrouped(formula: Formula, terms: list[RandomTerm], outer: str | None) -> Formula:
    """These take the place of the shown terms. A column cannot be both a grouping and a predictor."""
    old = shown_terms(formula)
    new = [
        replace(term, grouping=(outer, name) if outer and outer != name else (name,))
        for term in terms
        for name in term.grouping[-1:]
    ]
    random = dict.fromkeys([*new, *(term for term in formula.random if term not in old)])
    return remove_columns(replace(formula, random=tuple(random)), [term.group for term in new])
