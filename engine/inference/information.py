"""The information matrix of a maximum-likelihood fit, with its inverse."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.inference.statistics import is_gaussian
from engine.models.fitted import Fit
from engine.numerics.scaling import scaled, unit_rows


@dataclass(frozen=True, eq=False)
class Information:
    """An entry that no double can hold is NaN."""

    names: tuple[str, ...]
    matrix: Floats
    inverse: Floats
    correlations: Floats


def fisher_information(fit: Fit) -> Information | None:
    """Of the parameters that have standard errors, and of sigma in a Gaussian model."""
    estimates = fit.estimates
    known = np.flatnonzero(np.isfinite(estimates.root).all(axis=1))
    if len(known) != estimates.rank or not estimates.scale > 0:
        return None
    names, root = [estimates.names[index] for index in known], estimates.root[known]
    if is_gaussian(fit):  # sigma is independent of the rest, with variance sigma²/2n
        names, root = [*names, "σ"], np.pad(root, (0, 1))
        root[-1, -1] = np.ldexp(1 / np.sqrt(2 * fit.sample.n), fit.units.squares // 2)
    root, exponents = unit_rows(root)
    factor, inverse, errors = np.linalg.inv(root), root @ root.T, np.linalg.norm(root, axis=1)
    pairs = exponents + exponents[:, None]
    return Information(
        tuple(names),
        scaled(factor.T @ factor / estimates.scale, -pairs),
        scaled(inverse * estimates.scale, pairs),
        inverse / np.outer(errors, errors),
    )
