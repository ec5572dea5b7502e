"""Fit a generalized linear mixed model."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import cast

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
from engine.models.mixed.generalized.search import LARGEST_SD, IntegratedMaximum, find_maximum
from engine.models.mixed.generalized.surface import GeneralizedMixedSurface
from engine.models.mixed.linear.criterion import by_term
from engine.models.mixed.linear.products import effects_of
from engine.models.mixed.surface import draw_effects
from engine.models.random_effects import RandomEffects
from engine.models.units import Units
from engine.numerics.cholesky import floored_root
from engine.problems import Notice
from engine.table.table import Table

FIRST_VARIANCE = 0.5
NEARLY_POISSON = 100.0  # a theta of so many times the mean count
RUNAWAY = (
    "The groups and the predictors tell nearly every outcome with certainty (separation), so the variance "
    "between groups and the effects have no finite estimates. Simplify the model."
)
NOT_CONVERGED = Notice("not-converged", "The fit did not converge. Simplify the random terms.")


@dataclass(frozen=True, eq=False, kw_only=True)
class GeneralizedMixedFit(GeneralizedFit):
    maximum: IntegratedMaximum


def fit_mixed(table: Table, model: GeneralizedModel, keep: Mask | None = None) -> GeneralizedMixedFit:
    design, random, glm = _pose(table, model, keep)
    maximum, flat = _solve(model, design, glm, random)
    laplace, point = maximum.laplace, maximum.point
    conditional, mode = laplace.conditional.at(point), laplace.mode(point)
    refusals.check_maximum(model, maximum, mode.predictor)
    runaway = _runaway(maximum, glm)

    working = WorkingModel(maximum, mode, _root(maximum, flat))
    coefficients, root = laplace.columns @ point[: laplace.rank], laplace.columns @ working.root
    estimates = design.estimates(design.to_raw @ coefficients, root, 1.0, np.inf)
    by_likelihood = glm.separation or runaway or model.intervals == "profile"
    if not by_likelihood:
        estimates = replace(estimates, satterthwaite=partial(working.equivalent_df, model.level))
    deviance = _saturated(conditional) - 2 * maximum.value
    likelihood = Likelihood(
        _log_likelihood(model, design, maximum),
        laplace.factor_places.stop + (glm.theta is not None),
        deviance,
        _ConstrainedRefit(maximum, estimates, working.root, _saturated(conditional)),
        calibration=partial(_calibration, working, runaway) if by_likelihood else None,
        is_unbounded=lambda index: bool(glm.separation and index in glm.separation.unbounded),
    )
    if runaway:
        estimates = without_divergent(estimates, set(range(len(estimates.names))) - set(design.aliased))
    elif glm.separation:
        estimates = without_divergent(estimates, glm.separation.divergent)

    scores = by_term(mode.solution, random, mode.solution.scores)
    modes = [own @ covariance for own, covariance in zip(scores, _covariances(maximum), strict=True)]
    fixed = design.surface(design.conditioned.basis.to_matrix @ coefficients, root)
    surface = GeneralizedMixedSurface(fixed, laplace.random, modes, working, model.level)
    theta = None if glm.theta is None else conditional.theta or np.inf
    return GeneralizedMixedFit(
        model=model,
        sample=design.sample,
        estimates=estimates,
        likelihood=likelihood,
        mean=Mean(surface, glm.objective.link, conditional.glm.family, mode.predictor, 1.0, False),
        design=design,
        notices=(*design.notices(deviance), *_verdicts(model, design, glm, maximum, theta)),
        random=tuple(_effects(working, modes, not runaway)),
        theta=theta,
        maximum=maximum,
    )


def _pose(
    table: Table, model: GeneralizedModel, keep: Mask | None
) -> tuple[Design, tuple[RandomDesign, ...], GlmSolution]:
    """The fixed and the random design, and the GLM without the random terms."""
    family, link = family_and_link(model)
    refusals.check_model(model, family)
    sample = response_sample(table, model, keep, family)
    check_counts(model, sample, family)
    design = pose(model, sample, offset_values(model, sample, Units()), Units(), sample.y)
    random = pose_random(design, residual_variance=False)
    refusals.check_responses(model, design, family, random)
    basis = design.conditioned.basis
    deviance = Deviance(basis, family, link, sample.y, sample.weights, design.offset)
    return design, random, solve_glm(design, deviance)


def _verdicts(
    model: GeneralizedModel, design: Design, glm: GlmSolution, maximum: IntegratedMaximum, theta: float | None
) -> Iterator[Notice]:
    runaway = _runaway(maximum, glm)
    if glm.separation:
        yield separation_notice(design, glm.separation)
    elif runaway:
        yield Notice("separation", RUNAWAY)
    yield from few_events_notices(design, family_and_link(model)[0])
    if not runaway:
        yield from random_notices(maximum.laplace.random, _covariances(maximum))
        if not maximum.converged:
            yield NOT_CONVERGED
    if theta == np.inf:
        yield poisson_notice(model)


def _solve(
    model: GeneralizedModel, design: Design, glm: GlmSolution, random: tuple[RandomDesign, ...]
) -> tuple[IntegratedMaximum, dict[int, float]]:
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
    if glm.theta is None:
        return find_maximum(laplace, start, held), flat
    theta = min(2 * glm.theta, 20.0)  # the GLM's takes the variance between groups for that of the rows
    found = find_maximum(
        replace(laplace, conditional=conditional.with_theta(theta)), np.append(start, np.log(theta)), held
    )
    if found.point[-1] > np.log(NEARLY_POISSON * design.sample.y.mean()):
        poisson = replace(laplace, conditional=Conditional(replace(glm.objective, family=POISSON)))
        limit = find_maximum(poisson, found.point[:-1], held)
        if _log_likelihood(model, design, limit) > _log_likelihood(model, design, found) - 1e-4:
            return limit, flat
    return found, flat


def _log_likelihood(model: GeneralizedModel, design: Design, maximum: IntegratedMaximum) -> float:
    conditional = maximum.laplace.conditional.at(maximum.point)
    found = log_likelihood(model, design, conditional.glm, _saturated(conditional) - 2 * maximum.value)
    return cast(float, found)


def _saturated(conditional: Conditional) -> float:
    """The deviance at which the value of the search is zero."""
    return conditional.glm.constant + 2 * conditional.constant


def _covariances(maximum: IntegratedMaximum) -> list[Floats]:
    factor = maximum.laplace.factor(maximum.point)
    return [factor[own] @ factor[own].T for own in effects_of(maximum.laplace.random)]


def simulate(fit: GeneralizedMixedFit, generator: np.random.Generator) -> Floats | None:
    """New groups in place of the sample's, and new responses."""
    laplace = fit.maximum.laplace
    predictor = laplace.conditional.glm.predictor(laplace.columns @ fit.maximum.point[: laplace.rank])
    predictor += draw_effects(laplace.random, _covariances(fit.maximum), generator)
    mean = replace(fit.mean, predictor=np.clip(predictor, *laplace.conditional.limits))
    return draw_about_mean(replace(fit, mean=mean), generator)


