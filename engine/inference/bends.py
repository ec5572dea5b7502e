"""Predictors that are in the model as straight lines, and along which the residuals bend."""

from dataclasses import replace

import numpy as np

from engine.formula.tree import Name, Number, apply, names_in
from engine.inference.diagnostics import bend_p
from engine.inference.influence import Influence
from engine.models.design.design import with_terms
from engine.models.fitted import Fit, design_of
from engine.problems import Notice, Remedy
from engine.wording import quoted

SIGNIFICANCE = 0.001  # for all predictors together
SPLINE_DF = 3
FEWEST_VALUES = 5
MOST_PREDICTORS, MOST_PARAMETERS = 8, 100
MOST_ROWS = 100_000  # beyond which every test rejects


def bend_notices(fit: Fit, influence: Influence) -> list[Notice]:
    if fit.design is None or fit.outcome or fit.sample.n > MOST_ROWS or fit.estimates.rank > MOST_PARAMETERS:
        return []
    table, terms = fit.sample.table, fit.design.layout.terms
    lines = _straight_lines(fit)[:MOST_PREDICTORS]
    tests = {line: bend_p(fit, influence, table[line.name].values) for line in lines}
    bent = [line for line, p in tests.items() if p < SIGNIFICANCE / len(lines)]
    for line in sorted(bent, key=tests.__getitem__):
        if len(np.unique(table[line.name].values)) < FEWEST_VALUES:
            continue
        spline = apply("spline", line, Number(SPLINE_DF))
        curved = tuple(tuple(spline if part == line else part for part in term) for term in terms.terms)
        remedy = Remedy("Use a spline", with_terms(fit.design.model, replace(terms, terms=curved)))
        message = f"The residuals bend along {quoted(line.name)}, which the model takes as a straight line."
        return [Notice("bend", message, (remedy,), serious=False)]
    return []


def _straight_lines(fit: Fit) -> list[Name]:
    """The numeric main effects whose column enters in no other shape."""
    terms, table = design_of(fit).layout.terms.terms, fit.sample.table
    shaped = {
        name for term in terms for part in term if not isinstance(part, Name) for name in names_in(part)
    }
    plain = [name for name in table.names if (Name(name),) in terms and name not in shaped]
    return [Name(name) for name in plain if table[name].kind != "category"]
