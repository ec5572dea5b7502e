"""Whether the hazard ratios stay the same over time: the tests, their plot, and the notice."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.formula.terms import Term, term_name
from engine.formula.tree import Name, names_in
from engine.inference.tails import critical_value
from engine.models.design.design import with_terms
from engine.models.design.variables import source_of
from engine.models.outcomes.cox.fitting import CoxFit
from engine.models.outcomes.cox.proportionality import Proportionality
from engine.models.outcomes.report.score_tests import score_test_rows
from engine.problems import Notice, Remedy
from engine.report.content import Axis, Band, Figure, Grid, Layer, Line, Page, Points, Rule
from engine.report.grouping import MOST_VALUES, has_at_most
from engine.report.scene import Scene
from engine.report.tables import grid
from engine.wording import listing, p_phrase, percent, quoted, rounded, trimmed

VIEW, KEY = "residuals.hazards", "hazards.coefficient"
SUSPICIOUS = 0.05  # for all the terms together, by Bonferroni's rule
# With very many events any departure is significant. This is the least statistic for each event that
# matters: a hazard ratio for one SD that drifts by about a fifth from the first events to the last.
LEAST_DRIFT = 0.003
EVENTS_PER_DF, MOST_DF = 8, 3  # of the smooth curve, besides its constant


def can_be_checked(fit: CoxFit) -> bool:
    return bool(fit.estimates.rank) and not fit.separated and len(np.unique(fit.sets.times)) > 2


def hazard_notices(fit: CoxFit) -> list[Notice]:
    tests = Proportionality(fit).terms if can_be_checked(fit) else {}
    doubtful = [
        term
        for term, test in tests.items()
        if test.p < SUSPICIOUS / len(tests) and test.statistic > LEAST_DRIFT * fit.n_events
    ]
    if not doubtful:
        return []
    term, *others = sorted(doubtful, key=lambda term: (tests[term].p, -tests[term].statistic))
    message = (
        f"The effect of {quoted(term_name(term))} changes over time ({p_phrase(tests[term].p)}), so the "
        "hazards are not proportional, and its hazard ratio is only an average over this follow-up."
    )
    message += f" Also: {listing([quoted(term_name(each)) for each in others])}." if others else ""
    name = fit.estimates.names[fit.design.layout.columns_of(term)[0]]
    remedies = (Remedy("Show", setting=(KEY, name), view=VIEW), *_stratified(fit, term))
    return [Notice("non-proportional", message, remedies)]


def _stratified(fit: CoxFit, term: Term) -> list[Remedy]:
    """For a category that no other term reads. Its effect is then no longer estimated."""
    layout, source = fit.design.layout, source_of(term[0])
    if fit.model.strata or len(term) > 1 or not isinstance(source, Name):
        return []
    rest = layout.terms.without(term)
    is_factor = any(factor.source == source for factor in layout.factors)
    if any(source.name in names_in(part) for other in rest.terms for part in other) or not (
        is_factor or has_at_most(fit.sample.table[source.name], MOST_VALUES)
    ):
        return []
    return [Remedy(f"Stratify by {source.name}", with_terms(replace(fit.model, strata=source.name), rest))]


def hazards_page(scene: Scene) -> Page:
    fit = scene.fit_as(CoxFit)
    check, names = Proportionality(fit), fit.estimates.names
    offered = [name for index, name in enumerate(names) if index not in fit.estimates.remarks]
    choice = scene.choice(KEY, "Coefficient", offered)
    blocks = _figure(fit, check, names.index(choice.value)), tests_grid(check)
    return Page(blocks, (choice,) if len(offered) > 1 else (), tuple(hazard_notices(fit)))


def tests_grid(check: Proportionality) -> Grid:
    rows = score_test_rows(check.terms, check.overall, 3)
    headings = ["Term", "χ²", "df", ("p", "A small p says that the term's effect changes over time.")]
    caption = "Grambsch and Therneau's score test, on the Kaplan-Meier scale of time."
    caption += " The p-values are corrected for few rows at risk." * (check.overall.bartlett > 1)
    return grid("proportional-hazards", "Test of proportional hazards", headings, rows, caption)


def _figure(fit: CoxFit, check: Proportionality, index: int) -> Figure:
    x, y = check.transformed, check.scaled_residuals(index)
    rows = fit.sample.rows[fit.sets.order[fit.sets.events]]
    layers: list[Layer] = [
        *_smooth(fit, x, y, index),
        Points("rows", x, y, rows, "Events", faint=True),
        Rule("estimate", "y", float(fit.estimates.values[index]), "Estimate"),
    ]
    caption = (
        "Points are scaled Schoenfeld residuals. The curve through them estimates the log hazard ratio at "
        f"each time, with a {percent(fit.model.level)} band, and is level if the hazards are proportional. "
        "Time is spaced by the Kaplan-Meier curve."
    )
    times, places = np.sort(check.times), np.sort(x)
    marks = {
        rounded(float(time), 2) for time in np.interp(np.linspace(0.03, 0.93, 7) * x.max(), places, times)
    }
    ticks = tuple((float(np.interp(time, times, places)), trimmed(time)) for time in sorted(marks))
    y_axis = Axis(f"Log hazard ratio of {fit.estimates.names[index]}")
    x_axis = Axis(fit.response.name, ticks=ticks, tick_values=tuple(place for place, _ in ticks))
    return Figure("schoenfeld", "", x_axis, y_axis, tuple(layers), caption)


def _smooth(fit: CoxFit, x: Floats, y: Floats, index: int) -> list[Layer]:
    """A polynomial by least squares. Each residual's variance is the estimate's, times the events."""
    degree = int(np.clip(len(np.unique(x)) // EVENTS_PER_DF, 1, MOST_DF))
    at = np.linspace(x.min(), x.max(), 100)
    basis, new = (np.vander(2 * each / x.max() - 1, degree + 1) for each in (x, at))
    inverse = np.linalg.pinv(basis.T @ basis)
    curve = new @ inverse @ (y @ basis)
    error = fit.estimates.errors[index] * np.sqrt(len(x) * np.sum(new @ inverse * new, axis=1))
    margin = critical_value(fit.model.level, np.inf) * error
    return [Band("confidence", at, curve - margin, curve + margin), Line("fit", at, curve, "Smooth curve")]