def _root(maximum: IntegratedMaximum, flat: Mapping[int, float]) -> Floats:
    """Of the coefficients' covariance, from the observed information in all parameters."""
    information, p = -maximum.hessian, maximum.laplace.rank
    for index, size in flat.items():
        information[index] = information[:, index] = 0
        information[index, index] = size
    # A singular covariance leaves some entries of its factor undetermined.
    others = np.linalg.pinv(information[p:, p:], 1e-9, hermitian=True)
    return floored_root(information[:p, :p] - information[:p, p:] @ others @ information[p:, :p])


def _effects(working: WorkingModel, modes: Sequence[Floats], with_limits: bool) -> Iterator[RandomEffects]:
    random, solution = working.maximum.laplace.random, working.mode.solution
    variances = by_term(solution, random, solution.conditional_variances())
    for index, covariance in enumerate(_covariances(working.maximum)):
        effects = random[index].effects(covariance, modes[index], variances[index])
        yield replace(effects, limits=cache(partial(sd_limits, working, index)) if with_limits else None)


def _runaway(maximum: IntegratedMaximum, glm: GlmSolution) -> bool:
    """Whether separation leaves nothing determined."""
    complete = glm.separation is not None and len(glm.separation.rows) == len(glm.objective.response)
    return complete or bool(np.abs(maximum.point[maximum.laplace.factor_places]).max() > 0.99 * LARGEST_SD)


def _calibration(working: WorkingModel, runaway: bool) -> Calibration:
    return Calibration(np.inf, withheld=RUNAWAY) if runaway else working.of_likelihood_ratios()


@dataclass(frozen=True, eq=False)
class _ConstrainedRefit:
    maximum: IntegratedMaximum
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
