"""Find where the solver should start: given values, a linearization, a library rule, or the search."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.models.curves.effort import FULL
from engine.models.curves.identifiability import responds
from engine.models.curves.poles import pole_penalties
from engine.models.curves.problem import CurveProblem, joined
from engine.models.curves.recognition import Match
from engine.models.curves.ridges import choose_on_ridge
from engine.models.curves.rules import apply_rule, straighten
from engine.models.curves.search import search, with_fixed_weights
from engine.models.curves.symmetry import simplest
from engine.models.curves.systems.function import SystemFunction
from engine.models.curves.systems.search import search_system
from engine.numerics.least_squares import (
    CLOSE,
    COARSE,
    ROUGH,
    bounded_least_squares,
    levenberg_marquardt,
    rounding_error,
)
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult
from engine.progress import checkpoint

Origin = Literal["given", "linearization", "rule", "search"]
START_ROWS = 4096  # starts are compared on this many rows; the fit itself uses all
_PILOT_ROWS = 512  # enough to see that a start needs no search behind it


@dataclass(frozen=True, eq=False)
class Start:
    origin: Origin
    values: Floats  # as they came from there
    solution: OptimizeResult[Linearized]  # where they led, on some of the rows
    overruled: OptimizeResult[Linearized] | None = None  # the worse place to which the user's own starts led


def find_start(problem: CurveProblem, given: Floats, match: Match | None) -> Start | None:
    """None if the equation is undefined wherever tried. `given` has NaN for each value not given."""
    with np.errstate(all="ignore"):
        if isinstance(problem.function, SystemFunction):
            return _for_system(problem.thinned(START_ROWS), given)
        if len(problem.groups) == 1:
            return _for_one_curve(problem, given, match)
        return _for_groups(problem, given, match)


def _for_system(problem: CurveProblem, given: Floats) -> Start | None:
    starts = [
        Start("given" if np.array_equal(values, given) else "search", values, solution)
        for values, solution in search_system(problem, given)
    ]
    if len(starts) > 1 and starts[0].origin == "given":
        return replace(starts[-1], overruled=starts[0].solution)
    return starts[-1] if starts else None


def _for_one_curve(
    problem: CurveProblem, given: Floats, match: Match | None, like: Floats | None = None
) -> Start | None:
    """`like` is the fit of similar rows, which is tried first and settles ties."""
    started = not np.isnan(given[problem.free]).all()
    must_search = started or not problem.free.any() or (match is not None and match.curve.multimodal)
    pilot, tried, effort = problem.thinned(_PILOT_ROWS), [], problem.effort
    for origin, values in _direct_starts(problem, pilot, given, match, like):
        tried.append(Start(origin, values, levenberg_marquardt(pilot, values, COARSE, effort.pilot_steps)))
        if not must_search and _is_surely_global(pilot, tried[-1].solution):
            return _preferred_form(
                pilot,
                tried[-1:],
                given if like is None else like,
                match,
                1e-3 * tried[-1].solution.local.rss,
            )
    few = problem.only(problem.condensed(problem.groups[0], START_ROWS))
    if not effort.rounds and not problem.linear.all():
        return None
    starts = [replace(start, solution=_pursued(few, start)) for start in tried]
    for rank, values in enumerate(search(problem, given)[: effort.polished]):
        steps = 60 if rank else effort.steps
        starts.append(Start("search", values, levenberg_marquardt(few, values, CLOSE, steps)))
    starts = [start for start in starts if np.isfinite(start.solution.deviance)]
    if not starts:
        return None
    factors = pole_penalties(few, few.groups[0], np.array([start.solution.values for start in starts]))
    factors[[start.origin == "given" for start in starts]] = 1  # a pole at the user's own start is meant
    scores = [
        start.solution.deviance + (factor - 1) * start.solution.local.rss
        for start, factor in zip(starts, factors, strict=True)
    ]
    lowest = starts[int(np.argmin(scores))].solution
    floor = min(100 * rounding_error(lowest.local), 1e-12 * np.sqrt(few.groups[0].size))
    slack = 1e-8 * lowest.local.rss + floor * (floor + np.sqrt(lowest.local.rss))
    equals = [start for start in starts if abs(start.solution.deviance - lowest.deviance) <= slack]
    equals = [start for start in equals if start.solution.converged] or equals
    best = _preferred_form(few, equals, given if like is None else like, match, slack)
    if (
        best.origin == "search"
        and effort is FULL
        and (plain := choose_on_ridge(few, best.solution, given, slack)) is not best.solution
    ):
        best = Start("search", plain.values, plain)
    beaten = starts[0].origin == "given" and starts[0].solution.deviance > lowest.deviance + 1e3 * slack
    return replace(best, overruled=starts[0].solution) if beaten else best


def _pursued(problem: CurveProblem, start: Start) -> OptimizeResult[Linearized]:
    """Where a start leads on these rows. With less than full effort, it goes on from the pilot's end."""
    if problem.effort is FULL:
        return bounded_least_squares(problem, start.values, CLOSE)
    return levenberg_marquardt(problem, start.solution.values, CLOSE, 1)


