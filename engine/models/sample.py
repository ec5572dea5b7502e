"""Which rows a model uses, and their responses and weights."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.arrays import Floats, Integers, Mask, Sides
from engine.formula.spelling import display
from engine.formula.tree import Name, Node
from engine.models.censoring import values_and_sides, with_limits_as_values
from engine.models.frequencies import check_role, frequency_offers, observations, repeated_rows
from engine.models.response import Response
from engine.models.spec import X_POWERS, Model
from engine.models.status import status_offers
from engine.problems import Notice, Refusal, Remedy
from engine.table.expressions import columns_in, evaluate, numbers_of
from engine.table.table import Table
from engine.wording import count, listing, quoted, row_listing


@dataclass(frozen=True, eq=False)
class Sample:
    table: Table  # the model's columns, with a row for each observation
    rows: Integers  # their positions in the whole table, each repeated as often as its frequency says
    y: Floats  # the response's values; the limit, where it is censored
    response: Response
    weights: Floats | None  # precision weights; for proportions they include the trials
    n_dropped: int  # for missing or undefined values
    notices: tuple[Notice, ...] = ()
    # Of columns that the fit does not use: for each row, the one value that its group has.
    constants: Mapping[str, Floats] = field(default_factory=dict)
    weighted_by: str | None = None  # the predictor, under weights of 1/x or 1/x²
    sides: Sides | None = None  # None if no response is censored

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def row_weights(self) -> Floats:
        """Ones, where there are no weights."""
        return np.ones(self.n) if self.weights is None else self.weights

    @property
    def n_censored(self) -> int:
        return 0 if self.sides is None else int(np.count_nonzero(self.sides))

    @property
    def bounds(self) -> tuple[Floats, Floats]:
        """Of each response: equal where it is known, and infinite on a side that is open."""
        if self.sides is None:
            return self.y, self.y
        return np.where(self.sides < 0, -np.inf, self.y), np.where(self.sides > 0, np.inf, self.y)

    def censored_at(self, sides: Sides | None) -> "Sample":
        return replace(self, sides=sides if sides is not None and sides.any() else None)

    def check_observed(self) -> None:
        if self.n_censored == self.n:
            raise Refusal(
                f"Every value of {quoted(self.response.name)} is censored. Limits alone cannot tell where "
                "the values lie or how they scatter, so a fit needs some that were measured."
            )

    @cached_property
    def firsts(self) -> Integers | slice:
        """The place of each table row's first observation. It indexes anything given by observation."""
        repeats = self.rows[1:] == self.rows[:-1]
        if (measured := self.response.measured(self.table)) is not None:
            repeats &= measured[1:] == measured[:-1]
        return np.flatnonzero(np.append(True, ~repeats)) if repeats.any() else slice(None)

    @property
    def table_rows(self) -> Integers:
        """The positions of the rows used: each once, or once for each column that is measured in it."""
        return self.rows[self.firsts]

    @cached_property
    def distinct_rows(self) -> Integers:
        return self.table_rows if self.response.measured(self.table) is None else np.unique(self.rows)

    def take(self, places: Integers) -> "Sample":
        """Some of the rows, by their places in this sample."""
        weights = None if self.weights is None else self.weights[places]
        table, rows, y = self.table.take(places), self.rows[places], self.y[places]
        constants = {name: values[places] for name, values in self.constants.items()}
        taken = replace(self, table=table, rows=rows, y=y, weights=weights, constants=constants)
        return taken if self.sides is None else taken.censored_at(self.sides[places])


def draw_sample(
    table: Table,
    model: Model,
    keep: Mask | None,
    response: Node,
    columns: Iterable[str],
    transforms: Sequence[Node] = (),
    weights: Sequence[str] = (),
    groupings: Sequence[str] = (),
) -> Sample:
    """The kept rows that are complete in `columns` and `groupings`, and where response and transforms exist.

    The product of the `weights` columns is the weight. A row of weight or frequency zero is no observation.
    """
    if not table.n_rows:
        raise Refusal("The table has no rows yet. Type or paste values in it.")
    columns = list(columns)
    names = [*columns_in(response, table), *columns, *groupings, *weights]
    check_role(model, names)
    counted = [model.frequencies] if model.frequencies else []
    whole, table = table, table.select([*names, *counted, *filter(None, [model.cluster])])
    as_typed = table
    if model.fits_censored:
        table = with_limits_as_values(table, response, [*columns, *groupings, *weights, *counted])
    used = np.ones(table.n_rows, bool) if keep is None else keep.copy()
    n_kept = np.count_nonzero(used)
    notices = _drop_gaps(table, used)
    notices += _drop_censored(table, used, response, [*columns, *weights, *counted, model.cluster])
    n_weightless = _drop_weightless(table, used, [*weights, *counted], notices)
    for node in (response, *transforms):
        if not isinstance(node, Name):
            _drop_undefined(node, table, used, notices, node is response)
    rows = np.flatnonzero(used)
    if not len(rows):
        reasons = " ".join(notice.message for notice in notices) or "All rows are excluded or filtered out."
        raise Refusal(f"No rows are left to fit. {reasons}")
    n_dropped = int(n_kept) - len(rows) - n_weightless
    notices += frequency_offers(whole, model, names) + status_offers(whole, model, response, rows)
    if model.frequencies:
        rows = repeated_rows(model, rows, table[model.frequencies].values[rows])
    table = observations(as_typed, model, rows)
    weight = np.prod([table[name].values for name in weights], axis=0) if weights else None
    y, sides = values_and_sides(response, table)
    sample = Sample(table, rows, y, Response(response), weight, n_dropped, tuple(notices), sides=sides)
    return _weighted_by_x(sample, model, columns) if model.x_weighting else sample


