"""A function of several linear predictors, for any rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.fitted import Surface
from engine.table.table import Table


@dataclass(eq=False)
class CombinedSurface(Surface):
    parts: Sequence[Surface]
    # From the parts' values, a row for each: the function, and its derivative in each part.
    combine: Callable[[Floats], tuple[Floats, Sequence[Floats]]]
    additive = False

    def __post_init__(self) -> None:
        self.columns = tuple(dict.fromkeys(name for part in self.parts for name in part.columns))
        self.rank = self.parts[0].rank

    def predictor(self, table: Table) -> Floats:
        return self._at(table)[0]

    def gradient(self, table: Table) -> Floats:
        pairs = zip(self.parts, self._at(table)[1], strict=True)
        return reduce(np.add, (part.gradient(table) * slope[:, None] for part, slope in pairs))

    def estimable(self, table: Table) -> Mask:
        return np.logical_and.reduce([part.estimable(table) for part in self.parts])

    @np.errstate(all="ignore")
    def _at(self, table: Table) -> tuple[Floats, Sequence[Floats]]:
        return self.combine(np.array([part.predictor(table) for part in self.parts]))
