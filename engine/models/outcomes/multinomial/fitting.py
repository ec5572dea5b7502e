"""Fit the multinomial logit model: the log odds of each level against a reference level are linear."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.fitted import Categories
from engine.models.glm.spec import GeneralizedModel
from engine.models.outcomes.coordinates import Coordinates, Predictor
from engine.models.outcomes.fitting import OutcomeFit, design_for
from engine.models.outcomes.levels import level_fit, level_sample, with_event
from engine.models.outcomes.rows import RowLikelihood, Rows, RowTerms
from engine.models.outcomes.solution import solve
from engine.models.outcomes.surface import CombinedSurface
from engine.problems import Refusal, Remedy
from engine.table.categories import codes_among
from engine.table.table import Table

BARTLETT = 0.35  # for each coefficient, in Williams's correction; fitted to simulations


def fit_multinomial(table: Table, model: GeneralizedModel, keep: Mask | None = None) -> OutcomeFit:
    if model.offset:
        message = "A multinomial model takes no offset, since each level has a predictor of its own."
        raise Refusal(message, Remedy("Remove the offset", replace(model, offset=None)))
    sample, category = level_sample(table, model, keep)
    reference = dict(model.references).get(category.name)
    levels = tuple(sorted(category.levels, key=lambda level: level != reference))
    codes = codes_among(category, levels)
    event = model.event if model.event in levels else levels[-1]
    design = design_for(model, with_event(sample, category, [event], f"= {event}"))

    coordinates = Coordinates([Predictor(design, f"{level} vs {levels[0]}") for level in levels[1:]])
    likelihood = RowLikelihood(coordinates, partial(_terms, codes))
    counts, start = np.bincount(codes), np.zeros(coordinates.size)
    rank = design.conditioned.basis.rank
    if design.layout.terms.intercept:
        start[::rank] = np.log(counts[1:] / counts[0])
    solution = solve(coordinates, likelihood, start)

    parts = [solution.surface(index) for index in range(len(levels) - 1)]
    log_odds = [CombinedSurface(parts, partial(_against_the_rest, code)) for code in range(len(levels))]
    categories = Categories(sample.response.name, levels, codes, log_odds)
    bartlett = 1 + BARTLETT * rank * ((1 / counts).sum() - 1 / sample.n) / (len(levels) - 1)
    effect = f"the odds of {categories.name} = {levels[1]} rather than {levels[0]} are multiplied by"
    return level_fit(model, likelihood, solution, categories, log_odds[levels.index(event)], bartlett, effect)


def _softmax(predictors: Floats) -> tuple[Floats, Floats]:
    """The logarithm of each column's sum of exponentials, and their shares of it."""
    top = predictors.max(axis=0)
    shares = np.exp(predictors - top)
    total = shares.sum(axis=0)
    return top + np.log(total), shares / total


def _with_reference(predictors: Floats | Sequence[Floats]) -> Floats:
    return np.array([np.zeros(len(predictors[0])), *predictors])


def _terms(codes: Integers, rows: Rows, arguments: Sequence[Floats]) -> RowTerms:
    own, predictors = codes[rows], _with_reference(arguments)
    log_total, p = _softmax(predictors)
    pairs = combinations_with_replacement(range(len(arguments)), 2)
    return RowTerms(
        predictors[own, np.arange(len(own))] - log_total,
        [(own == code) - p[code] for code in range(1, len(p))],
        {(j, k): p[j + 1] * (p[k + 1] - (j == k)) for j, k in pairs},
    )


def _against_the_rest(code: int, parts: Floats) -> tuple[Floats, Sequence[Floats]]:
    predictors = _with_reference(parts)
    log_rest, shares = _softmax(np.delete(predictors, code, axis=0))
    return predictors[code] - log_rest, list(np.insert(-shares, code, 1.0, axis=0)[1:])
