"""Groups that have their own scatter, or share nothing at all."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.arrays import Floats, Integers
from engine.lazy import lazy
from engine.table.table import Table

if TYPE_CHECKING:
    from engine.models.fitted.fit import Fit


@dataclass(frozen=True, eq=False)
class GroupScatter:
    """Each level of a column has a scatter of its own. The sample's weights include the precisions."""

    column: str
    precisions: Floats  # the fit's dispersion over each group's
    of_rows: Callable[[Table], Floats]  # the precision of each row's group
    stated_weights: Floats | None  # the sample's, without the precisions
    labels: tuple[str, ...]  # of the precisions


# Partial is an effect whose midpoint or plateau lies beyond the data; flat is no better than a constant.
Verdict = Literal["fitted", "partial", "flat", "failed"]


@dataclass(frozen=True, eq=False)
class Part:
    """A group that was fitted by itself."""

    level: str
    n: int
    verdict: Verdict
    assemble: Callable[[], Fit | None] = lambda: None
    slots: Integers | None = None  # the places of its estimates among those of the whole; None if it has none
    reason: str = ""  # for having no fit
    sigma: float = np.nan
    r2: float = np.nan
    df: float = np.nan  # of Student's t

    @lazy
    def fit(self) -> Fit | None:
        """Put together when first asked for, since thousands of groups seldom need more than the above."""
        return self.assemble()
