"""Dates and times of SPSS, Stata and SAS, which are numbers that only their display format tells apart."""

import re
from collections.abc import Callable

import numpy as np

from engine.arrays import Floats
from engine.table.table import Column, Kind

DAY = 86_400  # seconds
SPSS_EPOCH, EPOCH_1960 = -141_428, -3653  # 14 October 1582 and 1 January 1960, in days since 1970
LATEST_DAY = 3_000_000  # about the year 10000


def _from_months(months: Floats) -> Floats:
    """The first day of each month, counted from January 1960."""
    valid = np.abs(months) < LATEST_DAY
    days = (np.where(valid, months, 0).astype(np.int64) - 120).astype("M8[M]").astype("M8[D]")
    return np.where(valid, days.astype(np.int64), np.nan)


_SAS_DAYS = (
    "DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|WEEKDA(TE|TX|Y)|WORDDAT[EX]|NLDATE[A-Z]*"
    "|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(E|B|IS)8601DA|EURDF(DD|DE|MY|WDX|WKX)"
)
_SAS_SECONDS = "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|NLDATM[A-Z]*|(E|B|IS)8601D[NTXZ]"
_WIDTH = r"\d*\.?\d*"

# For each program: a pattern of formats, and what gives hours (as a number) or days since 1970.
_FORMATS: dict[str, list[tuple[str, Kind, Callable[[Floats], Floats]]]] = {
    "SPSS": [
        (f"([AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR){_WIDTH}", "date", lambda s: s / DAY + SPSS_EPOCH),
        (f"[DM]?TIME{_WIDTH}", "number", lambda seconds: seconds / 3600),
    ],
    "Stata": [
        (r"%-?t[cC]_?[Hh][Hh][:.MmSs_aApP]*", "number", lambda ms: ms / 3_600_000 % 24),
        (r"%-?t[cC].*", "date", lambda ms: ms / (1000 * DAY) + EPOCH_1960),
        (r"%-?t?d.*", "date", lambda days: days + EPOCH_1960),
        (r"%-?tw.*", "date", lambda weeks: _from_months(weeks // 52 * 12) + weeks % 52 * 7),
        (r"%-?tm.*", "date", _from_months),
        (r"%-?tq.*", "date", lambda quarters: _from_months(3 * quarters)),
        (r"%-?th.*", "date", lambda halves: _from_months(6 * halves)),
    ],
    "SAS": [
        (f"({_SAS_DAYS}){_WIDTH}", "date", lambda days: days + EPOCH_1960),
        (f"({_SAS_SECONDS}){_WIDTH}", "date", lambda seconds: seconds / DAY + EPOCH_1960),
        (f"(TIME|TIMEAMPM|HHMM|HOUR|MMSS|TOD|(E|B|IS)8601TM){_WIDTH}", "number", lambda s: s / 3600),
    ],
}


def as_time(name: str, values: Floats, display_format: str, program: str) -> Column | None:
    """Dates, or times in hours. None for any other format, or for values that no calendar has."""
    for pattern, kind, convert in _FORMATS[program]:
        if re.fullmatch(pattern, display_format if program == "Stata" else display_format.upper()):
            with np.errstate(all="ignore"):
                times = convert(values)
            if kind == "number" or np.all((np.abs(times) < LATEST_DAY) | np.isnan(values)):
                return Column.of_numbers(name, times, kind)
    return None
