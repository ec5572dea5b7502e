"""Dates and times as people write them. A date becomes days since 1970, and a time alone becomes hours."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from engine.arrays import Floats, Integers
from engine.table.importing.grid import batches
from engine.table.importing.shapes import Shapes
from engine.table.table import MILLISECONDS_PER_DAY

FIRST_YEAR_OF_TWO_DIGITS = 1969  # as POSIX has it
SPREADSHEET_EPOCH = -25569  # the day that spreadsheets count from

YEAR = 365.25  # days
CLEAR_RATIO = 4  # by which the dates must lie closer together under one order than under the other

Order = Literal["dmy", "mdy", "ymd"]  # of the three numbers in a date such as 03/04/05

# English, Dutch, Polish, German, French and Spanish; any three or more first letters name the month.
_MONTH_NAMES = (
    "january januari styczeń stycznia januar janvier enero",
    "february februari luty lutego februar février febrero",
    "march maart mrt marzec marca märz mrz mars marzo",
    "april kwiecień kwietnia avril abril",
    "may mei maja mai mayo",
    "june juni czerwiec czerwca juin junio",
    "july juli lipiec lipca juillet julio",
    "august augustus sierpień sierpnia août agosto",
    "september wrzesień września septembre septiembre",
    "october oktober październik października octobre octubre",
    "november listopada novembre noviembre",
    "december grudzień grudnia dezember décembre diciembre",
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
    r"(?P<first>99?)(?P<mark>[-.])(?P<second>99?)(?P=mark)(?P<year>99)",
    rf"(?P<day>99?)(?:st|nd|rd|th|\.)?[-/ ]?{_NAME},?[-/ ]?(?P<year>9999|99)",
    rf"{_NAME}[- ](?P<day>99?)(?:st|nd|rd|th)?,?[- ](?P<year>9999|99)",
    rf"(?P<year>9999)[- ]{_NAME}(?:[- ](?P<day>99?))?",
    rf"{_NAME}[- ](?P<year>9999)",
    rf"{_NAME}(?:-| ?')(?P<year>99)",
    r"(?P<year>9999)[-M](?P<month>99)",
    r"(?P<month>99)[-/](?P<year>9999)",
)
_CLOCK = r"(?P<hour>9{1,4}):(?P<minute>99)(?::(?P<seconds>99)(?:[.,](?P<fraction>9{1,9}))?)?"
_CLOCK += r" ?(?P<half>[ap]\.?m\.?)?"
_ZONE = r" ?(?:Z|UTC|(?-i:[A-Z]{2,3}T))?(?:(?P<sign>[-+])(?P<zone_hour>99):?(?P<zone_minute>99)?)?"
_WEEKDAY = (
    r"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[a-z]+[dt]ag|mittwoch|[mdwvz][aiorl]|"
    r"poniedziałek|wtorek|środa|czwartek|piątek|sobota|niedziela)\.?,? )?"
)
# After a date, the parts of a time may also be separated by points.
_TIME = _CLOCK.replace("):(", ")[:.](").replace("(?::(", "(?:[:.](") + _ZONE
_PATTERNS = [
    re.compile(pattern, re.I)
    for pattern in (
        *(rf"{_WEEKDAY}{day}(?: ?r\.)?(?:(?:[T:_]|,? +(?:at |- )?){_TIME})?" for day in _DAYS),
        rf"{_WEEKDAY}{_NAME} +(?P<day>99?) {_TIME} (?P<year>9999)",
        rf"(?:(?P<days>9{{1,4}})(?:\.(?=99:99:)| ?d(?:ays?)?,? ))?{_CLOCK}",  # 1.02:30:00 is 26.5 hours
    )
]


@dataclass(frozen=True)
class DateForm:
    """Where the texts of one shape have each field."""

    match: re.Match[str]

    def part(self, name: str) -> str:
        return self.match.groupdict().get(name) or ""

    @property
    def time_only(self) -> bool:
        return not self.part("year")

    @property
    def like_a_code(self) -> bool:
        """1.2.24 may as well number a version or a section."""
        return self.part("mark") in (".", "-") and len(self.match.string) < len("99.99.99")

    @property
    def reversible(self) -> bool:
        """Whether the year could stand at either end, as in 23.06.05."""
        return all(len(self.part(name)) == 2 for name in ("first", "second", "year"))

    def read(self, texts: Sequence[str], order: Order) -> Floats:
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
        hour = hour + 24 * field("days")
        milliseconds = ((hour * 60 + minute - zone) * 60 + seconds) * 1000 + fraction
        if self.time_only:
            return np.where(sound, milliseconds / 3_600_000, np.nan)
        year, day = field("year"), field("day", 1)
        month = field("month", _MONTHS.get(self.part("name").lower(), 0))
        if order == "ymd" and self.reversible:
            year, month, day = field("first"), field("second"), year
        elif self.part("first"):
            day, month = (field("first"), field("second"))[:: -1 if order == "mdy" else 1]
        if len(self.part("year")) == 2:
            year = FIRST_YEAR_OF_TWO_DIGITS + (year - FIRST_YEAR_OF_TWO_DIGITS) % 100
        months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
        days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
        sound &= (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months) & (hour <= 24)
        sound &= (year >= 1000) & ((year < 2300) | bool(self.part("day") or self.part("first")))
        return np.where(
            sound,
            (days.astype(np.int64) * MILLISECONDS_PER_DAY + milliseconds) / MILLISECONDS_PER_DAY,
            np.nan,
        )


def from_numbers(numbers: Floats) -> Floats:
    """Dates from a spreadsheet's count of days, or from numbers such as 20240131; else NaN."""
    days = np.where((numbers > 60) & (numbers < 110_000), numbers + SPREADSHEET_EPOCH, np.nan)
    packed = (numbers > 18e6) & (numbers < 23e6) & (numbers == np.floor(numbers))
    distinct, places = np.unique(numbers[packed], return_inverse=True)
    if len(distinct) and (form := date_form("99999999T9:99")):
        days[packed] = form.read([f"{number:.0f}T0:00" for number in distinct], "ymd")[places]
    return days


