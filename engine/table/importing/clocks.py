"""Restore a workbook's times of 24 hours and more.

A spreadsheet stores 30:00 as 1.25 days. Under a format such as h:mm, calamine takes that for a date just
after the workbook's epoch, which lies in 1900 or, from an old Mac, in 1904.
"""

import re
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from engine.table.importing.grid import Cells, batches

LONGEST_RUN = timedelta(days=60)  # for a column in which no time under 24 hours shows that it holds times

_EPOCHS = {"1900": datetime(1899, 12, 31), "1904": datetime(1904, 1, 1)}
_EARLY = re.compile(r"190[04]-\d\d-\d\d(?: [\d:.]+)?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_CLOCK = re.compile(r"\d+:\d\d:\d\d")


def clock_text(duration: timedelta) -> str:
    minutes, seconds = divmod(abs(duration.total_seconds()), 60)
    return f"{'-' * (duration.days < 0)}{int(minutes // 60)}:{int(minutes % 60):02}:{seconds:06.3f}"


def with_long_times(cells: Cells) -> Cells:
    """The column with those dates as hours, unless its other cells show that they are dates."""
    if not any("\n190" in "\n".join(["", *batch]) for batch in batches(cells.texts)):
        return cells
    durations = [_since_epoch(text) for batch in batches(cells.texts) for text in batch]
    early = [duration for duration in durations if duration is not None]
    counts = np.bincount(cells.codes)
    n_early = counts[[duration is not None for duration in durations]].sum()
    n_clocks, n_dates = (
        counts[[bool(form.match(text)) for text in cells.texts]].sum() for form in (_CLOCK, _DATE)
    )
    if not early or n_early + n_clocks <= n_dates - n_early or (not n_clocks and max(early) > LONGEST_RUN):
        return cells
    pairs = zip(cells.texts, durations, strict=True)
    return replace(
        cells, texts=[text if duration is None else clock_text(duration) for text, duration in pairs]
    )


def _since_epoch(text: str) -> timedelta | None:
    if not _EARLY.fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    leap_day = moment.year == 1900 and moment.month > 2  # Excel counts a 29 February 1900
    return moment - _EPOCHS[text[:4]] + timedelta(days=leap_day)
