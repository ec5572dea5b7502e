"""Tests of Types II and III for every term, and effect sizes."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from engine.arrays import Floats
from engine.formula.terms import Term
from engine.formula.tree import Name, Node
from engine.inference.comparison import RatioTest, ratio_test
from engine.inference.influence import Influence
from engine.inference.statistics import is_least_squares
from engine.inference.term_tests import Reduction, added_last, containing, without
from engine.inference.uncertainty import Uncertainty, uncertainty_of
from engine.inference.wald import wald_test
from engine.models.design.design import with_terms
from engine.models.design.variables import Factor, column_of, describe
from engine.models.fitted import Fit, design_of, mean_of
from engine.models.fitting import fit_model
from engine.numerics.scaling import row_norms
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


def term_tests(fit: Fit, uncertainty: Uncertainty) -> TermTests:
    second = _type_2(fit, uncertainty)
    try:
        return TermTests(second, _type_3(fit, second))
    except Refusal as refusal:
        return TermTests(second, {}, refusal.message)


def has_interactions(fit: Fit) -> bool:
    """Whether one term contains another, without which the two types agree."""
    terms = design_of(fit).layout.terms
    return any(containing(terms, term) for term in terms.terms)


def by_wald(fit: Fit) -> bool:
    """Whether terms are tested by Wald's F with df of its own, and not by refitting without them."""
    return fit.estimates.satterthwaite is not None or bool(fit.model.cluster)


def _type_2(fit: Fit, uncertainty: Uncertainty) -> dict[Term, TermTest]:
    """Each term after all others that do not contain it. One that adds no parameter is left out."""
    terms, table = design_of(fit).layout.terms.terms, {}
    for done, term in enumerate(terms):
        checkpoint(done / len(terms))
        if by_wald(fit):
            above = containing(design_of(fit).layout.terms, term)
            if test := _wald_term_test(fit, uncertainty, [term], above):
                table[term] = test
        elif (reduction := added_last(fit, term)) and reduction.df > 0:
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
    uncertainty = uncertainty_of(recoded, lambda: Influence(recoded)) if by_wald(fit) else None
    for done, term in enumerate(terms.terms):
        checkpoint(done / len(terms.terms))
        if containing(terms, term):
            dropped = [each for each in design_of(recoded).layout.terms.terms if set(each) in parts[term]]
            if uncertainty:
                if test := _wald_term_test(recoded, uncertainty, dropped, []):
                    table[term] = test
            elif reduction := without(recoded, dropped):
                table[term] = _term_test(fit, reduction)
    return table


def _wald_term_test(
    fit: Fit, uncertainty: Uncertainty, tested: list[Term], above: list[Term]
) -> TermTest | None:
    """Of the tested terms' coefficients, as they would be estimated without the terms above them."""
    design = design_of(fit)
    own, held = (
        fit.estimates.select([i for i in design.layout.columns_of(*terms) if i not in design.aliased])
        for terms in (tested, above)
    )
    if not own.names:
        return None
    if held.names and np.isfinite(lengths := row_norms(held.root)).all():
        axes, triangle = np.linalg.qr(held.root.T / lengths)
        shares, effects = own.root @ axes, np.linalg.solve(triangle.T, held.values / lengths)
        own = replace(own, values=own.values - shares @ effects, root=own.root - shares @ axes.T)
    wald = wald_test(own, uncertainty)
    return TermTest(RatioTest(np.nan, wald.df, np.nan, np.nan).with_wald(wald))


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
    terms = replace(layout.terms, terms=tuple(part for each in parts.values() for part in each))
    recoded = fit_model(table, with_terms(design.model, terms))
    return recoded, {term: [set(part) for part in each] for term, each in parts.items()}


def _coding(fit: Fit, factor: Factor, every_level: bool) -> list[Floats]:
    """Contrasts that sum to zero; or indicators, where no earlier term spans the factor's margin."""
    codes = as_category(column_of(factor.source, fit.sample.table)).values
    indicators = [(codes == code).astype(float) for code in range(len(factor.levels))]
    return indicators if every_level else [each - 1 / len(indicators) for each in indicators[1:]]
