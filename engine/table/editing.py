"""Make a step on a dataset. Computed columns follow; the imported table is never touched."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Integers
from engine.formula.parser import parse_computed
from engine.formula.rewriting import respelled
from engine.formula.spelling import quote_name
from engine.problems import Refusal
from engine.table.averaging import averaged
from engine.table.computing import computed_column, reads_other_rows
from engine.table.dataset import Dataset
from engine.table.expressions import columns_in
from engine.table.importing.grid import Cells, check_size
from engine.table.importing.labels import category
from engine.table.ordering import in_order, keeping_order
from engine.table.plates.mapping import map_columns
from engine.table.relabelling import relabelled, relabelled_in
from engine.table.replicates import split_names
from engine.table.steps import (
    AddColumn,
    Average,
    LeaveOut,
    MapPlate,
    OrderLevels,
    Relabel,
    RemoveColumn,
    RenameColumn,
    SetCells,
    SetKind,
    Stack,
    Step,
)
from engine.table.table import Column, Table
from engine.table.typed_cells import converted, label_cells, read_cells
from engine.wording import listing, quoted

NO_ROWS = np.empty(0, np.intp)


def apply_step(data: Dataset, step: Step, excluded: Integers = NO_ROWS) -> Dataset:
    """The excluded rows count in no summary that has to be computed."""
    match step:
        case SetCells():
            changed = _recomputed(_set_cells(data, step), {step.column}, data.table.n_rows, excluded)
        case AddColumn():
            changed = _add_column(data, step, excluded)
        case RemoveColumn():
            changed = _remove_column(data, step.column)
        case RenameColumn():
            changed = _rename_column(data, step)
        case SetKind():
            _check_not_computed(data, step.column)
            table = data.table.with_column(converted(data.table[step.column], step.kind, step.unit))
            changed = _recomputed(replace(data, table=table), {step.column}, table.n_rows, excluded)
        case Relabel():
            changed = _relabel(data, step, excluded)
        case OrderLevels():
            changed = replace(data, table=data.table.with_column(_ordered(data.table[step.column], step)))
        case LeaveOut():
            changed = _leave_out(data, step)
        case Average():
            changed = replace(data, table=averaged(data.table, step, left_out(data)), computed=())
        case Stack():
            changed = _stack(data, step)
        case MapPlate():
            changed = _map_plate(data, step)
    return replace(changed, steps=(*data.steps, step))


def has_summaries(data: Dataset) -> bool:
    return any(reads_other_rows(expression) for _, expression in data.computed)


def with_summaries(data: Dataset, excluded: Integers) -> Dataset:
    """With the columns that hold summaries computed again, now that these rows are the excluded ones."""
    stale = {name for name, expression in data.computed if reads_other_rows(expression)}
    return _recomputed(data, set(), data.table.n_rows, excluded, stale) if stale else data


def left_out(data: Dataset) -> Integers:
    """The rows that the next step is to leave out."""
    last = data.steps[-1] if data.steps else None
    return np.array(last.rows, np.intp) if isinstance(last, LeaveOut) else NO_ROWS


def renamed_in(text: str, step: RenameColumn) -> str:
    """A formula or expression with the column's new name."""
    return respelled(text, {step.column: quote_name(step.name)})


def renamed_table(table: Table, step: RenameColumn) -> Table:
    old = table[step.column]
    return Table.of(replace(column, name=step.name) if column is old else column for column in table.columns)


def stacked_slots(table: Table, step: Stack) -> Integers:
    """For each row after stacking, (which column) * n_rows + (which row) it was. Padding is left out."""
    missing = np.concatenate([table[name].empty for name in step.columns])
    return np.flatnonzero(~missing) if len(step.columns) == len(table.columns) else np.arange(len(missing))


def _inputs(expression: str, table: Table) -> set[str]:
    return set(columns_in(parse_computed(expression), table))


def _leave_out(data: Dataset, step: LeaveOut) -> Dataset:
    if any(not 0 <= row < data.table.n_rows for row in step.rows):
        raise Refusal("The rows to leave out are not rows of the table.")
    return with_summaries(data, np.array(step.rows, np.intp))


def _ordered(column: Column, step: OrderLevels) -> Column:
    if column.kind != "category":
        raise Refusal(f"{quoted(column.name)} holds {column.kind}s, and has no levels to order.")
    return in_order(column, step.levels)


def _recomputed(
    data: Dataset, changed: set[str], n_rows_before: int, excluded: Integers, stale: Collection[str] = ()
) -> Dataset:
    table = data.table
    for name, expression in data.computed:
        if name in stale or table.n_rows != n_rows_before or changed & _inputs(expression, table):
            column = keeping_order(computed_column(name, expression, table, excluded), table[name])
            table, changed = table.with_column(column), changed | {name}
    return replace(data, table=table)


def _check_not_computed(data: Dataset, name: str) -> None:
    if expression := dict(data.computed).get(name):
        raise Refusal(f"{quoted(name)} is computed as {expression}. Change that, or the cells it reads.")


def _check_new_name(name: str, taken: tuple[str, ...]) -> None:
    if not name.strip():
        raise Refusal("A column needs a name.")
    if name in taken:
        raise Refusal(f"There is already a column called {quoted(name)}.")


def _longer(column: Column, n_rows: int) -> Column:
    values = column.blank(n_rows).values
    values[: len(column.values)] = column.values
    return replace(column, values=values)


