"""Fit a model of any kind."""

from dataclasses import replace
from typing import Any

from engine.arrays import Mask
from engine.formula.rewriting import name_tokens
from engine.models.fitted import Fit
from engine.models.registry import kind_of
from engine.models.sample import x_weights
from engine.models.spec import Model
from engine.numerics.blocks import sparing_blas
from engine.table.table import Column, Table


def fit_model(table: Table, model: Model, keep: Mask | None = None) -> Fit:
    """Fit the rows that `keep` marks, or all of them."""
    model.check()
    with sparing_blas(table.n_rows):
        return kind_of(model).fit(table, model, keep)


def fit_smaller(table: Table, fit: Fit, model: Model, keep: Mask | None = None) -> Fit:
    """Fit a model to set against this fit, with the same weights even if it lacks their x."""
    x = fit.sample.weighted_by
    if x is None or not model.x_weighting or x in (token.text for token in name_tokens(model.formula)):
        return fit_model(table, model, keep)
    weights = x_weights(model, table[x].values) * (table[model.weights].values if model.weights else 1.0)
    column = Column(table.unused_name(model.x_weighting), "number", weights)
    changes: dict[str, Any] = {"weights": column.name, "weighting": "relative"}
    return fit_model(table.with_column(column), replace(model, **changes), keep)
