"""Axis ticks and their labels: steps of 1, 2 or 5 times a power of ten, decades, or calendar units."""

import math

import numpy as np

from engine.report.content import Axis
from engine.table.table import MILLISECONDS_PER_DAY
from engine.wording import fixed, power_of_ten, scientific, without_trailing_zeros

Tick = tuple[float, str]  # the place (a logarithm on a log axis) and its label; a minor tick has none

# A calendar unit, its length in days, and the multiples of it that make round steps.
_CALENDAR = (
    ("s", 1 / 86400, (1, 2, 5, 15, 30)),
    ("m", 1 / 1440, (1, 2, 5, 15, 30)),
    ("h", 1 / 24, (1, 3, 6, 12)),
    ("D", 1.0, (1, 2, 7, 14)),
    ("M", 30.44, (1, 2, 3, 6)),
    ("Y", 365.25, (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000)),
)
_LAST_DAY = 2_900_000  # about the year 9999


def choose_ticks(axis: Axis, low: float, high: float, most: int) -> list[Tick]:
    """About `most` labelled ticks between two places, with those that the axis itself names."""
    named = [(math.log10(at) if axis.log else at, text) for at, text in axis.ticks if at > 0 or not axis.log]
    named = sorted(tick for tick in named if low <= tick[0] <= high)
    if axis.kind == "category":
        return named
    if axis.log:
        ticks = _logarithmic(low, high, most)
    elif axis.kind == "date" and max(abs(low), abs(high)) < _LAST_DAY:
        ticks = _calendar(low, high, most)
    else:
        ticks = _linear(low, high, most)
    gap = 0.6 * (high - low) / most
    for place, _ in named:
        # On a log axis a named place stands for zero, so nothing may be marked to the left of it.
        ticks = [tick for tick in ticks if (tick[0] - place if axis.log else abs(tick[0] - place)) > gap]
    return sorted(tick for tick in ticks + named if low <= tick[0] <= high)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least)


def _multiples(low: float, high: float, step: float) -> list[float]:
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _linear(low: float, high: float, most: int) -> list[Tick]:
    step = _round_step((high - low) / most)
    if len(_multiples(low, high, step)) < 2:  # one number alone gives no scale
        step = _round_step((high - low) / 5)
    largest = max(abs(low), abs(high))
    last_digit = math.floor(math.log10(step) + 1e-9)

    def label(value: float) -> str:
        if value == 0:
            return "0"
        if largest < 1e-3 or (largest >= 1e7 and last_digit >= 4):
            digits = min(math.floor(math.log10(largest)) - last_digit + 1, 16)
            return without_trailing_zeros(scientific(value, digits))
        return fixed(value, -last_digit, grouped=largest >= 1e4)  # years take no comma

    return [(value, label(value).replace("-", "−")) for value in _multiples(low, high, step)]


def _logarithmic(low: float, high: float, most: int) -> list[Tick]:
    decades = high - low
    if decades < 1:
        ticks = _linear(
            10.0 ** np.clip(low, -300, 300), 10.0 ** np.clip(high, -299, 301), max(2 * most // 3, 2)
        )
        return [(math.log10(value), text) for value, text in ticks if value > 0]
    plain = low > -5 and high < 6

    def label(factor: int, power: int) -> str:
        return fixed(factor * 10.0**power, -power, grouped=True) if plain else power_of_ten(factor, power)

    if decades > most:
        return [(power, label(1, int(power))) for power in _multiples(low, high, _round_step(decades / most))]
    labelled = (1, 2, 5) if 3 * decades <= most + 1 else (1, 3) if decades < 2 else (1,)
    return [
        (power + math.log10(factor), label(factor, power) if factor in labelled else "")
        for power in range(math.floor(low), math.ceil(high) + 1)
        for factor in range(1, 10)
    ]


def _calendar(low: float, high: float, most: int) -> list[Tick]:
    steps = [(unit, length, multiple) for unit, length, multiples in _CALENDAR for multiple in multiples]
    unit, _, step = next((s for s in steps if s[1] * s[2] * most >= high - low), steps[-1])
    ends = (np.array([low, high]) * MILLISECONDS_PER_DAY).astype(np.int64).astype("datetime64[ms]")
    first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64)
    origin = {"Y": -1970, "D": 4}.get(unit, 0)  # round years; weeks from a Monday
    counts = np.arange(first - (first - origin) % step, last + 1, step)
    moments = counts.astype(f"datetime64[{unit}]")
    days = moments.astype("datetime64[ms]").astype(np.int64) / MILLISECONDS_PER_DAY
    moments, days = moments[days >= low], days[days >= low]
    if unit in "DMY":
        return [(day, str(moment)) for day, moment in zip(days, moments, strict=True)]
    ticks, date_shown = [], ""
    for day, moment in zip(days, moments.astype(f"datetime64[{'s' if unit == 's' else 'm'}]"), strict=True):
        date, time = str(moment).split("T")
        ticks.append((day, time if date == date_shown else f"{time}\n{date}"))
        date_shown = date
    return ticks
