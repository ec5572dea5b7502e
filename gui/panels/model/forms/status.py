"""The rows of a form that name a status column, and its value for the event."""

from dataclasses import replace
from typing import Any

import numpy as np

from engine.models.glm.spec import GeneralizedModel
from engine.table.categories import as_category
from engine.table.roles import MOST_EXAMINED, sampled_values
from engine.table.status import examined, likely_event, timed_statuses, usual_event
from engine.table.table import Column, Table
from gui.controls import ChoiceBox
from gui.panels.model.form import ModelForm
from gui.panels.model.terms.edits import without_predictor

MOST_VALUES = 12  # of a column that is offered as a status


class StatusRows:
    def __init__(self, form: ModelForm[Any]) -> None:
        self._form = form
        self.status, self.event = ChoiceBox(), ChoiceBox()
        form.rows.add("Status", self.status, "Says whether each time ended in the event, or was censored.")
        form.rows.add("Event is", self.event, "The status of an event. All other times are censored.")
        self.status.chosen.connect(self._choose_status)
        self.event.chosen.connect(lambda label: form.controller.change_model("Choose the event", event=label))

    def show(self, table: Table, status: str | None, event: str | None, applies: bool) -> None:
        chosen = applies and status is not None and status in table
        self._form.rows.setRowVisible(self.status, applies)
        self._form.rows.setRowVisible(self.event, chosen)
        if applies:
            offered = [(each.name, each.name) for each in table.columns if _may_be_status(each)]
            self.status.show_options([(None, "None"), *offered], status)
        if chosen and status:
            few = examined(table[status])
            labels = as_category(few).levels if _may_be_status(few) else ()
            value = event or (usual_event(few) if labels else None)
            unknown = [(None, "Choose")] * (value is None)
            self.event.show_options([*unknown, *((each, each) for each in labels)], value)

    def _choose_status(self, name: str | None) -> None:
        event = likely_event(examined(self._form.table[name])) if name else None
        formula = without_predictor(self._form.model.formula, name)
        self._form.controller.change_model("Choose the status", formula=formula, status=name, event=event)


def has_statuses(table: Table) -> bool:
    return any(map(_may_be_status, table.columns[:MOST_EXAMINED]))


def _may_be_status(column: Column) -> bool:
    return column.kind != "date" and len(np.unique(sampled_values(column))) <= MOST_VALUES


def with_noticed_status(model: GeneralizedModel, table: Table, time: str) -> GeneralizedModel:
    """With the status column that goes with this time, if the family takes one."""
    if "status" not in model.family_choice.fields or not (pairs := timed_statuses(table, time)):
        return model
    status, event = pairs[0].status, pairs[0].event
    return replace(model, formula=without_predictor(model.formula, status), status=status, event=event)
