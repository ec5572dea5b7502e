"""A least-squares problem linearized at a point, and reduced to a triangle as small as its parameters."""

import math

import numpy as np

from engine.arrays import Floats

SAFE_DETERMINANT = 1e-5  # a cross-product then keeps eleven digits


class Linearized:
    """The problem linearized at `values`: a step s changes the residuals to `target - factor @ s`.

    `triangle` is T with T'T = [J r]'[J r], for the weighted Jacobian J and residuals r. A
    `well_conditioned` one is square and far from singular.
    """

    def __init__(
        self,
        values: Floats,
        deviance: float,
        triangle: Floats,
        well_conditioned: bool = False,
        error: float = 0.0,
    ) -> None:
        self.values, self.triangle, self.well_conditioned = values, triangle, well_conditioned
        self.deviance = deviance  # infinite where some residual is undefined
        self.error = error  # the length of the residuals' own error, where that is more than rounding
        self.factor, self.target = triangle[:, :-1], triangle[:, -1]
        self.norms: Floats = np.hypot.reduce(self.factor, axis=0)  # of the Jacobian's columns
        self.rss = float(self.target @ self.target)


def safe_cholesky(product: Floats) -> Floats | None:
    """The triangle of a cross-product; None if squaring has cost too many digits."""
    try:
        triangle = np.linalg.cholesky(product, upper=True)
    except np.linalg.LinAlgError:
        return None
    # The determinant of the scaled product bounds its smallest eigenvalue from below.
    shares = triangle.diagonal() ** 2 / (product.diagonal() + 1e-280)
    return np.asarray(triangle) if math.prod(shares.tolist()) > SAFE_DETERMINANT else None


def qr_triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))
