"""A maximized likelihood in plain terms, and its translation to a fit's capabilities."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from engine.arrays import Floats
from engine.models.fitted import Estimates, Likelihood, Refit, Remark
from engine.numerics.cholesky import inverse_root
from engine.problems import Notice

Held = Mapping[int, float]


@dataclass(frozen=True, eq=False, kw_only=True)
class Maximum:
    values: Floats
    root: Floats  # of the covariance
    log_likelihood: float
    # The log-likelihood and the values, with some of them held.
    hold: Callable[[Held, Floats], tuple[float, Floats]]
    positive: tuple[int, ...] = ()
    limits: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    remarks: Mapping[int, Remark] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()

    def rescaled(self, units: Floats, gain: float) -> "Maximum":
        """With each value times its unit; the log-likelihood changes by `gain`."""

        def hold(held: Held, near: Floats) -> tuple[float, Floats]:
            own = {index: value / units[index] for index, value in held.items()}
            log_likelihood, values = self.hold(own, near / units)
            return log_likelihood + gain, values * units

        return replace(
            self,
            values=self.values * units,
            root=self.root * units[:, None],
            log_likelihood=self.log_likelihood + gain,
            hold=hold,
            limits={i: (low * units[i], high * units[i]) for i, (low, high) in self.limits.items()},
        )

    def estimates(self, names: tuple[str, ...]) -> Estimates:
        root = self.root.copy()
        root[list(self.remarks)] = np.nan
        return Estimates(names, self.values, root, 1.0, np.inf, self.remarks)

    def likelihood(self, n_parameters: int, scale: float = 1.0) -> Likelihood:
        def hold(held: Held, start: Floats) -> Refit:
            with np.errstate(all="ignore"):
                log_likelihood, values = self.hold(held, start)
            return Refit(-2 * scale * log_likelihood if np.isfinite(log_likelihood) else np.inf, values)

        deviance = -2 * scale * self.log_likelihood
        return Likelihood(self.log_likelihood, n_parameters, deviance, hold, self.limits, self.positive)


def covariance_root(information: Floats) -> Floats:
    """NaN where the likelihood does not curve down in every direction."""
    root = inverse_root(information) if np.isfinite(information).all() else None
    return np.full(information.shape, np.nan) if root is None else root
