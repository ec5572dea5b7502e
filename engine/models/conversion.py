"""Turn a model into one of another kind, keeping its columns and as many options as make sense."""

from dataclasses import replace
from typing import TypeVar

from engine.models.registry import kind_for, kind_of
from engine.models.spec import Model
from engine.models.variables import Variables, default_variables
from engine.problems import Refusal
from engine.table.table import Table

M = TypeVar("M", bound=Model)


def convert(spec: type[M], model: Model, table: Table) -> M:
    source = replace(model, weights=model.precision_weights)
    converted = kind_for(spec).convert(source, variables_of(model, table), table)
    return converted if converted.can_cluster else replace(converted, cluster=None)


def variables_of(model: Model, table: Table) -> Variables:
    """Those of a new table's first model, if this model cannot be read."""
    try:
        return kind_of(model).variables(model, table)
    except Refusal:
        return default_variables(table)
