"""What every optimiser returns."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from engine.arrays import Floats

Local = TypeVar("Local", covariant=True)


@dataclass(frozen=True, eq=False)
class OptimizeResult(Generic[Local]):
    """Where an optimiser stopped.

    One that minimizes a deviance or a sum of squares gives minus half of that as its `log_likelihood`, which
    is the log-likelihood at a dispersion of 1, less a constant.
    """

    values: Floats
    log_likelihood: float  # minus infinity if the start was outside the domain
    converged: bool
    steps: int
    local: Local  # the optimiser's quadratic approximation there, such as the Hessian
    method: str = "Newton"
    next_step: Floats = field(default_factory=lambda: np.zeros(0))  # where it is left to the caller to take

    @property
    def deviance(self) -> float:
        return -2 * self.log_likelihood
