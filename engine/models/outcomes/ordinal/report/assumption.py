"""The check of proportional odds: its view, and the notice where it fails."""

import numpy as np

from engine.formula.terms import term_name
from engine.inference.result import Result
from engine.models.fitted import Fit, categories_in
from engine.models.glm.spec import GeneralizedModel
from engine.models.outcomes.fitting import OutcomeFit
from engine.models.outcomes.ordinal.proportional_odds import proportional_odds
from engine.models.outcomes.report.score_tests import score_test_rows
from engine.problems import Notice, Remedy
from engine.report.content import Cell, Page, Paragraph
from engine.report.scene import Scene, View, has_terms
from engine.report.tables import grid
from engine.wording import p_phrase, quoted

VIEW = "residuals.proportional-odds"
SIGNIFICANCE = 0.01
MOST_ROWS = 100_000  # beyond which every test rejects


def checks(fit: OutcomeFit, result: Result) -> list[Notice]:
    found = proportional_odds(fit) if fit.sample.n <= MOST_ROWS else None
    if found is None or not found.overall.p < SIGNIFICANCE:
        return []
    worst = min(found.by_term, key=lambda term: found.by_term[term].p)
    message = (
        f"The odds are not proportional (score test, {p_phrase(found.overall.p)}): the effect of "
        f"{quoted(term_name(worst))} differs most between thresholds, so its odds ratio is only an average."
    )
    remedies = (
        Remedy("See the check", view=VIEW),
        Remedy("Fit the levels as unordered", GeneralizedModel.like(fit.model).with_family("multinomial")),
    )
    return [Notice("non-proportional-odds", message, remedies)]


def assumption_page(scene: Scene) -> Page:
    fit = scene.fit_as(OutcomeFit)
    if (found := proportional_odds(fit)) is None:
        return Page(
            (Paragraph("problem", "There is no check: an estimate is infinite, or there are too many."),)
        )

    rows = score_test_rows(found.by_term, found.overall)
    verdict = "evidence" if found.overall.p < 1 - fit.model.level else "no clear evidence"
    reading = (
        "The model gives each predictor one odds ratio, wherever the levels are split into lower and higher. "
        f"There is {verdict} against that ({p_phrase(found.overall.p)})."
    )
    headings = ["Term", "χ²", "df", ("p", "A small p says that the odds ratio differs between thresholds.")]
    categories, names = categories_in(fit), fit.design.layout.names
    with np.errstate(over="ignore"):
        ratios = np.exp(np.vstack([fit.estimates.values[: len(names)], found.coefficients]).T)
    by_threshold = grid(
        "ratios-by-threshold",
        "Odds ratios at each threshold",
        ["Variable", "Common", *(f"≥ {level}" for level in categories.levels[1:])],
        ([Cell(name), *(Cell.of(each, 3) for each in own)] for name, own in zip(names, ratios, strict=True)),
        "Those at each threshold are approximate: one scoring step from the common fit.",
    )
    tests = grid("proportional-odds", "Score tests of proportional odds", headings, rows)
    return Page((Paragraph("reading", reading), tests, by_threshold))


def _has_assumption(fit: Fit) -> bool:
    return has_terms(fit) and len(categories_in(fit).levels) > 2


VIEWS = (
    View(
        VIEW,
        "Proportional odds",
        assumption_page,
        _has_assumption,
        in_report=lambda scene: True,
        methods=lambda scene: "Proportional odds were checked by a score test.",
    ),
)
