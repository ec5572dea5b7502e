"""Fit a generalized linear mixed model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.calibration import Calibration
from engine.models.design.design import Design, offset_values, pose
from engine.models.families import POISSON
from engine.models.fitted import Estimates, Likelihood, Mean, Refit, constrain
from engine.models.glm.deviance import Deviance
from engine.models.glm.events import few_events_notices
from engine.models.glm.fitting import GeneralizedFit, log_likelihood, poisson_notice, without_divergent
from engine.models.glm.response import check_counts, family_and_link, response_sample
from engine.models.glm.separation import separation_notice
from engine.models.glm.solution import GlmSolution, solve_glm
from engine.models.glm.spec import GeneralizedModel
from engine.models.kind import draw_about_mean
from engine.models.mixed.design import RandomDesign, pose_random, random_notices
from engine.models.mixed.generalized import refusals
from engine.models.mixed.generalized.calibration import WorkingModel
from engine.models.mixed.generalized.conditional import Conditional
from engine.models.mixed.generalized.laplace import Laplace
from engine.models.mixed.generalized.limits import sd_limits
from engine.models.mixed.generalized.search import LARGEST_SD, Maximum, find_maximum
from engine.models.mixed.generalized.surface import GeneralizedMixedSurface
from engine.models.mixed.linear.criterion import by_term
from engine.models.mixed.linear.products import effects_of
from engine.models.mixed.surface import draw_effects
from engine.models.units import Units
from engine.numerics.cholesky import floored_root
from engine.problems import Notice
from engine.table.table import Table

FIRST_VARIANCE = 0.5
POISSON_THETA = 1e4  # times the mean count
NOT_CONVERGED = Notice("not-converged", "The fit did not converge. Simplify the random terms.")


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedMixedFit(GeneralizedFit):
    maximum: Maximum


def fit_mixed(table: Table, model: GeneralizedModel, keep: Mask | None = None) -> GeneralizedMixedFit:
    family, link = family_and_link(model)
    refusals.check_model(model, family)
    sample = response_sample(table, model, keep, family)
    check_counts(model, sample, family)
    design = pose(model, sample, offset_values(model, sample, Units()), Units(), sample.y)
    random = pose_random(design, residual_variance=False)
    refusals.check_responses(model, design, family, random)
    basis = design.conditioned.basis
    glm = solve_glm(design, Deviance(basis, family, link, sample.y, sample.weights, design.offset))
    maximum, flat = _solve(design, glm, random, family.name == "negative-binomial")
    laplace, point = maximum.laplace, maximum.point
    conditional, mode = laplace.conditional.at(point), laplace.mode(point)
    refusals.check_range(model, conditional, mode.predictor)

    coefficients, own_root = laplace.columns @ point[: laplace.rank], _root(maximum, flat)
    root = laplace.columns @ own_root
    estimates = design.estimates(design.to_raw @ coefficients, root, 1.0, np.inf)
    working = WorkingModel(maximum, mode, own_root)
    by_likelihood = glm.separation or model.intervals == "profile"
    if not by_likelihood:
        estimates = replace(estimates, satterthwaite=partial(working.equivalent_df, model.level))
    saturated = log_likelihood(model, design, conditional.glm, 0.0)
    assert saturated is not None
    refit = _ConstrainedRefit(
        maximum, estimates, own_root, conditional.glm.constant + 2 * conditional.constant
    )
    deviance = refit.saturated - 2 * maximum.value
    runaway = _runaway_notices(maximum)
    likelihood = Likelihood(
        saturated - deviance / 2,
        laplace.factor_places.stop + (glm.theta is not None),
        deviance,
        refit,
        calibration=partial(_calibration, working if by_likelihood else None, runaway),
        unbounded=glm.separation.unbounded if glm.separation else (),
    )

    random, solution = tuple(laplace.random), mode.solution
    covariances = _covariances(maximum)
    modes = [u @ own for u, own in zip(by_term(solution, random, solution.scores), covariances, strict=True)]
    parts = zip(
        random, covariances, modes, by_term(solution, random, solution.conditional_variances()), strict=True
    )
    effects = [
        replace(term.effects(covariance, values, variances), limits=cache(partial(sd_limits, working, index)))
        for index, (term, covariance, values, variances) in enumerate(parts)
    ]
    surface = GeneralizedMixedSurface(
        design.surface(basis.to_matrix @ coefficients, root), random, modes, working
    )
    theta = None if glm.theta is None else conditional.theta or np.inf
    return GeneralizedMixedFit(
        model=model,
        sample=sample,
        estimates=without_divergent(estimates, glm),
        likelihood=likelihood,
        mean=Mean(surface, link, conditional.glm.family, mode.predictor, 1.0, False),
        design=design,
        notices=(
            *design.notices(deviance),
            *([separation_notice(design, glm.separation)] if glm.separation else runaway),
            *few_events_notices(design, family),
            *random_notices(random, covariances),
            *[NOT_CONVERGED] * (not maximum.converged and not runaway),
            *[poisson_notice(model)] * (theta == np.inf),
        ),
        random=effects,
        theta=theta,
        maximum=maximum,
    )


def _solve(
    design: Design, glm: GlmSolution, random: tuple[RandomDesign, ...], with_theta: bool
) -> tuple[Maximum, dict[int, float]]:
    """With the GLM's information along each coordinate that separation leaves without any.

    What separates the GLM's rows separates them whatever their random effects, so those coordinates are held.
    """
    conditional, local = Conditional(glm.objective), glm.result.local
    weights = design.sample.weights
    total = design.sample.n if weights is None else weights.sum()
    columns = design.conditioned.root * np.sqrt(total) * conditional.unit  # of the same size as Z's
    sizes, axes = np.linalg.eigh(columns.T @ local.information @ columns)
    flat = {i: max(size, 1e-14) for i, size in enumerate(sizes) if glm.separation and size < 1e-5}
    columns = columns @ axes
    unit = conditional.unit
    laplace = Laplace(
        conditional,
        columns,
        [replace(t, to_matrix=unit * t.to_matrix, to_raw=unit * t.to_raw) for t in random],
    )
    start: Floats = np.zeros(laplace.size)
    start[: laplace.rank] = np.linalg.solve(columns, local.coefficients)
    start = laplace.with_covariance(start, FIRST_VARIANCE / len(laplace.z) * np.eye(len(laplace.z)))
    held = {i: start[i] for i in flat}
    if not with_theta:
        return find_maximum(laplace, start, held), flat
    assert glm.theta is not None
    theta = min(2 * glm.theta, 20.0)  # the GLM's takes the variance between groups for that of the rows
    found = find_maximum(
        replace(laplace, conditional=conditional.with_theta(theta)), np.append(start, np.log(theta)), held
    )
    if found.point[-1] > np.log(POISSON_THETA * max(design.sample.y.mean(), 1.0)):
        poisson = replace(laplace, conditional=Conditional(replace(glm.objective, family=POISSON)))
        found = find_maximum(poisson, found.point[:-1], held)
    return found, flat


def _covariances(maximum: Maximum) -> list[Floats]:
    factor = maximum.laplace.factor(maximum.point)
    return [factor[own] @ factor[own].T for own in effects_of(maximum.laplace.random)]


def simulate(fit: GeneralizedMixedFit, generator: np.random.Generator) -> Floats | None:
    """New groups in place of the sample's, and new responses."""
    laplace = fit.maximum.laplace
    predictor = laplace.conditional.glm.predictor(laplace.columns @ fit.maximum.point[: laplace.rank])
    predictor += draw_effects(laplace.random, _covariances(fit.maximum), generator)
    mean = replace(fit.mean, predictor=np.clip(predictor, *laplace.conditional.limits))
    return draw_about_mean(replace(fit, mean=mean), generator)


