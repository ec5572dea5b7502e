"""Find the second column for a library curve that needs one, or the step that makes it from labels."""

from typing import NamedTuple

import numpy as np

from engine.formula.spelling import spell
from engine.formula.tree import Name, StringLiteral, apply
from engine.models.curves.dose_series import REPLICATE_WORDS
from engine.models.curves.records import LibraryCurve, SecondColumn
from engine.problems import Refusal
from engine.table.quantities import usual_unit
from engine.table.roles import is_named, is_named_as_id, sampled_values, word_set
from engine.table.steps import AddColumn, RenameColumn, SetKind, Step
from engine.table.table import Column, Table
from engine.wording import quoted

_MOST_LABELS = 50


class Found(NamedTuple):
    name: str
    source: str  # the column from which it is made
    steps: tuple[Step, ...] = ()


def second_column(table: Table, curve: LibraryCurve, x: str, y: str, preferred: str | None) -> Found:
    """The `preferred` column if it suits, else one named for the part, else the one with fewest values."""
    second = curve.second
    assert second is not None
    words = word_set(f"{second.name} {second.label}".casefold())
    suited = [each for each in table.columns if each.name not in (x, y) and _suits(each, second)]
    if not suited:
        raise Refusal(f"{quoted(curve.title)} needs another column: {second.meaning}. Add one to the data.")
    column = min(
        suited, key=lambda each: (not is_named(each, words), each.name != preferred, _n_values(each))
    )
    if column.kind == "number":
        return Found(column.name, column.name)
    if not second.indicator:
        return _as_numbers(table, column)
    name = table.unused_name(second.label.casefold())
    test = apply("==", Name(column.name), StringLiteral(_higher_level(column, table[y])))
    return Found(name, column.name, (AddColumn(name, spell(test)),))


def _as_numbers(table: Table, column: Column) -> Found:
    """The labels' unit moves to the column's name, as it is that of the constants too."""
    unit = usual_unit(column.levels) or ""
    step = SetKind(column.name, "number", unit)
    if not unit or unit in column.name:
        return Found(column.name, column.name, (step,))
    name = table.unused_name(f"{column.name} ({unit})")
    return Found(name, column.name, (step, RenameColumn(column.name, name)))


def _suits(column: Column, second: SecondColumn) -> bool:
    if is_named(column, REPLICATE_WORDS) or (is_named_as_id(column) and column.kind == "number"):
        return False
    if column.kind == "category" and second.indicator:
        return len(column.levels) == 2
    if column.kind == "category":
        return len(column.levels) <= _MOST_LABELS and usual_unit(column.levels) is not None
    values = sampled_values(column)
    if column.kind != "number" or not len(values):
        return False
    return bool(np.isin(values, (0, 1)).all() if second.indicator else values.min() >= 0)


def _n_values(column: Column) -> float:
    """A constant column comes last."""
    count = len(np.unique(sampled_values(column)))
    return count if count > 1 else np.inf


def _higher_level(column: Column, y: Column) -> str:
    """Total binding includes the nonspecific part, so it is the higher of the two."""
    responses = (y.values[(column.values == code) & ~y.missing] for code in (0, 1))
    return column.levels[int(np.argmax([each.mean() if len(each) else -np.inf for each in responses]))]
