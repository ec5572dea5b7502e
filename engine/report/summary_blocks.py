"""Blocks of the Summary tab, from which each kind of model takes those that suit it."""

import numpy as np

from engine.formula.terms import term_name
from engine.inference.diagnostics import inflation_factors
from engine.inference.information import fisher_information
from engine.inference.statistics import correlation, is_gaussian, is_least_squares
from engine.inference.term_tests import anova, lack_of_fit
from engine.models.fitted import Fit, design_of
from engine.report.coefficients import plural_of, ratio_name
from engine.report.content import Block, Cell, Fact, Facts
from engine.report.paper_table import brief_table
from engine.report.scene import Scene
from engine.report.tables import (
    covariance_source,
    fact,
    grid,
    matrix_grid,
)
from engine.wording import percent

QUICK_ROWS = 50_000


MOST_MATRIX_PARAMETERS = 30


def ratio_blocks(scene: Scene) -> list[Block]:
    name = ratio_name(scene.fit)
    return [brief_table(scene, "ratios", plural_of(name))] if name else []


def _anova(scene: Scene) -> list[Block]:
    fit = scene.fit
    if not is_least_squares(fit) or fit.model.cluster or not design_of(fit).layout.terms.terms:
        return []
    rows = [
        [
            Cell(term_name(term)),
            Cell.of(fit.in_user_units(test.sum_of_squares)),
            Cell.of(test.df),
            Cell.of(test.f),
            Cell.of_p(test.p),
        ]
        for term, test in anova(fit).items()
    ]
    rows.append(
        [
            Cell("Residuals"),
            Cell.of(fit.in_user_units(fit.likelihood.deviance)),
            Cell.of(fit.df_residual),
            Cell(""),
            Cell(""),
        ]
    )
    headings = [
        "Term",
        ("Sum of squares", "What the term adds to all other terms that do not contain it."),
        ("df", "The parameters that the term adds."),
        ("F", "The term's mean square over that of the residuals."),
        ("p", "The chance of so large an F, if the term had no effect."),
    ]
    caption = "These tests assume equal variances." if fit.model.robust else ""
    return [grid("anova", "ANOVA (Type II)", headings, rows, caption)]


def _lack_of_fit(scene: Scene) -> list[Block]:
    found = lack_of_fit(scene.fit)
    if found is None:
        return []
    test, pure_df = found
    facts = (
        fact("F", test.f, "How far the replicates' means lie from the fit, against their own scatter."),
        Fact(
            "df", Cell(f"{test.df:,} and {pure_df:,}", test.df), "Of the lack of fit, and of the pure error."
        ),
        Fact("p", Cell.of_p(test.p), "A small p says that the model has the wrong shape."),
    )
    return [Facts("lack-of-fit", "Lack of fit, from replicates", facts)]


def _correlation(scene: Scene) -> list[Block]:
    fit = scene.fit
    found = correlation(fit, scene.result.uncertainty) if is_least_squares(fit) else None
    if found is None:
        return []
    level, method = percent(scene.model.level), "By Fisher's z: tanh(atanh(r) ± z / sqrt(n - 3))."
    facts = (
        fact("Pearson's r", found.r, "The correlation of the predictor and the response."),
        fact(f"Lower {level}", found.lower, method),
        fact(f"Upper {level}", found.upper, method),
        fact(
            "SE (holds near r = 0)",
            found.se,
            "The textbook large-sample value, sqrt((1 - r²) / n). Prefer the interval.",
        ),
    )
    return [Facts("correlation", "Correlation", facts)]


def _inflation(scene: Scene) -> list[Block]:
    factors = inflation_factors(scene.fit)
    meaning = "How many times the other terms inflate this one's variance; generalized for several columns."
    rows = [[Cell(term_name(term)), Cell.of(factor, 3)] for term, factor in factors.items()]
    return [grid("inflation", "Variance inflation", ["Term", ("VIF", meaning)], rows)] if rows else []


def test_blocks(scene: Scene) -> tuple[list[Block], str]:
    """The ANOVA and the test of lack of fit, where they apply; or else what is pending."""
    fit = scene.fit
    if scene.thorough or (fit.sample.n <= QUICK_ROWS and not (fit.design and fit.design.aliased)):
        return [*_anova(scene), *_lack_of_fit(scene)], ""
    return [], "Testing the terms" * is_gaussian(fit)


def predictor_blocks(scene: Scene) -> list[Block]:
    return [*_correlation(scene), *_inflation(scene)]


def covariance_blocks(scene: Scene) -> list[Block]:
    """The covariance that the standard errors come from, of the parameters that have one."""
    names, uncertainty = scene.fit.estimates.names, scene.result.uncertainty
    if not 1 < len(names) <= MOST_MATRIX_PARAMETERS or scene.result.exact:
        return []
    errors = uncertainty.se
    known = np.flatnonzero(np.isfinite(errors) & (errors > 0))
    if len(known) < 2:
        return []
    shown, covariance = [names[index] for index in known], uncertainty.covariance[np.ix_(known, known)]
    caption = f"The diagonal holds the squares of the standard errors, {covariance_source(scene.result)}."
    caption += " Entries beyond the range of numbers are left out." * bool(np.isnan(covariance).any())
    correlations = uncertainty.correlations[np.ix_(known, known)]
    return [
        matrix_grid("covariance", "Covariance of the estimates", shown, covariance, caption),
        matrix_grid("correlations", "Correlations of the estimates", shown, correlations),
    ]


def information_blocks(fit: Fit, observed: bool) -> list[Block]:
    found = fisher_information(fit)
    if found is None or len(found.names) > MOST_MATRIX_PARAMETERS:
        return []
    title = "Observed information" if observed else "Fisher information"
    return [
        matrix_grid("information", title, found.names, found.matrix),
        matrix_grid("covariance", "Its inverse: the large-sample covariance", found.names, found.inverse),
        matrix_grid("correlations", "Correlations of the estimates", found.names, found.correlations),
    ]
