"""Fit a model of any kind."""

from dataclasses import replace

import numpy as np

from engine.arrays import Mask
from engine.blocks import sparing_blas
from engine.models.design.problem import TermFit
from engine.models.fitted import Fit
from engine.models.generalized.fitting import fit_generalized
from engine.models.linear import fit_linear
from engine.models.specs import (
    COVARIANCES,
    ERRORS,
    INTERVALS,
    METHODS,
    CurveModel,
    DistributionModel,
    GeneralizedModel,
    LikelihoodModel,
    LinearModel,
    Model,
)
from engine.problems import Refusal, Remedy
from engine.table.table import Table
from engine.wording import listing, quoted


def fit_model(table: Table, model: Model, keep: Mask | None = None) -> Fit:
    """Fit the rows that `keep` marks, or all of them."""
    check_options(model)
    # Each kind's solvers are imported when they are first needed, to keep the start quick.
    if isinstance(model, DistributionModel):
        from engine.models.likelihood.column import fit_distribution

        return fit_distribution(table, model, keep)
    if isinstance(model, LikelihoodModel):
        from engine.models.likelihood.typed_fitting import fit_typed

        return fit_typed(table, model, keep)
    with sparing_blas(table.n_rows):
        fit = _fit_mean(table, model, keep)
    return fit if getattr(model, "errors", "normal") == "normal" else _with_errors(fit)


@np.errstate(all="ignore")
def _with_errors(fit: Fit) -> Fit:
    from engine.models.likelihood.errors import check_scatter, linear_with_errors

    check_scatter(fit)
    if isinstance(fit, TermFit):
        return linear_with_errors(fit)
    from engine.models.curves.fitting import CurveFit
    from engine.models.likelihood.curve_errors import curve_with_errors

    assert isinstance(fit, CurveFit)
    return curve_with_errors(fit)


def _fit_mean(table: Table, model: Model, keep: Mask | None) -> Fit:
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
    choices = {"intervals": INTERVALS, "covariance": COVARIANCES, "method": METHODS, "errors": ERRORS}
    for option, allowed in choices.items():
        value = getattr(model, option, None)
        if value is not None and value not in allowed:
            raise Refusal(f"The choices for {option} are {listing(allowed)}, not {quoted(value)}.")
    if not model.can_be_robust:
        _check_likelihood_options(model)


def _check_likelihood_options(model: Model) -> None:
    if model.covariance != "model":
        message = "Robust standard errors are only for least squares and GLMs."
        raise Refusal(message, Remedy("Use the model's own", replace(model, covariance="model")))
    if isinstance(model, DistributionModel | LikelihoodModel) and model.weights:
        message = "This kind of model takes no precision weights."
        raise Refusal(message, Remedy("Do not weight", replace(model, weights=None)))
    if isinstance(model, CurveModel) and model.weighting != "relative":
        message = "Known SDs, and weights from the fitted values, need normal errors."
        raise Refusal(message, Remedy("Use normal errors", replace(model, errors="normal")))
