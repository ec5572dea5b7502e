"""The linear mixed model that approximates a population curve: the second of Lindstrom and Bates's steps."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.mixed.curves.penalized import PenalizedProblem
from engine.models.mixed.design import RandomColumns
from engine.models.mixed.groups import Groups
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.products import Products, cross_products


@dataclass(frozen=True, eq=False)
class Tangents(RandomColumns):
    """The weighted derivatives in the parameters that vary, as the columns of a random term."""

    parameters: tuple[str, ...]
    with_correlations: bool
    derivatives: Floats  # effects by rows

    @property
    def names(self) -> tuple[str, ...]:
        return self.parameters

    @property
    def correlated(self) -> bool:
        return self.with_correlations

    def columns(self) -> Floats:
        return self.to_raw.T @ self.derivatives

    def to_working(self, changes: Floats) -> Floats:
        """From columns of changes of the parameters."""
        lengths = np.linalg.norm(self.to_raw, axis=1, keepdims=True).clip(1e-300)
        return np.linalg.pinv(self.to_raw / lengths) @ (changes / lengths)


def standardizing(derivatives: Floats, correlated: bool) -> Floats:
    """`Tangents.to_raw`. It is zero for a parameter that does not move the curve."""
    sizes = np.sqrt(np.mean(derivatives**2, axis=1))
    scaling = np.diag(1 / np.where(sizes > 1e-150, sizes, np.inf))
    if not correlated:
        return scaling
    scaled = scaling @ derivatives
    squares, axes = np.linalg.eigh(scaled @ scaled.T / scaled.shape[1])
    return scaling @ (axes / np.sqrt(squares.clip(1e-8))) @ axes.T


@dataclass(frozen=True, eq=False)
class LinearStep:
    tangents: Tangents
    products: Products

    @staticmethod
    def at(
        problem: PenalizedProblem, values: Floats, u: Floats, root: Floats, groups: Groups, correlated: bool
    ) -> "LinearStep":
        """About each subject's own curve. The fixed effects move the estimates along the root's columns."""
        mean, slopes = problem.evaluate(values, u)
        rooted = np.sqrt(problem.weights)
        slopes *= rooted
        derivatives, changes = slopes[problem.varying], (problem.factor @ u.T)[:, groups.codes]
        working = rooted * (problem.rows.data.y - mean) + (derivatives * changes).sum(axis=0)
        data = np.column_stack([problem.in_estimates(slopes).T @ root, working])
        names = tuple(problem.function.parameters[index] for index in problem.varying)
        tangents = Tangents(groups, standardizing(derivatives, correlated), names, correlated, derivatives)
        return LinearStep(tangents, cross_products([tangents], data.__getitem__, data.shape[1], None))

    def solve(self, factor: Floats) -> Solution:
        """Where the effects' relative covariance has this root."""
        working = self.tangents.to_working(factor)
        return Solution(self.products, working @ working.T)

    def factor(self, covariance: Floats) -> Floats:
        """A root, in the parameters' units, of a covariance of the working effects."""
        if not self.tangents.correlated:
            return self.tangents.to_raw * np.sqrt(covariance.diagonal().clip(0))
        variances, axes = np.linalg.eigh(covariance)
        return self.tangents.to_raw @ (axes * np.sqrt(variances.clip(0))) @ axes.T
