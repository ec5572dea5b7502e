"""Information criteria."""

from dataclasses import dataclass

import numpy as np

from engine.models.fitted import Fit


@dataclass(frozen=True)
class Criteria:
    aic: float
    aicc: float
    bic: float


def criteria(fit: Fit, uncounted: int = 0) -> Criteria:
    """NaN without a likelihood, or where there are too few rows for AICc."""
    k, maximum = fit.likelihood.n_parameters - uncounted, fit.likelihood.maximum
    n = fit.likelihood.n_events or fit.sample.n
    misfit = np.nan if maximum is None else -2 * maximum
    correction = 2 * k * (k + 1) / (n - k - 1) if n > k + 1 else np.nan
    return Criteria(misfit + 2 * k, misfit + 2 * k + correction, misfit + k * float(np.log(n)))
