"""Laplace's approximation to the likelihood, with its exact gradient.

The predictor is Xβ + Zb, where b has the covariance Σ = LL'. Each step towards the mode of b solves a
weighted linear mixed model. There, the log-likelihood is that of the rows, less half of b'Σ⁻¹b and of
log|I + Z'WZΣ|. The parameters are β, the entries of the triangular L, and perhaps log(theta). Signs cancel
in Σ, so L needs no bounds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.mixed.design import RandomDesign
from engine.models.mixed.generalized.conditional import Conditional
from engine.models.mixed.generalized.quadrature import Quadrature
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.products import cross_products, effects_of

MAX_STEPS = 100
LONGEST_STEP = 1.5  # in units of the predictor; Newton's method for a logit cycles with steps over 2
SETTLED, ROUNDED = 1e-9, 1e-5  # steps that end the search; the second, once they no longer shrink
LEAST_WEIGHT = 1e-12
CHUNK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Mode:
    predictor: Floats
    score: Floats  # of each row, as is the weight
    weights: Floats
    solution: Solution  # of the working linear model, whose `scores` are Σ⁻¹b
    log_likelihood: float


@dataclass(eq=False)
class Laplace:
    conditional: Conditional
    columns: Floats  # maps β to the coefficients of the GLM's basis
    random: Sequence[RandomDesign]
    _last: Floats | float = 0.0  # the Zb from which the next search for a mode starts

    @property
    def rank(self) -> int:
        return self.columns.shape[1]

    @property
    def factor_places(self) -> slice:
        return slice(self.rank, self.rank + len(self.entries[0]))

    @property
    def size(self) -> int:
        return self.factor_places.stop + (self.conditional.theta is not None)

    @cached_property
    def quadrature(self) -> Quadrature:
        return Quadrature(self.conditional, self.columns, self.random[0].groups.codes)

    @cached_property
    def z(self) -> Floats:
        """The effects of all terms, by rows."""
        return np.vstack([term.columns() for term in self.random])

    @cached_property
    def entries(self) -> tuple[Integers, Integers]:
        """The rows and columns of the parameters in L."""
        free = np.zeros((len(self.z),) * 2, bool)
        for term, own in zip(self.random, effects_of(self.random), strict=True):
            for block in term.blocks:
                free[np.ix_(own[block], own[block])] = True
        rows, columns = np.nonzero(np.tril(free))
        return rows, columns

    def factor(self, point: Floats) -> Floats:
        factor = np.zeros((len(self.z),) * 2)
        factor[self.entries] = point[self.factor_places]
        return factor

    def with_covariance(self, point: Floats, covariance: Floats) -> Floats:
        point, definite = point.copy(), covariance + 1e-13 * np.diag(covariance.diagonal() + 1e-6)
        point[self.factor_places] = np.linalg.cholesky(definite)[self.entries]
        return point

    def __call__(self, point: Floats) -> tuple[float, Callable[[], Floats]]:
        mode = self.mode(point)
        return mode.log_likelihood, lambda: self._gradient(point, mode)

    @np.errstate(all="ignore")
    def mode(self, point: Floats) -> Mode:
        """By penalized iteratively reweighted least squares."""
        conditional, factor = self.conditional.at(point), self.factor(point)
        fixed = conditional.glm.predictor(self.columns @ point[: self.rank])
        effects, length = self._last + np.zeros(len(fixed)), np.inf
        for _ in range(MAX_STEPS):
            log_density, score, weights = conditional.terms(fixed + effects)
            weights = np.fmax(weights, LEAST_WEIGHT)
            solution = self._solve(factor @ factor.T, weights, effects + score / weights)
            step = self._effects_by_row(solution) - effects
            before, length = length, np.abs(step).max() / conditional.unit
            if not length > SETTLED or before / 2 < length < ROUNDED:
                break
            effects = effects + step * min(1.0, LONGEST_STEP / length)
        penalty = np.sum(solution.squares * solution.covariance)
        value = log_density.sum() + score @ step - (penalty + solution.log_determinant) / 2
        if length < ROUNDED:
            self._last = effects + step
        value = value + conditional.constant if length < ROUNDED else -np.inf
        return Mode(fixed + effects + step, score - weights * step, weights, solution, value)

    def _gradient(self, point: Floats, mode: Mode) -> Floats:
        """The determinant depends on the mode through W. One more solution, the adjoint, allows for that."""
        conditional, solution, basis = self.conditional.at(point), mode.solution, self.conditional.glm.basis
        variances = self._row_variances(solution)
        determinant_slope = -variances * conditional.information_slope(mode.predictor) / 2
        adjoint = self._solve(solution.covariance, mode.weights, determinant_slope / mode.weights)
        shift = self._effects_by_row(adjoint)
        of_rows = mode.score + determinant_slope - mode.weights * shift
        in_covariance = solution.squares - solution.traces(False)  # twice the gradient
        for factor, ours, theirs in zip(solution.factors, solution.scores, adjoint.scores, strict=True):
            in_covariance[np.ix_(factor.effects, factor.effects)] += ours.T @ theirs + theirs.T @ ours
        in_beta = basis.block(slice(0, len(shift))).transposed_times(of_rows)[basis.working] @ self.columns
        gradient = np.append(in_beta, (in_covariance @ self.factor(point))[self.entries])
        if conditional.theta is None:
            return gradient
        slope, _, ratio, ratio_slope = conditional.theta_terms(mode.predictor)
        of_weights = mode.weights * ratio - mode.score * ratio_slope
        through_mode = shift @ (mode.score * ratio) - variances @ of_weights / 2
        return np.append(gradient, slope.sum() + conditional.gamma_terms()[0] + through_mode)

    def _solve(self, covariance: Floats, weights: Floats, response: Floats) -> Solution:
        return Solution(
            cross_products(self.random, lambda rows: response[rows, None], 1, weights), covariance
        )

    @cached_property
    def _codes(self) -> list[Integers]:
        """Of each row's group, for each effect."""
        return [term.groups.codes for term in self.random for _ in term.names]

    def _effects_by_row(self, solution: Solution) -> Floats:
        total = np.zeros(self.z.shape[1])
        for factor, scores in zip(solution.factors, solution.scores, strict=True):
            for effect, modes in zip(factor.effects, solution.covariance_of(factor) @ scores.T, strict=True):
                total += self.z[effect] * modes[self._codes[effect]]
        return total

    def _row_variances(self, solution: Solution) -> Floats:
        """The conditional variance of each row's Zb, from only those covariances that a row needs."""
        first, *others = solution.factors
        z, codes = self.z[first.effects], self._codes[first.effects[0]]
        variances: Floats = np.einsum("ai,iab,bi->i", z, solution.conditional_variances()[0][codes], z)
        if not (crossed := solution.products.rest):
            return variances
        size, width = crossed.size, len(z)
        inverse = solution.rest_variance(crossed).unpacked().reshape(-1, size)
        rest = [
            (self.z[effect], places[self._codes[effect]])
            for factor in others
            for effect, places in zip(factor.effects, factor.places.T, strict=True)
        ]
        variances += sum(a * b * inverse[i, j % size] for a, i in rest for b, j in rest)
        spread = solution.weights @ solution.products.roots @ solution.covariance_of(first)
        step = CHUNK_CELLS // (size * width)
        for start in range(0, len(spread), step):
            linked = crossed.between[start * width : (start + step) * width] @ inverse
            across = -spread[start : start + step].mT @ linked.reshape(-1, width, size)
            rows = np.flatnonzero((codes >= start) & (codes < start + step))
            for column, places in rest:
                picked = across[codes[rows] - start, :, places[rows] % size]
                variances[rows] += 2 * column[rows] * np.einsum("ia,ai->i", picked, z[:, rows])
        return variances
