"""Fit a generalized linear model."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.terms import Terms
from engine.models.calibration import Calibration, Correction, for_estimated_scale
from engine.models.design.design import Design, TermFit, offset_values, pose, with_terms
from engine.models.families import TINY
from engine.models.fitted import Estimates, Likelihood, Mean, Remark
from engine.models.glm.boundary import near_boundary
from engine.models.glm.deviance import Deviance, Evaluation
from engine.models.glm.events import few_events_notices
from engine.models.glm.irls import irls
from engine.models.glm.refit import ConstrainedRefit, SeparatedRefit
from engine.models.glm.response import (
    check_counts,
    family_and_link,
    fraction_notices,
    response_sample,
    trials_of,
)
from engine.models.glm.separation import separation_notice
from engine.models.glm.solution import GlmSolution, solve_glm
from engine.models.glm.spec import GeneralizedModel
from engine.models.glm.starts import starting_points
from engine.models.linear.fitting import fit_linear
from engine.models.units import in_working_units
from engine.numerics.blocks import sum_blocks
from engine.numerics.cholesky import floored_root
from engine.problems import Notice, Refusal, Remedy
from engine.table.table import Table
from engine.wording import row_listing


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedFit(TermFit):
    model: GeneralizedModel
    theta: float | None  # of the negative binomial


def fit_generalized(table: Table, model: GeneralizedModel, keep: Mask | None = None) -> GeneralizedFit:
    family, link = family_and_link(model)
    if family.normal and link.name == "identity":
        return GeneralizedFit(**vars(fit_linear(table, model, keep)), theta=None)
    sample, units = in_working_units(response_sample(table, model, keep, family), family, link)
    check_counts(model, sample, family)
    y, weights = units.of_response(sample.y), sample.weights
    design = pose(model, sample, offset_values(model, sample, units), units, y)
    basis = design.conditioned.basis
    solution = solve_glm(design, Deviance(basis, family, link, y, weights, design.offset))
    objective, point = solution.objective, _last_point(solution)
    coefficients = point.coefficients

    root, df = floored_root(point.information), sample.n - basis.rank
    estimated = not family.fixed_dispersion
    dispersion = (_pearson(objective, point.predictor) / df if df else np.nan) if estimated else 1.0
    estimates = design.estimates(design.raw(coefficients), root, dispersion, df if estimated else np.inf)
    fractions = fraction_notices(model, sample, family)
    likelihood = Likelihood(
        None if fractions else log_likelihood(model, design, objective, point.deviance),
        basis.rank + (estimated or solution.theta is not None),
        point.deviance,
        (SeparatedRefit.of if solution.separation else ConstrainedRefit)(
            objective, estimates, coefficients, root
        ),
        calibration=None if solution.theta is None else partial(_theta_calibration, sample.n, basis.rank),
        is_unbounded=lambda index: bool(solution.separation and index in solution.separation.unbounded),
        null_deviance=cache(partial(null_deviance, design, objective)),
    )
    surface = design.surface(basis.in_matrix(coefficients), root)
    return GeneralizedFit(
        model=model,
        sample=sample,
        estimates=without_divergent(estimates, solution.separation.divergent if solution.separation else ()),
        likelihood=likelihood,
        mean=Mean(
            surface,
            link,
            objective.family,
            units.to_predictor(point.predictor),
            dispersion,
            estimated,
            units=units,
        ),
        notices=(*design.notices(point.deviance), *fractions, *_verdicts(model, design, solution)),
        design=design,
        theta=solution.theta,
    )


def _theta_calibration(n: int, rank: int) -> Calibration:
    """Theta is estimated as a scale is. Profiles keep it at its estimate, so their statistic is Wald's."""
    calibration = for_estimated_scale(n, rank)
    # Theta's bias is towards Poisson, so the test against that needs no allowance for it.
    return replace(calibration, profile=Correction(calibration.wald), shape=calibration.comparison)


def _last_point(solution: GlmSolution) -> Evaluation:
    """After Newton's last step, and with the expected information."""
    objective, point = solution.objective, solution.result.local
    step = solution.result.next_step * (solution.result.converged and not solution.separation)
    coefficients = point.coefficients + step
    if not objective.canonical:
        return objective.at(coefficients, expected=True)
    deviance = max(point.deviance - float(step @ point.score), 0.0)
    return replace(
        point, coefficients=coefficients, deviance=deviance, predictor=objective.predictor(coefficients)
    )