def _root(maximum: Maximum, flat: Mapping[int, float]) -> Floats:
    """Of the coefficients' covariance, from the observed information in all parameters."""
    information, p = -maximum.hessian, maximum.laplace.rank
    for index, size in flat.items():
        information[index] = information[:, index] = 0
        information[index, index] = size
    # A singular covariance leaves some entries of its factor undetermined.
    others = np.linalg.pinv(information[p:, p:], 1e-9, hermitian=True)
    return floored_root(information[:p, :p] - information[:p, p:] @ others @ information[p:, :p])


def _calibration(working: WorkingModel | None, runaway: list[Notice]) -> Calibration:
    if runaway:
        return Calibration(np.inf, withheld=runaway[0].message)
    return working.of_likelihood_ratios() if working else Calibration(np.inf)


def _runaway_notices(maximum: Maximum) -> list[Notice]:
    if np.abs(maximum.point[maximum.laplace.factor_places]).max() < 0.99 * LARGEST_SD:
        return []
    message = (
        "The groups and the predictors tell nearly every outcome with certainty (separation), so "
        "the variance between groups and the effects have no finite estimates. Simplify the model."
    )
    return [Notice("separation", message)]


@dataclass(frozen=True, eq=False)
class _ConstrainedRefit:
    maximum: Maximum
    estimates: Estimates
    root: Floats  # in the coordinates of the search
    saturated: float  # the deviance where the search's value is zero

    def __call__(self, held: Mapping[int, float], start: Floats) -> Refit:
        """The coordinates are turned so that the first ones are those that are held."""
        laplace, point, p = self.maximum.laplace, self.maximum.point, len(self.root)
        nearest, free = constrain(self.estimates, held)
        turn = np.eye(len(point))
        turn[:p, :p] = np.roll(np.linalg.qr(self.root @ free, "complete")[0], len(held), axis=1)
        first = turn.T @ np.append(point[:p] + self.root @ nearest, point[p:])
        turned = replace(laplace, columns=laplace.columns @ turn[:p, :p])
        found = replace(self.maximum, laplace=turned, hessian=turn.T @ self.maximum.hessian @ turn).refit(
            first, dict(enumerate(first[: len(held)]))
        )
        place = np.linalg.solve(self.root, (turn @ found.point - point)[:p])
        return Refit(self.saturated - 2 * found.value, self.estimates.values + self.estimates.root @ place)
