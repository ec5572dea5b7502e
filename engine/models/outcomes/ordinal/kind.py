"""The proportional odds model, as a kind of model."""

from typing import Any

import numpy as np

from engine.models.families import Nesting
from engine.models.fitted import Fit, categories_in
from engine.models.outcomes.fitting import OutcomeFit
from engine.models.outcomes.kind import nesting, outcome_kind
from engine.models.outcomes.levels import draw_levels, level_data
from engine.models.outcomes.ordinal.fitting import fit_ordinal
from engine.models.outcomes.ordinal.proportional_odds import proportional_odds
from engine.models.outcomes.ordinal.report import assumption
from engine.models.outcomes.report import probabilities
from engine.report.prose.equation import term_sum
from engine.report.prose.methods import design_sentences
from engine.report.scene import Scene


def _equation(fit: OutcomeFit) -> str:
    if fit.separated or not fit.design.layout.regressors:
        return fit.model.formula
    return f"logit P({categories_in(fit).name} ≤ j) = θj - ({term_sum(fit)})"


def _methods(fit: OutcomeFit) -> list[str]:
    order = f"The levels are, from the lowest, {' < '.join(categories_in(fit).levels)}."
    return [order, "An odds ratio above 1 means higher levels.", *design_sentences(fit)]


def _nesting(full: OutcomeFit, reduced: Fit) -> Nesting:
    levels = categories_in(reduced).levels
    return nesting(full, reduced) if categories_in(full).levels in (levels, levels[::-1]) else "none"


def _data(fit: OutcomeFit, scene: Scene) -> dict[str, Any]:
    check = proportional_odds(fit)
    return level_data(fit) | {"proportional_odds": check and check.overall.record()}


KIND = outcome_kind(
    fit=fit_ordinal,
    simulate=draw_levels,
    nesting=_nesting,
    tests_zero=lambda fit: np.arange(len(fit.estimates.names)) < len(fit.design.layout.regressors),
    checks=assumption.checks,
    describe=lambda fit: "Ordinal logistic regression (proportional odds), by maximum likelihood",
    equation=_equation,
    methods=_methods,
    views=(*probabilities.VIEWS, *assumption.VIEWS),
    data=_data,
)
