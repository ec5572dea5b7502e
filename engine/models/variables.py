"""The columns that a model reads, and those that a statistician would start from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from string import digits

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.tree import Name, Node, names_in
from engine.models.families import FAMILY_BY_NAME
from engine.models.family_choices import FAMILY_CHOICES, ResponseSort
from engine.numerics.subsample import stratified_rows
from engine.problems import Refusal
from engine.table.repeats import subject_columns, varies_within
from engine.table.roles import (
    DESIGN_WORDS,
    DILUTION_WORDS,
    GROUP_WORDS,
    MOST_EXAMINED,
    SAMPLE,
    identifiers,
    is_code,
    is_named,
    is_named_as_id,
    is_two_valued,
    name_words,
    sampled_values,
    word_set,
)
from engine.table.scales import RATING_WORDS, is_rating
from engine.table.status import TimedStatus
from engine.table.table import Column, Table

RESPONSE_WORDS = word_set(
    "y response outcome result signal yield count incidence event died death dead survived disease success"
)
# Weights, sizes of samples and errors go with a response, but are neither that nor a predictor.
AUXILIARY_WORDS = word_set("w n freq total tot trial se sd sem err error offset")
OUTCOMES = [{"yes", "no"}, {"true", "false"}, {"y", "n"}, {"pass", "fail"}, {"alive", "dead"}]
MOST_LEVELS = 12  # of a category that makes a readable first picture


@dataclass(frozen=True)
class Variables:
    """What carries over when a model becomes one of another kind."""

    response: Node
    predictors: tuple[str, ...]
    family: str | None = None  # of the response, where the model says
    subject: str | None = None  # the column that the rows are repeated in

    @staticmethod
    def of(response: Node, parts: Iterable[Node], table: Table, family: str | None = None) -> "Variables":
        names = dict.fromkeys(name for part in parts for name in names_in(part))
        return Variables(response, tuple(name for name in names if name in table), family)


def default_variables(table: Table) -> Variables:
    """One response against one predictor, going by the names, the pattern of the values and their order."""
    if not table.columns:
        raise Refusal("There are no columns to fit.")
    columns = informative(table)
    # What is the same in all of a subject's rows, such as its weight, is not what was measured repeatedly.
    subjects = [each for each in subject_columns(table)[:1] if is_named_as_id(each)]
    traits = [
        column
        for subject in subjects
        for column in columns[:MOST_EXAMINED]
        if not is_outcome(column) and not varies_within(subject, column)
    ]
    measured = [column for column in columns if column not in traits]
    response = likeliest_response(
        measured if sum(each.kind == "number" for each in measured) > 1 else columns
    )
    ids = [table[name] for name in identifiers(table) if _makes_few_groups(table[name])]
    predictor = likeliest_predictor(response, columns) or likeliest_predictor(response, ids)
    family = family_for(response) if has_levels(response) else None
    return Variables(Name(response.name), (predictor.name,) if predictor else (), family)


def has_levels(column: Column) -> bool:
    """Whether, as a response, it is yes or no, a rating or another category, and not an amount."""
    return is_two_valued(column) or is_rating(column) or 2 < len(column.levels) <= MOST_LEVELS


def survival_variables(table: Table, pairs: Sequence[TimedStatus]) -> Variables:
    """The first of these times, against a column that makes a few groups if there is one."""
    time, outcomes = table[pairs[0].time], {name for pair in pairs for name in (pair.time, pair.status)}
    columns = [each for each in informative(table) if each.name not in outcomes and not is_named_as_id(each)]
    groups = [each for each in columns if each.kind == "category" or is_code(each) or is_two_valued(each)]
    arms = [each for each in groups if is_named(each, GROUP_WORDS - {"sex", "gender"} | {"rx"})]
    found = (likeliest_predictor(time, each) for each in (arms, groups, columns))
    return Variables(Name(time.name), tuple(each.name for each in found if each)[:1], "cox")


def family_for(column: Column) -> str:
    """The family that such a response usually has."""
    if is_rating(column):
        return "ordinal"
    if column.kind == "category" or is_two_valued(column):
        return "multinomial" if len(column.levels) > 2 else "binomial"
    lowest, sample = _extent(column)[0], sampled_values(column)
    if column.kind == "date" or not lowest >= 0:
        return "gaussian"
    if np.array_equal(sample, sample.round()):
        return "poisson"
    return "gamma" if lowest > 0 else "gaussian"


def suits(family: str, column: Column) -> bool:
    """Whether the family can take this response as it stands."""
    if family not in FAMILY_BY_NAME:
        if FAMILY_CHOICES[family].sort is ResponseSort.CATEGORY:
            return is_code(column) or family_for(column) == family
        return suits("poisson", column)
    if FAMILY_BY_NAME[family].proportions and is_two_valued(column):
        return True
    if column.kind == "category":
        return False
    return not FAMILY_BY_NAME[family].domain.outside(np.array(_extent(column))).any()


def informative(table: Table) -> list[Column]:
    """The columns that vary and are no IDs; failing that, those that come nearest to it."""
    filled = [column for column in table.columns if column.n_empty < table.n_rows]
    varying = [column for column in filled if len(np.unique(sampled_values(column))) > 1]
    ids = set(identifiers(table))
    unnamed = [column for column in varying if column.name not in ids]
    measured = [column for column in unnamed if not _counts_rows(column)]
    # Beside a single measurement, 1, 2, 3 may well be its x.
    return measured if len(measured) > 1 else unnamed or varying or filled or [*table.columns]


def _counts_rows(column: Column) -> bool:
    start = column.values[:SAMPLE]
    counts_up = (
        column.kind == "number" and len(start) > 2 and start[0] in (0, 1) and (np.diff(start) == 1).all()
    )
    return bool(counts_up) and not is_named(column, DESIGN_WORDS | RESPONSE_WORDS)


def _makes_few_groups(column: Column) -> bool:
    values = sampled_values(column)
    return 1 < len(np.unique(values)) <= min(MOST_LEVELS, len(values) / 2)


def likeliest_response(columns: list[Column]) -> Column:
    """Among equals the last column, as is the custom; if that is none of them, the first."""
    candidates = [column for column in columns if column.kind == "number" or is_outcome(column)]
    candidates = candidates or [column for column in columns if len(column.levels) == 2] or columns
    if len(candidates) > 2 and any(
        _is_copy(candidates[-1], other) for other in candidates[:-1][:MOST_EXAMINED]
    ):
        candidates = candidates[:-1]
    merits = [_merit_as_response(column) for column in candidates]
    top = max(merits)
    best = [column for column, merit in zip(candidates, merits, strict=True) if merit == top]
    columns = [column for column in columns if not _is_auxiliary(column)] or columns
    first, last = columns[0], columns[-1]
    # A table that starts with an outcome often ends in a run of yes/no predictors.
    trailing_flags = len(columns) > 2 and all(map(is_two_valued, (first, columns[-2], last)))
    if last in best and not trailing_flags:
        return last
    measured = [column for column in best if not is_two_valued(column)]
    return first if first in best else (measured or best)[-1]


def _is_copy(column: Column, other: Column) -> bool:
    """Whether it is the other column centred or in another unit, and named after it."""
    return other.name in column.name and _correlation(*_complete_pairs(column, other)) > 1 - 1e-9


def is_outcome(column: Column) -> bool:
    labels = {level.casefold() for level in column.levels[:3]}
    return labels in OUTCOMES or (is_named(column, RESPONSE_WORDS | RATING_WORDS) and has_levels(column))


def _merit_as_response(column: Column) -> int:
    values = sampled_values(column)
    sparse = len(values) < min(len(column.values), SAMPLE) / 4
    named = is_named(column, RESPONSE_WORDS) or (is_named(column, RATING_WORDS) and is_rating(column))
    setting = is_named(column, DESIGN_WORDS | GROUP_WORDS) + 3 * is_named(column, DILUTION_WORDS)
    chosen = is_code(column) or _counts_rows(column) or (not named and _is_balanced(column))
    declared = name_words(column.name) in (["y"], ["response"], ["outcome"])
    return 3 * named + declared - setting - 2 * chosen - 3 * _is_auxiliary(column) - 4 * sparse


def _is_balanced(column: Column) -> bool:
    """Whether a few values recur about equally often, as those do that an experimenter has chosen."""
    counts = np.unique(sampled_values(column), return_counts=True)[1]
    return len(counts) > 2 and counts.min() > 1 and counts.max() <= 1.5 * counts.min()


def likeliest_predictor(response: Column, columns: list[Column]) -> Column | None:
    others = [column for column in columns if column is not response and len(column.levels) <= MOST_LEVELS]
    merits = {column: _merit_as_predictor(response, column) for column in others}
    return max(
        (column for column in others if merits[column] > -np.inf), key=merits.__getitem__, default=None
    )


def _merit_as_predictor(response: Column, column: Column) -> float:
    """Its correlation with the response, with a bonus for the name of a setting, and for being a number."""
    x, y = _complete_pairs(column, response)
    grouped = column.kind == "category" or is_code(column)
    levels, codes = np.unique(x, return_inverse=True)
    if len(column.values) > 1 and (len(levels) < 2 or (grouped and len(levels) == len(x))):
        return -np.inf
    closeness = _correlation((np.bincount(codes, y) / np.bincount(codes))[codes] if grouped else x, y)
    closeness *= len(x) / max(len(sampled_values(response)), 1)
    replicate = column.name.rstrip(digits) == response.name.rstrip(digits)  # as "Rep 2" is of "Rep 3"
    unsuited = (
        replicate or _is_cut_from(codes, y) or _is_auxiliary(column) or is_named(column, RESPONSE_WORDS)
    )
    named = is_named(column, DESIGN_WORDS | GROUP_WORDS)
    return closeness + 0.5 * named - 0.3 * grouped - 2 * unsuited


def _complete_pairs(*columns: Column) -> Floats:
    taken = [column.take(stratified_rows(len(column.values), SAMPLE)) for column in columns]
    return np.array([column.values for column in taken], float)[:, ~(taken[0].missing | taken[1].missing)]


def _correlation(x: Floats, y: Floats) -> float:
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(abs(np.corrcoef(x, y)[0, 1]))) if len(x) > 2 else 0


def _is_cut_from(codes: Integers, y: Floats) -> bool:
    """Whether a few groups of many rows meet without overlap or gap, as "low weight" does on the weight."""
    if len(y) < 40 or not 0 < codes.max() < 4:
        return False
    groups = sorted((y[codes == code] for code in range(codes.max() + 1)), key=np.mean)
    return all(0 < upper.min() - lower.max() < 0.05 * np.ptp(y) for lower, upper in pairwise(groups))


def _is_auxiliary(column: Column) -> bool:
    """By the last word, since "total cholesterol" is a measurement."""
    return not AUXILIARY_WORDS.isdisjoint(name_words(column.name)[-1:])


def _extent(column: Column) -> tuple[float, float]:
    """The least and greatest value; NaN if there are none."""
    return np.fmin.reduce(column.values, initial=np.nan), np.fmax.reduce(column.values, initial=np.nan)
