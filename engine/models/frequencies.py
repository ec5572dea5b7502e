"""Frequency weights: a row of the table stands for several observations.

The sample repeats each row that many times, so no solver, test or interval needs to know of them.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.spec import Model
from engine.problems import Notice, Refusal, Remedy
from engine.table.table import Column, Table
from engine.wording import quoted, row_listing

MOST_OBSERVATIONS = 20_000_000
MOST_CELLS_SEARCHED = 100_000
_COUNT_NAME = re.compile(r"freq(uency|uencies|s)?|counts?|n|n[ ._]?obs", re.IGNORECASE)


def check_role(model: Model, others: Collection[str]) -> None:
    """Refuse a column of frequencies that the model also reads for something else."""
    if model.frequencies and model.frequencies in others:
        message = f"{quoted(model.frequencies)} holds the frequencies, so the model cannot also use it."
        raise Refusal(message, Remedy("Do not use frequencies", replace(model, frequencies=None)))


def repeated_rows(model: Model, rows: Integers, frequencies: Floats) -> Integers:
    """Each of the rows as often as its frequency, which is above zero, says."""
    name, whole = quoted(model.frequencies or ""), np.rint(frequencies)
    if (broken := np.abs(frequencies - whole) > 1e-12 * frequencies).any():
        raise Refusal(
            f"Frequencies count observations, but {name} is not whole in {row_listing(rows[broken])}.",
            Remedy("Show", show_rows=rows[broken]),
        )
    if whole.max() > MOST_OBSERVATIONS or whole.sum() > MOST_OBSERVATIONS:
        message = (
            f"The frequencies in {name} add up to more than the limit of {MOST_OBSERVATIONS:,} observations."
        )
        if model.weights or not model.weights_count_rows:
            raise Refusal(message)
        raise Refusal(
            f"{message} As weights they give this model the same estimates and standard errors, at any size.",
            Remedy("Use them as weights", replace(model, weights=model.frequencies, frequencies=None)),
        )
    return np.repeat(rows, whole.astype(np.intp))


def observations(table: Table, model: Model, rows: Integers) -> Table:
    """These rows, which are repeated already. Each has a frequency of 1, so the same model fits them."""
    if not model.frequencies:
        return table if len(rows) == table.n_rows else table.take(rows)
    others = table.select(name for name in table.names if name != model.frequencies)
    return others.take(rows).with_column(Column(model.frequencies, "number", np.broadcast_to(1.0, len(rows))))


def frequency_offers(table: Table, model: Model, in_use: Sequence[str]) -> list[Notice]:
    """For counts that the model takes as weights, or passes over in what is evidently a frequency table.

    The response comes first among the columns in use.
    """
    if model.frequencies:
        return []
    for column in table.columns:
        name = column.name
        if not _COUNT_NAME.fullmatch(name) or not _holds_counts(column):
            continue
        if name == model.weights and model.weights_count_rows and in_use.count(name) == 1:
            if not _is_whole(table[in_use[0]]):
                continue  # the weights of proportions are their trials
            effect = "As weights they leave n, the degrees of freedom and the checks at the number of rows"
            better = replace(model, weights=None, frequencies=name)
        elif name not in in_use and _is_cross_classified(table, name):
            effect, better = "This model counts each row once", replace(model, frequencies=name)
        else:
            continue
        message = f"{quoted(name)} looks like the number of observations that each row stands for. {effect}."
        return [Notice("frequencies", message, (Remedy("Use as frequencies", better),))]
    return []


def counts_of_cells(table: Table) -> Column | None:
    """The one column of numbers, if it is named as counts and the others cross-classify them."""
    numbers = [column for column in table.columns if column.kind != "category"]
    if len(numbers) != 1 or len(table.columns) < 3 or not _COUNT_NAME.fullmatch(numbers[0].name):
        return None
    return numbers[0] if _holds_counts(numbers[0]) and _is_cross_classified(table, numbers[0].name) else None


def _is_whole(column: Column) -> bool:
    values = column.values[~column.missing]
    return bool((values == np.rint(values)).all())


def _holds_counts(column: Column) -> bool:
    if column.kind != "number" or column.n_missing or not _is_whole(column):
        return False
    values = column.values
    return bool(
        values.min() >= 0 and 1 < values.max() <= MOST_OBSERVATIONS and values.sum() <= MOST_OBSERVATIONS
    )


def _is_cross_classified(table: Table, counts: str) -> bool:
    """Whether the rows are most of the combinations of the other columns' values, each once."""
    if table.n_rows > MOST_CELLS_SEARCHED:
        return False
    cells, n_cells = np.zeros(table.n_rows, np.intp), 1
    for column in (each for each in table.columns if each.name != counts):
        distinct, codes = np.unique(column.values, return_inverse=True)
        cells, n_cells = cells * len(distinct) + codes, n_cells * len(distinct)
        if n_cells >= 2 * table.n_rows:
            return False
    return len(np.unique(cells)) == table.n_rows
