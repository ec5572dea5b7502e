"""Generalized mixed models that cannot be fitted, and what to fit instead."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.formula.parser import parse_formula
from engine.formula.terms import expand_terms, terms_of, write_formula
from engine.formula.tree import apply
from engine.models.design.design import Design, with_terms
from engine.models.families import Family
from engine.models.glm.boundary import has_boundary
from engine.models.glm.response import fraction_notices
from engine.models.glm.spec import WITH_LIKELIHOOD, GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.mixed.design import RandomDesign
from engine.models.mixed.generalized.search import IntegratedMaximum
from engine.problems import Refusal, Remedy
from engine.wording import quoted


def check_model(model: GeneralizedModel, family: Family) -> None:
    if not family.fixed_dispersion:
        message = (
            "A GLM with random terms takes the binomial, Poisson or negative binomial family, not the "
            f"{family.title} family with the {model.link or family.links[0]} link."
        )
        raise Refusal(message, _other_family(model, family), _without_random(model))


def check_responses(
    model: GeneralizedModel, design: Design, family: Family, random: Sequence[RandomDesign]
) -> None:
    sample, name = design.sample, quoted(design.sample.response.name)
    if fraction_notices(model, sample, family):
        message = f"{name} is not a whole count in every row, so the {family.name} likelihood does not exist."
        raise Refusal(message, _linear(model), _without_random(model))
    if not np.ptp(sample.y) and sample.y[0] in (family.domain.lower, family.domain.upper):
        raise Refusal(f"{name} has the same outcome in every row used, so nothing can vary between groups.")
    if not family.proportions or ((sample.y > 0) & (sample.y < 1)).any():
        return
    for groups in (term.groups for term in random):
        events = np.bincount(groups.codes, sample.y)
        if ((events == 0) | (events == np.bincount(groups.codes))).all():
            message = (
                f"{name} never changes within a level of {quoted(groups.name)}, so the variance between them "
                "has no finite estimate. Keep one row for each level, and fit those without the random term."
            )
            raise Refusal(message, *[_without_random(model)] * (len(groups) == sample.n))


def check_maximum(model: GeneralizedModel, maximum: IntegratedMaximum, predictor: Floats) -> None:
    conditional = maximum.laplace.conditional
    glm, (low, high), margin = conditional.glm, conditional.limits, 0.01 * conditional.unit
    inside = low + margin < predictor.min() <= predictor.max() < high - margin
    if has_boundary(glm) and not (inside and maximum.converged):
        message = (
            f"With the {glm.link.name} link, the random effects take some means to the end of their range, "
            "where the model does not hold."
        )
        raise Refusal(message, Remedy(f"Use the {glm.family.links[0]} link", replace(model, link=None)))
    if not np.isfinite(maximum.value):
        message = "The likelihood of these random terms cannot be computed, as happens with enormous counts."
        raise Refusal(message, _linear(model), _without_random(model))


def _other_family(model: GeneralizedModel, family: Family) -> Remedy:
    if other := WITH_LIKELIHOOD.get(family.name):
        return Remedy(f"Use {other.replace('-', ' ')}", replace(model, family=other))
    if family.normal and model.link != "log":
        return _linear(model)
    response, right = parse_formula(model.formula)
    logged = replace(model, formula=write_formula(apply("log", response), expand_terms(right)))
    return Remedy("Fit a linear mixed model to the logarithm", _linear(logged).model)


def _linear(model: GeneralizedModel) -> Remedy:
    return Remedy("Fit a linear mixed model", LinearModel.like(model))


def _without_random(model: GeneralizedModel) -> Remedy:
    terms = replace(terms_of(model.formula), random=())
    return Remedy("Remove the random terms", with_terms(model, terms))
