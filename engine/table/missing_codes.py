"""Numbers such as 999 or -9999 that stand for a missing value."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats

_NINES = [float("9" * digits + decimals) for digits in range(2, 10) for decimals in ("", ".9", ".99", ".999")]
CODES = frozenset([*_NINES, *(-code for code in _NINES), -9.0, -999.25, -9999.25])
FEWEST_OTHERS = 8  # values, to be sure of their range


@dataclass(frozen=True)
class MissingCode:
    value: float
    certain: bool  # else it may be a real value


def find_missing_codes(values: Floats) -> list[MissingCode]:
    """The customary codes that lie far outside the other values."""
    if CODES.isdisjoint([np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)]):
        return []
    coded = np.isin(values, list(CODES))
    others = values[~coded & ~np.isnan(values)]
    if not len(others):
        return []
    found, counts = np.unique(values[coded], return_counts=True)
    judged = (_judge(float(code), int(n), others) for code, n in zip(found, counts, strict=True))
    return [code for code in judged if code]


def _judge(code: float, n_coded: int, others: Floats) -> MissingCode | None:
    low, high, repeated = float(others.min()), float(others.max()), n_coded > 1
    size, largest = abs(code), max(high, -low)
    enough = len(others) >= max(FEWEST_OTHERS, n_coded)
    wrong_sign = code < 0 <= low
    if code == -9:  # so small that only its sign can tell
        return MissingCode(code, False) if wrong_sign and enough and repeated else None
    if code < 0:
        if low <= code / 4:
            return None
        return MissingCode(
            code, enough and ((size > 5 * largest and repeated) or (wrong_sign and size > 100))
        )
    if not enough or code < (2 if repeated else 5) * largest:
        return None
    if np.mean(np.floor(others[:1000]) % 10 == 9) > 0.4:  # prices: 19, 49, 199, 999
        return None
    return MissingCode(code, repeated and code > max(5 * largest, 100))
