"""Notices about a model's columns: codes for missing values, and predictors that repeat one another."""

from collections import Counter

import numpy as np

from engine.formula.terms import Term, term_name
from engine.formula.tree import names_in
from engine.inference.diagnostics import inflation_factors
from engine.models.design.design import with_terms
from engine.models.fitted import Fit, design_of
from engine.problems import Notice, Remedy
from engine.table.missing_codes import find_missing_codes
from engine.table.roles import identifiers
from engine.wording import exact, listing, number, quoted, row_listing

STRONG_INFLATION = 20
MOST_PARAMETERS = 300  # the work of the inflation factors grows with their cube
MOST_CODED_COLUMNS = 5


def missing_code_notices(fit: Fit) -> list[Notice]:
    table, notices = fit.sample.table, []
    for column in table.columns:
        codes = [code.value for code in find_missing_codes(column.values)] if column.kind == "number" else []
        if codes and column.name not in identifiers(table):
            rows = np.unique(fit.sample.rows[np.isin(column.values, codes)])
            spelled = listing([exact(code) for code in codes])
            message = (
                f"{quoted(column.name)} is {spelled} in {row_listing(rows)}, far from its other values. "
                "That may be a code for a missing value, but was fitted as a number."
            )
            blank = Remedy(f"Treat {spelled} as missing", clear_cells=(column.name, rows))
            notices.append(Notice("missing-code", message, (Remedy("Show", show_rows=rows), blank)))
    return notices[:MOST_CODED_COLUMNS]


def collinearity_notices(fit: Fit) -> list[Notice]:
    factors = _inflated_terms(fit)
    if not factors:
        return []
    design = design_of(fit)
    sizes = {term: _largest_z(fit, term) for term in factors}
    weakest = min(sizes, key=sizes.__getitem__)
    names = listing([quoted(term_name(term)) for term in factors])
    message = (
        f"The other predictors nearly determine {'each of ' * (len(factors) > 1)}{names} (collinearity; "
        f"variance inflation up to {number(max(factors.values()), 3)}), so the separate effects are hard to "
        "tell apart. Predictions for rows like these are not harmed."
    )
    # To drop a term that the data do need would bias the others.
    remedy = (
        Remedy(f"Remove {term_name(weakest)}", with_terms(design.model, design.layout.terms.without(weakest)))
        if sizes[weakest] < 2
        else Remedy("Show the inflation", view="summary")
    )
    return [Notice("collinear", message, (remedy,), serious=sizes[weakest] < 4)]


def _inflated_terms(fit: Fit) -> dict[Term, float]:
    """Terms that share a column, as powers and interactions do, are correlated by design and passed over."""
    if fit.design is None or fit.estimates.rank > MOST_PARAMETERS:
        return {}
    layout = fit.design.layout
    reads = {term: {name for part in term for name in names_in(part)} for term in layout.terms.terms}
    uses = Counter(name for names in reads.values() for name in names)
    factors = {
        term: factor ** (1 / len(layout.columns_of(term)))
        for term, factor in inflation_factors(fit).items()
        if factor > STRONG_INFLATION and all(uses[name] == 1 for name in reads[term])
    }
    return {term: factor for term, factor in factors.items() if factor > STRONG_INFLATION}


def _largest_z(fit: Fit, term: Term) -> float:
    estimates = fit.estimates.select(design_of(fit).layout.columns_of(term))
    return float(np.abs(estimates.values / estimates.errors).max())
