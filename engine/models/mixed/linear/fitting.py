"""Linear mixed models: from a ~ formula with random terms to a fit."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import cast

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.design.design import TermFit
from engine.models.design.surface import TermSurface
from engine.models.fitted import Estimates, Likelihood, Mean, Refit, constrain, is_exact
from engine.models.linear.fitting import fit_linear
from engine.models.linear.spec import LinearModel
from engine.models.mixed.design import RandomDesign, pose_random, random_notices
from engine.models.mixed.linear.criterion import Solution, by_term
from engine.models.mixed.linear.limits import VarianceLimits, variance_limits
from engine.models.mixed.linear.products import Products, cross_products, effects_of
from engine.models.mixed.linear.satterthwaite import Satterthwaite
from engine.models.mixed.linear.search import NO_SCATTER, Optimum, descend, optimize, optimize_again
from engine.models.mixed.linear.surface import LinearMixedSurface
from engine.models.mixed.linear.variance_errors import VarianceErrors
from engine.models.mixed.surface import MixedSurface, draw_effects, effects_by_row
from engine.models.random_effects import RandomEffects
from engine.problems import Notice, Refusal, Remedy
from engine.table.table import Table

NOT_CONVERGED = Notice(
    "not-converged", "The search for the variances did not converge. Try simpler random terms."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearMixedFit(TermFit):
    restricted: bool
    adjustments: Sequence[str]  # in words: where the intervals depart from plain Satterthwaite ones
    random_designs: Sequence[RandomDesign]
    covariances: Sequence[Floats]  # of each term's working effects, in the working units


@dataclass(frozen=True, eq=False)
class _Problem:
    """It corrects the ordinary fit: X is made orthonormal, and y is the residuals."""

    ordinary: TermFit
    random: Sequence[RandomDesign]
    weight: float  # the mean one, which is divided out so that the search need not know their unit

    def products(self) -> Products:
        sample, mean = self.ordinary.sample, self.ordinary.mean

        def data(rows: slice) -> Floats:
            residuals = mean.units.of_response(sample.y[rows] - mean.predictor[rows])
            return np.column_stack(
                [mean.surface.gradient(sample.table.take(rows)) * self.weight**0.5, residuals]
            )

        weights = None if sample.weights is None else sample.weights / self.weight
        return cross_products(self.random, data, mean.surface.rank + 1, weights)

    def estimates_and_mean(self, optimum: Optimum, satterthwaite: Satterthwaite) -> tuple[Estimates, Mean]:
        ordinary, solution = self.ordinary, optimum.solution
        design, mean, basis = ordinary.design, ordinary.mean, ordinary.design.conditioned.basis
        root = design.conditioned.root @ satterthwaite.root
        step = design.conditioned.root @ solution.coefficients * self.weight**0.5
        scale = optimum.residual_variance * self.weight
        change = design.estimates(design.to_raw @ step, root, scale, ordinary.df_residual)
        values = ordinary.estimates.values + change.values

        shift, modes = basis.to_matrix @ step, by_term(solution, self.random, solution.modes)
        fixed = design.surface(cast(TermSurface, mean.surface).coefficients + shift, root)
        own = [mean.units.to_response(each) for each in modes]
        surface = LinearMixedSurface(fixed, self.random, own, solution, satterthwaite, self.weight)
        fitted = effects_by_row(self.random, own)
        fitted += mean.units.to_response(basis.matrix.times(shift))
        fitted += mean.predictor
        estimates = replace(change, values=values, satterthwaite=satterthwaite)
        return estimates, replace(mean, surface=surface, predictor=fitted, dispersion=scale)

    def likelihood(
        self, estimates: Estimates, root: Floats, solution: Solution, likeliest: Optimum
    ) -> Likelihood:
        """The deviance is the penalized sum of squares. The maximum, and any refit, is by ML."""
        sample, deviance = self.ordinary.sample, solution.rss * self.weight
        log_weights = 0.0 if sample.weights is None else np.log(sample.weights / self.weight).sum()
        maximum = float(log_weights - likeliest.deviance) / 2 + self.ordinary.units.log_density(sample.n)
        products, covariance, least = solution.products, likeliest.solution.covariance, likeliest.deviance
        root = root / self.weight**0.5

        def hold(held: Mapping[int, float], _: Floats) -> Refit:
            """With the free directions as X, and the held part taken from y."""
            point, free = constrain(estimates, held)
            mixing = np.pad(
                np.column_stack([root @ free, -solution.coefficients - root @ point]), ((0, 1), (0, 0))
            )
            mixing[-1, -1] = 1
            found = descend(Solution(products.combined(mixing), covariance), False)
            values = estimates.values + estimates.root @ (point + free @ found.solution.coefficients)
            return Refit(deviance + estimates.scale * (found.deviance - least), values)

        n_variances = 1 + sum(term.n_parameters for term in self.random)
        return Likelihood(maximum, estimates.rank + n_variances, deviance, hold)

    def effects(self, optimum: Optimum, profile: Callable[[], VarianceLimits]) -> Iterator[RandomEffects]:
        solution, unit = optimum.solution, 2.0**self.ordinary.units.response
        modes, variances = (
            by_term(solution, self.random, each)
            for each in (solution.modes, solution.conditional_variances())
        )

        def limits(term: RandomDesign, own: Integers, level: float) -> Floats:
            found = profile().of_term(term, own, level)
            found[: len(own)] *= unit
            return found

        covariances = self.covariances(optimum)
        for index, (term, own) in enumerate(zip(self.random, effects_of(self.random), strict=True)):
            conditional = variances[index] * optimum.residual_variance
            effects = term.effects(covariances[index], modes[index], conditional, unit)
            yield replace(effects, limits=cache(partial(limits, term, own)))

    def covariances(self, optimum: Optimum) -> list[Floats]:
        whole = optimum.solution.covariance * optimum.residual_variance
        return [whole[own][:, own] for own in effects_of(self.random)]


def fit_mixed(table: Table, model: LinearModel, keep: Mask | None = None) -> LinearMixedFit:
    _check_options(model)
    ordinary = fit_linear(table, model, keep)
    design, weights, random = ordinary.design, ordinary.sample.weights, pose_random(ordinary.design)
    if is_exact(ordinary):
        raise Refusal(NO_SCATTER)
    problem = _Problem(ordinary, random, 1.0 if weights is None else float(weights.mean()))
    design.conditioned.basis.matrix.drop_blocks()  # the search needs the memory, and not the rows
    restricted = model.method != "ml"
    optimum = optimize(problem.products(), restricted)
    satterthwaite, adjustments = _inference(optimum, model.intervals is None)
    # Only the deviance of this one is needed, and the last Newton step foretells that closely.
    likeliest = optimize_again(optimum, False, 1e-2)
    if rest := optimum.solution.products.rest:
        rest.drop_large()
    estimates, mean = problem.estimates_and_mean(optimum, satterthwaite)
    covariances = problem.covariances(optimum)
    profile = cache(lambda: variance_limits(optimize_again(optimum, True)))
    sigma_unit = np.ldexp(np.sqrt(problem.weight), ordinary.units.squares // 2)
    failures = [NOT_CONVERGED] * (not (optimum.converged and likeliest.converged))
    adjusted = [Notice("adjusted-intervals", " ".join(adjustments), serious=False)] * bool(adjustments)
    return LinearMixedFit(
        model=model,
        sample=ordinary.sample,
        estimates=estimates,
        likelihood=problem.likelihood(estimates, satterthwaite.root, optimum.solution, likeliest),
        mean=mean,
        design=design,
        notices=(*ordinary.notices, *random_notices(random, covariances), *failures, *adjusted),
        random=tuple(problem.effects(optimum, profile)),
        sigma_limits=cache(lambda level: profile().of_sigma(level) * sigma_unit),
        restricted=restricted,
        adjustments=adjustments,
        random_designs=random,
        covariances=covariances,
    )


def _inference(optimum: Optimum, calibrated: bool) -> tuple[Satterthwaite, list[str]]:
    """With what it adds to the textbook's method, in words."""
    if not calibrated:
        return Satterthwaite.plain(optimum.solution, VarianceErrors.observed(optimum)), []
    found = Satterthwaite.adjusted(optimum)
    bound = "Degrees of freedom allow for a variance or correlation at its bound being uncertain."
    widened = (
        f"Standard errors were widened by up to {found.widening - 1:.0%}, and degrees of freedom lowered, "
        "since the estimates depend on variances that few groups determine (Kackar and Harville)."
    )
    return found, [bound] * optimum.on_boundary + [widened] * (found.widening > 1.005)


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


def simulate(fit: LinearMixedFit, random: np.random.Generator) -> Floats:
    """New groups in place of the sample's, and new errors."""
    weights = 1.0 if fit.sample.weights is None else fit.sample.weights
    errors = random.normal(size=fit.sample.n) * np.sqrt(fit.mean.dispersion / weights)
    effects = draw_effects(fit.random_designs, fit.covariances, random)
    population = cast(MixedSurface, fit.mean.surface).fixed.predictor(fit.sample.table)
    return population + fit.units.to_response(effects + errors)
