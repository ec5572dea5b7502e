"""Fit a curve model to a table."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Mask
from engine.models.curves.censored_likelihood import CensoredCurve
from engine.models.curves.identifiability import Identifiability, identify
from engine.models.curves.layout import ParameterLayout
from engine.models.curves.origin import (
    Exponentials,
    can_be_held_at_zero,
    far_exponentials,
    from_first_row,
    with_origin_written,
    with_shifted_column,
)
from engine.models.curves.poles import is_other_branch
from engine.models.curves.problem import WORKING_WIDTH, CurveProblem, joined
from engine.models.curves.recognition import Match, recognise
from engine.models.curves.region import CurveRegion
from engine.models.curves.runaway import clear_of_rounding
from engine.models.curves.setup import Setup, set_up
from engine.models.curves.spec import CurveModel
from engine.models.curves.starts import START_ROWS, Start, find_start
from engine.models.curves.verdicts import undefined, verdicts
from engine.models.curves.weighting import check_blanks
from engine.models.curves.written import with_estimates
from engine.models.families import GAUSSIAN, normal_log_likelihood
from engine.models.fitted import Estimates, Fit, Likelihood, Mean, Refit, Remark, Surface
from engine.models.fitted.estimates import remarks_from
from engine.models.links import IDENTITY
from engine.numerics.blocks import fill_blocks, sparing_blas
from engine.numerics.least_squares import (
    CLOSE,
    COARSE,
    EXACT,
    LEVENBERG_MARQUARDT,
    ROUGH,
    bounded_least_squares,
    levenberg_marquardt,
    on_bounds,
    rss_tolerance,
)
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult
from engine.problems import Refusal
from engine.table.table import Table

_MOST_RESTARTS = 3
_SMALL = 500  # rows
_PAST_A_POLE = 1e300  # the deviance on the way there, as near to infinite as a number gets


class CurveSurface(Surface):
    def __init__(self, layout: ParameterLayout, values: Floats, root: Floats) -> None:
        self._layout, self._values, self._root = layout, values, root
        self.columns = layout.columns
        self.rank = root.shape[1]

    def predictor(self, table: Table) -> Floats:
        def block(rows: slice) -> Floats:
            mean = self._layout.mean(self._values, table.take(rows))
            return np.where(np.isfinite(mean), mean, np.nan)

        return fill_blocks(block, table.n_rows, WORKING_WIDTH)

    def gradient(self, table: Table) -> Floats:
        mean, jacobian = self._layout.mean_and_jacobian(self._values, table)
        with np.errstate(all="ignore"):
            gradient = jacobian @ self._root
        gradient[~np.isfinite(mean)] = np.nan
        return gradient


@dataclass(frozen=True, eq=False, kw_only=True)
class CurveFit(Fit):
    model: CurveModel
    mean: Mean
    layout: ParameterLayout
    problem: CurveProblem
    match: Match | None  # the library curve that the equation is
    start: Start
    solution: OptimizeResult[Linearized]
    identifiability: Identifiability
    censored: CensoredCurve | None = None  # the likelihood, of which `problem` is then only the quadratic

    @property
    def model_as_fitted(self) -> CurveModel:
        origin = self.layout.origin
        return with_origin_written(self.model, self.layout.equation, origin) if origin else self.model

    @property
    def model_for_refits(self) -> CurveModel:
        """Where a search is slow, they start from the estimates."""
        slow = self.problem.function.accuracy
        return self.model_starting_at(self.estimates.values) if slow else self.model_as_fitted

    def model_starting_at(self, values: Floats) -> CurveModel:
        model, layout = self.model_as_fitted, self.layout
        for name, slots in zip(layout.equation.parameters, layout.slots.T.tolist(), strict=True):
            for level, slot in (
                zip(layout.levels, slots, strict=True) if len(set(slots)) > 1 else [(None, slots[0])]
            ):
                model = model.with_setting(name, level, start=float(values[slot]))
        return model

    @property
    def deviance_unit(self) -> float:
        """How far the deviance of `problem` rises, for a rise of 1 in that of the likelihood."""
        return self.outcome.sigma**2 if self.outcome else 1.0

    @property
    def squares(self) -> float:
        """The residual sum of squares or, with censored values, the one that would give the same sigma."""
        return self.deviance_unit * self.df_residual if self.outcome else self.solution.local.rss

    def mean_and_jacobian(self, values: Floats, table: Table) -> tuple[Floats, Floats]:
        """The curve at these values of all the estimates, and its derivatives in them: rows by estimates."""
        return self.layout.mean_and_jacobian(values, table)

    def equation(self, digits: int = 4) -> str:
        return with_estimates(self.layout, self.estimates.values, digits)


def fit_curve(table: Table, model: CurveModel, keep: Mask | None = None) -> CurveFit:
    """With one scatter for all rows."""
    return fit_setup(model, set_up(table, model, keep))


def fit_setup(model: CurveModel, setup: Setup) -> CurveFit:
    # On a tall, narrow matrix BLAS's threads only wait for each other; on a small one they never start.
    with sparing_blas(setup.sample.n, above=_SMALL):
        return _fit(model, setup)


def _fit(model: CurveModel, setup: Setup) -> CurveFit:
    match = recognise(setup.layout.equation)
    if found := far_exponentials(setup):
        return _fit_far_from_zero(model, setup, match, found)
    return assemble(model, setup, match, *solve(model, setup, setup.problem, match))


def solve(
    model: CurveModel, setup: Setup, guide: CurveProblem, match: Match | None
) -> tuple[Start, OptimizeResult[Linearized]]:
    """The start is sought on `guide`, which has the same minimum as the problem."""
    problem = setup.problem
    for _ in range(_MOST_RESTARTS):
        start = find_start(guide, setup.given, match)
        if start is None:
            break
        solution = _finish(problem, start.solution)
        if np.isfinite(solution.deviance):
            return start, clear_of_rounding(problem, solution)
        guide = _with_undefined_rows(guide, problem, start.solution.values)
    raise undefined(model, setup) if problem.effort.rounds else Refusal("The fit needs a search for starts.")


def fit_from_first_row(model: CurveModel, setup: Setup, match: Match | None, found: Exponentials) -> CurveFit:
    moved = from_first_row(setup, found)
    assert moved.layout.origin is not None
    guide = with_shifted_column(setup, found, moved.layout.origin)
    return assemble(
        model, moved, match, *solve(model, moved, guide or moved.problem, match if guide else None)
    )


def _fit_far_from_zero(model: CurveModel, setup: Setup, match: Match | None, found: Exponentials) -> CurveFit:
    """From an origin among the rows; and then as typed, if that form can reach the same minimum."""
    fit = fit_from_first_row(model, setup, match, found)
    origin, best = fit.layout.origin, fit.solution
    assert origin is not None
    errors = np.sqrt(fit.estimates.scale) * np.hypot.reduce(fit.identifiability.root, axis=1, initial=0)
    if not can_be_held_at_zero(setup, found, origin, best.values, errors):
        return fit
    only_factors = replace(setup.problem, free=origin.estimates)
    carried = replace(setup, given=np.where(origin.estimates, np.nan, best.values))
    slack = rss_tolerance(best.local)
    for attempt in (setup, setup.problem, match), (carried, only_factors, None):
        with suppress(Refusal):
            start, solution = solve(model, *attempt)
            if solution.deviance <= best.deviance + slack and solution.converged >= best.converged:
                return assemble(model, setup, match, start, solution)
    return fit


def _finish(problem: CurveProblem, rough: OptimizeResult[Linearized]) -> OptimizeResult[Linearized]:
    values = rough.values
    if problem.n > 32 * START_ROWS:  # a closer start saves a pass over all the rows
        values = levenberg_marquardt(problem.thinned(problem.n // 32), values, COARSE, 20).values
    # With many rows the standard errors are small and each step wins several digits, so fewer are needed.
    tolerance = EXACT if problem.n <= START_ROWS else CLOSE
    solution = bounded_least_squares(problem, values, tolerance, problem.effort.steps)
    return replace(solution, method=rough.method) if solution.method == LEVENBERG_MARQUARDT else solution


def _with_undefined_rows(guide: CurveProblem, problem: CurveProblem, values: Floats) -> CurveProblem:
    """Rows for another search, after a start that suited some of the rows proved undefined at others."""
    groups = []
    for earlier, rows, slots in zip(guide.groups, problem.groups, problem.slots, strict=True):
        mean = np.broadcast_to(problem.function.value(problem.inputs(rows, values[slots])), rows.n)
        groups.append(joined([earlier.thinned(1400), rows.take(problem.undefined(mean)).thinned(200)]))
    return replace(problem, groups=tuple(groups))


def assemble(
    model: CurveModel,
    setup: Setup,
    match: Match | None,
    start: Start,
    solution: OptimizeResult[Linearized],
    known: Identifiability | None = None,
    judge: bool = True,
) -> CurveFit:
    """Unless it is to `judge` the solution, the fit has no notices."""
    sample, layout, problem, values = setup.sample, setup.layout, setup.problem, solution.values
    known = known or identify(problem, solution.local)
    rank, estimated = known.root.shape[1], model.weighting != "sd"
    scale = solution.local.rss / (sample.n - rank) if estimated else 1.0
    root, remarks = root_and_remarks(problem, values, known)
    surface = CurveSurface(layout, values, known.root)
    fitted = surface.predictor(sample.table)
    check_blanks(model, sample, fitted, surface)
    limits = {
        int(index): (float(problem.lower[index]), float(problem.upper[index]))
        for index in np.flatnonzero(np.isfinite(problem.lower) | np.isfinite(problem.upper))
    }
    maximum = total_log_likelihood(setup, solution.deviance, estimated)
    hold = partial(_hold, problem, values)
    nonnegative = _nonnegative(layout, match, values)
    return CurveFit(
        model=model,
        sample=sample,
        estimates=Estimates(
            layout.names, values, root, scale, sample.n - rank if estimated else np.inf, remarks
        ),
        likelihood=Likelihood(
            maximum,
            rank + estimated,
            solution.deviance,
            hold,
            limits,
            multimodal=True,
            null_deviance=partial(null_deviance, setup),
            region=None
            if problem.function.accuracy
            else partial(
                CurveRegion, layout, problem, values, known.root, hold, solution.deviance, nonnegative
            ),
            nonnegative=nonnegative,
        ),
        mean=Mean(surface, IDENTITY, problem.family or GAUSSIAN, fitted, scale, estimated),
        notices=(*sample.notices, *verdicts(model, setup, start, solution, known, scale)) if judge else (),
        layout=layout,
        problem=problem,
        match=match,
        start=start,
        solution=solution,
        identifiability=known,
    )


def root_and_remarks(
    problem: CurveProblem, values: Floats, known: Identifiability
) -> tuple[Floats, dict[int, Remark]]:
    """The root of the covariance, with NaN for each parameter that has no SE, and the reasons why."""
    reasons = {
        Remark.FIXED: ~problem.free,
        Remark.UNIDENTIFIABLE: known.insensitive | known.confounded,
        Remark.AT_BOUND: on_bounds(problem, values),
    }
    remarks = remarks_from(reasons)
    root = known.root.copy()
    root[list(remarks)] = np.nan
    return root, remarks


def _nonnegative(layout: ParameterLayout, match: Match | None, values: Floats) -> tuple[int, ...]:
    """The estimates that the library knows to be positive, such as Km or the dose of half the effect."""
    if match is None:
        return ()
    curve, roles = match.curve, map(match.role, layout.equation.parameters)
    marks = [role.name in curve.positive.split() or (curve.log_x and role.start == "half") for role in roles]
    return tuple(int(slot) for slot in np.unique(layout.slots[:, marks]) if values[slot] > 0)


def total_log_likelihood(setup: Setup, deviance: float, sigma_estimated: bool) -> float | None:
    sample = setup.sample
    if setup.problem.family is not None:
        return None
    if sigma_estimated or sample.weights is None:
        return normal_log_likelihood(deviance, sample.n, sample.weights)
    return 0.5 * float(np.log(sample.weights / (2 * np.pi)).sum() - deviance)


def null_deviance(setup: Setup) -> float:
    if setup.problem.family is not None or setup.sample.n_censored:
        return np.nan
    y, weights = setup.sample.y, setup.sample.row_weights
    measured = setup.sample.response.measured(setup.sample.table)
    if measured is None:
        return float(np.sum((y - np.average(y, weights=weights)) ** 2 * weights))
    means = np.bincount(measured, weights * y) / np.bincount(measured, weights)
    return float(np.sum((y - means[measured]) ** 2 * weights))


def _hold(problem: CurveProblem, best: Floats, held: Mapping[int, float], start: Floats) -> Refit:
    restricted, values = problem.holding(held, start)
    if restricted is None:
        return Refit(np.inf, values)
    # The last step's gain is known without taking it, so the deviance is far more exact than the values.
    solution = levenberg_marquardt(restricted, values, ROUGH, 100)
    if np.isfinite(solution.deviance) and is_other_branch(problem, best, solution.values):
        return Refit(_PAST_A_POLE, values)
    return Refit(solution.deviance, solution.values)
