"""Cells such as <0.5 and >250, which say only on which side of a limit the value lies."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers, Mask

SIGNS = ("<", ">", "<=", ">=", "≤", "≥")  # in pairs, so that the last bit of an index is the side


@dataclass(frozen=True, eq=False)
class Censored:
    """The censored cells of one column."""

    rows: Integers  # ascending
    limits: Floats  # finite
    signs: NDArray[np.int8]  # indexes into SIGNS

    @staticmethod
    def joined(parts: Iterable[tuple[Censored | None, int]]) -> Censored | None:
        """Those of several columns as one, each with the row at which it starts."""
        given = [(part.rows + start, part.limits, part.signs) for part, start in parts if part]
        if not given:
            return None
        rows, limits, signs = map(np.concatenate, zip(*given, strict=True))
        return Censored(rows, limits, signs).where(np.argsort(rows, kind="stable"))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def above(self) -> Mask:
        """Whether each value lies above its limit, and so is right-censored."""
        return self.signs % 2 == 1

    def where(self, chosen: Mask | Integers) -> Censored | None:
        """Some of the cells, in the rows that they have."""
        return Censored(self.rows[chosen], self.limits[chosen], self.signs[chosen]) or None

    def take(self, rows: Integers | slice, n_rows: int) -> Censored | None:
        """Those among these rows of a column of `n_rows`, numbered anew."""
        rows = np.arange(*rows.indices(n_rows)) if isinstance(rows, slice) else np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows % n_rows
        places = np.minimum(self.rows.searchsorted(rows), len(self) - 1)
        found = np.flatnonzero(self.rows[places] == rows)
        return Censored(found, self.limits[places[found]], self.signs[places[found]]) or None

    def at(self, row: int) -> tuple[str, float] | None:
        """The sign and the limit, if that row's cell is censored."""
        place = int(self.rows.searchsorted(row))
        if place == len(self) or self.rows[place] != row:
            return None
        return SIGNS[self.signs[place]], float(self.limits[place])
