"""Replace the rows that are replicates by one row of their means."""

from dataclasses import replace

import numpy as np

from engine.arrays import Integers
from engine.formula.parser import parse_expression
from engine.formula.tree import Name
from engine.problems import Refusal
from engine.table.expressions import column_of, evaluate
from engine.table.steps import Average
from engine.table.summaries import group_codes, summary_column
from engine.table.table import Column, Table
from engine.wording import quoted, row_listing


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
    _check_censoring(table[step.column], rows)
    table, groups = table.take(np.flatnonzero(rows >= 0)), rows[rows >= 0]
    firsts, values = np.unique(groups, return_index=True)[1], column_of(Name(step.column), table)
    if not len(firsts):
        raise Refusal("There are no rows to average.")
    columns = []
    for column in table.columns:
        if all(np.array_equal(ends, ends[firsts][groups], equal_nan=True) for ends in column.bounds()):
            columns.append(column.take(firsts))
        elif column.kind == "number" or column.name == step.column:
            means = summary_column("mean", column_of(Name(column.name), table), groups, len(firsts))
            columns.append(replace(means, name=column.name))
    for summary, suffix in (("sd", "sd"), ("count", "n")):
        name = table.unused_name(f"{step.column}_{suffix}")
        columns.append(replace(summary_column(summary, values, groups, len(firsts)), name=name))
    return Table.of(columns)


def _check_censoring(column: Column, groups: Integers) -> None:
    """Replicates that all lie beyond a limit have a mean beyond it. With <0.5 and 0.7, any mean is biased."""
    if not (cells := column.censored):
        return
    sides = groups[~column.missing], groups[cells.rows[cells.above]], groups[cells.rows[~cells.above]]
    found, n_sides = np.unique(np.concatenate([np.unique(each) for each in sides]), return_counts=True)
    if len(mixed := cells.rows[np.isin(groups[cells.rows], found[(n_sides > 1) & (found >= 0)])]):
        raise Refusal(
            f"{quoted(column.name)} is censored in {row_listing(mixed)} and not in the other replicates, so "
            "their mean is not known. Fit the replicates themselves, which uses the censored cells."
        )
