"""Tell censored numbers from the labels of bands, and give words such as ND their limits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from engine.arrays import Floats
from engine.table.censoring import SIGNS, Censored
from engine.table.importing.grid import Cells
from engine.table.importing.words import BAND, implied_sign
from engine.table.table import Column

Signs = NDArray[np.int8]  # for each text of a column, its index into SIGNS, or -1


def give_limits(texts: Sequence[str], limits: Mapping[str, float], parsed: Floats, signs: Signs) -> None:
    """Write the user's limit for each word among the numbers and signs of the texts."""
    for index, text in enumerate(texts if limits else ()):
        if (sign := text in limits and implied_sign(text)) and np.isfinite(limits[text]):
            parsed[index], signs[index] = limits[text], SIGNS.index(sign)


def are_bands(cells: Cells, parsed: Floats, signs: Signs) -> bool:
    """Whether cells such as <18 name classes: beside 18-65, or where they cover all values, as with ≥18."""
    signed = (signs >= 0) & ~np.isnan(parsed)
    if not signed.any():
        return False
    exact = np.append(parsed[~signed], [] if cells.numbers is None else cells.numbers)
    if any(BAND.search(cells.texts[index]) for index in np.flatnonzero(np.isnan(parsed))[:1000].tolist()):
        return not np.any(exact % 1 > 0)  # fractions are measurements
    below, above = parsed[signed & (signs % 2 == 0)], parsed[signed & (signs % 2 == 1)]
    if not np.isnan(exact).all() or not len(below) or not len(above):
        return False
    whole = not np.any(parsed[signed] % 1)
    return bool(above.min() - below.max() <= (1 if whole else 0))


def with_censored(column: Column, cells: Cells, signs: Signs) -> Column:
    """The column, whose values hold the limits and are its own to change, with those as censored cells."""
    if not (signs >= 0).any():
        return column
    own = signs[cells.codes]
    limits = column.values[cells.rows]
    censored = Censored(cells.rows, limits, own).where((own >= 0) & ~np.isnan(limits))
    column.values[cells.rows[own >= 0]] = np.nan
    return replace(column, censored=censored)