@lru_cache(maxsize=4096)
def date_form(shape: str) -> DateForm | None:
    for pattern in _PATTERNS if "99" in shape else ():
        if match := pattern.fullmatch(shape):
            form = DateForm(match)
            if not form.part("name") or form.part("name").lower() in _MONTHS:
                return form
    return None


@dataclass(frozen=True)
class YearPlace:
    first: bool
    doubtful: bool


class DateParser:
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
            if group[0].time_only == self.time_only and not self._are_lookalikes(*group)
        ]
        self.forms = [form for form, _ in self._groups]
        self.count = sum(int(counts[members].sum()) for _, members in self._groups)
        self._readings: dict[Order, Floats] = {}

    def _are_lookalikes(self, form: DateForm, members: list[int]) -> bool:
        """2009-10 and 2010-11 are more likely seasons than months, and Jan-01 and Jan-02 days than years."""
        texts = (self._texts[index] for index in members)
        if form.part("name") and not form.part("day") and len(form.part("year")) == 2:
            months, years = zip(*((text[:-2], text[-2:]) for text in texts), strict=True)
            return 1 < len(set(years)) > len(set(months)) < 12 and min(years) > "00" and max(years) <= "31"
        return form.match.string == "9999-99" and all(
            (int(text[:4]) + 1) % 100 == int(text[5:]) for text in texts
        )

    def read(self, order: Order) -> Floats:
        """A value for each text; NaN for one that is no date."""
        order = order if any(form.part("first") for form in self.forms) else "ymd"
        if order not in self._readings:
            values = self._readings[order] = np.full(len(self._texts), np.nan)
            for form, members in self._groups:
                for batch in batches(members):
                    values[batch] = form.read([self._texts[index] for index in batch], order)
        return self._readings[order]

    def _n_dates(self, order: Order) -> int:
        return int(self._counts[~np.isnan(self.read(order))].sum())

    def day_first(self) -> bool | None:
        """The order of day and month under which more cells are dates, if there is one."""
        lead = self._n_dates("dmy") - self._n_dates("mdy")
        return lead > 0 if lead else None

    def ambiguous_text(self, order: Order, other: Order) -> str | None:
        """A cell that is another date under each order."""
        differing = np.flatnonzero(np.abs(self.read(order) - self.read(other)) > 0)
        return self._texts[differing[0]] if len(differing) else None

    def year_place(self, codes: Integers) -> YearPlace | None:
        """None unless the year can be first. `codes` are the texts' indexes, in the order of the rows.

        A day that is taken for the year makes the dates jump by years, so the order with the smaller total
        variation wins. Dates that are whole years apart may be just that, and settle nothing.
        """
        ordered = [form for form in self.forms if form.part("first")]
        if not ordered or not all(form.reversible for form in ordered):
            return None
        orders: tuple[Order, ...] = ("dmy", "mdy")
        n_first, n_last = self._n_dates("ymd"), max(map(self._n_dates, orders))
        if not n_first or n_first < 0.9 * n_last:
            return None
        if not n_last or n_last < 0.9 * n_first - 1:  # more than a slip of the hand
            return YearPlace(first=True, doubtful=False)
        first = _steps(self.read("ymd")[codes])
        last = min((_steps(self.read(o)[codes]) for o in orders if self._n_dates(o) == n_last), key=np.sum)
        if CLEAR_RATIO * first.sum() >= last.sum() or not len(first):
            return YearPlace(first=False, doubtful=bool(first.sum() < last.sum()))
        yearly = bool(np.all((last > YEAR - 2) & ((last + 2) % YEAR < 4)))
        # Yearly figures are dated at the start or the end of a month.
        form, members = next(group for group in self._groups if group[0].reversible)
        annual = yearly and self._texts[members[0]][slice(*form.match.span("first"))] in ("01", "30", "31")
        return YearPlace(first=not annual, doubtful=yearly)


def _steps(days: Floats) -> Floats:
    """How far each date lies from the one before, where they differ."""
    steps = np.abs(np.diff(days[~np.isnan(days)]))
    return steps[steps > 0]
