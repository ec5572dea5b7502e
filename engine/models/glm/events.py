"""Too few events for the number of parameters."""

from dataclasses import replace

import numpy as np

from engine.models.design.design import Design
from engine.models.families import Family
from engine.models.glm.spec import GeneralizedModel
from engine.problems import Notice, Remedy
from engine.wording import count

EVENTS_PER_PARAMETER = 5  # with no more, bias and poor coverage become common


def few_events_notices(design: Design, family: Family) -> list[Notice]:
    """What informs such a fit is its total count, or the number of the rarer outcome, and not the rows."""
    sample = design.sample
    if not family.discrete or family.saturated is None:
        return []
    weights = np.broadcast_to(1.0, len(sample.y)) if sample.weights is None else sample.weights
    events = float(np.sum(sample.y * weights))
    rest = float(weights.sum()) - events if family.proportions else np.inf
    return scarcity_notices(design, round(min(events, rest)), "event" if events <= rest else "non-event")


def scarcity_notices(design: Design, n_events: int, noun: str) -> list[Notice]:
    model, n_slopes = design.model, design.conditioned.basis.rank - design.layout.terms.intercept
    if not n_slopes or n_events > EVENTS_PER_PARAMETER * n_slopes:
        return []
    what = count(n_events, noun)
    message = (
        f"Only {what} for {count(n_slopes, 'parameter')} of the predictors, where about ten for each are "
        "needed. The effects are likely to be exaggerated. Keep only the predictors that the question needs."
    )
    remedies = [Remedy("Test the terms by likelihood ratio", view="compare.drop-one")]
    if model.intervals in ("wald", "z") and not model.robust:
        remedies.insert(0, Remedy("Use profile intervals", replace(model, intervals="profile")))
    return [Notice("few-events", message, (*firth_remedies(design), *remedies))]


def firth_remedies(design: Design) -> tuple[Remedy, ...]:
    model, y = design.model, design.sample.y
    if not isinstance(model, GeneralizedModel) or not model.can_be_penalized or y.max() == 0 or y.min() == 1:
        return ()
    return (Remedy("Use Firth's fit", replace(model, method="firth", intervals=None)),)
