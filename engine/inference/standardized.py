"""Standardized coefficients: those of the same model, had each numeric predictor been a z-score."""

from math import comb, prod

import numpy as np

from engine.arrays import Floats
from engine.formula.tree import Node
from engine.models.design.layout import Cell
from engine.models.design.splines import base_values
from engine.models.design.variables import Monomial
from engine.models.fitted import Fit, design_of
from engine.models.links import IDENTITY
from engine.numerics.scaling import row_norms


def scales_response(fit: Fit) -> bool:
    """Under another link the coefficients do not have the response's unit."""
    return fit.mean is not None and fit.mean.link is IDENTITY


def _response_sd(fit: Fit, weights: Floats) -> float:
    """With censored rows it is the one that the fit implies, since limits vary less than values do."""
    if not (fit.sample.n_censored and fit.outcome and fit.mean):
        return _mean_and_sd(fit.sample.y, weights)[1]
    return float(
        np.hypot(_mean_and_sd(fit.mean.fitted, weights)[1], fit.outcome.sigma / np.sqrt(weights.mean()))
    )


@np.errstate(all="ignore")
def standardized(fit: Fit) -> Floats:
    """NaN for the intercept, a spline and any parameter that is no coefficient. Levels are not scaled."""
    layout, weights = design_of(fit).layout, fit.sample.row_weights
    regressors, values = layout.regressors, np.full(len(fit.estimates.names), np.nan)
    nodes = {node for each in regressors for node, _ in each.monomial}
    moments = {node: _mean_and_sd(base_values(node, fit.sample.table), weights) for node in nodes}
    unit = _response_sd(fit, weights) if scales_response(fit) else 1.0
    estimates = fit.estimates.finite_values
    references = {(factor.source, factor.reference) for factor in layout.factors}
    columns: dict[Monomial, dict[Cell, int]] = {}
    for index, each in enumerate(regressors):
        if each.term and index not in design_of(fit).aliased:
            columns.setdefault(each.monomial, {})[each.cell] = index
    for low, multiples in _multiples(list(columns)).items():
        # A nested slope has a column for the reference level too, whose centring moves every other level.
        if any(
            cell & references and cell not in columns[low] for high in multiples for cell in columns[high]
        ):
            continue
        own, powers = columns[low], dict(low)
        centred = {cell: estimates[index] for cell, index in own.items()}
        for high in multiples:  # centring expands each by the binomial theorem
            share = prod(
                comb(power, powers.get(node, 0)) * moments[node][0] ** (power - powers.get(node, 0))
                for node, power in high
            )
            for cell in columns[high].keys() & own.keys():
                centred[cell] += share * estimates[columns[high][cell]]
        scale = prod(moments[node][1] ** power for node, power in low) / unit
        values[list(own.values())] = np.array(list(centred.values())) * scale
    values[[index for index, each in enumerate(regressors) if each.splines]] = np.nan
    return values


def _multiples(monomials: list[Monomial]) -> dict[Monomial, list[Monomial]]:
    """For each, the others that have its powers and more."""
    holding: dict[Node, list[Monomial]] = {}
    for monomial in monomials:
        for node, _ in monomial:
            holding.setdefault(node, []).append(monomial)
    return {
        low: [
            high
            for high in (holding[next(iter(low))[0]] if low else monomials)
            if high != low and all(dict(high).get(node, 0) >= power for node, power in low)
        ]
        for low in monomials
    }


def _mean_and_sd(values: Floats, weights: Floats) -> tuple[np.float64, np.float64]:
    shares = weights / weights.sum()
    mean, n = np.float64(shares @ values), np.float64(len(values))
    return mean, row_norms(((values - mean) * np.sqrt(shares))[None])[0] * np.sqrt(n / (n - 1))
