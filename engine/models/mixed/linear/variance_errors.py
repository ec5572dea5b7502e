"""The sampling errors of the estimated variances."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from engine.arrays import Floats
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.search import Optimum, along, noise

DIFFERENCE = 1e-4


@dataclass(frozen=True, eq=False)
class VarianceErrors:
    directions: Floats  # uncorrelated changes of Σ, each of one standard error
    of_sigma: Floats  # the change in log σ² that goes with each
    df: int  # of σ² for a given Σ

    @staticmethod
    def observed(optimum: Optimum) -> "VarianceErrors":
        """As lmerTest has them. They take a variance of zero, or a correlation of ±1, as known."""
        solution = optimum.solution
        directions = _standardized(optimum.local.directions(), optimum.hessian)
        of_sigma = -along(directions, solution.squares) / solution.rss
        return VarianceErrors(directions, of_sigma, solution.df(optimum.restricted))

    @staticmethod
    def from_inside(optimum: Optimum) -> "VarianceErrors":
        """On the boundary they come from the expected information in Σ itself, which does not vanish."""
        if not optimum.on_boundary:
            return VarianceErrors.observed(optimum)
        solution, restricted, basis = optimum.solution, optimum.restricted, _increases(optimum.solution)
        df, traces = solution.df(restricted), solution.traces(restricted)
        moved = [
            along(basis, traces - Solution(solution.products, solution.covariance + step).traces(restricted))
            for step in DIFFERENCE * basis
        ]
        squares, slopes = np.array(moved) / DIFFERENCE, along(basis, traces)  # tr(PVᵢPVⱼ) and tr(PVᵢ)
        directions = _standardized(basis, (squares + squares.T) / 2 - np.outer(slopes, slopes) / df)
        return VarianceErrors(directions, -along(directions, traces) / df, df)

    def relative_variance(self, relative_changes: Floats) -> Floats:
        """Of the logarithm of σ² times a function of Σ, from the changes in that function's logarithm."""
        return ((relative_changes + self.of_sigma) ** 2).sum(axis=-1) + 2 / self.df


def _standardized(basis: Floats, hessian: Floats) -> Floats:
    curvatures, axes = np.linalg.eigh(np.nan_to_num(hessian))
    known = curvatures > 1e-4
    return np.tensordot((axes[:, known] * np.sqrt(2 / curvatures[known])).T, basis, 1)


def _increases(solution: Solution) -> Floats:
    """Changes that span those of Σ and keep it a covariance, each about as large as Σ or its noise."""
    products, basis = solution.products, []
    for block in products.blocks:
        variances, axes = np.linalg.eigh(solution.covariance[block][:, block])
        sized = axes * np.sqrt(variances.clip(0) + noise(products)[block])
        for first, second in combinations_with_replacement(sized.T, 2):
            basis.append(np.zeros_like(solution.covariance))
            basis[-1][block[:, None], block] = np.outer(first + second, first + second) / 4
    return np.array(basis)
