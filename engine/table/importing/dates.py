"""Dates and times as people write them. A date becomes days since 1970, and a time alone becomes hours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from engine.arrays import Floats, Integers
from engine.table.importing.grid import batches
from engine.table.importing.shapes import Shapes
from engine.table.table import MILLISECONDS_PER_DAY

FIRST_YEAR_OF_TWO_DIGITS = 1969  # as POSIX has it

_MONTH_NAMES = (  # English, Dutch, Polish and German; any three or more first letters name the month
    "january januari styczeń stycznia januar",
    "february februari luty lutego februar",
    "march maart mrt marzec marca märz",
    "april kwiecień kwietnia",
    "may mei maja mai",
    "june juni czerwiec czerwca",
    "july juli lipiec lipca",
    "august augustus sierpień sierpnia",
    "september wrzesień września",
    "october oktober październik października",
    "november listopada",
    "december grudzień grudnia dezember",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
}
_NAME = r"(?P<name>[^\W\d]{3,12})\.?"
_DAYS = (
    r"(?P<year>9999)(?P<mark>[-/.])(?P<month>99?)(?P=mark)(?P<day>99?)",
    r"(?P<year>9999)(?P<month>99)(?P<day>99)(?=[T ])",
    r"(?P<first>99?)(?P<mark>[-/]|\. ?)(?P<second>99?)(?P=mark)(?P<year>9999)",
    r"(?P<first>99?)(?P<mark>/)(?P<second>99?)/(?P<year>99)",
    r"(?P<first>99)(?P<mark>[-.])(?P<second>99)(?P=mark)(?P<year>99)",
    rf"(?P<day>99?)(?:st|nd|rd|th|\.)?[-/ ]?{_NAME},?[-/ ]?(?P<year>9999|99)",
    rf"{_NAME}[- ](?P<day>99?)(?:st|nd|rd|th)?,?[- ](?P<year>9999)",
    rf"(?P<year>9999)[- ]{_NAME}(?:[- ](?P<day>99?))?",
    rf"{_NAME}[- ](?P<year>9999)",
    r"(?P<year>9999)[-M](?P<month>99)",
    r"(?P<month>99)[-/](?P<year>9999)",
)
_CLOCK = r"(?P<hour>9{1,4}):(?P<minute>99)(?::(?P<seconds>99)(?:[.,](?P<fraction>9{1,9}))?)?"
_CLOCK += r" ?(?P<half>[ap]\.?m\.?)?"
_ZONE = r"(?P<zone> ?(?:Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<zone_hour>99):?(?P<zone_minute>99)?)?)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_PATTERNS = [re.compile(rf"{_WEEKDAY}{day}(?: ?r\.)?(?:(?:T|,? +){_CLOCK}{_ZONE})?", re.I) for day in _DAYS]
_PATTERNS.append(re.compile(_CLOCK, re.I))


@dataclass(frozen=True)
class DateForm:
    """Where the texts of one shape have each field."""

    match: re.Match[str]

    def part(self, name: str) -> str:
        return self.match.groupdict().get(name) or ""

    @property
    def time_only(self) -> bool:
        return not self.part("year")

    def read(self, texts: Sequence[str], day_first: bool) -> Floats:
        characters = np.array(texts).view(np.uint32).reshape(len(texts), -1)

        def field(name: str, default: int = 0) -> Integers:
            if not self.part(name):
                return np.full(len(texts), default)
            digits = (characters[:, slice(*self.match.span(name))] & 15).astype(np.int64)
            return digits @ 10 ** np.arange(digits.shape[1])[::-1]

        hour, minute, seconds = field("hour"), field("minute"), field("seconds")
        sound = (minute < 60) & (seconds <= 60)
        if half := self.part("half").lower():
            sound &= hour <= 12
            hour = hour % 12 + 12 * half.startswith("p")
        zone = (field("zone_hour") * 60 + field("zone_minute")) * (-1 if self.part("sign") == "-" else 1)
        fraction = field("fraction") * 1000 / 10 ** len(self.part("fraction"))
        milliseconds = ((hour * 60 + minute - zone) * 60 + seconds) * 1000 + fraction
        if self.time_only:
            return np.where(sound, milliseconds / 3_600_000, np.nan)
        year, month, day = (
            field("year"),
            field("month", _MONTHS.get(self.part("name").lower(), 0)),
            field("day", 1),
        )
        if self.part("first"):
            day, month = (field("first"), field("second"))[:: 1 if day_first else -1]
        if len(self.part("year")) == 2:
            year = FIRST_YEAR_OF_TWO_DIGITS + (year - FIRST_YEAR_OF_TWO_DIGITS) % 100
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1)
        sound &= (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months) & (hour <= 24)
        sound &= (year >= 1000) & ((year < 2300) | bool(self.part("day") or self.part("first")))
        return np.where(
            sound,
            (days.astype(np.int64) * MILLISECONDS_PER_DAY + milliseconds) / MILLISECONDS_PER_DAY,
            np.nan,
        )


@lru_cache(maxsize=4096)
def date_form(shape: str) -> DateForm | None:
    for pattern in _PATTERNS if "99" in shape else ():
        if match := pattern.fullmatch(shape):
            form = DateForm(match)
            if not form.part("name") or form.part("name").lower() in _MONTHS:
                return form
    return None


class Dates:
    """The texts of a column that are dates or, if more are, times alone."""

    def __init__(self, texts: Sequence[str], shapes: Shapes, counts: Integers) -> None:
        self._texts = texts
        self._counts = counts
        groups = [(form, members) for shape, members in shapes.items() if (form := date_form(shape))]
        lead = sum((1 if form.time_only else -1) * counts[members].sum() for form, members in groups)
        self.time_only = bool(lead > 0)
        self._groups = [
            group
            for group in groups
            if group[0].time_only == self.time_only and not self._are_seasons(*group)
        ]
        self.forms = [form for form, _ in self._groups]
        self.count = sum(int(counts[members].sum()) for _, members in self._groups)
        self._readings: dict[bool, Floats] = {}

    def _are_seasons(self, form: DateForm, members: list[int]) -> bool:
        """2009-10 and 2010-11 are more likely seasons than months."""
        texts = (self._texts[index] for index in members)
        return form.match.string == "9999-99" and all(
            (int(text[:4]) + 1) % 100 == int(text[5:]) for text in texts
        )

    def read(self, day_first: bool) -> Floats:
        """A value for each text; NaN for one that is no date."""
        day_first = day_first and any(form.part("first") for form in self.forms)
        if day_first not in self._readings:
            values = self._readings[day_first] = np.full(len(self._texts), np.nan)
            for form, members in self._groups:
                for batch in batches(members):
                    values[batch] = form.read([self._texts[index] for index in batch], day_first)
        return self._readings[day_first]

    def day_first(self) -> bool | None:
        """The order under which more cells are dates, if there is one."""
        lead = self._counts[np.isnan(self.read(False))].sum() - self._counts[np.isnan(self.read(True))].sum()
        return bool(lead > 0) if lead else None

    def ambiguous_text(self) -> str | None:
        """A cell that is another date under each order."""
        differing = np.flatnonzero(np.abs(self.read(True) - self.read(False)) > 0)
        return self._texts[differing[0]] if len(differing) else None
