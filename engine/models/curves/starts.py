"""Find where the solver should start: given values, a linearization, a library rule, or the search."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from engine.arrays import Floats
from engine.models.curves.identifiability import responds
from engine.models.curves.poles import handicaps
from engine.models.curves.problem import Point, Problem, joined
from engine.models.curves.recognition import Match
from engine.models.curves.ridges import moderate
from engine.models.curves.rules import apply_rule, straighten
from engine.models.curves.search import search, steady_rows
from engine.models.curves.solver import CLOSE, GLANCE, ROUGH, Solution, rounding, solve, solve_within_bounds
from engine.models.curves.symmetry import simplest
from engine.progress import checkpoint

Origin = Literal["given", "linearization", "rule", "search"]
START_ROWS = 4096  # starts are compared on this many rows; the fit itself uses all
_GLANCE_ROWS = 512  # enough to see that a start needs no search behind it
_POLISHED = 4  # of the search's finalists


@dataclass(frozen=True, eq=False)
class Start:
    origin: Origin
    values: Floats  # as they came from there
    solution: Solution  # where they led, on some of the rows
    overruled: Solution | None = None  # the worse place to which the user's own starts led


def find_start(problem: Problem, given: Floats, match: Match | None) -> Start | None:
    """None if the equation is undefined wherever tried. `given` has NaN for each value not given."""
    with np.errstate(all="ignore"):
        if len(problem.groups) == 1:
            return _for_one_curve(problem, given, match)
        return _for_groups(problem, given, match)


def _for_one_curve(
    problem: Problem, given: Floats, match: Match | None, like: Floats | None = None
) -> Start | None:
    """`like` is the fit of similar rows, which is tried first and settles ties."""
    started = not np.isnan(given[problem.free]).all()
    wary = started or not problem.free.any() or (match is not None and match.curve.multimodal)
    glance, tried = problem.thinned(_GLANCE_ROWS), []
    for origin, values in _direct_starts(problem, glance, given, match, like):
        tried.append(Start(origin, values, solve(glance, values, GLANCE, 50)))
        if not wary and _convincing(glance, tried[-1].solution):
            return _tidy(
                glance,
                tried[-1:],
                given if like is None else like,
                match,
                1e-3 * tried[-1].solution.point.rss,
            )
    few = problem.only(problem.digest(problem.groups[0], START_ROWS))
    starts = [replace(start, solution=solve_within_bounds(few, start.values, CLOSE)) for start in tried]
    for rank, values in enumerate(search(problem, given)[:_POLISHED]):
        starts.append(Start("search", values, solve(few, values, CLOSE, 60 if rank else 400)))
    starts = [start for start in starts if np.isfinite(start.solution.deviance)]
    if not starts:
        return None
    factors = handicaps(few, few.groups[0], np.array([start.solution.values for start in starts]))
    factors[[start.origin == "given" for start in starts]] = 1  # a pole at the user's own start is meant
    scores = [
        start.solution.deviance + (factor - 1) * start.solution.point.rss
        for start, factor in zip(starts, factors, strict=True)
    ]
    lowest = starts[int(np.argmin(scores))].solution
    floor = min(100 * rounding(lowest.point), 1e-12 * np.sqrt(few.groups[0].size))
    slack = 1e-8 * lowest.point.rss + floor * (floor + np.sqrt(lowest.point.rss))
    equals = [start for start in starts if abs(start.solution.deviance - lowest.deviance) <= slack]
    equals = [start for start in equals if start.solution.converged] or equals
    best = _tidy(few, equals, given if like is None else like, match, slack)
    if best.origin == "search" and (plain := moderate(few, best.solution, given, slack)) is not best.solution:
        best = Start("search", plain.values, plain)
    beaten = starts[0].origin == "given" and starts[0].solution.deviance > lowest.deviance + 1e3 * slack
    return replace(best, overruled=starts[0].solution) if beaten else best


def _direct_starts(
    problem: Problem, glance: Problem, given: Floats, match: Match | None, like: Floats | None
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
        yield "rule", np.where(missing, apply_rule(match, glance, given, problem.groups[0]), given)


def _convincing(problem: Problem, solution: Solution) -> bool:
    """Whether a deeper minimum is out of the question: the curve explains much, leaves only noise, and
    has well-determined parameters inside their bounds."""
    point, values = solution.point, solution.values
    if not solution.converged or len(problem.groups[0].columns) != 1 or not point.norms.all():
        return False
    if problem.bounded and ((values <= problem.lower) | (values >= problem.upper))[problem.free].any():
        return False
    if problem.n < 3 * len(values) or not _sharp(problem, point):
        return False
    rows = steady_rows(problem).ordered
    root = 1.0 if rows.weights is None else np.sqrt(rows.weights)
    residuals = root * (rows.y - problem.function.value(problem.inputs(rows, values)))
    level = rows.y.sum() / rows.n if rows.weights is None else np.average(rows.y, weights=rows.weights)
    centred = root * (rows.y - level)
    rss, df = residuals @ residuals, rows.n - len(values)
    strong = (centred @ centred - rss) * df > 200 * rss
    patternless = residuals[1:] @ residuals[:-1] < rss * 2.5 / np.sqrt(rows.n + 40)
    return bool(strong and patternless and handicaps(problem, rows, values[None])[0] == 1)


def _sharp(problem: Problem, point: Point) -> bool:
    """Whether the curve is nearly linear in each parameter, over the range that the data leave it."""
    norms = point.norms[problem.free]
    _, singular, axes = np.linalg.svd(point.factor[:, problem.free] / norms, full_matrices=False)
    errors = np.zeros(len(problem.free))
    errors[problem.free] = np.hypot.reduce(axes.T / singular, axis=1) / norms * np.sqrt(point.rss / problem.n)
    vague = np.flatnonzero(~problem.linear & (3 * errors > np.abs(point.values)))
    return singular[-1] > 1e-3 and all(
        responds(problem, point, int(index), -3 * errors[index]) for index in vague
    )


def _tidy(problem: Problem, equals: list[Start], near: Floats, match: Match | None, slack: float) -> Start:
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
    solution = solve(problem, chosen, CLOSE)
    if solution.deviance > start.solution.deviance + slack:
        return start
    return replace(start, solution=solution, values=chosen if start.origin == "search" else start.values)


def _for_groups(problem: Problem, given: Floats, match: Match | None) -> Start | None:
    """Fit all rows as one curve, then each group by itself, and put the pieces together in a few ways."""
    first, few = problem.slots[0], problem.thinned(START_ROWS)
    together = _for_one_curve(few.only(joined(few.groups)), given[first], match)
    if together is None:
        return None
    common = np.empty(len(given))
    common[problem.slots] = together.solution.values
    shared = (problem.slots == first).all(axis=0) & problem.free[first]
    apart = _each_group(problem, np.where(problem.free, np.nan, given), match, common)
    merged = np.empty(len(given))
    merged[problem.slots] = np.where(shared, np.median(apart, axis=0), apart)
    options = [merged, common]
    if shared.any():
        free = problem.free.copy()
        free[first[shared]] = False
        options.append(merged.copy())
        held = replace(problem, free=free)
        options[-1][problem.slots] = _each_group(held, np.where(free, np.nan, merged), match, merged)
    solutions = [solve(few, values, ROUGH, 100) for values in options]
    best = min(solutions, key=lambda solution: solution.deviance)
    start = np.empty(len(given))
    start[problem.slots] = together.values
    return Start(together.origin, start, best)


def _each_group(problem: Problem, given: Floats, match: Match | None, like: Floats) -> Floats:
    fits = []
    for group, slots in enumerate(problem.slots):
        checkpoint(group / len(problem.slots))
        start = _for_one_curve(problem.only(problem.groups[group]), given[slots], match, like[slots])
        fits.append(like[slots] if start is None else start.solution.values)
    return np.array(fits)
