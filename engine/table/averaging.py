"""Replace the rows that are replicates by one row of their means."""

import numpy as np

from engine.arrays import Integers
from engine.formula.parser import parse_expression
from engine.problems import Refusal
from engine.table.expressions import evaluate, numbers_of
from engine.table.steps import Average
from engine.table.summaries import group_codes, summarize
from engine.table.table import Column, Table
from engine.wording import quoted


def averaged_rows(table: Table, step: Average, excluded: Integers) -> Integers:
    """The row that each row becomes a part of, in order of first appearance; -1 if it is left out."""
    counted = np.ones(table.n_rows, bool)
    if step.condition:
        counted = np.abs(evaluate(parse_expression(step.condition), table)) > 0
    counted[excluded] = False
    codes, _ = group_codes([table[name] for name in step.by], table.n_rows)
    _, firsts, groups = np.unique(codes[counted], return_index=True, return_inverse=True)
    rows = np.full(table.n_rows, -1, np.intp)
    rows[counted] = np.argsort(np.argsort(firsts))[groups]
    return rows


def averaged(table: Table, step: Average, excluded: Integers) -> Table:
    """Other numbers are averaged too. Labels and dates stay if the replicates agree on them."""
    if not step.by or step.column in step.by:
        raise Refusal(
            f"Choose the columns, other than {quoted(step.column)}, that replicates have in common."
        )
    rows = averaged_rows(table, step, excluded)
    table, groups = table.take(np.flatnonzero(rows >= 0)), rows[rows >= 0]
    firsts, values = np.unique(groups, return_index=True)[1], numbers_of(table[step.column])
    if not len(firsts):
        raise Refusal("There are no rows to average.")
    columns = []
    for column in table.columns:
        if np.array_equal(column.values, column.values[firsts][groups], equal_nan=True):
            columns.append(column.take(firsts))
        elif column.kind == "number" or column.name == step.column:
            means = summarize("mean", numbers_of(column), groups, len(firsts))
            columns.append(Column.of_numbers(column.name, means))
    for summary, suffix in (("sd", "sd"), ("count", "n")):
        name = table.unused_name(f"{step.column}_{suffix}")
        columns.append(Column.of_numbers(name, summarize(summary, values, groups, len(firsts))))
    return Table.of(columns)
