"""What the errors of the variances do to the fixed effects: their degrees of freedom and covariance."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.models.mixed.linear.criterion import Solution
from engine.models.mixed.linear.search import Optimum
from engine.models.mixed.linear.variance_errors import VarianceErrors
from engine.numerics.cholesky import floored_root

# Kackar and Harville's term, as a share of a variance: ignored below the first, and whole from the second.
SLIGHT, MATERIAL = 0.07, 0.12
LARGEST_SHARE = 0.5  # beyond which a first-order term says little


@dataclass(frozen=True, eq=False)
class Satterthwaite:
    """The df are 2 over the variance of the logarithm of an estimated variance, by the delta method."""

    root: Floats  # of the covariance of the fixed effects, over σ²
    errors: VarianceErrors
    losses: Floats  # for each direction, the change in that covariance, in the coordinates of `root`
    widening: float = 1.0  # the most that a standard error exceeds the one for known variances

    @staticmethod
    def plain(solution: Solution, errors: VarianceErrors) -> "Satterthwaite":
        """With the covariance that holds for known variances, the inverse of X'V⁻¹X."""
        root = floored_root(solution.gram[:-1, :-1])
        return Satterthwaite(root, errors, root.T @ solution.information_losses(errors.directions) @ root)

    @staticmethod
    def adjusted(optimum: Optimum) -> "Satterthwaite":
        """Allows for the estimates themselves moving with the variances, where that matters.

        If that adds a share r to a variance, the standard error is divided by 1 - r, which to first order is
        Kenward and Roger's, and the df are multiplied by about 1 - r. Both are as in an analysis of
        covariance of the groups' own estimates, which spends that share of its df on the covariates.
        """
        plain = Satterthwaite.plain(optimum.solution, VarianceErrors.from_inside(optimum))
        added = optimum.solution.added_variance(VarianceErrors.observed(optimum).directions, plain.root)
        shares, axes = np.linalg.eigh(added)
        kept = 1 - np.interp(shares, [SLIGHT, MATERIAL, LARGEST_SHARE], [0, MATERIAL, LARGEST_SHARE])
        if (kept == 1).all():
            return plain
        wider, fewer = (axes * kept**-power @ axes.T for power in (1, 1 / 4))
        losses = fewer @ plain.losses @ fewer
        return replace(plain, root=plain.root @ wider, losses=losses, widening=float(1 / kept.min()))

    def __call__(self, gradients: Floats) -> Floats:
        return self.of_variances(np.einsum("ij,ij->i", gradients, gradients), self.changes(gradients))

    def changes(self, gradients: Floats) -> Floats:
        """Of the variances of combinations of the fixed effects, over σ²: combinations by directions."""
        changes = [np.einsum("ij,ij->i", gradients @ loss, gradients) for loss in self.losses]
        return np.reshape(changes, (len(changes), len(gradients))).T

    def of_variances(self, variances: Floats, changes: Floats) -> Floats:
        """For any variances over σ², given how they change along the directions."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return 2 / self.errors.relative_variance(changes / variances[:, None])
