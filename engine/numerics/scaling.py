"""Exact scaling by powers of two, for values whose squares a double cannot hold."""

from typing import Any

import numpy as np

from engine.arrays import Floats, Integers

ORDINARY = 64  # values within this many powers of two of 1 are left as they are
SMALLEST = np.finfo(float).tiny  # below it a double loses digits


def ordinary_exponent(values: Floats, middle: bool = False) -> int:
    """The power of two that brings the largest value near 1; or, for positive ones, the `middle` of them.

    It is zero for ordinary values, and even, so that the unit has an exact square root.
    """
    low, high = values.min(), values.max()
    exponent = int(np.frexp(max(-low, high))[1])
    if middle:
        exponent = (exponent + int(np.frexp(low)[1])) // 2
    return 0 if abs(exponent) <= ORDINARY else 2 * ((exponent - 1) // 2)


def scaled(values: Any, exponent: Any) -> Any:
    """The values times 2 to this power; NaN where the product is beyond the range of a double."""
    if not np.any(exponent):
        return values
    with np.errstate(over="ignore", under="ignore"):
        result = np.ldexp(values, exponent)
    lost = np.isfinite(values) & (values != 0) & (np.isinf(result) | (np.abs(result) < SMALLEST))
    return np.where(lost, np.nan, result)[()]


def row_units(matrix: Floats) -> Floats:
    """For each row, a power of two near its largest entry."""
    return np.ldexp(0.5, np.frexp(np.abs(matrix).max(axis=-1, initial=0))[1])


def unit_rows(matrix: Floats) -> tuple[Floats, Integers]:
    """The rows divided by their units, and the exponents of those."""
    units = row_units(matrix)
    return matrix / units[:, None], np.frexp(units)[1].astype(np.intp) - 1


def row_norms(matrix: Floats) -> Floats:
    """Euclidean lengths along the last axis, with no overflow or underflow in the squares."""
    with np.errstate(over="ignore", under="ignore"):
        lengths: Floats = np.sqrt(np.vecdot(matrix, matrix))
    if not ((lengths < 1e-140) | (lengths > 1e140)).any():
        return lengths
    units = row_units(matrix)
    return np.linalg.norm(matrix / units[..., None], axis=-1) * units


def standard_deviation(values: Floats) -> float:
    """With n in the denominator."""
    unit = 2.0 ** ordinary_exponent(values)
    return float((values / unit).std() * unit)
