"""Status columns, which say whether a time ended in the event: their coding, and how to recognize one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.numerics.subsample import stratified_rows
from engine.table.categories import as_category
from engine.table.roles import MOST_EXAMINED, is_named, is_two_valued, name_words, sampled_values, word_set
from engine.table.table import Column, Table

EVENT_LABELS = word_set(
    "1 yes y true event dead died death deceased failed failure relapse relapsed recurred"
)
CENSORED_LABELS = word_set("0 no n false censored censor alive living survived suspended")
YES, NO = word_set("1 yes y true"), word_set("0 no n false")
# In a column of such a name, 1 or yes may as well mark the rows without the event.
REVERSED_WORDS = word_set("censored cnsr alive survived")

# As `name_words` gives them, which takes the s from "status".
_CENSORING = word_set("censored censor censoring cen cnsr fustat")
_ENDINGS = word_set("event died dead death deceased relapse relapsed recurrence progression churn churned")
_FAILURES = word_set("failed failure fail")
_STATUS = _CENSORING | _ENDINGS | _FAILURES | word_set("statu stat alive")
_DURATIONS = word_set(
    "time survival surv duration lifetime life futime stime survtime followup follow tte tenure stop tstop"
)
_UNITS = word_set("hour day week month year cycle")
_FILLERS = word_set(
    "to until in of up is vital overall free os pfs dfs rfs efs dss fu observed indicator flag"
)
_ENTRIES = word_set("start tstart entry")
# Two words run together, as in "rfstime" or "osstatus".
_COMPOUND = re.compile(
    r"(os|pfs|dfs|rfs|efs|dss|fu|surv|event|death|cens)(time|statu|stat|event|day|month|year)"
)
MOST_ROWS = 100_000
FEWEST_TIMES, MOST_OUTCOMES = 5, 4


@dataclass(frozen=True)
class TimedStatus:
    time: str
    status: str
    event: str | None  # the status's label for it; None where it has several outcomes to choose from


def examined(column: Column) -> Column:
    """Rows enough to show a status's coding, and few enough that the window need not wait."""
    return column.take(stratified_rows(len(column.values), MOST_ROWS))


def usual_event(column: Column) -> str | None:
    """As in R, 1 of 0 and 1, or 2 of 1 and 2; or what the labels say. None where that is in doubt."""
    levels = as_category(column).levels
    if levels == ("1", "2"):
        return None if is_named(column, REVERSED_WORDS) else "2"
    words = {level.casefold() for level in levels}
    if is_named(column, REVERSED_WORDS) and words & (YES | NO):
        return None
    if words == {"0"}:
        return "1"
    events = [level for level in levels if level.casefold() in EVENT_LABELS]
    uncensored = [level for level in levels if level.casefold() not in CENSORED_LABELS]
    if len(levels) > 2 or (column.kind != "category" and not words <= {"0", "1"}):
        return None
    return next((found[0] for found in (events, uncensored) if len(found) == 1), None)


def likely_event(column: Column) -> str | None:
    """For a choice that the user sees. A column named "censored" is taken at its word."""
    if not is_two_valued(column):
        return None
    reverse = as_category(column).levels if is_named(column, REVERSED_WORDS) else ()
    return usual_event(column) or next((level for level in reverse if level.casefold() in NO), None)


def timed_statuses(table: Table, time: str | None = None) -> list[TimedStatus]:
    """The pairs of a time, or of this one, and its status. Those whose names agree best come first."""
    columns = table.columns[:MOST_EXAMINED]
    pairs = [
        (each, status)
        for status in columns
        if _words(status) & _STATUS
        for each in columns
        if time in (None, each.name) and each is not status and _are_named_as_pair(each, status)
    ]
    pairs.sort(key=lambda pair: (-len(_words(pair[0]) & _words(pair[1])), not _words(pair[0]) & _DURATIONS))
    return [
        TimedStatus(each.name, status.name, likely_event(examined(status)))
        for each, status in pairs
        if _holds_durations(each) and _marks_censoring(examined(status)) and not _starts_late(each, columns)
    ]


def _words(column: Column) -> set[str]:
    compounds = {word: _COMPOUND.fullmatch(word) for word in name_words(column.name)}
    return {part for word, parts in compounds.items() for part in (parts.groups() if parts else [word])}


def _starts_late(time: Column, columns: Sequence[Column]) -> bool:
    """Whether it ends intervals that begin after zero, and so is no time at risk."""
    starts = (each for each in columns if each.kind == "number" and is_named(each, _ENTRIES))
    return bool(_words(time) & {"stop", "tstop"}) and any(sampled_values(each).any() for each in starts)


def _are_named_as_pair(time: Column, status: Column) -> bool:
    """A further word, as in "reaction time" or "marital status", must be in both names."""
    ours, theirs = _words(time), _words(status)
    # "Days" is how long, and "day" is when.
    units = any(f"{unit}s" in time.name.casefold() for unit in ours & _UNITS)
    if not (ours & _DURATIONS or units or (ours and ours <= theirs - _STATUS)):
        return False
    if theirs & _FAILURES and not ours & (_DURATIONS | _FAILURES):  # as in hours of study, and an exam
        values = sampled_values(time)
        if np.count_nonzero(values == values.max(initial=0)) < 3:  # no test stopped with units still running
            return False
    known = _STATUS | _DURATIONS | _UNITS | _FILLERS
    return ours - known == theirs - known or (theirs <= _CENSORING | _FILLERS and bool(ours & _DURATIONS))


def _marks_censoring(status: Column) -> bool:
    """Whether one of its few values can mean "not yet", as "passed" beside "failed" cannot."""
    if event := likely_event(status):
        return all(level.casefold() in CENSORED_LABELS | YES for level in status.levels if level != event)
    values = np.unique(sampled_values(status))
    coded = status.kind == "number" and np.isin(values, np.arange(MOST_OUTCOMES)).all()
    labelled = any(level.casefold() in CENSORED_LABELS - NO for level in status.levels)
    return 2 < len(values) <= MOST_OUTCOMES and bool(coded or labelled)


def _holds_durations(column: Column) -> bool:
    """Unlike calendar years, the ticks of a clock, or the few times that an experimenter has chosen."""
    if column.kind != "number":
        return False
    times, counts = np.unique(sampled_values(column), return_counts=True)
    if len(times) < FEWEST_TIMES or times[0] < 0 or times[0] > 0.9 * times[-1]:
        return False
    steps = np.diff(column.values[:100])
    ticking = np.isclose(steps, np.median(steps)).mean() > 0.8 and np.median(steps) > 0
    return not ticking and not 1 < counts.min() >= counts.max() / 1.5
