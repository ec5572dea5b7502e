"""The ways to weight a curve's rows."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.curves.spec import CurveModel
from engine.models.families import GAUSSIAN, Family
from engine.models.fitted import Surface
from engine.models.sample import Sample, refuse_rows
from engine.problems import Refusal, Remedy
from engine.wording import quoted


def _log_ratio(y: Floats, mu: Floats) -> Floats:
    """log(y/mu), but for a term in y alone where y is not positive. NaN where mu is not."""
    return np.log(np.where(y == 0, 1.0, np.abs(y)) / np.where(mu > 0, mu, np.nan))


# Reweighting by the fitted values until nothing changes minimizes these quasi-deviances.
_FOLLOWING_THE_FIT = {
    "1/y": replace(
        GAUSSIAN,
        name="gaussian, 1/y",
        variance=np.abs,
        variance_slope=np.sign,
        unit_deviance=lambda y, mu: 2 * (y * _log_ratio(y, mu) - (y - mu)),
        saturated=None,
        cdf=None,
        draw=lambda random, mu, precision: random.normal(mu, np.sqrt(np.abs(mu) / precision)),
    ),
    "1/y^2": replace(
        GAUSSIAN,
        name="gaussian, 1/y^2",
        variance=np.square,
        variance_slope=lambda mu: 2 * mu,
        unit_deviance=lambda y, mu: 2 * ((y - mu) / mu - _log_ratio(y, mu)),
        saturated=None,
        cdf=None,
        draw=lambda random, mu, precision: random.normal(mu, np.abs(mu) / np.sqrt(precision)),
    ),
}


def variance_family(model: CurveModel) -> Family | None:
    """The family of a model whose weights follow the fitted values; None for any other."""
    return _FOLLOWING_THE_FIT.get(model.weighting)


@np.errstate(all="ignore")
def check_blanks(model: CurveModel, sample: Sample, fitted: Floats, surface: Surface) -> None:
    """Refuse a response of zero that has drawn the curve to itself, and so has won an infinite weight.

    Zeros in a tail, where the curve is small for other reasons, have no leverage and do no harm.
    """
    family, y = variance_family(model), sample.y
    if family is None:
        return
    blanks = np.flatnonzero((y <= 0) & (fitted < 1e-6 * y[y > 0].min(initial=np.inf)))
    if not len(blanks):
        return
    leverage = surface.predictor_variance(sample.table.take(blanks)) / family.variance(fitted[blanks])
    pull = np.sum(leverage if sample.weights is None else leverage * sample.weights[blanks])
    # With 1/y^2 the criterion of a negative response falls without end, so it wins wherever it lies.
    if not pull < 0.5 or (model.weighting == "1/y^2" and (y[blanks] < 0).any()):
        reason = f"A response of zero or less draws the curve to zero, where {model.weighting} is infinite"
        unweighted = Remedy("Do not weight", replace(model, weighting="relative"))
        raise refuse_rows(reason, sample.rows[blanks], unweighted)


def with_known_deviations(sample: Sample, column: str) -> Sample:
    """The sample, weighted by a column of standard deviations."""
    deviations = sample.table[column].values
    if sample.table[column].kind == "category":
        raise Refusal(f"The column {quoted(column)} holds text, where standard deviations are needed.")
    if (faulty := deviations <= 0).any():
        raise refuse_rows(f"A standard deviation in {quoted(column)} is not above zero", sample.rows[faulty])
    return replace(sample, weights=1 / deviations**2)


def describe_weighting(model: CurveModel) -> str:
    column = quoted(model.weights or "")
    if model.weighting == "sd":
        return f"Known standard deviations from {column}: the scatter is not estimated, and intervals use z."
    if model.weighting == "relative":
        return f"Relative weights from {column}: a row's variance is σ²/weight." if model.weights else ""
    grows = "the variance" if model.weighting in ("1/y", "1/x") else "the standard deviation"
    also = f", times those from {column}" if model.weights else ""
    if model.x_weighting:
        return f"Weights {model.weighting}{also}: {grows} is proportional to the predictor."
    return f"Weights {model.weighting} of the fitted values{also}: {grows} is proportional to the curve."
