"""Keep each name in a model meaning what it did, while the table's columns come, go and are renamed."""

from collections.abc import Collection
from dataclasses import fields, replace
from typing import Any

from engine.formula.operations import CONSTANTS
from engine.formula.rewriting import name_tokens, respelled
from engine.formula.spelling import quote_name
from engine.models.curves.records import unused_name
from engine.models.specs import CurveModel, Model, ParameterModel

_EXPRESSION_FIELDS = ("formula", "offset")
_COLUMN_FIELDS = ("weights", "trials", "group")


def with_column_renamed(model: Model, old: str, new: str) -> Model:
    changes: dict[str, Any] = {}
    for field in fields(model):
        value = getattr(model, field.name)
        if value and field.name in _EXPRESSION_FIELDS:
            changes[field.name] = respelled(value, {old: quote_name(new)})
        elif value == old and field.name in _COLUMN_FIELDS:
            changes[field.name] = new
        elif field.name == "references":
            changes[field.name] = tuple((new if column == old else column, level) for column, level in value)
    return replace(model, **changes)


def with_columns_changed(model: Model, before: Collection[str], after: Collection[str]) -> Model:
    """In an equation, a name that is no column is a parameter. So a parameter makes way for a new column
    of its name, and a column that has gone gets the backticks that keep it from being fitted."""
    if not isinstance(model, ParameterModel):
        return model
    tokens = name_tokens(model.formula)
    taken = {*after, *(token.text for token in tokens)}
    bare = {token.text for token in tokens if token.kind == "name"}
    moved = {
        name: unused_name(name, taken) for name in bare.intersection(after).difference(before, CONSTANTS)
    }
    gone = {name: f"`{name}`" for name in bare.intersection(before).difference(after)}
    settings = tuple(replace(each, name=moved.get(each.name, each.name)) for each in model.parameters)
    if isinstance(model, CurveModel):
        model = replace(
            model, derived=tuple((label, respelled(text, moved)) for label, text in model.derived)
        )
    return replace(model, formula=respelled(model.formula, moved | gone), parameters=settings)
