"""The rows of a fit, condensed onto the few times at which the search's solutions are computed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.program import Program
from engine.models.curves.problem import CurveProblem
from engine.models.curves.search import with_fixed_weights
from engine.models.curves.systems.function import SystemFunction
from engine.models.curves.systems.function import runs as split_into_runs

_MOST_RUNS = 64
_RAMP = np.array([1 / 16, 1 / 4, 1 / 2])  # shares of the first step after a start or a dose


@dataclass(frozen=True, eq=False)
class Run:
    """The rows that lie on one solution, in order of time."""

    slots: Integers  # of its parameters among the estimates
    covariates: Mapping[str, float]
    events: Floats  # its start, and then those times of doses that are known
    time: Floats
    measured: Integers  # which observation each row is
    y: Floats
    weights: Floats


def runs_of(problem: CurveProblem, function: SystemFunction, given: Floats) -> list[Run]:
    """All of them, or an even selection of very many."""
    system, members = function.system, []
    for group, rows in enumerate(problem.groups):
        rows = with_fixed_weights(problem.only(rows, group))
        covariates = [rows.columns[name] for name in system.covariates]
        members += [
            (problem.slots[group], rows, *each)
            for each in split_into_runs(covariates, rows.columns[system.time])
        ]
    moments = Program([system.start, *(time for dose in system.doses for time in dose.times)])
    found = []
    for slots, rows, values, places in members[:: 1 + (len(members) - 1) // _MOST_RUNS]:
        own = rows.take(places[np.argsort(rows.columns[system.time][places], kind="stable")])
        time, constants = (
            own.columns[system.time],
            dict(zip(system.covariates, np.array(values), strict=True)),
        )
        events = np.array(moments(constants | dict(zip(system.parameters, given[slots], strict=True))))
        events[0] = np.fmin(events[0], time[0])
        measured = own.columns[function.measured] if function.measured else np.zeros(own.n)
        weights = np.ones(own.n) if own.weights is None else own.weights
        found.append(
            Run(slots, constants, events[events >= events[0]], time, measured.astype(np.intp), own.y, weights)
        )
    return found


@dataclass(frozen=True, eq=False)
class Grid:
    """A short run repeats its last time, with no weight. The last axis of each array is for candidates."""

    times: Floats  # steps by runs
    means: Floats  # steps by observations by runs
    weights: Floats  # the same


def grid_of(runs: Sequence[Run], n_measured: int, steps: int) -> Grid:
    parts = [_condensed(run, n_measured, steps) for run in runs]
    length = max(len(times) for times, _, _ in parts)
    grid = Grid(np.empty((length, len(runs), 1)), *np.zeros((2, length, n_measured, len(runs), 1)))
    for index, (times, means, weights) in enumerate(parts):
        grid.times[:, index, 0] = np.pad(times, (0, length - len(times)), "edge")
        grid.means[: len(times), :, index, 0], grid.weights[: len(times), :, index, 0] = means, weights
    return grid


def _condensed(run: Run, n_measured: int, steps: int) -> tuple[Floats, Floats, Floats]:
    """Where there are many more times than steps, neighbouring ones are averaged."""
    distinct, places = np.unique(run.time, return_inverse=True)
    bins = np.arange(len(distinct)) // max(len(distinct) // steps, 1)
    bins = np.unique(bins + np.searchsorted(np.sort(run.events), distinct), return_inverse=True)[1]
    centres = np.bincount(bins, distinct) / np.bincount(bins)
    times = _filled(centres, run.events, steps)
    cells = np.searchsorted(times, centres)[bins[places]] * n_measured + run.measured
    weights, totals = (
        np.bincount(cells, each, len(times) * n_measured).reshape(-1, n_measured)
        for each in (run.weights, run.weights * run.y)
    )
    return times, totals / np.where(weights > 0, weights, 1), weights.astype(float)


def _filled(measured: Floats, events: Floats, steps: int) -> Floats:
    """These times, with short steps after each event and no long one anywhere."""
    events = events[events < measured[-1]]
    times = np.union1d(measured, events)
    gaps = np.diff(times)
    pieces = np.maximum(np.round(gaps / (gaps.sum() or 1.0) * steps), 1)
    ramps = events[:, None] + (gaps / pieces)[np.searchsorted(times, events), None] * _RAMP
    even = np.interp(np.arange(pieces.sum()), np.r_[0, np.cumsum(pieces)], times)
    return np.union1d(times, np.r_[even, ramps.ravel()])
