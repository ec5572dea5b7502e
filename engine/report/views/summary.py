"""The Summary tab: all estimates and fit statistics."""

import numpy as np

from engine.formula.terms import term_name
from engine.inference.diagnostics import inflation_factors
from engine.inference.influence import mean_of
from engine.inference.information import fisher_information
from engine.inference.statistics import correlation, is_gaussian, is_least_squares
from engine.inference.term_tests import anova, lack_of_fit
from engine.models.curves.spec import CurveModel
from engine.models.design.design import TermFit
from engine.report.content import Block, Cell, Fact, Facts, Page, Paragraph
from engine.report.facts import by_likelihood, diagnostic_facts, likelihood_facts, scatter_facts, size_facts
from engine.report.prose.methods import interval_method, kind_of_model
from engine.report.scene import Scene, View
from engine.report.tables import (
    PROFILING,
    fact,
    grid,
    limit_cell,
    matrix_grid,
    parameter_grid,
    shown_parameters,
)
from engine.report.views.likelihoods.errors import error_blocks
from engine.wording import percent

QUICK_ROWS = 50_000
MOST_MATRIX_PARAMETERS = 30


def summary_page(scene: Scene) -> Page:
    fit, pending = scene.fit, shown_parameters(scene)[1]
    intervals = "Wald, until the profiles are ready" if pending else interval_method(scene.result)
    blocks: list[Block] = [
        Paragraph(scene.model.formula, headline=True),
        Paragraph(f"{kind_of_model(fit)}. Intervals: {intervals}."),
        parameter_grid(scene, "Estimates"),
        *_ratios(scene),
        *_derived(scene),
        *error_blocks(scene),
        Facts("Fit", (*size_facts(scene), *scatter_facts(scene))),
        Facts("Likelihood", likelihood_facts(scene)),
    ]
    if is_gaussian(fit):
        blocks.append(Facts("Residual checks", diagnostic_facts(scene)))
    if scene.thorough or (
        fit.sample.n <= QUICK_ROWS and (not isinstance(fit, TermFit) or not fit.design.aliased)
    ):
        blocks += [*_anova(scene), *_lack_of_fit(scene)]
    elif is_gaussian(fit):
        pending = pending or "Testing the terms"
    if fit.errors and not scene.thorough:
        pending = PROFILING
    blocks += [*_correlation(scene), *_inflation(scene), *_information(scene)]
    if isinstance(scene.model, CurveModel):
        from engine.report.views.curves import summary_blocks

        blocks += summary_blocks(scene)
    return Page(tuple(blocks), (), scene.result.notices, pending)


def _derived(scene: Scene) -> list[Block]:
    if not isinstance(scene.model, CurveModel):
        return []
    from engine.report.views.curves import derived_blocks

    return derived_blocks(scene)


def _ratios(scene: Scene) -> list[Block]:
    fit = scene.fit
    if not isinstance(fit, TermFit) or not mean_of(fit).link.ratio or not fit.design.layout.terms.terms:
        return []
    mean, level, parameters = mean_of(fit), percent(fit.model.level), shown_parameters(scene)[0]
    name = mean.link.ratio
    if mean.link.name == "log":
        name = (
            "Risk ratio"
            if mean.family.proportions
            else "Rate ratio"
            if mean.family.discrete
            else "Ratio of means"
        )
    with np.errstate(over="ignore"):
        ratios = np.exp([parameters.estimate, parameters.lower, parameters.upper]).T
    rows = [[Cell(label), *map(limit_cell, row)] for label, row in zip(parameters.name, ratios, strict=True)]
    meaning = "exp(estimate): the factor for one unit more, or against the reference level."
    headings = [
        "Parameter",
        (name, meaning),
        *((f"{side} {level}", "exp of the estimate's limit.") for side in ("Lower", "Upper")),
    ]
    return [grid(name.replace("atio", "atios"), headings, rows[fit.design.layout.terms.intercept :])]


def _anova(scene: Scene) -> list[Block]:
    fit = scene.fit
    if not isinstance(fit, TermFit) or not is_least_squares(fit) or not fit.design.layout.terms.terms:
        return []
    rows = [
        [
            Cell(term_name(term)),
            Cell.of(test.sum_of_squares),
            Cell.of(test.df),
            Cell.of(test.f),
            Cell.of_p(test.p),
        ]
        for term, test in anova(fit).items()
    ]
    rows.append(
        [Cell("Residuals"), Cell.of(fit.likelihood.deviance), Cell.of(fit.df_residual), Cell(""), Cell("")]
    )
    headings = [
        "Term",
        ("Sum of squares", "What the term adds to all other terms that do not contain it."),
        ("df", "The parameters that the term adds."),
        ("F", "The term's mean square over that of the residuals."),
        ("p", "The chance of so large an F, if the term had no effect."),
    ]
    caption = "These tests assume equal variances." if fit.model.covariance != "model" else ""
    return [grid("ANOVA (Type II)", headings, rows, caption)]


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
    return [Facts("Lack of fit, from replicates", facts)]


def _correlation(scene: Scene) -> list[Block]:
    fit = scene.fit
    found = (
        correlation(fit, scene.result.uncertainty)
        if isinstance(fit, TermFit) and is_least_squares(fit)
        else None
    )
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
    return [Facts("Correlation", facts)]


def _inflation(scene: Scene) -> list[Block]:
    factors = inflation_factors(scene.fit) if isinstance(scene.fit, TermFit) else {}
    meaning = "How many times the other terms inflate this one's variance; generalized for several columns."
    rows = [[Cell(term_name(term)), Cell.of(factor, 3)] for term, factor in factors.items()]
    return [grid("Variance inflation", ["Term", ("VIF", meaning)], rows)] if rows else []


def _is_curved(scene: Scene) -> bool:
    """Where the likelihood has corners, the information is not its curvature."""
    return not getattr(scene.fit, "cornered", False)


def _information(scene: Scene) -> list[Block]:
    fit = scene.fit
    found = fisher_information(fit) if by_likelihood(scene) or fit.mean is None else None
    if found is None or len(found.names) > MOST_MATRIX_PARAMETERS:
        return []
    kind = "Observed information" if fit.mean is None and _is_curved(scene) else "Fisher information"
    return [
        matrix_grid(kind, found.names, found.matrix),
        matrix_grid("Its inverse: the covariance of the estimates", found.names, found.inverse),
        matrix_grid("Correlations of the estimates", found.names, found.correlations),
    ]


VIEWS = (View("Summary", "Summary", summary_page, lambda fit: True),)