def _direct_starts(
    problem: CurveProblem, pilot: CurveProblem, given: Floats, match: Match | None, like: Floats | None
) -> Iterator[tuple[Origin, Floats]]:
    missing = np.isnan(given)
    if like is not None:
        yield "search", np.where(problem.free, like, given)
    elif not missing.any():
        yield "given", given
    if match is not None and missing.any():
        if line := straighten(match, problem.groups[0]):
            values = np.array([line.values[name] for name in problem.function.parameters])
            yield "linearization", np.where(missing, values, given)
        yield "rule", np.where(missing, apply_rule(match, pilot, given, problem.groups[0]), given)


def _is_surely_global(problem: CurveProblem, solution: OptimizeResult[Linearized]) -> bool:
    """Whether a deeper minimum is out of the question: the curve explains much, leaves only noise, and
    has well-determined parameters inside their bounds."""
    point, values = solution.local, solution.values
    if not solution.converged or len(problem.groups[0].columns) != 1 or not point.norms.all():
        return False
    if problem.bounded and ((values <= problem.lower) | (values >= problem.upper))[problem.free].any():
        return False
    if problem.n < 3 * len(values) or not _is_nearly_linear(problem, point):
        return False
    rows = with_fixed_weights(problem).ordered
    root = 1.0 if rows.weights is None else np.sqrt(rows.weights)
    residuals = root * (rows.y - problem.function.value(problem.inputs(rows, values)))
    level = rows.y.sum() / rows.n if rows.weights is None else np.average(rows.y, weights=rows.weights)
    centred = root * (rows.y - level)
    rss, df = residuals @ residuals, rows.n - len(values)
    strong = (centred @ centred - rss) * df > 200 * rss
    uncorrelated = residuals[1:] @ residuals[:-1] < rss * 2.5 / np.sqrt(rows.n + 40)
    return bool(strong and uncorrelated and pole_penalties(problem, rows, values[None])[0] == 1)


def _is_nearly_linear(problem: CurveProblem, point: Linearized) -> bool:
    """Whether the curve is nearly linear in each parameter, over the range that the data leave it."""
    norms = point.norms[problem.free]
    _, singular, axes = np.linalg.svd(point.factor[:, problem.free] / norms, full_matrices=False)
    errors = np.zeros(len(problem.free))
    errors[problem.free] = np.hypot.reduce(axes.T / singular, axis=1) / norms * np.sqrt(point.rss / problem.n)
    vague = np.flatnonzero(~problem.linear & (3 * errors > np.abs(point.values)))
    return singular[-1] > 1e-3 and all(
        responds(problem, point, int(index), -3 * errors[index]) for index in vague
    )


def _preferred_form(
    problem: CurveProblem, equals: list[Start], near: Floats, match: Match | None, slack: float
) -> Start:
    """The first of these equally good starts, moved to the preferred form of its solution."""
    start = equals[0]
    convention = match.convention if match else None
    values = start.solution.values
    if len(equals) == 1 and start.origin != "search" and not problem.function.angles:
        usual = convention is None or convention(problem.inputs(problem.groups[0], values))[0]
        if usual and np.isnan(near).all() and (convention is not None or (values > 0).all()):
            return start
    chosen = simplest(problem, np.array([each.solution.values for each in equals]), near, convention)
    if np.array_equal(chosen, values):
        return start
    solution = levenberg_marquardt(problem, chosen, CLOSE)
    if solution.deviance > start.solution.deviance + slack:
        return start
    return replace(start, solution=solution, values=chosen if start.origin == "search" else start.values)


def _for_groups(problem: CurveProblem, given: Floats, match: Match | None) -> Start | None:
    """Fit all rows as one curve, then each group by itself, and put the pieces together in a few ways."""
    first, few = problem.slots[0], problem.thinned(START_ROWS)
    together = _for_one_curve(few.only(joined(few.groups)), given[first], match)
    if together is None:
        return None
    common = np.empty(len(given))
    common[problem.slots] = together.solution.values
    common = np.clip(np.where(problem.free, common, given), problem.lower, problem.upper)
    shared = (problem.slots == first).all(axis=0) & problem.free[first]
    tried = np.empty(len(given), bool)  # a start that all groups have has had its turn
    tried[problem.slots] = (given[problem.slots] == given[first]).all(axis=0)
    apart = _each_group(problem, np.where(problem.free & tried, np.nan, given), match, common)
    merged = np.empty(len(given))
    merged[problem.slots] = np.where(shared, np.median(apart, axis=0), apart)
    options = [merged, common]
    if shared.any():
        free = problem.free.copy()
        free[first[shared]] = False
        options.append(merged.copy())
        held = replace(problem, free=free)
        options[-1][problem.slots] = _each_group(held, np.where(free, np.nan, merged), match, merged)
    solutions = [levenberg_marquardt(few, values, ROUGH, 100) for values in options]
    best = min(solutions, key=lambda solution: solution.deviance)
    start = np.empty(len(given))
    start[problem.slots] = together.values
    return Start(together.origin, np.where(tried | np.isnan(given), start, given), best)


def _each_group(problem: CurveProblem, given: Floats, match: Match | None, like: Floats) -> Floats:
    fits = []
    for group, slots in enumerate(problem.slots):
        checkpoint(group / len(problem.slots))
        start = _for_one_curve(problem.only(problem.groups[group], group), given[slots], match, like[slots])
        fits.append(like[slots] if start is None else start.solution.values)
    return np.array(fits)
