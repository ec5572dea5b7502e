"""The information matrix of a maximum-likelihood fit, with its inverse."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.inference.statistics import is_gaussian
from engine.models.fitted import Fit


@dataclass(frozen=True, eq=False)
class Information:
    names: tuple[str, ...]
    matrix: Floats
    inverse: Floats

    @property
    def correlations(self) -> Floats:
        errors = np.sqrt(self.inverse.diagonal())
        return self.inverse / np.outer(errors, errors)


def fisher_information(fit: Fit) -> Information | None:
    """Of the parameters that have standard errors, and of sigma in a Gaussian model."""
    estimates = fit.estimates
    known = np.flatnonzero(np.isfinite(estimates.root).all(axis=1))
    if len(known) != estimates.rank or not estimates.scale > 0:
        return None
    names, root = [estimates.names[index] for index in known], estimates.root[known]
    if is_gaussian(fit):  # sigma is independent of the rest, with variance sigma²/2n
        names, root = [*names, "σ"], np.pad(root, (0, 1))
        root[-1, -1] = 1 / np.sqrt(2 * fit.sample.n)
    factor = np.linalg.inv(root)
    return Information(tuple(names), factor.T @ factor / estimates.scale, root @ root.T * estimates.scale)
