"""Small-sample calibration, from the working linear mixed model at the fit.

Its rows have variance 1/weight, and its covariance V is linear in the variance components. One scoring step
takes those from their ML estimates to the REML ones, and Satterthwaite's df follow from REML's expected
information. The step may cross zero, as the ANOVA estimate does, so in a balanced normal model the result is
the exact t test. Every derivative is a forward difference of a log-determinant or of X'V⁻¹X.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import stdtrit

from engine.arrays import Floats
from engine.lazy import lazy
from engine.models.calibration import Calibration, for_estimated_scale
from engine.models.mixed.generalized.laplace import LEAST_WEIGHT, Mode
from engine.models.mixed.generalized.search import IntegratedMaximum
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.products import Products, cross_products, effects_of

STEP = 1e-3  # as a share of the variance of a group's estimate
# The reciprocals of the df among which a wider interval is looked up.
RECIPROCALS = np.linspace(1e-3, 1.3, 200) ** 2


@dataclass(frozen=True, eq=False)
class WorkingModel:
    maximum: IntegratedMaximum
    mode: Mode
    root: Floats  # of the coefficients' covariance

    @lazy
    def solution(self) -> Solution:
        return Solution(self._products, self.mode.solution.covariance)

    def absorbed(self, effect: int) -> float:
        """How many fixed effects are estimated between this effect's groups, each at the cost of one df."""
        rows, columns = self.maximum.laplace.entries
        slope = self._slopes[0][np.flatnonzero((rows == effect) & (columns == effect))[0]]
        return float(np.trace(slope) ** 2 / max(np.sum(slope**2), 1e-300))

    def of_likelihood_ratios(self) -> Calibration:
        """One correction for all parameters: that of an effect between the groups of the smallest factor."""
        random = self.maximum.laplace.random
        n_groups, effect = min(
            (len(t.groups), own[0]) for t, own in zip(random, effects_of(random), strict=True)
        )
        return for_estimated_scale(n_groups, round(self.absorbed(effect)))

    def equivalent_df(self, level: float, gradients: Floats) -> Floats:
        """The df whose t quantile also makes up for the ML variance being too small."""
        slopes, covariance, step = self._reml
        shares = np.einsum("ia,kab,ib->ik", gradients, slopes, gradients, optimize=True)
        shares /= np.einsum("ia,ia->i", gradients, gradients)[:, None]
        df = 2 / np.clip(np.einsum("ik,ik->i", shares @ covariance, shares), 1e-9, 2)
        tail = (1 - level) / 2
        quantiles = -stdtrit(1 / RECIPROCALS, tail)
        wider = np.interp(1 / df, RECIPROCALS, quantiles) * np.sqrt(np.maximum(1 + shares @ step, 0))
        return 1 / np.interp(wider, quantiles, RECIPROCALS)

    @lazy
    def _reml(self) -> tuple[Floats, Floats, Floats]:
        """The relative slopes of the coefficients' covariance, the components' covariance, and the step."""
        slopes, criteria = self._slopes
        unit = np.eye(len(slopes))
        information = np.empty_like(unit)
        for j, k in combinations_with_replacement(range(len(unit)), 2):
            difference = self._solved(unit[j] + unit[k])[1] - criteria[j] - criteria[k] + self._fitted[1]
            information[j, k] = information[k, j] = -difference / (2 * STEP**2)
        sizes, axes = np.linalg.eigh(information)
        covariance = axes / np.maximum(sizes, 0.1) @ axes.T
        return slopes, covariance, covariance @ (self._ml_score() + np.einsum("kaa->k", slopes) / 2)

    @lazy
    def _slopes(self) -> tuple[Floats, list[float]]:
        """In the root's coordinates, with the criterion after each step."""
        moved = [self._solved(row) for row in np.eye(self._size)]
        sizes, axes = np.linalg.eigh(self._fitted[0])
        whiten = axes / np.sqrt(np.maximum(sizes, 1e-6)) @ axes.T
        slopes = [whiten @ (self._fitted[0] - information) @ whiten / STEP for information, _ in moved]
        return np.array(slopes), [criterion for _, criterion in moved]

    def _ml_score(self) -> Floats:
        """Zero, unless a covariance is singular."""
        maximum, score = self.maximum, np.zeros(self._size)
        if not maximum.laplace.factor(maximum.point).diagonal().all():
            for index, direction in enumerate(self._directions):
                covariance = self.mode.solution.covariance + STEP * direction
                moved = maximum.laplace.with_covariance(maximum.point, covariance)
                score[index] = (maximum.value_at(moved) - maximum.value) / STEP
        return score

    @property
    def _size(self) -> int:
        """The components are those of `_directions`, and then perhaps 1/theta."""
        return self.maximum.laplace.size - self.maximum.laplace.rank

    @lazy
    def _directions(self) -> Floats:
        """Additions to Σ that span its parameters, and keep it positive semidefinite."""
        laplace = self.maximum.laplace
        n_levels = [len(term.groups) for term in laplace.random for _ in term.names]
        variances = self.mode.solution.covariance.diagonal() + n_levels / (laplace.z**2 @ self._weights)
        sds, (rows, columns) = np.diag(np.sqrt(variances)), laplace.entries
        vectors = np.maximum(sds[rows], sds[columns])
        return vectors[:, :, None] * vectors[:, None]

    @lazy
    def _weights(self) -> Floats:
        conditional = self.maximum.laplace.conditional.at(self.maximum.point)
        return conditional.terms(self.mode.predictor, expected=True)[2] + LEAST_WEIGHT

    @lazy
    def _fitted(self) -> tuple[Floats, float]:
        return self._solved(np.zeros(self._size))

    @lazy
    def _products(self) -> Products:
        return self._products_with(self._weights)

    def _products_with(self, weights: Floats) -> Products:
        """Of X in the root's coordinates. No response is needed."""
        laplace = self.maximum.laplace
        basis = laplace.conditional.glm.basis
        mixing = np.pad(basis.padded((laplace.columns @ self.root).T), ((0, 1), (0, 0)))
        return cross_products(
            laplace.random, lambda rows: basis.block(rows).times(mixing).T, len(mixing), weights
        )

    def _solved(self, steps: Floats) -> tuple[Floats, float]:
        """X'V⁻¹X, and log|V| + log|X'V⁻¹X| less a constant, after so many steps in each component."""
        products, growth, n = self._products, np.zeros(1), len(self._directions)
        if steps[n:].any():
            conditional = self.maximum.laplace.conditional.at(self.maximum.point)
            ratio = conditional.theta_terms(self.mode.predictor)[2]
            growth = STEP * steps[-1] * ratio / ratio.mean()
            products = self._products_with(self._weights / (1 + growth))
        change = STEP * np.tensordot(steps[:n], self._directions, 1)
        solution = Solution(products, self.mode.solution.covariance + change)
        information = solution.gram[:-1, :-1]
        rest = np.linalg.slogdet(information + 1e-6 * np.eye(len(information)))[1]
        return information, solution.log_determinant + np.log1p(growth).sum() + rest
