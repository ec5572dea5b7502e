"""Groups that are alike, as arrays of groups by rows; and their refits with a parameter held."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.curves.poles import pole_penalties
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.recognition import Match
from engine.models.fitted import PartStack

_REFITTED_CELLS = 10_000  # groups times rows


def alike_groups(
    whole: CurveProblem, match: Match | None, *more: Floats
) -> Iterator[tuple[Integers, CurveProblem]]:
    """Groups with the same number of rows and the same settings, and the problem of the first of them."""
    function = whole.function
    rugged = function.angles or function.nonsmooth or (match and match.curve.multimodal)
    if rugged or function.accuracy or whole.family or len(whole.groups[0].columns) != 1:
        return
    settings = [each[whole.slots] for each in (whole.lower, whole.upper, whole.free, *more)]
    for groups in equal_rows(np.column_stack([[rows.n for rows in whole.groups], *settings])):
        yield groups, whole.only(whole.groups[groups[0]], int(groups[0]))


def is_regular(problem: CurveProblem, values: Floats, rows: CurveData) -> Mask:
    """Inside the bounds, and with no pole among the rows."""
    inside = ((values > problem.lower) & (values < problem.upper))[:, problem.free].all(axis=1)
    return np.asarray(inside & (pole_penalties(problem, rows, values) == 1))


def equal_rows(keys: Floats) -> list[Integers]:
    """The places of each set of equal rows."""
    places: dict[bytes, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key.tobytes(), []).append(place)
    return [np.array(each) for each in places.values()]


def stack_of(groups: list[CurveData]) -> CurveData:
    """With each group's rows in the order of x."""
    (name,) = groups[0].columns
    x = np.array([rows.columns[name] for rows in groups])
    order = np.arange(len(x))[:, None], np.argsort(x, axis=1, kind="stable")
    weights = None if groups[0].weights is None else np.array([rows.weights for rows in groups])[order]
    return CurveData({name: x[order]}, np.array([rows.y for rows in groups])[order], weights)


def stacked_refits(whole: CurveProblem, match: Match | None, plain: Mask) -> Iterator[PartStack]:
    """Of the `plain` groups, which are those fitted by least squares."""
    for alike, problem in alike_groups(whole, match):
        if not len(alike := alike[plain[alike]]):
            continue
        size = max(_REFITTED_CELLS // problem.n, 1)
        for groups in np.split(alike, range(size, len(alike), size)):
            rows = stack_of([whole.groups[group] for group in groups])
            yield PartStack(groups, whole.slots[groups], partial(_hold, problem, rows))


@np.errstate(all="ignore")
def _hold(
    problem: CurveProblem, stack: CurveData, members: Integers, index: int, starts: Floats, steps: int
) -> tuple[Floats, Floats]:
    free, rows = problem.free & (np.arange(len(problem.free)) != index), stack.take(members)
    projection = Projection(replace(problem, free=free), stack, linear_among(problem, free))
    searched = projection.nonlinear.any()
    values, rss = projection.improve(starts, steps, rows) if searched else projection.score(starts, rows)
    return values, np.where(is_regular(problem, values, rows), rss, np.inf)
