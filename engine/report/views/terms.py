"""A test of each whole term, of Types II and III, with effect sizes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from engine.formula.spelling import display
from engine.formula.terms import Term
from engine.formula.tree import Apply
from engine.inference.anova import TermTest, by_wald, has_interactions
from engine.inference.statistics import is_least_squares
from engine.inference.term_tests import is_quick
from engine.models.design.variables import source_of
from engine.models.fitted import Fit
from engine.report.coefficients import TIMES
from engine.report.content import Cell, Grid, Heading, Page
from engine.report.scene import Scene, View, has_terms
from engine.report.summary_blocks import QUICK_ROWS
from engine.report.tables import OWN_DF
from engine.report.views.compare import LAMBDA, NOT_ROBUST, TOO_FEW_CLUSTERS, is_corrected

Columns = Sequence[tuple[Heading, Callable[[TermTest], Cell]]]
ByType = Mapping[str, Mapping[Term, TermTest]]

_SQUARES = Heading("Sum of squares", "What the term adds."), lambda each: Cell.of(each.sum_of_squares)
_MEAN_SQUARE = (
    Heading("Mean square", "The sum of squares per df."),
    lambda each: Cell.of(_per(each.sum_of_squares, each.test.df)),
)
_F = Heading("F", "The rise in deviance per df, over the dispersion."), lambda each: Cell.of(each.test.f)
_LAMBDA = Heading("Likelihood ratio χ²", LAMBDA), lambda each: Cell.of(each.test.statistic)
_P = (
    Heading("p", "The chance of so large a statistic, if the term had no effect. It holds for few rows too."),
    lambda each: Cell.of_p(each.test.p_calibrated),
)
_WALD: Columns = (
    (Heading("F", "Wald's statistic, per df."), lambda each: Cell.of(each.test.f)),
    (Heading("Denominator df", OWN_DF), lambda each: Cell.of(each.test.df_denominator, 3)),
    _P,
)
_SIZES: Columns = (
    (Heading("Partial η²", "SS / (SS + residual SS)."), lambda each: Cell.of(each.partial_eta_squared, 3)),
    (
        Heading("ω²", "(SS - df × MSE) / (total SS + MSE), which is less biased and can be below zero."),
        lambda each: Cell.of(each.omega_squared, 3),
    ),
)
TYPES = (
    "Type II tests a term after all others that do not contain it. Type III tests it after all others, "
    "averaged evenly over the levels that it interacts with (sum-to-zero coding), and at zero of any number "
    "that it interacts with."
)
ALIKE = "Each term is tested after all others. As no interaction contains one, Types II and III agree."
BALANCED = "Types II and III agree here, as they do in a balanced design."


def terms_page(scene: Scene) -> Page:
    fit = scene.fit
    if not scene.thorough and not (is_quick(fit) and fit.sample.n <= QUICK_ROWS):
        return Page((), pending="Testing the terms")
    found = scene.result.term_tests
    tests, caption = {"": found.type_2}, ALIKE * (len(found.type_2) > 1)
    if has_interactions(fit) and not found.problem and _agree(found.type_2, found.type_3):
        caption = BALANCED
    elif has_interactions(fit):
        tests = {"Type II": found.type_2} | ({} if found.problem else {"Type III": found.type_3})
        caption = f"There is no Type III. {found.problem}" if found.problem else TYPES
    if by_wald(fit):
        if fit.model.cluster:
            untested = any(np.isnan(each.test.f) for each in found.type_2.values())
            caption += " The tests are cluster-robust (HTZ)." + f" {TOO_FEW_CLUSTERS}" * untested
        return Page(
            (replace(_grid("term-tests", "Tests of the terms", tests, _WALD), caption=caption.strip()),)
        )
    if is_least_squares(fit):
        blocks = _anova(fit, tests, caption), _grid("effect-sizes", "Effect sizes", tests, _SIZES)
        return Page(blocks, notices=(NOT_ROBUST,) * fit.model.robust)
    with_f = any(not np.isnan(each.test.f) for each in found.type_2.values())
    if not with_f and any(is_corrected(each.test) for each in found.type_2.values()):
        caption += " The p-values are calibrated for few rows."
    table = _grid("term-tests", "Tests of the terms", tests, (_F if with_f else _LAMBDA, _P))
    return Page((replace(table, caption=caption.strip()),), notices=(NOT_ROBUST,) * fit.model.robust)


def _agree(one: Mapping[Term, TermTest], other: Mapping[Term, TermTest]) -> bool:
    numbers = (
        [(t.test.df, t.test.p_calibrated) for t in map(each.__getitem__, one)] for each in (one, other)
    )
    return np.allclose(next(numbers), next(numbers), rtol=1e-6, atol=1e-300)


def _anova(fit: Fit, tests: ByType, caption: str) -> Grid:
    """Two types side by side leave no room for the mean squares."""
    alone, rss = len(tests) == 1, fit.in_user_units(fit.likelihood.deviance)
    table = _grid("term-tests", "ANOVA", tests, (_SQUARES, *[_MEAN_SQUARE] * alone, _F, _P))
    squares = [Cell.of(rss), *[Cell.of(_per(rss, fit.df_residual))] * alone, Cell(""), Cell("")]
    residuals = (Cell("Residuals"), Cell.of(fit.df_residual), *squares * len(tests))
    return replace(table, rows=(*table.rows, residuals), caption=caption)


def _per(squares: float, df: float) -> float:
    return squares / df if df else np.nan


def _label(term: Term) -> str:
    """Without the marks of a formula, such as C(…), which a reader of the table does not know."""
    marked = (isinstance(node, Apply) and node.operation in ("C", "I") for node in term)
    return TIMES.join(
        display(source_of(node) if mark else node) for node, mark in zip(term, marked, strict=True)
    )


def _grid(id: str, title: str, tests: ByType, columns: Columns) -> Grid:
    headings = [Heading("Term"), Heading("df", "The parameters that the term adds.")]
    headings += [replace(heading, spanner=name) for name in tests for heading, _ in columns]
    rows = tuple(
        (
            Cell(_label(term)),
            Cell.of(first.test.df),
            *(cell(of_type[term]) for of_type in tests.values() for _, cell in columns),
        )
        for term, first in next(iter(tests.values())).items()
    )
    return Grid(id, title, tuple(headings), rows)


VIEWS = (View("summary.terms", "ANOVA", terms_page, has_terms),)
