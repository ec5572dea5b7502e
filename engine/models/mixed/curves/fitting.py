"""Population curves: from a curve model with subjects to a fit.

The estimates are those of maximum likelihood. Its variances are too small with few subjects, so standard
errors and intervals come from a REML fit of the last linear mixed model.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.curves.fitting import (
    CurveFit,
    assemble,
    fit_from_first_row,
    fit_setup,
    root_and_remarks,
    solve,
)
from engine.models.curves.identifiability import identify
from engine.models.curves.origin import far_exponentials, from_middle_row, scaled_powers
from engine.models.curves.recognition import recognise
from engine.models.curves.setup import Setup, set_up
from engine.models.curves.spec import CurveModel
from engine.models.curves.verdicts import verdicts
from engine.models.fitted import Estimates, Likelihood, Refit
from engine.models.mixed.curves.alternation import Round, alternate
from engine.models.mixed.curves.checks import check_pooled, subject_notices, subjects_of
from engine.models.mixed.curves.linear_step import LinearStep
from engine.models.mixed.curves.starts import best_round
from engine.models.mixed.curves.surface import PopulationSurface
from engine.models.mixed.linear.limits import VarianceLimits, variance_limits
from engine.models.mixed.linear.satterthwaite import Satterthwaite
from engine.models.mixed.linear.search import optimize
from engine.models.mixed.linear.variance_errors import VarianceErrors
from engine.models.random_effects import RandomEffects
from engine.models.sample import Sample
from engine.table.table import Table

MOST_DRAWS = 100  # of a subject for whom the curve is defined


@dataclass(frozen=True, eq=False, kw_only=True)
class PopulationFit(CurveFit):
    """`problem` is that of the pooled rows, and `solution` the penalized one."""

    surface: PopulationSurface
    factor: Floats  # a root of the effects' covariance


def fit_population(table: Table, model: CurveModel, keep: Mask | None = None) -> PopulationFit:
    setup = set_up(table, model, keep)
    subjects = subjects_of(model, setup)
    pooled = _pooled(model, setup)
    check_pooled(pooled)
    setup = replace(setup, layout=pooled.layout, problem=pooled.problem)  # the origin may have moved
    return _assemble(pooled, setup, best_round(pooled, subjects))


def _pooled(model: CurveModel, setup: Setup) -> CurveFit:
    """A factor is normal between subjects at one x only, which must not be a far zero or a mere unit."""
    match = recognise(setup.layout.equation)
    if found := far_exponentials(setup):
        return fit_from_first_row(model, setup, match, found)
    if found := scaled_powers(setup):
        moved = from_middle_row(setup, found)
        return assemble(model, moved, match, *solve(model, moved, moved.problem, None))
    return fit_setup(model, setup)


def _assemble(pooled: CurveFit, setup: Setup, last: Round) -> PopulationFit:
    model, sample, problem, values = pooled.model, pooled.sample, last.problem, last.solution.values
    subjects, correlated = last.step.tangents.groups, last.step.tangents.correlated
    known = identify(problem, last.solution.local)
    step = LinearStep.at(problem, values, last.u, known.root, subjects, correlated)
    restricted = optimize(step.products, True)
    errors = VarianceErrors.observed if model.intervals else VarianceErrors.from_inside
    satterthwaite = Satterthwaite.plain(restricted.solution, errors(restricted))
    known = replace(known, root=known.root @ satterthwaite.root)
    df = sample.n - known.root.shape[1]
    scale, variance = restricted.solution.rss / df, last.optimum.solution.rss / sample.n
    root, remarks = root_and_remarks(problem, values, known)
    linear = step.tangents.to_raw, restricted.solution, satterthwaite
    surface = PopulationSurface(
        setup.layout, values, known.root, subjects, problem.varying, last.u @ problem.factor.T, *linear
    )
    factor = last.step.factor(last.optimum.solution.covariance) * np.sqrt(variance)
    profile = variance_limits(restricted)
    effects = _effects(last, step, surface, factor, profile, sample)
    likelihood = Likelihood(
        -last.deviance / 2,
        known.root.shape[1] + 1 + step.tangents.n_parameters,
        last.solution.deviance,
        partial(_hold, last, scale),
        pooled.likelihood.limits,
        nonnegative=tuple(index for index in pooled.likelihood.nonnegative if values[index] > 0),
    )
    of_curve = verdicts(model, setup, replace(pooled.start, overruled=None), last.solution, known, scale)
    return PopulationFit(
        model=model,
        sample=sample,
        estimates=Estimates(setup.layout.names, values, root, scale, df, remarks, satterthwaite),
        likelihood=likelihood,
        mean=replace(
            pooled.mean, surface=surface, predictor=surface.predictor(sample.table), dispersion=variance
        ),
        notices=(*sample.notices, *of_curve, *subject_notices(pooled, effects, last)),
        random=(effects,),
        sigma_limits=cache(profile.of_sigma),
        layout=setup.layout,
        problem=setup.problem,
        match=pooled.match,
        start=pooled.start,
        solution=last.solution,
        identifiability=known,
        surface=surface,
        factor=factor,
    )


def _effects(
    last: Round,
    step: LinearStep,
    surface: PopulationSurface,
    factor: Floats,
    profile: VarianceLimits,
    sample: Sample,
) -> RandomEffects:
    subjects = surface.subjects
    return RandomEffects(
        subjects.columns,
        subjects.levels,
        subjects.codes,
        step.tangents.names,
        factor,
        last.step.tangents.correlated,
        surface.modes,
        _mode_sds(last) * np.sqrt(last.optimum.solution.rss / sample.n),
        lambda: surface.at(sample.table)[1][surface.varying].T @ factor,
        cache(partial(profile.of_term, step.tangents, np.arange(len(factor)))),
    )


def _mode_sds(last: Round) -> Floats:
    """Over sigma."""
    to_raw, (variances,) = last.step.tangents.to_raw, last.optimum.solution.conditional_variances()
    return np.sqrt(np.einsum("ia,gab,ib->gi", to_raw, variances, to_raw).clip(0))


def _hold(best: Round, scale: float, held: Mapping[int, float], start: Floats) -> Refit:
    problem, values = best.problem.holding(held, start)
    tangents = best.step.tangents
    found = problem and alternate(problem, values, tangents.groups, tangents.correlated)
    if not found:
        return Refit(np.inf, values)
    return Refit(best.solution.deviance + scale * (found.deviance - best.deviance), found.solution.values)


def simulate(fit: PopulationFit, random: np.random.Generator) -> Floats | None:
    """New subjects in place of the sample's, and new errors. One whose curve is undefined is drawn again."""
    sample, subjects, draw = fit.sample, fit.surface.subjects, fit.mean.family.draw
    changes, wanted = np.zeros_like(fit.surface.modes), np.ones(len(subjects), bool)
    for _ in range(MOST_DRAWS):
        changes[wanted] = random.normal(size=changes[wanted].shape) @ fit.factor.T
        mean = fit.surface.evaluate(sample.table, changes[subjects.codes])[0]
        wanted = np.bincount(subjects.codes, fit.problem.undefined(mean)) > 0
        if draw and not wanted.any():
            return draw(random, mean, sample.row_weights / fit.mean.dispersion)
    return None
