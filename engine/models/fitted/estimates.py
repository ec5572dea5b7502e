"""The estimates of a fit, with the root of their covariance."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from engine.arrays import Floats, Mask
from engine.numerics.scaling import row_norms


class Remark(StrEnum):
    """Why a parameter has no standard error."""

    FIXED = "fixed"
    ALIASED = "aliased"
    AT_BOUND = "at its bound"
    UNIDENTIFIABLE = "not identifiable"
    INFINITE = "no finite estimate"  # its value is only where the search stopped


def remarks_from(reasons: Mapping[Remark, Mask]) -> dict[int, Remark]:
    """By parameter, the last reason that marks it."""
    return {int(index): reason for reason, marks in reasons.items() for index in np.flatnonzero(marks)}


@dataclass(frozen=True, eq=False)
class Estimates:
    """The parameters, whose covariance is `scale * root @ root.T`.

    `root` has a row for each parameter and a column for each dimension that the data determine.
    A parameter with no standard error has a row of NaN, and a reason in `remarks`.
    """

    names: tuple[str, ...]
    values: Floats
    root: Floats
    scale: float
    df: float  # of Student's t; infinite for z
    remarks: Mapping[int, Remark] = field(default_factory=dict)
    # Satterthwaite's df in place of `df`, for combinations that are given as rows of `weights @ root`.
    satterthwaite: Callable[[Floats], Floats] | None = None

    @property
    def rank(self) -> int:
        return self.root.shape[1]

    @property
    def finite_values(self) -> Floats:
        """NaN for an estimate that is infinite, whose value is only where the search stopped."""
        values = self.values.copy()
        values[[index for index, remark in self.remarks.items() if remark == Remark.INFINITE]] = np.nan
        return values

    @property
    def errors(self) -> Floats:
        """The model's own standard errors, before any calibration."""
        return row_norms(self.root) * np.sqrt(self.scale)

    def contrast(self, weights: Floats, names: tuple[str, ...] = ()) -> Estimates:
        """Linear combinations of the parameters, one for each row of `weights`, with their own df."""
        used = weights.any(axis=0)  # a parameter with no estimate spoils only the contrasts that need it
        weights = weights[:, used]
        values, root = weights @ self.values[used], weights @ self.root[used]
        return replace(self, names=names, values=values, root=root, remarks={})

    def select(self, indexes: Sequence[int]) -> Estimates:
        """Some of the parameters, as a contrast."""
        names, rows = tuple(self.names[index] for index in indexes), list(indexes)
        return replace(self, names=names, values=self.values[rows], root=self.root[rows], remarks={})


def constrain(estimates: Estimates, held: Mapping[int, float], free: bool = True) -> tuple[Floats, Floats]:
    """In the root's coordinates: the nearest point with the held values, and if asked the free directions."""
    indexes = list(held)
    lengths = row_norms(estimates.root[indexes])
    gaps = (np.array(list(held.values())) - estimates.values[indexes]) / lengths
    rotation, triangle = np.linalg.qr(estimates.root[indexes].T / lengths, "complete" if free else "reduced")
    k = len(indexes)
    return rotation[:, :k] @ np.linalg.solve(triangle[:k].T, gaps), rotation[:, k:]
