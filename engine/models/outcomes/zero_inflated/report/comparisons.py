"""Likelihood ratio tests of the extra zeros, and of their terms."""

from collections.abc import Callable
from dataclasses import replace

from engine.formula.terms import Term, term_name
from engine.inference.comparison import RatioTest, compare_alike, ratio_test
from engine.inference.term_tests import containing
from engine.models.calibration import Correction
from engine.models.fitted import Fit
from engine.models.fitting import fit_model
from engine.models.kind import SpecialCase
from engine.models.outcomes.zero_inflated.fitting import ZINB, ZIP, InflatedFit, with_zeros, without_inflation
from engine.report.content import Cell, Grid, Page
from engine.report.scene import Scene, View, has_terms
from engine.report.tables import grid, likelihood_cell
from engine.report.views.compare import LAMBDA
from engine.report.views.drop_one import drop_one_page
from engine.report.views.terms import terms_page


def special_cases(fit: InflatedFit) -> dict[str, SpecialCase]:
    model = fit.model
    cases = {"plain": SpecialCase("No extra zeros", without_inflation(model))}
    if fit.zeros_design.layout.terms.terms:
        cases = {
            "constant": SpecialCase("A constant share of extra zeros", replace(model, zeros=None))
        } | cases
    if model.family == ZINB:
        cases["poisson"] = SpecialCase("Zero-inflated Poisson", replace(model, family=ZIP))
    return cases


def simpler_models_grid(fit: InflatedFit) -> Grid:
    """Without extra zeros their terms mean nothing, so a constant share is what is set against none."""
    table = fit.sample.table
    fits = {name: fit_model(table, case.model) for name, case in special_cases(fit).items()}
    pairs = {
        "Are there extra zeros?": (fits.get("constant", fit), fits["plain"]),
        "Does their share vary with the terms?": (fit, fits.get("constant")),
        "Do the counts vary more than Poisson?": (fit, fits.get("poisson")),
    }
    tests = {question: compare_alike(full, less).test for question, (full, less) in pairs.items() if less}
    caption = (
        "The first test sets a constant share of extra zeros against none. No extra zeros and an infinite θ "
        "are ends of a range, so the p-values against them are half those of χ²."
    )
    return _grid("simpler-models", "Tests against simpler models", "Question", tests, caption)


def zeros_tests(fit: InflatedFit) -> dict[Term, RatioTest]:
    """Of the terms that no interaction contains."""
    terms, tests = fit.zeros_design.layout.terms, {}
    for term in terms.terms:
        if not containing(terms, term):
            reduced = fit_model(fit.sample.table, with_zeros(fit.model, terms.without(term)))
            smaller = reduced.likelihood
            if (df := fit.likelihood.n_parameters - smaller.n_parameters) > 0:
                tests[term] = ratio_test(
                    fit, smaller.maximum, smaller.deviance, df, correction=correction(fit, reduced)
                )
    return tests


def correction(full: InflatedFit, reduced: Fit) -> Correction | None:
    """The zeros' terms have a further Bartlett factor, which counts by their share of the test's df."""
    usual, of_zeros = full.calibration.comparison, next(iter(full.calibration.parameters.values()), None)
    if of_zeros is None or not isinstance(reduced, InflatedFit):
        return None
    dropped = full.zeros_design.conditioned.basis.rank - reduced.zeros_design.conditioned.basis.rank
    share = dropped / (full.likelihood.n_parameters - reduced.likelihood.n_parameters)
    return replace(usual, slope=usual.slope / (1 + share * (usual.slope / of_zeros.slope - 1)))


def _grid(id: str, title: str, heading: str, tests: dict[str, RatioTest | None], caption: str) -> Grid:
    rows = [
        [Cell(name), Cell.of(test.df), likelihood_cell(test.statistic), Cell.of_p(test.p_calibrated)]
        for name, test in tests.items()
        if test
    ]
    return grid(id, title, [heading, "df", ("Λ", LAMBDA), "p"], rows, caption)


def _in_both_parts(id: str, title: str, of_count: Callable[[Scene], Page]) -> View:
    def page(scene: Scene) -> Page:
        fit = scene.fit_as(InflatedFit)
        if not scene.thorough:
            return Page((), pending="Testing the terms")
        found = of_count(scene) if has_terms(fit) else Page(())
        blocks = [
            replace(e, title=f"{e.title}: the count") if isinstance(e, Grid) else e for e in found.blocks
        ]
        if tests := {term_name(term): test for term, test in zeros_tests(fit).items()}:
            caption = "Each is dropped from the zeros alone. A term stays while an interaction contains it."
            blocks.append(
                _grid("zeros-tests", "Tests of the terms: the extra zeros", "Term", {**tests}, caption)
            )
        return replace(found, blocks=tuple(blocks))

    return View(id, title, page, lambda fit: any(block.layout.terms.terms for block in fit.blocks))


VIEWS = (
    _in_both_parts("summary.terms", "ANOVA", terms_page),
    _in_both_parts("compare.drop-one", "Drop one term", drop_one_page),
)
