"""What a mixed model of any kind knows of its subjects."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.numerics.scaling import row_norms


@dataclass(frozen=True, eq=False)
class RandomEffects:
    """Those of one random term. They are in the user's units, on the scale of the link or the parameter."""

    grouping: tuple[str, ...]  # the columns whose levels together make the groups
    levels: tuple[str, ...]
    codes: Integers  # of each row of the sample, into `levels`
    names: tuple[str, ...]  # of the effects that vary
    root: Floats  # of their covariance, which itself may be too large for a double
    correlated: bool
    modes: Floats  # levels by effects: each group's conditional mode (BLUP)
    mode_sds: Floats  # the same shape: their conditional standard deviations
    # Rows by effects: what each row's predictor gains from its group's effects, taken as standard normal.
    # That is Z times any root of the covariance; for a curve, Z is its derivatives at the modes.
    loadings: Callable[[], Floats]
    # Of a level: a row of lower and upper limits for each SD, then for each correlation. It takes refits.
    limits: Callable[[float], Floats] | None = None

    @property
    def group(self) -> str:
        return ":".join(self.grouping)

    @property
    def firsts(self) -> Integers:
        """The place of each group's first row in the sample."""
        firsts = np.zeros(len(self.levels), np.intp)
        firsts[self.codes[::-1]] = np.arange(len(self.codes))[::-1]
        return firsts

    @property
    def sd(self) -> Floats:
        return row_norms(self.root)

    @property
    def correlations(self) -> Floats:
        """The lower triangle by columns; NaN beside a variance of zero, and none if none was fitted."""
        columns, rows = np.triu_indices(len(self.names) if self.correlated else 0, 1)
        with np.errstate(invalid="ignore", divide="ignore"):
            unit = self.root / self.sd[:, None]
        return (unit @ unit.T)[rows, columns].clip(-1, 1)
