"""Notices that only a linear mixed model can get."""

from dataclasses import replace

from engine.formula.terms import Term, term_name
from engine.inference.result import Result
from engine.models.design.design import with_terms
from engine.models.mixed.design import RandomDesign
from engine.models.mixed.linear.fitting import LinearMixedFit
from engine.problems import Notice, Remedy
from engine.table.expressions import columns_in
from engine.wording import listing, quoted

FEW_SUBJECTS = 12


def checks(fit: LinearMixedFit, _: Result) -> list[Notice]:
    """Without its interaction, a treatment of whole subjects is adjusted for their slopes.

    Satterthwaite's df take that adjustment as known, so with few subjects the interval is too narrow.
    """
    notices, terms = [], fit.design.layout.terms
    for random in fit.random_designs:
        if not (random.correlated and random.term.effects.intercept and len(random.groups) <= FEW_SUBJECTS):
            continue
        between = [term for term in terms.terms if _is_between(fit, term, random)]
        present = set(map(frozenset, terms.terms))
        pairs = ((*slope, *term) for slope in random.term.effects.terms for term in between)
        if missing := [term for term in pairs if frozenset(term) not in present]:
            names = listing([quoted(term_name(term)) for term in missing])
            message = (
                f"Slopes vary between only {len(random.groups)} levels of {quoted(random.groups.name)}. "
                f"Without {names}, intervals of what differs between those levels can be too narrow."
            )
            fuller = with_terms(fit.model, replace(terms, terms=(*terms.terms, *missing)))
            notices.append(Notice("missing-interaction", message, (Remedy(f"Add {names}", fuller),)))
    return notices


def _is_between(fit: LinearMixedFit, term: Term, random: RandomDesign) -> bool:
    table = fit.sample.table
    return all(
        random.groups.hold_constant(table[name].values) for node in term for name in columns_in(node, table)
    )
