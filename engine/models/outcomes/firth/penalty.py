"""The deviance of a logistic model with Firth's penalty, which is minus the log determinant of X'WX."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from engine.arrays import Floats
from engine.models.glm.deviance import Deviance, Evaluation
from engine.numerics.blocks import sum_blocks
from engine.numerics.cholesky import inverse_root

MOST_EXACT_WORK = 3e7  # rows times parameters cubed


@dataclass(frozen=True, eq=False)
class PenalizedDeviance(Deviance):
    log_determinant: float  # at which the penalty is zero

    def at(self, coefficients: Floats, expected: bool = False, assumed: Floats | None = None) -> Evaluation:
        """The curvature is that of the rows with their leverages added to their trials, which errs upwards.

        That is close where leverages are small. With few rows it is made exact.
        """
        plain, basis = super().at(coefficients), self.basis
        root = inverse_root(plain.information) if np.isfinite(plain.deviance) else None
        if root is None:
            return Evaluation(coefficients, np.inf, plain.score, plain.information, plain.predictor)
        padded = basis.padded(root.T).T
        inverse, n = basis.empty_block.packed_product(padded, padded), len(self.response)

        def sums(rows: slice) -> Floats:
            block, (log_slope, variance, weights) = basis.block(rows), self._row_parts(plain.predictor, rows)
            leverage = weights * block.quadratic(inverse)
            return np.vstack(
                [block.gram(leverage * variance), block.transposed_times(leverage * log_slope / 2)]
            )

        curvature, score = basis.trimmed(sum_blocks(sums, n, basis.row_size + 4))
        information = plain.information + curvature
        if n * basis.rank**3 <= MOST_EXACT_WORK:
            exact = information - self._excess(plain.predictor, root)
            information = information if inverse_root(exact) is None else exact
        deviance = plain.deviance + self.log_determinant - log_determinant(root)
        return Evaluation(coefficients, deviance, plain.score + score, information, plain.predictor)

    def _row_parts(self, predictor: Floats, rows: slice) -> tuple[Floats, Floats, Floats]:
        """The slope of the log variance, 1 - 2p; the variance, p(1 - p); and the row's weight in X'WX."""
        smaller = expit(-np.abs(predictor[rows]))
        variance = smaller * (1 - smaller)
        weights = variance if self.weights is None else variance * self.weights[rows]
        return np.copysign(1 - 2 * smaller, -predictor[rows]), variance, weights

    def _excess(self, predictor: Floats, root: Floats) -> Floats:
        """Over the exact curvature: Z'(diag(H) - H∘H)Z/2, for the hat matrix H and Z = (1 - 2p)X."""
        basis, rows = self.basis, slice(0, len(predictor))
        log_slope, _, weights = self._row_parts(predictor, rows)
        columns = basis.block(rows).times(basis.padded(np.eye(basis.rank)))
        z, factor = columns * log_slope, root.T @ columns * np.sqrt(weights)  # H is factor.T @ factor
        products = np.array([((factor * column) @ factor.T).ravel() for column in z])
        return np.asarray((z * (factor**2).sum(axis=0)) @ z.T - products @ products.T) / 2


def log_determinant(root: Floats) -> float:
    """Of the matrix that has this inverse root."""
    return -2 * float(np.linalg.slogdet(root)[1])
