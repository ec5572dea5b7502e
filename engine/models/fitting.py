"""Fit a model of any kind."""

from engine.arrays import Mask
from engine.models.fitted import Fit
from engine.models.registry import kind_of
from engine.models.spec import Model
from engine.numerics.blocks import sparing_blas
from engine.table.table import Table


def fit_model(table: Table, model: Model, keep: Mask | None = None) -> Fit:
    """Fit the rows that `keep` marks, or all of them."""
    model.check()
    with sparing_blas(table.n_rows):
        return kind_of(model).fit(table, model, keep)
