"""Standardized coefficients: those of the same model, had each numeric predictor been a z-score."""

from math import comb, prod

import numpy as np

from engine.arrays import Floats
from engine.inference.statistics import row_weights
from engine.models.design.layout import Regressor
from engine.models.fitted import Fit, Remark, design_of
from engine.models.links import IDENTITY
from engine.numerics.scaling import row_norms
from engine.table.expressions import evaluate


def scales_response(fit: Fit) -> bool:
    """Under another link the coefficients do not have the response's unit."""
    return fit.mean is not None and fit.mean.link is IDENTITY


@np.errstate(all="ignore")
def standardized(fit: Fit) -> Floats:
    """For each parameter; NaN for the intercept and for any that is no coefficient. Levels are not scaled."""
    layout, weights = design_of(fit).layout, row_weights(fit)
    regressors, values = layout.regressors, np.full(len(fit.estimates.names), np.nan)
    nodes = {node for each in regressors for node, _ in each.monomial}
    moments = {node: _mean_and_sd(evaluate(node, fit.sample.table), weights) for node in nodes}
    unit = _mean_and_sd(fit.sample.y, weights)[1] if scales_response(fit) else 1.0
    references = {(factor.source, factor.reference) for factor in layout.factors}
    columns = {(each.monomial, each.cell) for each in regressors}
    estimates = np.where(_unbounded(fit), np.nan, fit.estimates.values)
    for index, low in enumerate(regressors):
        if not low.term:
            continue
        powers = dict(low.monomial)
        above = [(place, high) for place, high in enumerate(regressors) if _divides(low, high)]
        # A nested slope has a column for the reference level too, whose centring moves every other level.
        if any(high.cell & references and (low.monomial, high.cell) not in columns for _, high in above):
            continue
        # Centring expands each higher power by the binomial theorem.
        centred = estimates[index] + sum(
            estimates[place]
            * prod(
                comb(power, powers.get(node, 0)) * moments[node][0] ** (power - powers.get(node, 0))
                for node, power in high.monomial
            )
            for place, high in above
            if high.cell == low.cell and place not in design_of(fit).aliased
        )
        values[index] = centred * prod(moments[node][1] ** power for node, power in low.monomial) / unit
    return values


def _unbounded(fit: Fit) -> list[bool]:
    return [fit.estimates.remarks.get(index) == Remark.INFINITE for index in range(len(fit.estimates.names))]


def _divides(low: Regressor, high: Regressor) -> bool:
    """Whether `high` has the powers of `low`, and more."""
    if not high.monomial or high.monomial == low.monomial:
        return False
    powers = dict(high.monomial)
    return all(powers.get(node, 0) >= power for node, power in low.monomial)


def _mean_and_sd(values: Floats, weights: Floats) -> tuple[np.float64, np.float64]:
    shares = weights / weights.sum()
    mean, n = np.float64(shares @ values), np.float64(len(values))
    return mean, row_norms(((values - mean) * np.sqrt(shares))[None])[0] * np.sqrt(n / (n - 1))
