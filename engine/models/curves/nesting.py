"""Whether one model is a special case of a curve. The check is numerical.

The larger model is fitted to the smaller one's fitted values. It contains the smaller one if it reproduces
them exactly, and can follow them when the smaller one's parameters change.
"""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.formula.spelling import spell, unused_name
from engine.formula.tree import Apply, names_in, walk
from engine.models.curves.fitting import CurveFit
from engine.models.curves.identifiability import identify
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.recognition import Match
from engine.models.curves.spec import CurveModel
from engine.models.curves.starts import find_start
from engine.models.families import Nesting
from engine.models.fitted import Fit, Mean, mean_of
from engine.models.nesting import BEST_FIRST, are_independent, nesting_at
from engine.numerics.least_squares import levenberg_marquardt, on_bounds, result_at
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult
from engine.numerics.subsample import stratified_rows
from engine.table.table import Table

_ROWS = 400  # of each group
_FAR = 1e20  # times its estimate, a parameter is as good as infinite


def _tangents(mean: Mean, table: Table, places: Integers) -> Floats:
    """The directions in which a model's fitted values can move."""
    slope = mean.link.slope(mean.predictor[places], mean.fitted[places])
    return mean.surface.gradient(table.take(places)) * slope[:, None]


@np.errstate(all="ignore")
def curve_nesting(full: CurveFit, reduced: Fit) -> Nesting:
    if not (full.joint and reduced.joint):
        return "unknown"
    smaller = mean_of(reduced)
    if np.count_nonzero(full.problem.free) <= reduced.estimates.rank:
        return "none"
    codes = full.layout.codes(full.sample.table)
    members = [np.flatnonzero(codes == group) for group in range(len(full.layout.levels))]
    members = [places[stratified_rows(len(places), _ROWS)] for places in members]
    columns = full.layout.bound(full.sample.table)[1]
    target = CurveData(columns, smaller.fitted)
    problem = replace(full.problem, groups=tuple(map(target.take, members)), family=None)
    places = np.concatenate(members)
    moves = _tangents(smaller, reduced.sample.table, places)
    verdicts = [_judge(full, problem, each, places, moves) for each in _imitations(full, problem)]
    if not {"regular", "boundary"}.intersection(verdicts):
        verdicts += [_at_infinity(full, problem, slot, places, moves) for slot in _lone_slots(problem)]
    return min(verdicts, key=BEST_FIRST.index, default="none")


def _imitations(full: CurveFit, problem: CurveProblem) -> list[OptimizeResult[Linearized]]:
    """The larger curve's best tries at the smaller one: from its own fit, by search, and with each of its
    parameters at zero or one, where special cases usually lie."""
    own = full.estimates.values
    starts = [own]
    if found := find_start(problem, np.where(problem.free, np.nan, own), full.match):
        starts.append(found.solution.values)
    solutions = [levenberg_marquardt(problem, start) for start in starts]
    best = min(solutions, key=lambda solution: solution.deviance).values
    for slots in problem.slots.T:
        for special in (0.0, 1.0):
            values, free = best.copy(), problem.free.copy()
            values[slots], free[slots] = special, False
            if problem.free[slots].all():
                held = levenberg_marquardt(replace(problem, free=free), values, max_steps=30)
                solutions.append(result_at(problem.linearize(held.values), held.converged, held.steps))
    return solutions


def _judge(
    full: CurveFit,
    problem: CurveProblem,
    imitation: OptimizeResult[Linearized],
    places: Integers,
    moves: Floats,
) -> Nesting:
    y, point = np.concatenate([rows.y for rows in problem.groups]), imitation.local
    size, variation, error = y @ y, len(y) * y.var(), (100 * point.error) ** 2
    if not imitation.deviance <= 1e-9 * variation + 1e-18 * size + error:
        return "none"
    known = identify(problem, point)
    exact = imitation.deviance <= 1e-18 * variation + 1e-24 * size + error
    if not exact or known.insensitive.any() or known.weakest < min(1e-5, 1e-2 * full.identifiability.weakest):
        return "irregular"
    if known.root.shape[1] < full.estimates.rank or full.estimates.rank <= moves.shape[1]:
        return "irregular"
    jacobian = full.mean_and_jacobian(point.values, full.sample.table.take(places))[1]
    room = np.minimum(point.values - problem.lower, problem.upper - point.values) * point.norms
    bounded = problem.free & (room <= 1e-9 * np.sqrt(size) + np.sqrt(error))
    return nesting_at(jacobian @ known.root, moves, jacobian[:, bounded])


