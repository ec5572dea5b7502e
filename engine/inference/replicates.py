"""Rows that were measured under the same conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats, Integers
from engine.numerics.scaling import row_units
from engine.progress import checkpoint


@dataclass(frozen=True, eq=False)
class Replicates:
    x: Floats
    mean: Floats
    sd: Floats  # NaN for a lone row
    sem: Floats
    n: Integers


def replicate_groups(columns: Sequence[NDArray[Any]], n_rows: int) -> Integers:
    """A number for each row, the same for rows that agree in every column."""
    groups = np.zeros(n_rows, np.intp)
    for values in columns:
        checkpoint()
        distinct, codes = np.unique(values, return_inverse=True)
        if len(distinct) == n_rows:
            return codes
        groups = np.unique(groups * len(distinct) + codes, return_inverse=True)[1]
    return groups


def summarize(x: Floats, y: Floats) -> Replicates:
    distinct, groups, sizes = np.unique(x, return_inverse=True, return_counts=True)
    means = np.bincount(groups, y, len(distinct)) / sizes
    unit = row_units(y)
    squares = np.bincount(groups, ((y - means[groups]) / unit) ** 2, len(distinct))
    sd = unit * np.sqrt(squares / np.where(sizes > 1, sizes - 1, np.nan))
    return Replicates(distinct, means, sd, sd / np.sqrt(sizes), sizes)
