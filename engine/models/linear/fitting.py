"""Linear models by least squares."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.parser import parse_formula
from engine.formula.terms import expand_terms
from engine.formula.tree import Name
from engine.models.design.centring import round_centres, systematic_sample
from engine.models.design.design import Design, TermFit, offset_values, pose, term_sample
from engine.models.families import GAUSSIAN, normal_log_likelihood
from engine.models.fitted import Estimates, Likelihood, Mean, Refit, constrain
from engine.models.glm.response import level_remedies
from engine.models.glm.spec import GeneralizedModel
from engine.models.linear.spec import LinearModel
from engine.models.links import IDENTITY
from engine.models.sample import Sample
from engine.models.spec import TermModel
from engine.models.units import in_working_units
from engine.numerics.blocks import fill_blocks
from engine.numerics.extra_precision import exact_times, two_product, two_sum
from engine.problems import Refusal, Remedy
from engine.table.logical import is_logical
from engine.table.table import Column, Table
from engine.wording import quoted

REFINEMENTS = 2


def fit_linear(table: Table, model: TermModel, keep: Mask | None = None) -> TermFit:
    return least_squares(model, numeric_sample(table, model, keep))


def numeric_sample(table: Table, model: TermModel, keep: Mask | None) -> Sample:
    response = parse_formula(model.formula)[0]
    if (
        isinstance(response, Name)
        and table[response.name].kind == "category"
        and not is_logical(table[response.name])
    ):
        raise _text_response(model, table[response.name])
    return term_sample(table, model, keep, response, [model.weights])


def least_squares(model: TermModel, sample: Sample) -> TermFit:
    sample, units = in_working_units(sample, GAUSSIAN, IDENTITY)
    y, offset, weights = units.of_response(sample.y), offset_values(model, sample, units), sample.weights
    target = y if offset is None else y - offset
    intercept = expand_terms(parse_formula(model.formula)[1]).intercept
    level = float(round_centres(systematic_sample(target))[0]) if intercept else 0.0
    centred_target = target - level
    design = pose(model, sample, offset, units, centred_target)

    solve = _solve_exactly if design.conditioned.basis.matrix.small else _solve_in_blocks
    values, centred, residuals = solve(design, target, level)
    df = sample.n - design.conditioned.basis.rank
    rss = _sum_of_squares(residuals, weights) if df else 0.0
    dispersion = rss / df if df else np.nan
    by_likelihood = isinstance(model, LinearModel) and model.method == "ml"
    scale, t_df = (rss / sample.n, np.inf) if by_likelihood and df else (dispersion, df)
    estimates = design.estimates(values, design.conditioned.root, scale, t_df)
    if intercept:
        centred_target -= np.average(centred_target, weights=weights)
    total = _sum_of_squares(centred_target, weights)
    surface = design.surface(centred, design.conditioned.root)
    return TermFit(
        model=model,
        sample=sample,
        estimates=estimates,
        likelihood=Likelihood(
            normal_log_likelihood(rss, sample.n, weights) + units.log_density(sample.n),
            estimates.rank + 1,
            rss,
            partial(_hold, estimates, rss, by_likelihood),
            null_deviance=lambda: total,
        ),
        mean=Mean(
            surface, IDENTITY, GAUSSIAN, units.to_response(y - residuals), dispersion, True, units=units
        ),
        notices=design.notices(rss),
        design=design,
    )


def _text_response(model: TermModel, column: Column) -> Refusal:
    message = f"The response {quoted(column.name)} holds text, and this model needs numbers."
    if len(column.levels) != 2:
        return Refusal(message, *level_remedies(model, column))
    logistic = replace(GeneralizedModel.like(model), family="binomial", link=None)
    advice = " With two outcomes, the binomial family suits it."
    return Refusal(message + advice, Remedy("Use logistic regression", logistic))


def _sum_of_squares(values: Floats, weights: Floats | None) -> float:
    return float(np.einsum("i,i", values, values if weights is None else values * weights))


def _solve_in_blocks(design: Design, target: Floats, level: float) -> tuple[Floats, Floats, Floats]:
    """The raw and the centred coefficients, and the residuals."""
    basis = design.conditioned.basis
    matrix, centred = basis.matrix, basis.in_matrix(design.conditioned.solution).copy()
    residuals = fill_blocks(
        lambda rows: (target[rows] - level) - matrix.block(rows).times(centred),
        matrix.n_rows,
        matrix.row_size,
    )
    centred[0] += level
    return design.centring.to_raw @ centred, centred, residuals


def _solve_exactly(design: Design, target: Floats, level: float) -> tuple[Floats, Floats, Floats]:
    """The same, refined in double-double arithmetic to the exact solution for the rounded inputs."""
    basis, weights = design.conditioned.basis, design.sample.weights
    columns = basis.matrix.block(slice(0, len(target))).dense
    root = basis.to_matrix @ design.conditioned.root
    high: Floats = basis.to_matrix @ design.conditioned.solution
    high[0] += level
    low: Floats = np.zeros_like(high)
    for _ in range(REFINEMENTS):
        fitted, fitted_rest = exact_times(columns.T, (high, low))
        gap, gap_rest = two_sum(target, -fitted)
        residuals, rest = two_sum(gap, gap_rest - fitted_rest)
        weighted = (residuals, rest)
        if weights is not None:
            product, error = two_product(residuals, weights)
            weighted = (product, error + rest * weights)
        step = root @ (exact_times(columns, weighted)[0] @ root)
        high, low = two_sum(high, low + step)
    return exact_times(design.centring.to_raw, (high, low))[0], high, residuals - step @ columns


def _hold(
    estimates: Estimates, rss: float, by_likelihood: bool, held: Mapping[int, float], _: Floats
) -> Refit:
    point = constrain(estimates, held, free=False)[0]
    rise = float(point @ point)
    if by_likelihood and rss > 0:  # sigma is profiled too, which makes the statistic n log(RSS ratio)
        rise = rss * np.log1p(rise / rss)
    return Refit(rss + rise, estimates.values + estimates.root @ point)