def _lone_slots(problem: CurveProblem) -> list[int]:
    """The parameters that have one value for all groups, and nothing to stop it from growing."""
    lone = problem.slots[0, (problem.slots == problem.slots[0]).all(axis=0)]
    return [int(slot) for slot in lone if problem.free[slot] and problem.upper[slot] == np.inf]


def _at_infinity(
    full: CurveFit, problem: CurveProblem, slot: int, places: Integers, moves: Floats
) -> Nesting:
    """The nesting where one parameter is infinite, as an inhibition constant is without that inhibition.

    If the curve is smooth in the parameter's reciprocal, this is a test of zero for the reciprocal: on a
    boundary if the parameter has a lower bound, which keeps the reciprocal to one side.
    """
    values, free = full.estimates.values.copy(), problem.free.copy()
    values[slot], free[slot] = _FAR * (abs(values[slot]) or 1.0), False
    held = levenberg_marquardt(replace(problem, free=free), values, max_steps=100)
    y = np.concatenate([rows.y for rows in problem.groups])
    if not held.deviance <= 1e-18 * len(y) * y.var() + 1e-24 * (y @ y) + (100 * held.local.error) ** 2:
        return "none"
    rows, farther = full.sample.table.take(places), held.values.copy()
    farther[slot] *= 10
    jacobian, beyond = (full.mean_and_jacobian(each, rows)[1] for each in (held.values, farther))
    tangent = jacobian[:, slot]  # in the reciprocal, this times minus the parameter's square
    if not np.linalg.norm(100 * beyond[:, slot] - tangent) < 1e-6 * np.linalg.norm(tangent):
        return "irregular"
    bounded = free & on_bounds(problem, held.values)
    bounded[slot] = np.isfinite(problem.lower[slot])
    return nesting_at(jacobian[:, problem.free], moves, jacobian[:, bounded])


def constant(fit: CurveFit) -> CurveModel:
    columns = fit.sample.table.names
    name = unused_name("mean", columns) if "mean" in columns else "mean"
    formula = f"{spell(fit.sample.response.node)} = {name}"
    return replace(fit.model, formula=formula, parameters=(), group=None, scatter=None, derived=())


@np.errstate(all="ignore")
def tests_zero(fit: CurveFit) -> Mask:
    """Zero is no hypothesis for a parameter that is a place on the x axis, such as an EC50,
    nor where the curve is undefined at zero, or loses another parameter there (Davies' problem)."""
    match, estimates, tested = fit.match, fit.estimates, np.zeros(len(fit.estimates.names), bool)
    excluded = _amounts_of_x(match) if match else set()
    few = fit.sample.table.take(stratified_rows(fit.sample.n, _ROWS * len(fit.layout.levels)))
    known = np.flatnonzero(np.isfinite(estimates.root).all(axis=1))
    for name, slots in fit.layout.slots_by_name.items():
        if name not in excluded and np.isin(slots, known).any():
            values = estimates.values.copy()
            values[slots] = 0.0
            mean, jacobian = fit.mean_and_jacobian(values, few)
            tested[slots] = np.isfinite(mean).all() and are_independent(jacobian[:, known])
    return tested


def _amounts_of_x(match: Match) -> set[str]:
    """A library curve's positions, and its positive parameters in a divisor, which are not rates."""
    curve = match.curve
    divisors = [p.arguments[1] for p in walk(curve.node) if isinstance(p, Apply) and p.operation == "/"]
    dividing = {name for divisor in divisors for name in names_in(divisor)}
    names = {*curve.within.split(), *dividing.intersection(curve.positive.split())}
    return {match.names[curve.names.index(name)] for name in names}
