"""The steps that bring a table with a column for each group into the form that an analysis needs."""

from engine.finder.columns import is_whole
from engine.models.variables import MOST_LEVELS, informative
from engine.table.replicates import row_names
from engine.table.roles import name_words, word_set
from engine.table.steps import Stack
from engine.table.table import Table

_TRAITS = word_set("age sex gender")


def _numbers(table: Table, most: int = MOST_LEVELS) -> tuple[str, ...]:
    """Without what describes the subjects, such as their age or a sex of 0 and 1, if two columns remain."""
    numbers = [column for column in informative(table) if column.kind == "number"]
    measured = [each for each in numbers if not _TRAITS.issuperset(name_words(each.name) or [""])]
    names = tuple(column.name for column in (measured if len(measured) > 1 else numbers))
    return names if 1 < len(names) <= most else ()


def groups(table: Table, most: int = MOST_LEVELS) -> Stack | None:
    names = _numbers(table, most)
    return Stack(names, table.unused_name("value"), table.unused_name("group"), "") if names else None


def two_groups(table: Table) -> Stack | None:
    return groups(table, 2)


def conditions(table: Table) -> Stack | None:
    """Each row is a subject."""
    names, (value, condition) = _numbers(table), map(table.unused_name, ("value", "condition"))
    return Stack(names, value, condition, "", subject_name=row_names(table)) if names else None


def counts(table: Table) -> Stack | None:
    """A cross-tabulation has a label for each row, and then only counts."""
    labels, *others = table.columns
    if not len(labels.levels) == table.n_rows > 1 or len(others) < 2 or not all(map(is_whole, others)):
        return None
    names = tuple(column.name for column in others)
    return Stack(names, table.unused_name("count"), table.unused_name("outcome"), "")
