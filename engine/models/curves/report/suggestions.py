"""Suggest a curve: the library's best fits, as a gallery."""

from dataclasses import replace

import numpy as np

from engine.inference.comparison import akaike_weights
from engine.models.curves.fitting import CurveFit
from engine.models.curves.report.pictures import numeric_columns, sketch
from engine.models.curves.spec import CurveModel
from engine.models.curves.suggestions import Suggestion, first_suggestions, suggest
from engine.problems import Remedy
from engine.report.content import Card, Gallery, Page, Paragraph
from engine.report.scene import Scene, View
from engine.wording import count, fixed, listing, percent


def suggestion_page(scene: Scene) -> Page:
    fit = scene.fit_as(CurveFit)
    x = numeric_columns(fit)[0]
    heading = Paragraph("heading", f"Curves for {fit.sample.response.name} against {x}", headline=True)
    if not scene.thorough:
        waiting = Paragraph("pending", "Fitting every curve of the library…")
        first = [_card(fit.model, each, "Not ranked yet") for each in first_suggestions(scene.table, fit, x)]
        gallery = [Gallery("suggestions", tuple(first))] if first else []
        return Page((heading, waiting, *gallery), pending="Trying the library")
    ranked = suggest(scene.table, fit, x)
    if not ranked:
        message = (
            "No curve of the library is determined by these rows and fits them better than a constant, by "
            "more than the best of so many would in pure noise."
        )
        return Page((heading, Paragraph("problem", message)))
    weights = akaike_weights(np.array([each.aicc for each in ranked]))
    cards = [
        _card(fit.model, each, _standing(each, ranked[0], weight))
        for each, weight in zip(ranked, weights, strict=True)
    ]
    advice = Paragraph(
        "advice",
        "Ranked by AICc, best first; click one to adopt it. Within about 2 of the best, the data cannot tell "
        "curves apart: prefer one whose parameters mean something in your field."
        + f" The sketches show {x} on a logarithmic axis." * cards[0].figure.x.log
        + " The curves are ranked with normal errors." * bool(fit.errors),
    )
    return Page((heading, advice, Gallery("suggestions", tuple(cards))))


def _standing(suggestion: Suggestion, best: Suggestion, weight: float) -> str:
    if np.isinf(suggestion.aicc):
        return "Fits exactly"
    if suggestion is not best:
        standing = f"ΔAICc {fixed(suggestion.aicc - best.aicc, 1, grouped=True)}"
    elif best.fit.likelihood.maximum is None:
        standing = "Best"
    else:
        standing = f"AICc {fixed(best.aicc, 1, grouped=True)}"
    return f"{standing}, weight {percent(weight, 0)}"


def _card(current: CurveModel, suggestion: Suggestion, standing: str) -> Card:
    fit, title = suggestion.fit, suggestion.curve.title
    lines = [
        standing,
        count(fit.estimates.rank, "parameter") + "; in use" * (fit.model.formula == current.formula),
        f"Same as {listing(suggestion.aliases, 1)}" if suggestion.aliases else "",
    ]
    model = replace(current, formula=fit.model.formula, parameters=(), derived=())
    return Card(sketch(fit, title), "\n".join(lines).strip(), Remedy(f"Use {title}", model, view="fit"))


VIEWS = (
    View(
        "fit.suggestions",
        "Suggest a curve",
        suggestion_page,
        lambda fit: isinstance(fit, CurveFit) and bool(numeric_columns(fit)),
        in_report=None,
    ),
)
