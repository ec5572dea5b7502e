"""Recognise replicates and repeated measures that stand side by side, from their columns' names."""

import re
from collections.abc import Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple

import numpy as np

from engine.table.roles import (
    DESIGN_WORDS,
    FEWEST_SUBJECTS,
    MOST_EXAMINED,
    TIME_WORDS,
    is_named,
    is_named_as_id,
    name_words,
    word_set,
)
from engine.table.steps import Stack
from engine.table.table import Table, is_default_name

MOST_OTHER_COLUMNS = 4  # with more, numbered columns are rather the variables of a survey
SAMPLE_ROWS = 1000
MOST_WITHIN_SHARE = 0.1  # of the variance, within rows: an intraclass correlation of 0.9

_OCCASION_WORDS = word_set("pre post before after baseline followup pretest posttest")
_WORD = r"y|r|n|rep(?:l|licate|eat)?|trial|run|well|read(?:ing)?|measurement"
_NUMBERED = re.compile(
    r"(?P<group>.*?)[ _.:(-]*"
    rf"(?P<replicate>(?P<word>(?<![^\W_])(?:{_WORD})[ _.]*)?#?(?<!\d)(?P<number>\d\d?))\)?",
    re.I,
)


class Replicate(NamedTuple):
    group: str
    label: str
    number: int  # 0 if the name has none
    worded: bool = False  # the name says what it is, as "Rep 1" does


def groups_and_replicates(names: Sequence[str], fewest_groups: int = 2) -> tuple[list[str], list[str]] | None:
    """Each name's group and replicate; None unless the names have several groups and some replicates."""
    parts = _replicates(names)
    groups = [part.group for part in parts]
    if not all(part.group and part.number for part in parts) or not fewest_groups <= len(set(groups)) < len(
        groups
    ):
        return None
    return groups, [part.label for part in parts]


def split_names(step: Stack) -> tuple[list[str], list[str]] | None:
    """The group and replicate of each stacked column, if the step makes a category of each."""
    return groups_and_replicates(step.columns, 1 if step.grouped else 2) if step.replicate_name else None


def has_groups(step: Stack) -> bool:
    """Whether the step makes a category of groups beside one of replicates."""
    return split_names(step) is not None


def suggested_stack(table: Table) -> Stack | None:
    """The step that stacks the table's replicates, if it seems to have some."""
    groups = replicated_groups(table)
    names = tuple(name for group in groups for name in group)
    if not names or len(table.columns) - len(names) > MOST_OTHER_COLUMNS:
        return None
    split = groups_and_replicates(names) is not None
    worded = all(part.worded for part in _replicates(names))
    if not (split or (len(groups) == 1 and (worded or _agree(table, names)))):
        return None
    value, group, replicate = map(table.unused_name, ("value", "group", "replicate"))
    return Stack(names, value, group, replicate) if split else Stack(names, value, replicate, "")


def suggested_repeats(table: Table) -> Stack | None:
    """The step that stacks one column for each time, such as "week 0" and "week 4", or "pre" and "post"."""
    series: dict[tuple[str, ...], list[str]] = {}
    for column in table.columns:
        words = name_words(column.name)
        timed = is_named(column, TIME_WORDS) and any(map(str.isdecimal, column.name))
        if column.kind == "number" and (timed or is_named(column, _OCCASION_WORDS)):
            measure = tuple(word for word in words if word not in TIME_WORDS | _OCCASION_WORDS)
            series.setdefault(measure, []).append(column.name)
    names = max(series.values(), key=len, default=[])
    if len(names) < 2 or table.n_rows < FEWEST_SUBJECTS:
        return None
    value, time = map(table.unused_name, ("value", "time"))
    others = [column for column in table.columns[:MOST_EXAMINED] if column.name not in names]
    if len(others) == 1 and is_named(others[0], DESIGN_WORDS - TIME_WORDS):
        return None  # each row is a dose, and the columns are runs of an assay
    return Stack(tuple(names), value, time, "", subject_name=row_names(table))


def row_names(table: Table) -> str:
    """The column that gives each row a name of its own, or a name for a new one."""
    for column in table.columns[:MOST_EXAMINED]:
        if (column.kind == "category" or is_named_as_id(column)) and not column.n_missing:
            values = column.values[:SAMPLE_ROWS]
            if len(np.unique(values)) == len(values):
                return column.name
    return table.unused_name("subject")


def _replicates(names: Sequence[str]) -> list[Replicate]:
    """A heading that was repeated, or merged over several columns, is itself the first replicate."""
    parts: list[Replicate] = []
    counts: dict[str, int] = {}  # of the columns under each heading
    known = set(names)
    for name, following in zip_longest(names, names[1:], fillvalue=""):
        heading = name.rpartition(" ")[0]
        if is_default_name(name):
            heading = parts[-1].group if parts else ""
        elif f"{name} 2" in known or is_default_name(following):
            heading, counts[name] = name, 0
        elif not name[-1:].isdecimal():
            heading = ""
        if heading in counts:
            counts[heading] += 1
            parts.append(Replicate(heading, str(counts[heading]), counts[heading]))
        else:
            parts.append(_numbered(name))
    return parts


def _numbered(name: str) -> Replicate:
    match = None if is_default_name(name) else _NUMBERED.fullmatch(name)
    if match is None or re.search(r"\d[.,]\d+$", name):  # 0.5 is a dose
        return Replicate(name, "", 0)
    return Replicate(match["group"], match["replicate"], int(match["number"]), bool(match["word"]))


def replicated_groups(table: Table) -> list[list[str]]:
    """Neighbouring columns of numbers that count from 1. Those called x1, x2 and so on are predictors."""
    names = [column.name for column in table.columns if column.kind == "number"]
    groups = []
    for group, members in groupby(zip(names, _replicates(names), strict=True), lambda pair: pair[1].group):
        numbers = {name: part.number for name, part in members}
        counting = list(numbers.values()) == list(range(1, len(numbers) + 1))
        if len(numbers) > 1 and counting and group.casefold() != "x":
            groups.append(list(numbers))
    return groups


def _agree(table: Table, names: Sequence[str]) -> bool:
    """Whether the columns differ far less within a row than from row to row."""
    values = np.array([table[name].values[:SAMPLE_ROWS] for name in names])
    values = values[:, ~np.isnan(values).any(axis=0)]
    with np.errstate(all="ignore"):
        return values.shape[1] > 2 and bool(
            values.var(axis=0, ddof=1).mean() < MOST_WITHIN_SHARE * values.var()
        )
