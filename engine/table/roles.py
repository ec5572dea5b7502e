"""What a column is for, as far as its name and the pattern of its values tell: IDs, codes and settings."""

import re
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.numerics.subsample import stratified_rows
from engine.table.table import Column, Table


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Singular and in lower case, as `name_words` gives them.
TIME_WORDS = word_set("t time hour minute day week month year age visit period")
DESIGN_WORDS = TIME_WORDS | word_set("x dose conc concentration")
GROUP_WORDS = word_set("group treatment treat trt arm condition sex gender")
DILUTION_WORDS = word_set("dilution dil")
_ID_WORDS = word_set("id idx index rowname")
SUBJECT_WORDS = word_set(
    "subject subj patient participant ppt respondent worker athlete person individual animal mouse rat donor"
)
REPLICATE_WORDS = word_set("no nr row obs replicate rep run")
_UNIT_WORDS = (
    SUBJECT_WORDS
    | REPLICATE_WORDS
    | word_set(
        "sample specimen batch block plate plot site location centre center clinic school cage litter herd "
        "family household cluster stratum"
    )
)
_NUMBER_WORDS = word_set("number num code")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*")
_UNIT_OF_MEASURE = re.compile(r"\(.*\)|\[.*\]")

SAMPLE = 4000  # rows enough to tell what sort of column it is
FEWEST_SUBJECTS = 5
MOST_CODES = 7
MOST_EXAMINED = 100  # columns, in which IDs are also looked for by their pattern

_identifiers = WeakKeyDictionary[Table, tuple[str, ...]]()


def name_words(name: str) -> list[str]:
    """The words of "BodyMass (kg)" or "body_mass", without the unit and without a plural's s."""
    words = map(str.casefold, _WORD.findall(_UNIT_OF_MEASURE.sub("", name)))
    return [word.removesuffix("s") if len(word) > 3 else word for word in words]


def is_named(column: Column, words: frozenset[str]) -> bool:
    return not words.isdisjoint(name_words(column.name))


def sampled_values(column: Column) -> Any:
    """Values from all over the column, without the missing ones."""
    column = column.take(stratified_rows(len(column.values), SAMPLE))
    return column.values[~column.missing]


def is_code(column: Column) -> bool:
    """Whether a few small whole numbers recur in it, as when 1, 2 and 3 stand for three treatments."""
    if column.kind != "number" or is_named(column, DESIGN_WORDS):
        return False
    values = sampled_values(column)
    levels = np.unique(values)
    few = 2 < len(levels) <= min(MOST_CODES, len(values) / 2)
    return few and bool(np.isin(levels, np.arange(10)).all())


def is_two_valued(column: Column) -> bool:
    """Two labels; or 0 and 1; or two other whole numbers that recur."""
    if column.kind != "number":
        return len(column.levels) == 2
    values = column.values
    if len(np.unique(sampled_values(column))) > 2:
        return False
    low, high = np.fmin.reduce(values, initial=np.nan), np.fmax.reduce(values, initial=np.nan)
    present = len(values) - column.n_missing
    if not low < high or low % 1 or high % 1 or (present < 5 and (low, high) != (0, 1)):
        return False
    return np.count_nonzero(values == low) + np.count_nonzero(values == high) == present


def identifiers(table: Table) -> tuple[str, ...]:
    """The columns that name rows, subjects, batches or the like, and so measure nothing."""
    if table not in _identifiers:
        examined = table.columns[:MOST_EXAMINED]
        settings = [column for column in examined if is_named(column, DESIGN_WORDS)]
        _identifiers[table] = tuple(
            column.name
            for place, column in enumerate(table.columns)
            if is_named_as_id(column)
            or (place < MOST_EXAMINED and column not in settings and _numbers_series(column, settings))
        )
    return _identifiers[table]


def is_named_as_id(column: Column) -> bool:
    """The last word decides: "patient age" and "batch size" are no IDs, and nor is "patients", a count."""
    words = name_words(column.name)
    words = words[:-1] if len(words) > 1 and words[-1] in _NUMBER_WORDS else words
    if not words or column.kind == "date":
        return False
    singular = f"{words[-1]}s" not in column.name.casefold()
    unit = words[-1] in _UNIT_WORDS and singular and not {"per", "of", "n"}.intersection(words)
    named = unit or words[0] == "id" or words[-1] == "id" or (len(words) == 1 and words[0] in _ID_WORDS)
    return named and not np.any(np.nan_to_num(column.values[:SAMPLE]) % 1)


def _numbers_series(column: Column, settings: list[Column]) -> bool:
    """Whether each value marks one stretch of rows, in which the same times or doses come round again."""
    values = column.values[:SAMPLE]
    if column.kind != "number" or not settings or len(values) < 2 * FEWEST_SUBJECTS:
        return False
    same = values[1:] == values[:-1]
    levels = np.sort(values[np.append(True, ~same)])
    if not FEWEST_SUBJECTS <= len(levels) <= len(values) / 2 or np.any(levels % 1):
        return False
    steps = np.diff(levels)
    counted = levels[0] in (0, 1) and np.mean(steps == 1) > 0.8
    tagged = 100 <= levels[0] > levels[-1] / 2 and np.gcd.reduce(np.minimum(steps, 2**53).astype(int)) == 1
    if not steps.all() or not (counted or tagged):
        return False
    starts = (setting.values[:SAMPLE] for setting in settings)
    return any(
        np.mean((start[1:] != start[:-1])[same]) > 0.4 and 2 * len(np.unique(start)) <= len(start)
        for start in starts
    )
