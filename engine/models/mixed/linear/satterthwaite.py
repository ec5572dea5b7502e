"""Satterthwaite's degrees of freedom: 2 over the variance of the logarithm of an estimated variance."""

import numpy as np

from engine.arrays import Floats
from engine.models.mixed.linear.search import Optimum, along


class Satterthwaite:
    """By the delta method in the coordinates of Σ, with σ profiled, as lmerTest has it."""

    def __init__(self, optimum: Optimum, root: Floats) -> None:
        """`root @ root.T` is the inverse of X'V⁻¹X."""
        solution, self.root = optimum.solution, root
        curvatures, axes = np.linalg.eigh(optimum.hessian)
        known = curvatures > 1e-4
        # Uncorrelated changes of Σ, each of one standard error.
        errors = axes[:, known] * np.sqrt(2 / curvatures[known])
        self.directions = np.tensordot(errors.T, optimum.chart.directions(), 1)
        self._losses = root.T @ solution.information_losses(self.directions) @ root
        self._of_sigma = -along(self.directions, solution.squares) / solution.rss
        self._df = solution.df(optimum.restricted)

    def __call__(self, gradients: Floats) -> Floats:
        return self.of_variances(np.einsum("ij,ij->i", gradients, gradients), self.changes(gradients))

    def changes(self, gradients: Floats) -> Floats:
        """Of the variances of combinations of the fixed effects, over σ²: combinations by directions."""
        changes = [np.einsum("ij,ij->i", gradients @ loss, gradients) for loss in self._losses]
        return np.reshape(changes, (len(changes), len(gradients))).T

    def of_variances(self, variances: Floats, changes: Floats) -> Floats:
        """For any variances over σ², given how they change along the directions."""
        with np.errstate(invalid="ignore", divide="ignore"):
            relative = changes / variances[:, None] + self._of_sigma
        return 2 / ((relative**2).sum(axis=1) + 2 / self._df)
