"""Wald's F test that several combinations of the parameters are all zero."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.inference.tails import f_p
from engine.inference.uncertainty import Uncertainty
from engine.models.fitted import Estimates
from engine.numerics.cholesky import inverse_root
from engine.numerics.dense import LARGE, product
from engine.numerics.scaling import row_norms

REDUNDANT = 1e-12  # a singular value this far below the largest marks a combination that others imply


@dataclass(frozen=True)
class WaldTest:
    """F and p are NaN where the covariance of the combinations is unknown or singular."""

    f: float
    df: int
    df_denominator: float
    p: float


def wald_test(contrast: Estimates, uncertainty: Uncertainty) -> WaldTest:
    """Of `Estimates.contrast` or `select`. Combinations that follow from the others count for nothing."""
    lengths = row_norms(contrast.root)
    if not (np.isfinite(lengths).all() and lengths.any() and np.isfinite(uncertainty.middle).all()):
        return WaldTest(np.nan, len(lengths), np.nan, np.nan)
    lengths[lengths == 0] = 1.0
    if len(lengths) > LARGE and not uncertainty.satterthwaite:
        f = _squared_distance(contrast.values / lengths, contrast.root / lengths[:, None], uncertainty.middle)
        return _plain_test(
            f / len(lengths) * uncertainty.calibration.wald, len(lengths), contrast, uncertainty
        )
    left, sizes, axes = np.linalg.svd(contrast.root / lengths[:, None], full_matrices=False)
    df = int(np.count_nonzero(sizes > REDUNDANT * sizes[0]))
    effects, axes = (contrast.values / lengths) @ left[:, :df] / sizes[:df], axes[:df]
    middle = axes @ uncertainty.middle @ axes.T
    if np.linalg.matrix_rank(middle) < df:
        return WaldTest(np.nan, df, np.nan, np.nan)
    f = float(effects @ np.linalg.solve(middle, effects)) / df * uncertainty.calibration.wald
    if uncertainty.clusters and uncertainty.satterthwaite:  # Hotelling's T², on approximate df (HTZ)
        wishart = uncertainty.clusters.wishart_df(axes)
        denominator = wishart - df + 1
        if not denominator > 0:
            return WaldTest(np.nan, df, np.nan, np.nan)
        f *= denominator / wishart
    elif uncertainty.satterthwaite:
        principal = np.linalg.svd(contrast.root @ axes.T, full_matrices=False)[2] @ axes
        denominator = _pooled_df(uncertainty.df_along(principal))
    else:
        return _plain_test(f, df, contrast, uncertainty)
    return WaldTest(f, df, denominator, f_p(f, df, denominator))


def _plain_test(f: float, df: int, contrast: Estimates, uncertainty: Uncertainty) -> WaldTest:
    denominator = np.inf if uncertainty.intervals == "z" else min(contrast.df, uncertainty.df)
    return WaldTest(f, df, denominator, f_p(f, df, denominator))


def _squared_distance(values: Floats, root: Floats, middle: Floats) -> float:
    """Mahalanobis's, by Cholesky: for thousands of values, many times sooner than by singular values."""
    covariance = product(product(root, middle), root.T)
    whitening = inverse_root(covariance)
    if whitening is None or (covariance.diagonal() @ whitening**2).max() * REDUNDANT > 1:
        return np.nan
    return float(np.sum((values @ whitening) ** 2))


def _pooled_df(each: Floats) -> float:
    """Fai and Cornelius's df: F gets the mean of the uncorrelated t² that it averages, as in lmerTest."""
    if np.allclose(each, each[0], rtol=0, atol=1e-8):
        return float(each[0])
    return 2.0 if each.min() <= 2 else float(2 + 1 / np.mean(1 / (each - 2)))
