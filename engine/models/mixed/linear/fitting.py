"""Linear mixed models: from a ~ formula with random terms to a fit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import cast

import numpy as np

from engine.arrays import Floats, Mask
from engine.inference.statistics import is_exact
from engine.models.design.design import TermFit
from engine.models.design.surface import TermSurface
from engine.models.families import GAUSSIAN
from engine.models.fitted import Estimates, Likelihood, Mean, Refit, constrain
from engine.models.linear.fitting import fit_linear
from engine.models.linear.spec import LinearModel
from engine.models.links import IDENTITY
from engine.models.mixed.design import RandomDesign, pose_random, random_notices
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.limits import Profile
from engine.models.mixed.linear.products import Products, cross_products, effects_of
from engine.models.mixed.linear.satterthwaite import Satterthwaite
from engine.models.mixed.linear.search import NO_SCATTER, Optimum, descend, optimize
from engine.models.mixed.linear.surface import LinearMixedSurface
from engine.models.mixed.surface import MixedSurface, draw_effects, effects_by_row
from engine.models.random_effects import RandomEffects
from engine.numerics.cholesky import floored_root
from engine.problems import Notice, Refusal, Remedy
from engine.table.table import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearMixedFit(TermFit):
    model: LinearModel
    restricted: bool
    random_designs: Sequence[RandomDesign]
    covariances: Sequence[Floats]  # of each term's working effects, in the working units


def fit_mixed(table: Table, model: LinearModel, keep: Mask | None = None) -> LinearMixedFit:
    """Generalized least squares corrects the ordinary fit, which gives it an orthonormal X."""
    _check_options(model)
    ordinary = fit_linear(table, model, keep)
    design, sample, units = ordinary.design, ordinary.sample, ordinary.units
    random = pose_random(design)
    if is_exact(ordinary):
        raise Refusal(NO_SCATTER)
    # With a mean weight of 1, the search need not know the weights' unit.
    weight = 1.0 if sample.weights is None else float(sample.weights.mean())
    products = _products(ordinary, random, weight)
    restricted = model.method != "ml"
    optimum = optimize(products, restricted)
    likeliest = _other_optimum(optimum, 1e-2) if restricted else optimum
    solution = optimum.solution
    variance = solution.rss / solution.df(restricted)  # of a row of the mean weight

    whitening = floored_root(solution.gram[:-1, :-1])
    root, step = design.conditioned.root @ whitening, design.conditioned.root @ solution.coefficients
    step *= np.sqrt(weight)
    df = sample.n - len(root)
    correction = design.estimates(design.to_raw @ step, root, variance * weight, df)
    satterthwaite = Satterthwaite(optimum, whitening)
    estimates = replace(
        correction, values=ordinary.estimates.values + correction.values, satterthwaite=satterthwaite
    )

    least_squares = cast(TermSurface, ordinary.mean.surface)
    shift = design.conditioned.basis.to_matrix @ step
    fixed = design.surface(least_squares.coefficients + shift, root)
    modes = by_term(
        solution,
        random,
        [u @ solution.covariance_of(f) for u, f in zip(solution.scores, solution.factors, strict=True)],
    )
    surface = LinearMixedSurface(
        fixed, random, [*map(units.to_response, modes)], solution, satterthwaite, weight
    )
    fitted = units.to_response(design.conditioned.basis.matrix.times(shift) + effects_by_row(random, modes))
    fitted += ordinary.mean.predictor
    covariances = [solution.covariance[own][:, own] * variance for own in effects_of(random)]

    log_weights = 0.0 if sample.weights is None else np.log(sample.weights / weight).sum()
    maximum = float(log_weights - likeliest.deviance) / 2 + units.log_density(sample.n)
    n_parameters = estimates.rank + 1 + sum(term.n_parameters for term in random)
    deviance = solution.rss * weight
    hold = partial(_hold, estimates, deviance, likeliest, solution.coefficients, whitening / np.sqrt(weight))
    profile = cache(lambda level: Profile(optimum if restricted else _other_optimum(optimum), level))
    notices = [*ordinary.notices, *random_notices(random, covariances)]
    if not (optimum.converged and likeliest.converged):
        notices.append(
            Notice(
                "not-converged", "The search for the variances did not converge. Simplify the random terms."
            )
        )
    sigma_unit = np.ldexp(np.sqrt(weight), units.squares // 2)
    return LinearMixedFit(
        model=model,
        sample=sample,
        estimates=estimates,
        likelihood=Likelihood(maximum, n_parameters, deviance, hold),
        mean=Mean(surface, IDENTITY, GAUSSIAN, fitted, estimates.scale, True, units=units),
        design=design,
        notices=tuple(notices),
        random=tuple(_effects(solution, random, modes, variance, 2.0**units.response, profile)),
        sigma_limits=cache(lambda level: profile(level).sigma() * sigma_unit),
        restricted=restricted,
        random_designs=random,
        covariances=covariances,
    )


def _check_options(model: LinearModel) -> None:
    if model.errors != "normal":
        raise Refusal(
            "A mixed model has normal errors.", Remedy("Use normal errors", model.with_normal_errors())
        )
    if model.intervals not in (None, *model.interval_kinds):
        message = (
            f"A linear mixed model has t intervals on Satterthwaite's df, and no {model.intervals} ones."
        )
        raise Refusal(message, Remedy("Use the default intervals", replace(model, intervals=None)))


def _products(ordinary: TermFit, random: Sequence[RandomDesign], weight: float) -> Products:
    sample, surface = ordinary.sample, ordinary.mean.surface

    def data(rows: slice) -> Floats:
        residuals = ordinary.units.of_response(sample.y[rows] - ordinary.mean.predictor[rows])
        return np.column_stack([surface.gradient(sample.table.take(rows)) * np.sqrt(weight), residuals])

    return cross_products(
        random, data, surface.rank + 1, None if sample.weights is None else sample.weights / weight
    )


def _other_optimum(optimum: Optimum, tolerance: float = 1e-6) -> Optimum:
    """Of ML from that of REML, or the reverse."""
    return descend(optimum.solution, not optimum.restricted, tolerance)


def by_term(solution: Solution, random: Sequence[RandomDesign], by_factor: Sequence[Floats]) -> list[Floats]:
    """Each term's part of its factor's array, whose axes after the first are of effects."""
    parts = []
    for own in effects_of(random):
        for factor, values in zip(solution.factors, by_factor, strict=True):
            if (mine := np.isin(factor.effects, own)).any():
                parts.append(values[:, mine] if values.ndim == 2 else values[:, mine][:, :, mine])
    return parts


def _effects(
    solution: Solution,
    random: Sequence[RandomDesign],
    modes: Sequence[Floats],
    variance: float,
    unit: float,
    profile: Callable[[float], Profile],
) -> Iterator[RandomEffects]:
    variances = by_term(solution, random, solution.conditional_variances())
    for term, own, mode, conditional in zip(random, effects_of(random), modes, variances, strict=True):
        effects = term.effects(
            solution.covariance[own][:, own] * variance, mode, conditional * variance, unit
        )
        rows = unit * term.to_raw @ np.eye(len(solution.covariance))[own]
        yield replace(effects, limits=cache(partial(_limits, profile, rows, term.term.correlated)))


def _limits(profile: Callable[[float], Profile], rows: Floats, correlated: bool, level: float) -> Floats:
    return profile(level).of_term(rows, correlated)


def _hold(
    estimates: Estimates,
    deviance: float,
    likeliest: Optimum,
    coefficients: Floats,
    root: Floats,
    held: Mapping[int, float],
    _: Floats,
) -> Refit:
    """By maximum likelihood, with the free directions as X, and the held part taken from y."""
    point, free = constrain(estimates, held)
    mixing = np.pad(np.column_stack([root @ free, -coefficients - root @ point]), ((0, 1), (0, 0)))
    mixing[-1, -1] = 1
    found = descend(
        Solution(likeliest.solution.products.combined(mixing), likeliest.solution.covariance), False
    )
    values = estimates.values + estimates.root @ (point + free @ found.solution.coefficients)
    return Refit(deviance + estimates.scale * (found.deviance - likeliest.deviance), values)


def simulate(fit: LinearMixedFit, random: np.random.Generator) -> Floats:
    """New groups in place of the sample's, and new errors."""
    surface = cast(MixedSurface, fit.mean.surface)
    weights = 1.0 if fit.sample.weights is None else fit.sample.weights
    errors = random.normal(size=fit.sample.n) * np.sqrt(fit.mean.dispersion / weights)
    effects = draw_effects(fit.random_designs, fit.covariances, random)
    return surface.fixed.predictor(fit.sample.table) + fit.units.to_response(effects + errors)
