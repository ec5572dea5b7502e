"""A time to an event as the response, and the status column that says whether the event was seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.parser import parse_formula
from engine.formula.tree import Name, Node, Number, StringLiteral, apply
from engine.models.design.design import predictor_columns, term_sample
from engine.models.glm.spec import GeneralizedModel
from engine.models.response import Response
from engine.models.sample import Sample, refuse_rows
from engine.models.spec import Model
from engine.problems import Refusal, Remedy
from engine.table.categories import as_category
from engine.table.expressions import bounds, columns_in, evaluate
from engine.table.status import usual_event
from engine.table.table import Column, Table
from engine.wording import listing, quoted

MOST_OFFERED = 4


@dataclass(frozen=True)
class TimeToEvent(Response):
    """Each row's time is that of its event, or else the last at which it was known to have had none."""

    status: Node | None  # the condition that holds where the event was seen; None leaves it to the cells

    @property
    def outcome(self) -> str | None:
        """Such as "status = dead"."""
        return None if self.status is None else Response(self.status).event

    def values(self, table: Table) -> Floats:
        return bounds(self.node, table)[0]


def read_status(model: Model, column: Column, event: str | None) -> Node:
    """The condition for an event. Give the whole table's column, since a few rows may not show its coding."""
    levels = as_category(column).levels
    chosen = usual_event(column) if event is None else event if event in levels else None
    if chosen is None:
        offers = (
            Remedy(f"The event is {level}", replace(model, **dict[str, Any](event=level)))
            for level in levels[:MOST_OFFERED]
        )
        problem = (
            "Say which value marks the event (--event)" if event is None else f"{quoted(event)} is no status"
        )
        values = listing([quoted(level) for level in levels]) or "no values"
        raise Refusal(
            f"{problem}: {quoted(column.name)} has {values}. All others count as censored.", *offers
        )
    value = StringLiteral(chosen) if column.kind == "category" else Number(float(chosen))
    return apply("==", Name(column.name), value)


def time_response(sample: Sample) -> TimeToEvent:
    assert isinstance(sample.response, TimeToEvent)
    return sample.response


def events_of(sample: Sample) -> Mask:
    return np.ones(sample.n, bool) if sample.sides is None else sample.sides == 0


def survival_sample(table: Table, model: GeneralizedModel, keep: Mask | None) -> Sample:
    """Of a regression, with its status and strata."""
    response = parse_formula(model.formula)[0]
    times = columns_in(response, table)
    if model.status in (*times, *predictor_columns(model, table)):
        raise Refusal(f"{quoted(model.status or '')} is the status, and cannot also be in the formula.")
    if model.strata and model.strata in (*times, model.status):
        message = f"{quoted(model.strata)} is part of the response, and cannot also give the strata."
        raise Refusal(message, Remedy("Do not stratify", replace(model, strata=None)))
    status = read_status(model, table[model.status], model.event) if model.status else None
    also = [Name(name) for name in (model.status, model.strata) if name]
    timed = TimeToEvent(response, status)
    if isinstance(response, Name) and table[response.name].kind == "date":
        advice = "and a time to an event is a duration. Subtract the first date."
        raise Refusal(f"{quoted(timed.name)} holds dates, {advice}")
    sample = with_status(replace(term_sample(table, model, keep, response, [], also), response=timed), status)
    _check_times(sample, timed)
    return sample


def with_status(sample: Sample, status: Node | None) -> Sample:
    """With the rows that had no event right-censored, besides any whose cells are censored."""
    if status is None:
        return sample
    unseen = (evaluate(status, sample.table) != 1).astype(np.int8)
    return sample.censored_at(
        unseen if sample.sides is None else np.where(sample.sides, sample.sides, unseen)
    )


def _check_times(sample: Sample, timed: TimeToEvent) -> None:
    name = quoted(timed.name)
    if sample.sides is not None and (early := sample.sides < 0).any():
        problem = f"{name} has times that are only known to lie below a limit, which this model cannot use"
        raise refuse_rows(problem, sample.rows[early], excludable=False)
    if (negative := sample.y < 0).any():
        raise refuse_rows(f"{name} is a time to an event, so it cannot be negative", sample.rows[negative])
    if sample.n_censored == sample.n:
        where = f" ({timed.outcome})" if timed.outcome else ""
        raise Refusal(f"No row used has an event{where}: all times are censored, so there is nothing to fit.")
