"""Repeatable subsamples of rows, on which start values are found cheaply."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from engine.arrays import Floats, Integers


@lru_cache(maxsize=32)
def stratified_rows(n_rows: int, most: int) -> Integers:
    """One random row from each of `most` equal stretches. Even steps would alias a periodic signal."""
    if n_rows <= most:
        return np.arange(n_rows)
    edges = np.arange(most + 1) * n_rows // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def rows_with_extremes(columns: Sequence[Floats], most: int) -> Integers:
    """Stratified rows and each column's extremes, as that is where a domain ends or a peak is; in order."""
    extremes = [row for x in columns for row in (x.argmin(), x.argmax())]
    rows = np.sort(np.concatenate([stratified_rows(len(columns[0]), most), extremes]))
    return rows[np.append(True, rows[1:] > rows[:-1])]  # np.unique is slow to load
