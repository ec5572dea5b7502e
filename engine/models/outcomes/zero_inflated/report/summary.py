"""A zero-inflated model in words, and on the Summary tab."""

from dataclasses import replace

import numpy as np

from engine.formula.terms import term_name
from engine.inference.parameters import Parameters
from engine.inference.result import Result
from engine.models.kind import SummaryParts
from engine.models.outcomes.zero_inflated.fitting import InflatedFit
from engine.models.outcomes.zero_inflated.report.comparisons import simpler_models_grid
from engine.report.content import Block, Cell, Fact, Grid
from engine.report.prose.effects import MOST_TERMS, size_sentence, term_sentences
from engine.report.prose.equation import term_sum
from engine.report.prose.methods import design_sentences
from engine.report.scene import Scene
from engine.report.summary_blocks import covariance_blocks, ratio_blocks
from engine.report.tables import fact
from engine.wording import listing, percent

RATIOS = "Those of the zeros are odds ratios of an extra zero, and the others are rate ratios of the count."


def describe(fit: InflatedFit) -> str:
    return f"{fit.mean.family.title} model, by maximum likelihood"


def _zeros_part(fit: InflatedFit) -> InflatedFit:
    """With the terms of the zeros in place of the count's, for putting them into words."""
    outcome = replace(fit.outcome, effect="the odds of an extra zero are multiplied by")
    estimates = replace(fit.estimates, values=fit.estimates.values[fit.blocks[1].start :])
    return replace(fit, design=fit.zeros_design, estimates=estimates, outcome=outcome)


def equation(fit: InflatedFit) -> str:
    if fit.separated:
        return fit.model.formula
    zeros = f"logit π = {term_sum(_zeros_part(fit))}" if fit.extra_share else "π = 0"
    return f"mean {fit.sample.response.title} = (1 - π)μ, with log μ = {term_sum(fit)} and {zeros}"


def key_facts(fit: InflatedFit) -> list[Fact]:
    share = Cell(percent(fit.extra_share, 1), fit.extra_share)
    facts = [Fact("Extra zeros", share, "The chance π that a row is an extra zero, averaged over the rows.")]
    meaning = "Extra zeros aside, the variance is μ + μ²/θ. Estimated by maximum likelihood."
    return facts if fit.theta is None else [*facts, fact("θ", fit.theta, meaning)]


def reading(fit: InflatedFit, result: Result, parameters: Parameters) -> list[str]:
    sentences = term_sentences(fit, result, parameters)
    if not fit.extra_share:
        return [*sentences, "The fit finds no extra zeros."]
    shares = (
        f"{fit.sample.response.name} is zero in {percent(float(np.mean(fit.sample.y == 0)), 1)} of the rows, "
        f"and the fit takes {percent(fit.extra_share, 1)} of the rows for extra zeros."
    )
    return [*sentences, shares, *_zeros_sentences(fit, parameters)]


def _zeros_sentences(fit: InflatedFit, parameters: Parameters) -> list[str]:
    design, start = fit.zeros_design, fit.blocks[1].start
    of_zeros = _zeros_part(fit)
    own = replace(
        parameters,
        estimate=parameters.estimate[start:],
        lower=parameters.lower[start:],
        upper=parameters.upper[start:],
    )
    sentences, others = list[str](), []
    for term in design.layout.terms.terms:
        known = np.isfinite(own.estimate[design.layout.columns_of(term)]).all()
        if known and len(sentences) < MOST_TERMS and (sentence := size_sentence(of_zeros, term, own)):
            sentences.append(sentence)
        else:
            others.append(term_name(term))
    if others:
        sentences.append(f"The chance of an extra zero was also left to vary with {listing(others)}.")
    return sentences


def methods(fit: InflatedFit) -> list[str]:
    terms = [term_name(term) for term in fit.zeros_design.layout.terms.terms]
    zeros = f"had a logistic model in {listing(terms, len(terms))}" if terms else "was constant"
    theta = ["Theta was estimated by maximum likelihood, which the default intervals allow for."]
    own = f"The count had a log link, and the chance of an extra zero {zeros}."
    return [own, *design_sentences(fit), *theta * (fit.theta is not None)]


def summary(fit: InflatedFit, scene: Scene) -> SummaryParts:
    blocks: list[Block] = [
        replace(each, caption=f"{RATIOS} {each.caption}".strip())
        if isinstance(each, Grid) and fit.model.zeros
        else each
        for each in ratio_blocks(scene)
    ]
    if not scene.thorough:
        return SummaryParts(blocks, details=covariance_blocks(scene), pending="Testing the extra zeros")
    return SummaryParts([*blocks, simpler_models_grid(fit)], details=covariance_blocks(scene))
