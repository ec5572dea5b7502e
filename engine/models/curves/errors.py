"""Curves whose errors are not normal."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.models.curves.fitting import CurveFit, CurveSurface, fit_curve, root_and_remarks
from engine.models.curves.identifiability import identify
from engine.models.errors.estimation import Coordinates
from engine.models.errors.fitting import (
    check_residuals,
    error_notices,
    fit_errors,
    likelihood_of,
    mean_with_errors,
    root_weights,
)
from engine.models.errors.likelihood import Location
from engine.models.fitted import Estimates
from engine.numerics.least_squares import on_bounds, result_at
from engine.numerics.selection import median
from engine.numerics.subsample import stratified_rows
from engine.problems import Notice, Refusal
from engine.wording import number

_START_ROWS = 20_000


@np.errstate(all="ignore")
def curve_with_errors(fit: CurveFit) -> CurveFit:
    check_residuals(fit)
    problem = fit.problem
    starts = [
        (coordinates, first)
        for first in _first_fits(fit)
        if (coordinates := _coordinates_at(fit, first.estimates.values))
    ]
    if fit.sample.n > _START_ROWS:  # too many rows to maximize from each
        starts = [min(starts, key=lambda pair: median(np.abs(pair[0].residuals)))]
    error_fit, first = max(
        ((fit_errors(fit, coordinates), first) for coordinates, first in starts),
        key=lambda pair: pair[0].iterate.log_likelihood,
    )
    values = error_fit.coordinates.values(error_fit.iterate.point)
    slack = 1e-9 * np.sqrt(error_fit.variance) * np.linalg.norm(error_fit.coordinates.root, axis=1)
    for bound in (problem.lower, problem.upper):
        values = np.where(np.abs(values - bound) <= slack, bound, values)
    point = problem.linearize(values)
    known = identify(problem, point)
    root, remarks = root_and_remarks(problem, values, known)
    surface = CurveSurface(fit.layout, values, known.root)
    # The least-squares fit's verdicts on itself do not carry over, unless this one is as undetermined.
    own = {"at-bound"} | (set() if not known.complete else {"not-converged", "not-identifiable"})
    kept = [each for each in first.notices if each.code not in own and each not in first.sample.notices]
    bounds = [
        Notice("at-bound", f"{fit.layout.names[i]} stopped at its bound, {number(values[i])}: it has no SE.")
        for i in np.flatnonzero(on_bounds(problem, values))
    ]
    return replace(
        fit,
        estimates=Estimates(fit.layout.names, values, root, error_fit.variance, np.inf, remarks),
        likelihood=replace(
            likelihood_of(fit, error_fit, root.shape[1]), limits=fit.likelihood.limits, multimodal=True
        ),
        mean=mean_with_errors(fit, error_fit, surface, surface.predictor(fit.sample.table)),
        notices=(*fit.sample.notices, *kept, *bounds, *error_notices(fit, error_fit)),
        solution=replace(
            result_at(point, error_fit.iterate.converged, fit.solution.steps), method=fit.solution.method
        ),
        identifiability=known,
        start=first.start,
    )


def _first_fits(fit: CurveFit) -> list[CurveFit]:
    """Outliers can drag least squares to another local minimum, so fits without them are starts too."""
    y, fits = fit.sample.y, [fit]
    sizes = np.abs((y - fit.mean.fitted) * root_weights(fit))
    low, high = np.quantile(y, [0.2, 0.8])
    # A row that has dragged the curve all the way to itself shows only in the response.
    for far in (sizes > 4 * median(sizes), (y < 3 * low - 2 * high) | (y > 3 * high - 2 * low)):
        if far.any():
            keep = np.zeros(len(y), bool)
            keep[stratified_rows(len(y), _START_ROWS)] = True
            with suppress(Refusal):
                fits.append(fit_curve(fit.sample.table, fit.model, keep & ~far))
    return [each for each in fits if each.layout.names == fit.layout.names]


def _coordinates_at(fit: CurveFit, origin: Floats) -> Coordinates | None:
    problem, sample, weights = fit.problem, fit.sample, root_weights(fit)
    point = problem.linearize(origin)
    if not np.isfinite(point.deviance):
        return None
    root = identify(problem, point).root

    def at(place: Floats) -> tuple[Floats, Floats]:
        mean, jacobian = fit.mean_and_jacobian(origin + root @ place, sample.table)
        return (sample.y - mean) * weights, (root.T @ jacobian.T) * weights

    return Coordinates(Location(at), origin, root, problem.lower, problem.upper)
