"""Summaries of values within groups of rows."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Integers
from engine.table.table import Column


def group_codes(columns: Sequence[Column], n_rows: int) -> tuple[Integers, int]:
    """Each row's combination of values, numbered from 0, and how many there are. Missing is one value."""
    codes, n_groups = np.zeros(n_rows, np.intp), 1
    for column in columns:
        distinct, own = np.unique(column.values, return_inverse=True)
        combinations, codes = np.unique(codes * len(distinct) + own, return_inverse=True)
        n_groups = len(combinations)
    return codes, n_groups


def summarize(name: str, values: Floats, groups: Integers, n_groups: int) -> Floats:
    """One of the parser's SUMMARIES for each group, of the values that are not missing."""
    present = np.isfinite(values)
    values, groups = values[present], groups[present]
    counts = np.bincount(groups, minlength=n_groups).astype(float)
    if name == "count":
        return counts
    if name in ("min", "median", "max"):
        return _order_statistic(name, values, groups, counts.astype(np.intp))
    counts[counts == 0] = np.nan
    with np.errstate(all="ignore"):
        sums = np.bincount(groups, values, n_groups)
        if name == "sum":
            return np.where(counts > 0, sums, np.nan)
        means = sums / counts
        means += np.bincount(groups, values - means[groups], n_groups) / counts  # corrects the rounding
        if name == "mean":
            return means
        variances = np.bincount(groups, (values - means[groups]) ** 2, n_groups) / (counts - 1)
        return np.sqrt(variances / counts if name == "sem" else variances)


def _order_statistic(name: str, values: Floats, groups: Integers, counts: Integers) -> Floats:
    ordered = np.append(values[np.lexsort((values, groups))], np.nan)
    first = np.cumsum(counts) - counts
    place = first + (counts - 1) * {"min": 0, "median": 0.5, "max": 1}[name]
    low, high = (ordered[rounded(place).astype(np.intp)] for rounded in (np.floor, np.ceil))
    return np.where(counts > 0, low / 2 + high / 2, np.nan)
