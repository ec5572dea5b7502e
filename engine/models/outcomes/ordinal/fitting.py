"""Fit the proportional odds model, logit P(Y <= j) = θj - xβ."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import log_expit

from engine.arrays import Floats, Integers, Mask
from engine.models.fitted import Categories, Surface
from engine.models.glm.spec import GeneralizedModel
from engine.models.outcomes.coordinates import Coordinates, Further, Predictor
from engine.models.outcomes.fitting import OutcomeFit, design_for
from engine.models.outcomes.levels import level_fit, level_sample, with_event
from engine.models.outcomes.ordinal.order import level_order, middle_level
from engine.models.outcomes.rows import RowLikelihood, Rows, RowTerms
from engine.models.outcomes.solution import solve
from engine.models.outcomes.surface import CombinedSurface
from engine.problems import Notice
from engine.table.categories import codes_among
from engine.table.table import Table
from engine.wording import quoted

BARTLETT = 1.2  # what the factor gains for each coefficient, times the rows; fitted to simulations


def fit_ordinal(table: Table, model: GeneralizedModel, keep: Mask | None = None) -> OutcomeFit:
    sample, category = level_sample(table, model, keep)
    levels, notices = level_order(model, table, category)
    codes = codes_among(category, levels)
    counts = np.bincount(codes)
    first = levels.index(model.event) if model.event in levels[1:] else middle_level(counts)
    if model.event == levels[0]:
        message = (
            f"Every row reaches the lowest level, {quoted(levels[0])}, so the event is that of reaching "
            f"{quoted(levels[first])}."
        )
        notices.append(Notice("lowest-event", message, serious=False))
    sample = with_event(sample, category, levels[first:], f"≥ {levels[first]}")
    design = design_for(model, replace(sample, notices=(*sample.notices, *notices)), constant=False)

    thresholds = [Further(f"{low}|{high}", threshold=True) for low, high in pairwise(levels)]
    coordinates, n = Coordinates([Predictor(design, constant=False)], thresholds), len(thresholds)
    likelihood = RowLikelihood(coordinates, partial(_terms, codes, n), (codes, np.where(codes, codes - 1, n)))
    start, below = np.zeros(coordinates.size), np.cumsum(counts)[:-1]
    start[-n:] = np.log(below / (sample.n - below)) + (0.0 if design.offset is None else design.offset.mean())
    solution = solve(coordinates, likelihood, start)

    above = [solution.surface(0, -weights) for weights in np.eye(coordinates.size)[-n:]]  # logit P(Y > j)
    log_odds: list[Surface] = [
        CombinedSurface(above[:1], lambda parts: (-parts[0], [-np.ones(parts.shape[1])])),
        *(CombinedSurface(pair, _between) for pair in pairwise(above)),
        above[-1],
    ]
    categories = Categories(sample.response.name, levels, codes, log_odds)
    bartlett = 1 + BARTLETT * design.conditioned.basis.rank / sample.n
    effect = f"the odds of a higher {categories.name} are multiplied by"
    return level_fit(model, likelihood, solution, categories, above[first - 1], bartlett, effect)


def _terms(codes: Integers, last: int, rows: Rows, arguments: Sequence[Floats]) -> RowTerms:
    """F(a) - F(b) = F(a) F(-b) (1 - exp(b - a)) for the logistic F, in which nothing cancels."""
    eta, upper, lower = arguments
    own = codes[rows]
    a, b = np.where(own == last, np.inf, upper - eta), np.where(own == 0, -np.inf, lower - eta)
    not_above, not_below, within = 1 / (1 + np.exp(-a)), 1 / (1 + np.exp(b)), -np.expm1(b - a)
    above, below, gap_slope = 1 - not_above, 1 - not_below, 1 / within - 1
    at_upper, at_lower, gap_curvature = above * not_above, below * not_below, gap_slope / within
    return RowTerms(
        np.log(not_above * not_below * within),
        [below - above, above + gap_slope, -below - gap_slope],
        {
            (0, 0): -at_upper - at_lower,
            (0, 1): at_upper,
            (0, 2): at_lower,
            (1, 1): -at_upper - gap_curvature,
            (1, 2): gap_curvature,
            (2, 2): -at_lower - gap_curvature,
        },
    )


def _between(parts: Floats) -> tuple[Floats, Sequence[Floats]]:
    """The log odds of a middle level, from those of reaching it and of passing it."""
    reach, passing = parts
    log_p = log_expit(reach) + log_expit(-passing) + np.log(-np.expm1(passing - reach))
    log_rest = np.logaddexp(log_expit(-reach), log_expit(passing))
    slopes = np.exp(log_expit(parts) + log_expit(-parts) - log_p - log_rest)
    return log_p - log_rest, [slopes[0], -slopes[1]]
