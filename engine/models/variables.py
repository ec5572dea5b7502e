"""The columns that a model reads, and those that a statistician would start from."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from string import digits
from typing import Any

import numpy as np

from engine.formula.tree import Name, Node, names_in
from engine.models.families import FAMILY_BY_NAME
from engine.problems import Refusal
from engine.table.table import Column, Table

RESPONSE_WORDS = {"y", "response", "outcome", "result", "signal", "yield"}
PREDICTOR_WORDS = {"x", "dose", "time", "conc", "concentration", "t", "age", "year", "month", "week", "day"}
LABEL_WORDS = {"id", "no", "nr", "index", "row", "rownames", "obs", "subject", "sample", "replicate", "rep"}
OUTCOMES = [{"yes", "no"}, {"true", "false"}, {"y", "n"}, {"pass", "fail"}, {"alive", "dead"}]
MOST_LEVELS = 12  # of a category that makes a readable first picture
SAMPLE = 4000  # rows enough to tell what sort of column it is


@dataclass(frozen=True)
class Variables:
    """What carries over when a model becomes one of another kind."""

    response: Node
    predictors: tuple[str, ...]
    family: str | None = None  # of the response, where the model says

    @staticmethod
    def of(response: Node, parts: Iterable[Node], table: Table, family: str | None = None) -> "Variables":
        names = dict.fromkeys(name for part in parts for name in names_in(part))
        return Variables(response, tuple(name for name in names if name in table), family)


def default_variables(table: Table) -> Variables:
    """One response against one predictor, going by the names and then by the custom that y comes last."""
    if not table.columns:
        raise Refusal("There are no columns to fit.")
    columns = informative(table)
    numbers = [column for column in columns if column.kind == "number"]
    outcome = [column for column in columns[-1:] if {level.casefold() for level in column.levels} in OUTCOMES]
    candidates = [*numbers, *outcome] or [column for column in columns if len(column.levels) == 2] or columns
    response = max(reversed(candidates), key=partial(_merit_as_response, columns[-1]))
    others = [column for column in columns if column is not response and len(column.levels) <= MOST_LEVELS]
    predictor = max(others, key=partial(_merit_as_predictor, response), default=None)
    family = "binomial" if _is_yes_or_no(response) else None
    return Variables(Name(response.name), (predictor.name,) if predictor else (), family)


def family_for(column: Column) -> str:
    """The family that such a response usually has."""
    if column.kind == "category" or _is_yes_or_no(column):
        return "binomial"
    lowest, sample = _extent(column)[0], _sample(column)
    if column.kind == "date" or not lowest >= 0:
        return "gaussian"
    if np.array_equal(sample, sample.round()):
        return "poisson"
    return "gamma" if lowest > 0 else "gaussian"


def suits(family: str, column: Column) -> bool:
    """Whether the family can take this response as it stands."""
    if column.kind == "category":
        return FAMILY_BY_NAME[family].proportions
    return not FAMILY_BY_NAME[family].domain.outside(np.array(_extent(column))).any()


def informative(table: Table) -> list[Column]:
    """The columns that vary and are no labels of the rows, as far as that leaves two."""
    varying = [column for column in table.columns if len(np.unique(_sample(column))) > 1]
    measured = [column for column in varying if not _labels_rows(column)]
    return next((columns for columns in (measured, varying) if len(columns) > 1), varying or [*table.columns])


def _labels_rows(column: Column) -> bool:
    start = column.values[:SAMPLE]
    counts_up = column.kind == "number" and len(start) > 2 and start[0] <= 1 and (np.diff(start) == 1).all()
    if np.any(np.nan_to_num(start) % 1):  # "rep 1" and "sample weight" may be measurements
        return False
    return _words(column, LABEL_WORDS, PREDICTOR_WORDS | RESPONSE_WORDS) + counts_up > 0


def _merit_as_response(last: Column, column: Column) -> tuple[int, bool]:
    """Numbers that go 1, 1, 2, 2, 3 are codes, and so are a few values, except a last column of two."""
    few = (2 if column is last else 1) < len(np.unique(_sample(column))) <= 6
    coded = few or np.isin(np.diff(column.values[:SAMPLE]), (0, 1)).all()
    return _words(column, RESPONSE_WORDS, PREDICTOR_WORDS), not (coded and len(column.values) > 20)


def _merit_as_predictor(response: Column, column: Column) -> tuple[bool, int, float]:
    """A number rather than a category; then by its name; then by its correlation."""
    pairs = np.array([column.values[:SAMPLE], response.values[:SAMPLE]], float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    with np.errstate(all="ignore"):
        closeness = np.nan_to_num(abs(np.corrcoef(pairs)[0, 1])) if pairs.shape[1] > 2 else 0
    replicate = column.name.rstrip(digits) == response.name.rstrip(digits)  # as "Rep 2" is of "Rep 3"
    by_name = _words(column, PREDICTOR_WORDS, RESPONSE_WORDS) - 2 * replicate
    return column.kind != "category", by_name, float(closeness)


def _words(column: Column, favoured: set[str], opposed: set[str]) -> int:
    """1 if the name has a favoured word, -1 if an opposed one, and 0 if both or neither."""
    words = set(re.findall(r"[^\W\d_]+", column.name.casefold()))
    return bool(words & favoured) - bool(words & opposed)


def _is_yes_or_no(column: Column) -> bool:
    if column.kind == "category":
        return len(column.levels) == 2
    return set(np.unique(_sample(column))) <= {0, 1} and _extent(column) == (0, 1)


def _extent(column: Column) -> tuple[float, float]:
    """The least and greatest value; NaN if there are none."""
    return np.fmin.reduce(column.values, initial=np.nan), np.fmax.reduce(column.values, initial=np.nan)


def _sample(column: Column) -> Any:
    """Values from all over the column, without the missing ones."""
    if len(column.values) > SAMPLE:
        column = column.take(np.random.default_rng(0).integers(len(column.values), size=SAMPLE))
    return column.values[~column.missing]
