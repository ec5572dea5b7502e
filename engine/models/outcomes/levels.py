"""What ordered and unordered categories share: the response's levels, and a fit from their probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.parser import parse_formula
from engine.formula.spelling import display
from engine.formula.tree import Name, StringLiteral, apply
from engine.models.design.design import term_sample
from engine.models.design.variables import column_of, source_of
from engine.models.families import UNIT
from engine.models.family_choices import MOST_LEVELS
from engine.models.fitted import Categories, Outcome, Surface, categories_in
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.links import LINK_BY_NAME
from engine.models.outcomes.fitting import OutcomeFit, bartlett_calibration, outcome_family, outcome_fit
from engine.models.outcomes.rows import RowLikelihood
from engine.models.outcomes.solution import Solution
from engine.models.response import Response
from engine.models.sample import Sample
from engine.problems import Refusal, Remedy
from engine.table.categories import as_category
from engine.table.table import Column, Table
from engine.wording import quoted


@dataclass(frozen=True)
class LevelEvent(Response):
    """Whether a category has one of some levels."""

    levels: tuple[str, ...]
    condition: str  # such as "≥ high"

    @property
    def event(self) -> str:
        return f"{self.name} {self.condition}"

    def values(self, table: Table) -> Floats:
        column = as_category(column_of(self.node, table))
        return np.append(np.isin(column.levels, self.levels), np.nan)[column.values]


def level_sample(table: Table, model: GeneralizedModel, keep: Mask | None) -> tuple[Sample, Column]:
    """The rows, and the response in them as a category. `with_event` completes the sample."""
    node = source_of(parse_formula(model.formula)[0])
    is_text = isinstance(node, Name) and table[node.name].kind == "category"
    # Any label will do to find the rows.
    sample = term_sample(table, model, keep, apply("==", node, StringLiteral("")) if is_text else node, [])
    column, name = column_of(node, sample.table), quoted(display(node))
    try:
        category = as_category(column, MOST_LEVELS)
    except Refusal:
        linear = [] if is_text else [Remedy("Fit a linear model", LinearModel.like(model))]
        message = (
            f"{name} has more than {MOST_LEVELS} different values, too many for a response in categories."
        )
        raise Refusal(message, *linear) from None
    if len(category.levels) < 2:
        raise Refusal(
            f"{name} is {quoted(category.levels[0])} in every row used, so there is nothing to fit."
        )
    return replace(sample, response=Response(node)), category


def with_event(sample: Sample, category: Column, levels: Sequence[str], condition: str) -> Sample:
    """Means, marginal effects and fitted values are of the probability that one of these levels occurs."""
    happened = np.isin(category.levels, levels).astype(float)[category.values]
    return replace(sample, y=happened, response=LevelEvent(sample.response.node, tuple(levels), condition))


def level_fit(
    model: GeneralizedModel,
    likelihood: RowLikelihood,
    solution: Solution,
    categories: Categories,
    event: Surface,
    bartlett: float,
    effect: str = "",
) -> OutcomeFit:
    """`event` is the log odds of the sample's event."""
    table, codes = likelihood.coordinates.predictors[0].design.sample.table, categories.codes

    def cdf() -> tuple[Floats, Floats]:
        below, through = np.zeros((2, len(codes)))
        for code, probabilities in enumerate(categories.probabilities(table)):
            below += probabilities * (code < codes)
            through += probabilities * (code <= codes)
        return below, through

    outcome = Outcome(
        cdf=cdf,
        scores=partial(likelihood.scores, solution.point, solution.root),
        leverage=partial(likelihood.leverage, solution.point, solution.root),
        ratio="Odds ratio",
        effect=effect,
        categories=categories,
    )
    family = outcome_family(model.family, model.family_choice.title, True, UNIT)
    calibration = partial(bartlett_calibration, bartlett)
    return outcome_fit(model, solution, outcome, family, LINK_BY_NAME["logit"], event, calibration)


def draw_levels(fit: OutcomeFit, random: np.random.Generator) -> Floats:
    """Each row's place among the levels."""
    below = np.cumsum(categories_in(fit).probabilities(fit.sample.table)[:-1], axis=0)
    return np.sum(random.random(fit.sample.n) > below, axis=0, dtype=float)


def level_data(fit: OutcomeFit) -> dict[str, Any]:
    return {"levels": categories_in(fit).levels, "event": fit.sample.response.event}
