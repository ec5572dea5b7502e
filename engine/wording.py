"""Numbers and lists as they are written for people."""

import math
from collections.abc import Callable, Iterator, Sequence
from difflib import get_close_matches

import numpy as np

from engine.arrays import Integers

ABSENT = "—"


def fixed(value: float, decimals: int, grouped: bool = False) -> str:
    """To so many decimal places, perhaps with commas between the thousands."""
    if not math.isfinite(value):
        return number(value)
    return f"{value:z{',' if grouped else ''}.{max(decimals, 0)}f}"


def scientific(value: float, digits: int) -> str:
    """To significant digits, such as 1.50e-7."""
    if not math.isfinite(value):
        return number(value)
    mantissa, exponent = f"{value:.{max(digits, 1) - 1}e}".split("e")
    return f"{mantissa}e{int(exponent)}"


def number(value: float | None, digits: int = 4) -> str:
    """To significant digits; whole digits are never rounded away below a billion."""
    if value is None or math.isnan(value):
        return ABSENT
    if math.isinf(value):
        return "∞" if value > 0 else "-∞"
    if value == 0:
        return "0"
    text = scientific(value, digits)
    exponent = int(text.partition("e")[2])
    return fixed(value, digits - 1 - exponent) if -4 <= exponent < max(9, digits) else text


def apart_from(
    null: float, values: Sequence[float], digits: int, write: Callable[[float, int], str] = number
) -> list[str]:
    """With up to three more digits where a value would be rounded to `null`, and so hide its side of it."""
    for shown in range(digits, digits + 4):
        texts = [write(value, shown) for value in values]
        if all(
            value == null or text != write(null, shown) for value, text in zip(values, texts, strict=True)
        ):
            break
    return texts


def trimmed(value: float, digits: int = 6) -> str:
    """As `number` with no trailing zeros, for a value that was given rather than estimated."""
    return without_trailing_zeros(number(value, digits))


def without_trailing_zeros(text: str) -> str:
    mantissa, e, exponent = text.partition("e")
    return (mantissa.rstrip("0").rstrip(".") if "." in mantissa else mantissa) + e + exponent


def exact(value: float) -> str:
    """The shortest text that reads back as the same float."""
    return repr(float(value)).removesuffix(".0")


def p_value(value: float | None) -> str:
    """A probability, which is never shown as zero."""
    if value is None or math.isnan(value):
        return ABSENT
    if value < 1e-300:
        return "< 1e-300"
    return number(value, 3) if value >= 1e-4 else number(value, 2)


def p_phrase(value: float) -> str:
    return phrased(p_value(value))


def phrased(p: str) -> str:
    return f"p {p}" if p[0] in "<>" else f"p = {p}"


def percent(fraction: float, decimals: int | None = None) -> str:
    return f"{trimmed(100 * fraction) if decimals is None else fixed(100 * fraction, decimals)}%"


def count(n: int, noun: str, plural: str = "") -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], most: int = 6, total: int | None = None) -> str:
    """'a, b and c', cut short after `most` items."""
    total = len(items) if total is None else total
    shown = [*items[:most], f"{total - most:,} more"] if total > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(name: str) -> str:
    return f"“{name}”"


def row_listing(positions: Integers, most: int = 6) -> str:
    """'rows 3 and 7', from positions counted from zero. A row that is repeated is named once."""
    positions = positions[np.sort(np.unique(positions, return_index=True)[1])]
    numbers = [str(position + 1) for position in positions[:most]]
    return f"{'row' if len(positions) == 1 else 'rows'} {listing(numbers, most, len(positions))}"


def did_you_mean(name: str, known: Sequence[str]) -> str:
    """A sentence to append to a complaint about `name`, or nothing."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    matches = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {quoted(by_folded[matches[0]])}?" if matches else ""


def no_such_column(name: str, known: Sequence[str], role: str = "") -> str:
    others = f" The columns are {listing([quoted(other) for other in known], 12)}."
    return f"There is no column {quoted(name)}{role}.{did_you_mean(name, known) or others}"


def rounded(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def roundings(value: float) -> Iterator[float]:
    """The value to ever more significant digits, from four to all."""
    return (rounded(value, digits) for digits in range(4, 18))