def without_divergent(estimates: Estimates, divergent: Collection[int]) -> Estimates:
    if not divergent:
        return estimates
    root = estimates.root.copy()
    root[list(divergent)] = np.nan
    return replace(
        estimates, root=root, remarks={**estimates.remarks, **dict.fromkeys(divergent, Remark.INFINITE)}
    )


def _pearson(objective: Deviance, predictor: Floats) -> float:
    def total(rows: slice) -> Floats:
        mean = objective.link.mean(predictor[rows])
        squares = (objective.response[rows] - mean) ** 2 / np.maximum(objective.family.variance(mean), TINY)
        return np.sum(
            squares if objective.weights is None else squares * objective.weights[rows], keepdims=True
        )

    return float(sum_blocks(total, len(predictor), 8)[0])


def log_likelihood(
    model: GeneralizedModel, design: Design, objective: Deviance, deviance: float
) -> float | None:
    family, y, weights = objective.family, objective.response, objective.weights
    saturated = family.saturated
    if saturated is None:
        return None
    if family.proportions:
        trials = trials_of(model, design.sample.table)
        if trials is None or weights is None:
            return -deviance / 2
        return float(saturated(y, trials) @ (weights / trials)) - deviance / 2
    if family.discrete and y.max() < len(y):  # few counts differ, and their gamma functions are slow
        frequencies = np.bincount(np.rint(y).astype(np.intp), weights)
        return float(saturated(np.arange(len(frequencies), dtype=float), frequencies).sum()) - deviance / 2
    if not family.fixed_dispersion and deviance == 0:
        return np.inf
    dispersion = 1.0 if family.fixed_dispersion else family.likeliest_dispersion(deviance, len(y), weights)

    def total(rows: slice) -> Floats:
        precision = (1.0 if weights is None else weights[rows]) / dispersion
        return np.sum(np.broadcast_to(saturated(y[rows], precision), y[rows].shape), keepdims=True)

    highest = float(sum_blocks(total, len(y), 8)[0]) + design.units.log_density(len(y))
    return highest - deviance / (2 * dispersion)


def null_deviance(design: Design, objective: Deviance) -> float:
    y, weights, offset, link = objective.response, objective.weights, objective.offset, objective.link
    intercept = design.layout.terms.intercept
    if intercept and offset is not None:
        null = pose(with_terms(design.model, Terms(True, ())), design.sample, offset, design.units, y)
        objective = replace(objective, basis=null.conditioned.basis)
        try:
            return irls(objective, starting_points(objective)[0]).deviance
        except Refusal:
            return np.nan

    def total(rows: slice) -> Floats:
        mean = average if intercept else link.mean(np.zeros(1) if offset is None else offset[rows])
        deviances = objective.family.unit_deviance(y[rows], mean)
        return np.sum(deviances if weights is None else deviances * weights[rows], keepdims=True)

    average = np.average(y, weights=weights, keepdims=True)
    if not intercept and offset is None and link.name in ("identity", "sqrt") and not objective.family.normal:
        return np.inf  # a mean of zero cannot give these responses
    with np.errstate(all="ignore"):
        return float(sum_blocks(total, len(y), 8)[0])


def _verdicts(model: GeneralizedModel, design: Design, solution: GlmSolution) -> list[Notice]:
    objective, notices = solution.objective, []
    default_link = objective.family.links[0]
    remedy = Remedy(f"Use the {default_link} link", replace(model, link=default_link))
    relink = (remedy,) if objective.link.name != default_link else ()
    if solution.separation:
        notices.append(separation_notice(design, solution.separation))
    notices += few_events_notices(design, objective.family)
    if solution.on_boundary:
        rows = design.sample.rows[near_boundary(objective, solution.result.local.predictor)]
        message = (
            f"The best fit puts the mean of {row_listing(rows)} at the very end of its range. "
            "Standard errors and Wald intervals are not reliable there."
        )
        notices.append(Notice("at-bound", message, relink))
    if not solution.result.converged:
        message = "The fit did not converge: the likelihood may have no maximum with this family and link."
        notices.append(Notice("not-converged", message, relink))
    return notices + [poisson_notice(model)] * (solution.theta == np.inf)


def poisson_notice(model: GeneralizedModel) -> Notice:
    message = "The counts vary no more than Poisson counts do, so theta is infinite: this is the Poisson fit."
    poisson = Remedy("Use Poisson", replace(model, family="poisson"))
    return Notice("at-bound", message, (poisson,), serious=False)
