"""The distribution of each row's count, for the fits that have one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import Fit


@dataclass(frozen=True, eq=False)
class Counts:
    """A row is zero with the chance `extra_zeros`, and otherwise follows the cdf at its own mean."""

    cdf: Callable[[Floats, Floats], Floats]  # of a count and a mean
    means: Floats  # of the rows used; a single one where they are all alike
    extra_zeros: Floats | float = 0.0


def counts_of_family(fit: Fit) -> Counts | None:
    """None unless the response is whole counts out of no total, and each row is one of them."""
    mean = fit.mean
    if mean is None or not mean.family.discrete or mean.family.proportions:
        return None
    cdf = mean.family.cdf
    if cdf is None or fit.likelihood.maximum is None or fit.sample.weights is not None:
        return None
    return Counts(lambda count, means: cdf(count, means, np.ones(1)), mean.fitted)
