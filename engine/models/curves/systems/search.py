"""The global search for a system's best fit. It is seeded, and ends as soon as only noise is left.

Each round scores some hundreds of candidates by rough solutions, improves the best of them together, and
fits the leaders properly. Later rounds draw more candidates, more widely, and take shorter steps in time.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.formula.tree import Name
from engine.models.curves.problem import CurveProblem
from engine.models.curves.systems.batch import Batch
from engine.models.curves.systems.candidates import Candidates
from engine.models.curves.systems.descent import MOST_CELLS, descend
from engine.models.curves.systems.function import SystemFunction
from engine.models.curves.systems.grid import Run, runs_of
from engine.numerics.least_squares import CLOSE, COARSE, levenberg_marquardt
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult

_ACCURACY = 1e-5  # of the solutions in a proper fit of a leader
_LEADERS, _MOST_STEPS = 2, 30
_TIE = 0.02  # of the scatter's variance, between the deviances of equally good fits
_APART = 0.1  # the difference over the sum, for values that are clearly different

Attempt = tuple[Floats, OptimizeResult[Linearized]]  # a start, and where it led


@dataclass(frozen=True)
class _Round:
    drawn: int
    improved: int
    spread: float  # of the draws, in natural logarithms
    steps: int  # the fewest over the span of the times
    gain: float  # of the nudging
    share_given: float = 0.25  # of the candidates, which keep the user's starts


_ROUNDS = (
    _Round(512, 24, 1.2, 32, 0.5, share_given=1.0),
    _Round(1024, 32, 1.8, 64, 0.0),
    _Round(1024, 48, 1.8, 128, 0.5),
    _Round(2048, 64, 3.0, 96, 0.0),
    _Round(2048, 64, 2.5, 384, 0.25),
)


def search_system(problem: CurveProblem, given: Floats) -> list[Attempt]:
    """Starts and their fits, each clearly better than the one before; none if there was no solution wherever
    tried. `given` has NaN for each value not given. If it is complete, it is tried first."""
    function = problem.function
    assert isinstance(function, SystemFunction)
    function = function.at_accuracy(_ACCURACY)
    rough, runs = replace(problem, function=function), runs_of(problem, function, given)
    records: list[Attempt] = []
    explains, unimproved = False, 0
    for minima, rss in _rounds(problem, function, runs, given):
        unimproved += 1
        for values in minima[:_LEADERS]:
            found = levenberg_marquardt(rough, values, COARSE, _MOST_STEPS)
            if not found.deviance < (_tied(rough, records[-1][1], -1) if records else np.inf):
                continue
            if np.isnan(given[problem.free]).all():
                values, found = _faster_form(rough, (values, found), minima[rss <= 3 * rss[0]])
            records.append((values, found))
            explains, only_noise = _judge(function, runs, found.values)
            if explains and only_noise:
                return records
            unimproved = 0
        if explains and unimproved >= 2:  # the system describes these data only roughly
            break
    return records


def _tied(problem: CurveProblem, fit: OptimizeResult[Linearized], side: int) -> float:
    """The highest or lowest deviance that is as good as this fit's."""
    return fit.deviance + side * _TIE * fit.local.rss / problem.n


def _faster_form(problem: CurveProblem, attempt: Attempt, rivals: Floats) -> Attempt:
    """Two rates in series can change places with no change in the fit (flip-flop kinetics). The usual
    reading, as of absorption and elimination, is that the first is the faster."""
    fit = attempt[1]
    least = 1.2 * abs(fit.values[0])
    for values in rivals[rivals[:, 0] > least][:1]:
        other = levenberg_marquardt(problem, values, COARSE, _MOST_STEPS // 3)
        if other.converged and other.values[0] > least and other.deviance <= _tied(problem, fit, 1):
            return values, other
    return attempt


@np.errstate(all="ignore")
def other_solution(problem: CurveProblem, fit: OptimizeResult[Linearized]) -> Floats | None:
    """Clearly different values that give the very same fit, if the first round of a search leads to any."""
    function = problem.function
    assert isinstance(function, SystemFunction)
    given = np.where(problem.free, np.nan, fit.values)
    rough = function.at_accuracy(_ACCURACY)
    minima, rss = next(_rounds(problem, rough, runs_of(problem, rough, given), given))

    def apart(values: Floats) -> Floats:
        return np.nanmax(np.abs(values - fit.values) / (np.abs(values) + np.abs(fit.values)), axis=-1)

    rivals = minima[(rss <= 2 * rss.min(initial=np.inf)) & (apart(minima) > _APART)]
    for values in rivals[np.argsort(-apart(rivals))][:_LEADERS]:
        other = levenberg_marquardt(problem, values, CLOSE, _MOST_STEPS // 2)
        if apart(other.values) > _APART and np.isclose(other.deviance, fit.deviance, rtol=1e-6, atol=0):
            return other.values
    return None


def _rounds(
    problem: CurveProblem, function: SystemFunction, runs: list[Run], given: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Each round's starts, with their rough sums of squares."""
    system = function.system
    if not np.isnan(given).any():
        yield given[None], np.zeros(1)
    if not problem.free.any():
        return
    if isinstance(system.start, Name) and system.start.name in system.parameters:
        # The grid begins at one time, so only the proper fits move the time of the initial values.
        slots = problem.slots[:, system.parameters.index(system.start.name)]
        free, given = problem.free.copy(), given.copy()
        free[slots], given[slots] = False, np.nan_to_num(given[slots], nan=min(run.events[0] for run in runs))
        problem = replace(problem, free=free)
    candidates = Candidates(problem, system, runs, given)
    for each in _ROUNDS:
        batch = Batch(system, runs, candidates.positive, each.steps, each.gain)
        count = min(each.drawn, MOST_CELLS // batch.cells)
        yield descend(batch, candidates, candidates.draw(count, each.spread, each.share_given), each.improved)


def _judge(function: SystemFunction, runs: list[Run], values: Floats) -> tuple[bool, bool]:
    """Whether the fit explains most of the data, and whether neighbouring residuals are unrelated."""
    sums = np.zeros(5)
    for run in runs:
        inputs = dict(zip(function.parameters, values[run.slots], strict=True))
        inputs |= {**run.covariates, function.system.time: run.time, str(function.measured): run.measured}
        residuals = (run.y - function.value(inputs)) * np.sqrt(run.weights)
        for own in run.measured == np.unique(run.measured)[:, None]:
            left, y, weights = residuals[own], run.y[own], run.weights[own]
            total = weights @ (y - np.average(y, weights=weights)) ** 2
            sums += len(y), left @ left, left[1:] @ left[:-1], left[2:] @ left[:-2], total
    n, rss, lag_one, lag_two, total = sums.tolist()
    error = rss / math.sqrt(n + 10)
    # The second lag shows a missed oscillation that has only a few rows in each cycle.
    unrelated = lag_one <= 1.8 * error and abs(lag_two) <= 3 * error
    return rss <= 0.2 * total, unrelated or rss <= 100 * _ACCURACY**2 * total
