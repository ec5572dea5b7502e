"""The model against itself less each term."""

import numpy as np

from engine.formula.terms import term_name
from engine.inference.term_tests import drop_one, is_quick
from engine.report.content import Cell, Page, Paragraph
from engine.report.scene import Scene, View, has_terms
from engine.report.tables import grid, likelihood_cell
from engine.report.views.compare import CALIBRATED, LAMBDA, NOT_ROBUST, is_corrected
from engine.report.views.terms import terms_page


def drop_one_page(scene: Scene) -> Page:
    fit = scene.fit
    if fit.model.cluster:  # a refit's likelihood takes the rows as independent
        return terms_page(scene)
    intro = Paragraph(
        "introduction",
        "The model against itself without each term. A term stays while an interaction contains it.",
    )
    if not scene.thorough and not is_quick(fit):
        return Page((intro,), pending="Fitting without each term")
    tests = drop_one(fit)
    with_f = any(not np.isnan(test.f) for test in tests.values())
    corrected = not with_f and any(map(is_corrected, tests.values()))
    headings = [
        "Term dropped",
        ("df", "The parameters dropped."),
        ("Λ", LAMBDA),
        ("p", "From χ², which holds for many rows."),
    ]
    headings += [
        ("F", "The rise in deviance per df, over the dispersion."),
        ("p of F", "Prefer this with few rows."),
    ] * with_f
    headings += [("Calibrated p", CALIBRATED)] * corrected
    rows = [
        [
            Cell(term_name(term)),
            Cell.of(test.df),
            likelihood_cell(test.statistic),
            Cell.of_p(test.p),
            *[Cell.of(test.f), Cell.of_p(test.f_p)] * with_f,
            *[Cell.of_p(test.p_calibrated)] * corrected,
        ]
        for term, test in tests.items()
    ]
    caption = "Go by the last column: χ² rejects too often with few rows." if with_f or corrected else ""
    notices = (NOT_ROBUST,) * fit.model.robust
    return Page((intro, grid("tests", "Drop one term", headings, rows, caption)), notices=notices)


VIEWS = (View("compare.drop-one", "Drop one term", drop_one_page, has_terms),)
