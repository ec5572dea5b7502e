"""The words, statistics and hazard ratios of an accelerated failure time model."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.inference.result import Result
from engine.models.criteria import criteria
from engine.models.fitted import design_of
from engine.models.fitting import fit_model
from engine.models.glm.spec import GeneralizedModel
from engine.models.kind import SummaryParts
from engine.models.outcomes import kind as shared
from engine.models.outcomes.fitting import OutcomeFit
from engine.models.outcomes.location_scale import EXTREME_VALUE
from engine.models.outcomes.report.kaplan_meier import kaplan_meier_data
from engine.models.outcomes.survival.fitting import ERRORS, median_of
from engine.models.outcomes.times import time_response
from engine.numerics.scaling import row_norms
from engine.problems import Notice, Refusal, Remedy
from engine.report.content import Cell, Fact, Grid
from engine.report.data import records
from engine.report.prose.dates import parameter_labels
from engine.report.prose.equation import term_equation
from engine.report.prose.methods import design_sentences
from engine.report.scene import Scene
from engine.report.tables import grid
from engine.wording import fixed, number, percent

SIGMA = "The scale of the errors in log time, by maximum likelihood."
SHAPE = "The Weibull shape, 1/σ. Above 1 the hazard rises with time, and below 1 it falls."
CLEARLY_BETTER = 6  # in AIC
MOST_COMPARED_ROWS = 50_000


def _is_weibull(fit: OutcomeFit) -> bool:
    return median_of(fit).errors is EXTREME_VALUE


def describe(fit: OutcomeFit) -> str:
    return f"{fit.mean.family.title} regression (accelerated failure time), by maximum likelihood"


def equation(fit: OutcomeFit) -> str:
    """The coefficients give the location of log time, which for Weibull times is not its median."""
    if fit.solution.divergent:
        return fit.model.formula
    right, error = term_equation(fit).rpartition(" = ")[2], "extreme value" if _is_weibull(fit) else "normal"
    return f"log({fit.sample.response.name}) = {right} + {number(median_of(fit).sigma, 3)} × {error} error"


def methods(fit: OutcomeFit) -> list[str]:
    outcome = time_response(fit.sample).outcome
    censoring = [f"The event was {outcome}, and the other times were right-censored."] if outcome else []
    return [*censoring, *design_sentences(fit), "Effects are given as time ratios."]


def checks(fit: OutcomeFit, result: Result) -> list[Notice]:
    """Whether the other distribution fits these times clearly better."""
    if fit.sample.n > MOST_COMPARED_ROWS or not isinstance(fit.model, GeneralizedModel):
        return []
    other = fit.model.with_family(next(name for name in ERRORS if name != fit.model.family))
    try:
        gain = criteria(fit).aic - criteria(fit_model(fit.sample.table, other)).aic
    except Refusal:
        return []
    title = other.family_choice.title
    message = f"The {title} distribution fits these times better: its AIC is lower by {fixed(gain, 1)}."
    return [Notice("other-distribution", message, (Remedy(f"Use {title}", other),))] * (gain > CLEARLY_BETTER)


@np.errstate(over="ignore")
def sigma_limits(result: Result) -> Floats:
    """Wald's for log sigma, about the estimate that allows for the coefficients."""
    median, uncertainty = median_of(result.fit), result.uncertainty
    margin = uncertainty.critical * np.linalg.norm(median.log_sigma_gradient)
    centre = -np.log(uncertainty.calibration.wald) / 2
    return median.sigma * np.exp([0.0, centre - margin, centre + margin])


def hazard_ratios(result: Result) -> dict[str, Any]:
    """Of a Weibull model, exp(-coefficient/sigma), with limits by the delta method."""
    fit, median = result.fit, median_of(result.fit)
    places = [index for index, each in enumerate(design_of(fit).layout.regressors) if each.term]
    values, root = fit.estimates.values[places], fit.estimates.root[places]
    se = row_norms(root - np.outer(values, median.log_sigma_gradient))
    margin = result.uncertainty.quantile * se
    with np.errstate(over="ignore"):
        ratios = np.exp((np.outer([0, -1, 1], margin) - values) / median.sigma)
    names = [parameter_labels(fit)[index] for index in places]
    return {"name": names, **dict(zip(("estimate", "lower", "upper"), ratios, strict=True))}


def _hazard_grid(scene: Scene) -> list[Grid]:
    names, *numbers = hazard_ratios(scene.result).values()
    rows = [
        [
            Cell(name),
            Cell.absent("It has no estimate.") if np.isnan(each[0]) else Cell.of_interval(each, 3, 1.0),
        ]
        for name, each in zip(names, np.transpose(numbers), strict=True)
    ]
    heading = f"Hazard ratio ({percent(scene.model.level)} CI)", "exp(-coefficient/σ), by the delta method."
    caption = "A Weibull model has proportional hazards too. A longer time is a lower hazard."
    return [grid("hazard-ratios", "Hazard ratios", ["Term", heading], rows, caption)] if rows else []


def summary(fit: OutcomeFit, scene: Scene) -> SummaryParts:
    parts, sigma = shared.summary(fit, scene), sigma_limits(scene.result)
    level = percent(scene.model.level)
    facts = [Fact(f"σ ({level} CI)", Cell.of_interval(sigma, 3, 1.0), SIGMA)]
    if not _is_weibull(fit):
        return replace(parts, statistics=facts)
    facts.append(Fact(f"Shape ({level} CI)", Cell.of_interval(1 / sigma[[0, 2, 1]], 3, 1.0), SHAPE))
    return replace(parts, estimates=[*parts.estimates, *_hazard_grid(scene)], statistics=facts)


def data(fit: OutcomeFit, scene: Scene) -> dict[str, Any]:
    ratios = {"hazard_ratios": records(hazard_ratios(scene.result))} if _is_weibull(fit) else {}
    return {"sigma_ml": median_of(fit).sigma} | ratios | kaplan_meier_data(scene)
