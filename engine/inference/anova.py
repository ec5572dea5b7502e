"""Tests of Types II and III for every term, and effect sizes."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from engine.arrays import Floats
from engine.formula.terms import Term, Terms
from engine.formula.tree import Name, Node
from engine.inference.comparison import RatioTest, ratio_test
from engine.inference.statistics import is_least_squares
from engine.inference.term_tests import Reduction, added_last, containing, without
from engine.models.design.design import with_terms
from engine.models.design.variables import Factor, column_of, describe
from engine.models.fitted import Fit, design_of, mean_of
from engine.models.fitting import fit_model
from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.categories import as_category
from engine.table.table import Column

MOST_RECODED_CELLS = 20_000_000
MOST_RECODED_PARAMETERS = 300


@dataclass(frozen=True)
class TermTest:
    """The sum of squares and the effect sizes are those of least squares, and otherwise NaN."""

    test: RatioTest
    sum_of_squares: float = np.nan  # in the user's units
    partial_eta_squared: float = np.nan
    omega_squared: float = np.nan


@dataclass(frozen=True)
class TermTests:
    type_2: dict[Term, TermTest]
    type_3: dict[Term, TermTest]
    problem: str = ""  # why there are none of Type III


def term_tests(fit: Fit) -> TermTests:
    second = _type_2(fit)
    try:
        return TermTests(second, _type_3(fit, second))
    except Refusal as refusal:
        return TermTests(second, {}, refusal.message)


def has_interactions(fit: Fit) -> bool:
    """Whether one term contains another, without which the two types agree."""
    terms = design_of(fit).layout.terms
    return any(containing(terms, term) for term in terms.terms)


def _type_2(fit: Fit) -> dict[Term, TermTest]:
    """Each term after all others that do not contain it. One that adds no parameter is left out."""
    terms, table = design_of(fit).layout.terms.terms, {}
    for done, term in enumerate(terms):
        checkpoint(done / len(terms))
        if (reduction := added_last(fit, term)) and reduction.df > 0:
            table[term] = _term_test(fit, reduction)
    return table


def _type_3(fit: Fit, second: dict[Term, TermTest]) -> dict[Term, TermTest]:
    """Each term after all others, in sum-to-zero coding. Raises Refusal where that is undefined.

    `second` holds the tests of Type II, which serve for the terms that no other contains.
    """
    terms, table = design_of(fit).layout.terms, dict(second)
    if not has_interactions(fit):
        return table
    recoded, parts = _sum_coded(fit)
    for done, term in enumerate(terms.terms):
        checkpoint(done / len(terms.terms))
        if containing(terms, term):
            dropped = [each for each in design_of(recoded).layout.terms.terms if set(each) in parts[term]]
            if reduction := without(recoded, dropped):
                table[term] = _term_test(fit, reduction)
    return table


def _term_test(fit: Fit, reduction: Reduction) -> TermTest:
    likelihood, squares = fit.likelihood, max(reduction.rise, 0.0)
    test = ratio_test(fit, reduction.maximum, likelihood.deviance + squares, reduction.df)
    if not is_least_squares(fit):
        return TermTest(test)
    error, total = mean_of(fit).dispersion, likelihood.null_deviance()
    if not (fit.df_residual and total > 0 and squares + likelihood.deviance > 0):
        return TermTest(test, fit.in_user_units(squares))
    eta, omega = squares / (squares + likelihood.deviance), (squares - reduction.df * error) / (total + error)
    return TermTest(test, fit.in_user_units(squares), eta, omega)


def _sum_coded(fit: Fit) -> tuple[Fit, dict[Term, list[set[Node]]]]:
    """The same fit, with numeric columns in place of its categories; and the terms that each term became."""
    design, table = design_of(fit), fit.sample.table
    layout = design.layout
    if design.aliased:
        raise Refusal("It is undefined where a cell is empty or a term is aliased.")
    n_cells = table.n_rows * sum(len(factor.levels) for factor in layout.factors)
    if n_cells > MOST_RECODED_CELLS or len(layout.regressors) > MOST_RECODED_PARAMETERS:
        raise Refusal(
            f"It is limited to {MOST_RECODED_PARAMETERS} parameters, and to {MOST_RECODED_CELLS:,} rows "
            "times levels."
        )
    codings: dict[tuple[Factor, bool], list[Node]] = {}
    parts: dict[Term, list[Term]] = {}
    for term in layout.terms.terms:
        cells = {level for index in layout.columns_of(term) for level in layout.regressors[index].cell}
        choices = []
        for node in term:
            factor = describe(node, table, dict(design.model.references))
            if not isinstance(factor, Factor):
                choices.append([node])
                continue
            key = factor, (factor.source, factor.reference) in cells
            if key not in codings:
                codings[key] = []
                for values in _coding(fit, *key):
                    table = table.with_column(Column.of_numbers(name := table.unused_name("coded"), values))
                    codings[key].append(Name(name))
            choices.append(codings[key])
        parts[term] = list(product(*choices))
    terms = Terms(layout.terms.intercept, tuple(part for each in parts.values() for part in each))
    recoded = fit_model(table, with_terms(design.model, terms))
    return recoded, {term: [set(part) for part in each] for term, each in parts.items()}


def _coding(fit: Fit, factor: Factor, every_level: bool) -> list[Floats]:
    """Contrasts that sum to zero; or indicators, where no earlier term spans the factor's margin."""
    codes = as_category(column_of(factor.source, fit.sample.table)).values
    indicators = [(codes == code).astype(float) for code in range(len(factor.levels))]
    return indicators if every_level else [each - indicators[-1] for each in indicators[:-1]]