@np.errstate(divide="ignore", over="ignore")
def x_weights(model: Model, x: Floats) -> Floats:
    return np.abs(x) ** -float(X_POWERS[model.x_weighting or ""])


def _weighted_by_x(sample: Sample, model: Model, columns: Iterable[str]) -> Sample:
    table, weighting = sample.table, model.x_weighting
    unweighted = Remedy("Do not weight", replace(model, **dict[str, Any](weighting="relative")))
    numeric = {name for name in columns if table[name].kind == "number"} - set(model.group_columns)
    if len(numeric) != 1:
        message = (
            f"Weights of {weighting} need one numeric predictor, and this model has {len(numeric) or 'none'}."
        )
        raise Refusal(message, unweighted)
    x = table[numeric.pop()]
    weights = x_weights(model, x.values)
    if (faulty := (x.values <= 0) | np.isinf(weights) | (weights == 0)).any():
        problem = f"Weights of {weighting} need {quoted(x.name)} to be above zero, and not extreme"
        raise refuse_rows(problem, sample.rows[faulty], unweighted)
    given = 1.0 if sample.weights is None else sample.weights
    return replace(sample, weights=given * weights, weighted_by=x.name)


def refuse_rows(problem: str, rows: Integers, *remedies: Remedy, excludable: bool = True) -> Refusal:
    """A refusal that names the rows at fault, and offers to show or exclude them.

    Rows are not `excludable` for the value of their response, since leaving them out would bias the fit.
    """
    rows = np.unique(rows)
    exclusion = [Remedy(f"Exclude {count(len(rows), 'row')}", exclude_rows=rows)] if excludable else []
    return Refusal(f"{problem} ({row_listing(rows)}).", *remedies, Remedy("Show", show_rows=rows), *exclusion)


def _are_few(faulty: Mask, used: Mask) -> bool:
    """Where more than a quarter of the rows fail, the fault is the model's."""
    return bool(4 * np.count_nonzero(faulty) <= np.count_nonzero(used))


def _leave_out(code: str, reason: str, faulty: Mask, used: Mask) -> Notice:
    rows = np.flatnonzero(faulty)
    used[rows] = False
    message = f"Left out {count(len(rows), 'row')} {reason}: {row_listing(rows)}."
    return Notice(code, message, (Remedy("Show", show_rows=rows),), serious=False)


def _drop_gaps(table: Table, used: Mask) -> list[Notice]:
    gappy = [column for column in table.columns if column.n_empty and (column.empty & used).any()]
    if not gappy:
        return []
    gaps = np.logical_or.reduce([column.empty for column in gappy]) & used
    names = listing([quoted(column.name) for column in gappy])
    return [_leave_out("rows-dropped", f"with missing values in {names}", gaps, used)]


def _drop_censored(table: Table, used: Mask, response: Node, others: Sequence[str | None]) -> list[Notice]:
    """A condition such as `y > 1` may be known for a censored cell, and then its row stays."""
    notices = []
    for column in (column for column in table.columns if column.censored):
        if column.name in others:
            faulty = column.missing & used
            effect = (
                "Only a response can be censored. Leaving these rows out costs precision, "
                "and the fit says nothing about values beyond the limit."
            )
        else:
            faulty = column.missing & used & np.isnan(evaluate(response, table))
            effect = (
                "They are the lowest or highest values, so leaving them out biases the fit: "
                "effects look weaker, and the scatter smaller, than they are."
            )
        if faulty.any():
            notice = _leave_out("censored-dropped", f"where {quoted(column.name)} is censored", faulty, used)
            notices.append(replace(notice, message=f"{notice.message} {effect}", serious=True))
    return notices


def _drop_weightless(table: Table, used: Mask, weights: Sequence[str], notices: list[Notice]) -> int:
    n_before = np.count_nonzero(used)
    for name in weights:
        values = numbers_of(table[name])
        if (negative := used & (values < 0)).any():
            raise refuse_rows(
                f"The column {quoted(name)} cannot be negative here",
                np.flatnonzero(negative),
                excludable=_are_few(negative, used),
            )
        if (zero := used & (values == 0)).any():
            notices.append(_leave_out("zero-weight", f"where {quoted(name)} is zero", zero, used))
    return int(n_before - np.count_nonzero(used))


def _drop_undefined(node: Node, table: Table, used: Mask, notices: list[Notice], is_response: bool) -> None:
    values = evaluate(node, table)
    # As in R: an undefined value is a gap, but an infinite one, such as log(0), is the user's to settle.
    if (infinite := used & np.isinf(values)).any():
        excludable = not is_response and _are_few(infinite, used)
        raise refuse_rows(f"{display(node)} is infinite", np.flatnonzero(infinite), excludable=excludable)
    if (undefined := used & np.isnan(values)).any():
        notice = _leave_out("rows-dropped", f"where {display(node)} is undefined", undefined, used)
        notices.append(replace(notice, serious=True))