def _set_cells(data: Dataset, step: SetCells) -> Dataset:
    _check_not_computed(data, step.column)
    if not step.rows or min(step.rows) < 0 or len(step.rows) != len(step.texts):
        raise Refusal("The cells to change are not cells of the table.")
    table, n_rows = data.table, max(data.table.n_rows, max(step.rows) + 1)
    check_size(n_rows, len(table.columns))
    old = table[step.column]
    unused = old.n_missing == table.n_rows and old.kind == "number"  # its first values decide its kind
    if unused and old.censored:  # <18 turns out to be a label once 18-65 follows
        typed = {row: old.text(row) for row in old.censored.rows.tolist()}
        typed |= zip(step.rows, step.texts, strict=True)
        step = SetCells(step.column, tuple(typed), tuple(typed.values()))
    cells = read_cells(step.column, Cells.of(step.texts), len(step.rows), None if unused else old.kind)
    if n_rows > table.n_rows:
        table = Table(tuple(_longer(column, n_rows) for column in table.columns), n_rows)
    column = _longer(old if cells.kind == old.kind else cells.take(slice(0)), n_rows)
    if column.kind == "category":
        column.values[list(step.rows)] = np.where(cells.missing, -1, cells.values + len(column.levels))
        column = category(column.name, label_cells(column.values, column.levels + cells.levels), n_rows, ())
        column = keeping_order(column, old)
    else:
        sources = np.arange(n_rows)
        sources[list(step.rows)] = n_rows + np.arange(len(step.rows))
        column = replace(Column.joined(column.name, [column, cells]).take(sources), label=column.label)
    return replace(data, table=table.with_column(column))


def _add_column(data: Dataset, step: AddColumn, excluded: Integers) -> Dataset:
    table, computed = data.table, dict(data.computed)
    if step.column not in computed or not step.expression:
        _check_new_name(step.column, table.names)
    check_size(table.n_rows, len(table.columns) + 1)
    if not step.expression:
        return replace(
            data, table=table.with_column(Column(step.column, "number", np.full(table.n_rows, np.nan)))
        )
    computed[step.column] = step.expression
    later = list(computed)[list(computed).index(step.column) :]
    if circular := sorted(_inputs(step.expression, table).intersection(later)):
        raise Refusal(f"{quoted(step.column)} can only use earlier columns, and not {quoted(circular[0])}.")
    table = table.with_column(computed_column(step.column, step.expression, table, excluded))
    return _recomputed(
        replace(data, table=table, computed=tuple(computed.items())), {step.column}, table.n_rows, excluded
    )


def _remove_column(data: Dataset, name: str) -> Dataset:
    table = data.table
    others = tuple(column for column in table.columns if column is not table[name])
    if not others:
        raise Refusal("The only column cannot be removed.")
    if readers := [
        quoted(other) for other, expression in data.computed if name in _inputs(expression, table)
    ]:
        raise Refusal(f"{quoted(name)} cannot be removed while it is needed to compute {listing(readers)}.")
    computed = tuple(pair for pair in data.computed if pair[0] != name)
    return replace(data, table=Table(others, table.n_rows), computed=computed)


def _rename_column(data: Dataset, step: RenameColumn) -> Dataset:
    _check_new_name(step.name, data.table.names)
    computed = tuple(
        (step.name if name == step.column else name, renamed_in(text, step)) for name, text in data.computed
    )
    return replace(data, table=renamed_table(data.table, step), computed=computed)


def _relabel(data: Dataset, step: Relabel, excluded: Integers) -> Dataset:
    _check_not_computed(data, step.column)
    old = data.table[step.column]
    table = data.table.with_column(keeping_order(relabelled(old, step), old, step.new_label))
    computed = tuple((name, relabelled_in(text, step)) for name, text in data.computed)
    return _recomputed(replace(data, table=table, computed=computed), {step.column}, table.n_rows, excluded)


def _map_plate(data: Dataset, step: MapPlate) -> Dataset:
    table = data.table
    for column in map_columns(table, step):
        _check_new_name(column.name, table.names)
        table = table.with_column(column)
    return replace(data, table=table)


def _origins(step: Stack) -> list[tuple[str, Sequence[str]]]:
    """The categories that stacking makes: the name of each, and its label for each stacked column."""
    split = split_names(step)
    if split is None:
        return [(step.group_name, step.columns)]
    return [(step.group_name, split[0]), (step.replicate_name, split[1])]


def _stack(data: Dataset, step: Stack) -> Dataset:
    table = data.table
    parts = [table[name] for name in step.columns]
    if len(set(step.columns)) < max(len(parts), 2):
        raise Refusal("Choose two or more columns to stack.")
    if len({part.kind for part in parts}) > 1 or parts[0].kind == "category":
        raise Refusal("The columns to stack must all hold numbers, or all hold dates.")
    others = table.select(name for name in table.names if name not in step.columns)
    if step.subject_name and step.subject_name not in others:
        others = others.with_column(Column.of_numbers(step.subject_name, np.arange(1, table.n_rows + 1)))
    origins, taken = _origins(step), others.names
    for name in (*(name for name, _ in origins), step.value_name):
        _check_new_name(name, taken)
        taken += (name,)
    check_size(table.n_rows * len(parts), len(taken))
    slots = stacked_slots(table, step)
    which, rows = np.divmod(slots, max(table.n_rows, 1))
    values = Column.joined(step.value_name, parts).take(slots)
    categories = [Column.of_codes(name, which, labels) for name, labels in origins]
    stacked = Table.of([*others.take(rows).columns, *categories, values])
    # A column that was computed from stacked ones keeps its values, but has nothing left to follow.
    # So does one with a summary, which would now count each row several times.
    gone = set(step.columns)
    computed = tuple(
        (name, text)
        for name, text in data.computed
        if not gone & {name, *_inputs(text, table)} and not reads_other_rows(text)
    )
    return replace(data, table=stacked, computed=computed)
