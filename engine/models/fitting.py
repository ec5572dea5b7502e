"""Fit a model of any kind."""

from engine.arrays import Mask
from engine.models.fitted import Fit
from engine.models.generalized.fitting import fit_generalized
from engine.models.linear import fit_linear
from engine.models.specs import (
    COVARIANCES,
    INTERVALS,
    METHODS,
    CurveModel,
    GeneralizedModel,
    LinearModel,
    Model,
)
from engine.problems import Refusal
from engine.table.table import Table
from engine.wording import listing, quoted


def fit_model(table: Table, model: Model, keep: Mask | None = None) -> Fit:
    """Fit the rows that `keep` marks, or all of them."""
    check_options(model)
    if isinstance(model, GeneralizedModel):
        return fit_generalized(table, model, keep)
    if isinstance(model, LinearModel):
        return fit_linear(table, model, keep)
    assert isinstance(model, CurveModel)
    from engine.models.curves.fitting import fit_curve  # only curves need its solvers

    return fit_curve(table, model, keep)


def check_options(model: Model) -> None:
    if not 0 < model.level < 1:
        raise Refusal(f"The level must lie between 0 and 1, such as 0.95, and {model.level:g} does not.")
    for option, allowed in (("intervals", INTERVALS), ("covariance", COVARIANCES), ("method", METHODS)):
        value = getattr(model, option, None)
        if value is not None and value not in allowed:
            raise Refusal(f"The choices for {option} are {listing(allowed)}, not {quoted(value)}.")
