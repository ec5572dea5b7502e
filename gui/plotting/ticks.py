"""Axis ticks and their labels: steps of 1, 2 or 5 times a power of ten, decades, or calendar units."""

import math

import numpy as np

from engine.report.content import Axis
from engine.table.table import MILLISECONDS_PER_DAY
from gui.plotting.tick_labels import tick_labels
from gui.plotting.viewport import BREAK_DECADES, break_place, value_at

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
_MOST_TICKS = 200
_SLACK = 1e-9  # so that rounding loses no tick at the very end of an axis


def choose_ticks(axis: Axis, low: float, high: float, most: int) -> list[Tick]:
    """About `most` labelled ticks between two places, or those asked for, with those that the axis names."""
    named = [(math.log10(at) if axis.log else at, text) for at, text in axis.ticks if at > 0 or not axis.log]
    named = _between(named, low, high)
    if axis.kind == "category":
        return named
    ticks = _asked_for(axis, low, high) or _automatic(axis, low, high, most)
    if axis.zero_at and (broken := break_place(axis)) is not None:
        ticks = [tick for tick in ticks if tick[0] > broken + BREAK_DECADES / 2]
        return _between([(math.log10(axis.zero_at), "0"), *ticks], low, high)
    gap = 0.6 * (high - low) / most
    for place, _ in named:
        # On a log axis a named place stands for zero, so nothing may be marked to the left of it.
        ticks = [tick for tick in ticks if (tick[0] - place if axis.log else abs(tick[0] - place)) > gap]
    return _between(ticks + named, low, high)


def _between(ticks: list[Tick], low: float, high: float) -> list[Tick]:
    slack = _SLACK * (high - low)
    return sorted(tick for tick in ticks if low - slack <= tick[0] <= high + slack)


def _is_calendar(axis: Axis, low: float, high: float) -> bool:
    return axis.kind == "date" and not axis.log and max(abs(low), abs(high)) < _LAST_DAY


def _automatic(axis: Axis, low: float, high: float, most: int) -> list[Tick]:
    if axis.log:
        return _logarithmic(axis, low, high, most)
    return _calendar(low, high, most) if _is_calendar(axis, low, high) else _linear(axis, low, high, most)


def _asked_for(axis: Axis, low: float, high: float) -> list[Tick]:
    """Nothing if none is in view, or if the step gives more than could be told apart."""
    step = axis.tick_step or 0
    if axis.tick_values:
        values = [value for value in axis.tick_values if math.isfinite(value) and (value > 0 or not axis.log)]
    elif step > 0 and (high - low) / step <= _MOST_TICKS:
        values = [
            float(f"{value_at(axis, place):.3g}") if axis.log else float(f"{place:.15g}")
            for place in _multiples(low, high, step)
        ]
    else:
        return []
    values = sorted({value for value in values if _between([(_place(axis, value), "")], low, high)})
    if _is_calendar(axis, low, high):
        moments = (np.array(values) * MILLISECONDS_PER_DAY).round().astype(np.int64).astype("datetime64[ms]")
        texts = [text.replace("T", "\n") for text in np.datetime_as_string(moments, "auto").tolist()]
        return list(zip(values, texts, strict=True))
    ticks = _labelled(axis, values)
    return ticks + _minor(low, high, (1,)) if axis.log and step == 1 and not axis.tick_values else ticks


def _place(axis: Axis, value: float) -> float:
    return math.log10(value) if axis.log else value


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10, 20) if factor * power >= least * (1 - _SLACK))


def _multiples(low: float, high: float, step: float) -> list[float]:
    first, last = math.ceil(low / step - _SLACK), math.floor(high / step + _SLACK)
    return [index * step for index in range(first, last + 1)]


def _linear(axis: Axis, low: float, high: float, most: int) -> list[Tick]:
    """The ends are values, on a log axis too."""
    step = _round_step((high - low) / most)
    if len(_multiples(low, high, step)) < 2:  # one number alone gives no scale
        step = _round_step((high - low) / 5)
    if axis.decimals is not None and axis.number_format in ("auto", "decimal", "percent"):
        finest = 10.0 ** -(axis.decimals + (2 if axis.number_format == "percent" else 0))
        step = finest if finest > step and len(_multiples(low, high, finest)) > 1 else step
    if axis.whole and step < 1 and _multiples(low, high, 1):
        step = 1
    last_digit = math.floor(math.log10(step) + _SLACK)
    values = [round(value, -last_digit) for value in _multiples(low, high, step)]
    return _labelled(axis, [value for value in values if value > 0 or not axis.log])


def _logarithmic(axis: Axis, low: float, high: float, most: int) -> list[Tick]:
    decades = high - low
    if decades < 1:
        ends = 10.0 ** np.clip([low, high], [-300, -299], [300, 301])
        return _linear(axis, float(ends[0]), float(ends[1]), max(2 * most // 3, 2))
    if decades > most:
        step = _round_step(decades / most)
        ticks = _labelled(axis, [float(f"1e{power:.0f}") for power in _multiples(low, min(high, 308), step)])
        return ticks + [(power, "") for power in _multiples(low, high, 1) if power % step and step <= 5]
    factors = (1, 2, 5) if 3 * decades <= most + 1 else (1, 3) if decades < 2 else (1,)
    values = [float(f"{f}e{power}") for power in range(math.floor(low), math.ceil(high) + 1) for f in factors]
    shown = [value for value in values if value and _between([(math.log10(value), "")], low, high)]
    return _labelled(axis, shown) + _minor(low, high, factors)


def _minor(low: float, high: float, labelled: tuple[int, ...]) -> list[Tick]:
    return [
        (power + math.log10(factor), "")
        for power in range(math.floor(low), math.ceil(high))
        for factor in range(1, 10)
        if factor not in labelled
    ]


def _labelled(axis: Axis, values: list[float]) -> list[Tick]:
    return [
        (_place(axis, value), text) for value, text in zip(values, tick_labels(axis, values), strict=True)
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
