"""The likelihood region: all the parameter values whose deviance is within a given rise of the least.

The profile-likelihood interval of any quantity is its range over this region. So one search serves a whole
band, and it needs no derivative at the estimate, where a step between two doses has none.
"""

from typing import Protocol

from engine.arrays import Floats
from engine.table.table import Table


class Region(Protocol):
    @property
    def nearly_linear(self) -> bool:
        """Whether it is close to the delta method's ellipsoid. Quick to tell."""

    def bands(self, table: Table, weights: Floats) -> Floats:
        """By row: the least and greatest mean, and the same for a new observation of that weight."""

    def interval(self, index: int) -> tuple[float, float]:
        """Of one estimate. An open end is infinite."""

    def open_interval(self, index: int) -> tuple[float, float] | None:
        """The same to a profile's precision, if the region has an open end in any estimate; or else None."""
