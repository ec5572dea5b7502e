"""The numbers along an axis, in its number format. A label never has fewer digits than make it true."""

from decimal import Decimal

from engine.report.content import Axis
from engine.report.markup import Markup


def tick_labels(axis: Axis, values: list[float]) -> list[str]:
    numbers = [Decimal(repr(float(value) + 0.0)).normalize() for value in values]
    number_format = _suited(axis, numbers) if axis.number_format == "auto" else axis.number_format
    if number_format in ("scientific", "power"):
        return [_scientific(number, axis.decimals, number_format == "power") for number in numbers]
    unit = "%" if number_format == "percent" else ""
    numbers = [number.scaleb(2).normalize() if unit else number for number in numbers]
    grouped = axis.log or any(abs(number) >= 10_000 for number in numbers)  # years take no comma
    shared = 0 if axis.log else max(map(_decimals, numbers), default=0)
    labels = []
    for number in numbers:
        decimals = max(_decimals(number), shared if number or axis.decimals else 0, axis.decimals or 0)
        labels.append(f"{number:{',' if grouped else ''}.{decimals}f}{unit}".replace("-", "−"))
    return labels


def _decimals(number: Decimal) -> int:
    return max(-int(number.as_tuple().exponent), 0)


def _suited(axis: Axis, numbers: list[Decimal]) -> str:
    """Powers of ten, where decimals would be mostly zeros."""
    sizes = [number.adjusted() for number in numbers if number]
    if not sizes:
        return "decimal"
    if axis.log:
        return "power" if min(sizes) < -4 or max(sizes) > 5 else "decimal"
    last_digit = min(int(number.as_tuple().exponent) for number in numbers if number)
    return "scientific" if max(sizes) < -3 or (max(sizes) >= 7 and last_digit >= 4) else "decimal"


def _scientific(number: Decimal, decimals: int | None, bare_powers: bool) -> str:
    if not number:
        return "0"
    power = number.adjusted()
    factor = number.scaleb(-power)
    text = f"{factor:.{max(_decimals(factor), decimals or 0)}f}×"
    if bare_powers and abs(factor) == 1:
        text = "-" if factor < 0 else ""
    return Markup(f"{text}10^{{{power}}}".replace("-", "−"))
