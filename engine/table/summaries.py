"""Summaries of values within groups of rows."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Integers
from engine.table.censoring import Censored
from engine.table.table import Column

FAR = 1e150  # stands for the open end of a censored value, and can still be summed


def group_codes(columns: Sequence[Column], n_rows: int) -> tuple[Integers, int]:
    """Each row's combination of values, numbered from 0, and how many there are. Missing is one value."""
    codes, n_groups = np.zeros(n_rows, np.intp), 1
    for column in columns:
        distinct, own = column.distinct()
        combinations, codes = np.unique(codes * len(distinct.values) + own, return_inverse=True)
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


def summary_column(name: str, column: Column, groups: Integers, n_groups: int) -> Column:
    """As `summarize`. Where censored cells leave a summary in doubt, it is censored too, or else missing."""
    values = summarize(name, column.at_limits(), groups, n_groups)
    if not column.censored or name == "count":
        return Column.of_numbers(column.name, values)
    lower, upper = (summarize(name, np.clip(ends, -FAR, FAR), groups, n_groups) for ends in column.bounds())
    below, above = (np.abs(end - values) > 0 for end in (lower, upper))
    limits = Censored(np.arange(n_groups), values, above.astype(np.int8))
    censored = None if name in ("sd", "sem") else limits.where(below != above)
    return Column(column.name, "number", np.where(below | above, np.nan, values), censored=censored)


def _order_statistic(name: str, values: Floats, groups: Integers, counts: Integers) -> Floats:
    ordered = np.append(values[np.lexsort((values, groups))], np.nan)
    first = np.cumsum(counts) - counts
    place = first + (counts - 1) * {"min": 0, "median": 0.5, "max": 1}[name]
    low, high = (ordered[rounded(place).astype(np.intp)] for rounded in (np.floor, np.ceil))
    return np.where(counts > 0, low / 2 + high / 2, np.nan)
