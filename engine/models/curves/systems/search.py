"""The global search for a system's best fit. It is seeded, and ends as soon as only noise is left.

Each round scores some hundreds of candidates by rough solutions, improves the best of them together, and
fits the leaders properly. Later rounds draw more candidates, more widely, and take shorter steps in time.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.models.curves.problem import CurveProblem
from engine.models.curves.systems.batch import Batch
from engine.models.curves.systems.candidates import Candidates
from engine.models.curves.systems.descent import MOST_CELLS, descend
from engine.models.curves.systems.function import SystemFunction
from engine.models.curves.systems.grid import Run, runs_of
from engine.numerics.least_squares import COARSE, levenberg_marquardt
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult

_ACCURACY = 1e-5  # of the solutions in a proper fit of a leader
_LEADERS = 2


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


def search_system(problem: CurveProblem, given: Floats) -> list[tuple[Floats, OptimizeResult[Linearized]]]:
    """Starts and their fits, each clearly better than the one before; none if there was no solution wherever
    tried. `given` has NaN for each value not given. If it is complete, it is tried first."""
    function = problem.function
    assert isinstance(function, SystemFunction)
    function = function.at_accuracy(_ACCURACY)
    rough, runs = replace(problem, function=function), runs_of(problem, function, given)
    records, to_beat, explains, unimproved = [], np.inf, False, 0
    for leaders in _rounds(problem, function, runs, given):
        unimproved += 1
        for values in leaders:
            found = levenberg_marquardt(rough, values, COARSE, 30)
            if found.deviance < to_beat:
                records.append((values, found))
                to_beat, unimproved = found.deviance - 0.02 * found.local.rss / problem.n, 0
                explains, only_noise = _judge(function, runs, found.values)
                if explains and only_noise:
                    return records
        if explains and unimproved >= 2:  # the system describes these data only roughly
            break
    return records


def _rounds(
    problem: CurveProblem, function: SystemFunction, runs: list[Run], given: Floats
) -> Iterator[Floats]:
    if not np.isnan(given).any():
        yield given[None]
    if problem.free.any():
        candidates = Candidates(problem, function.system, runs, given)
        for each in _ROUNDS:
            batch = Batch(function.system, runs, candidates.positive, each.steps, each.gain)
            points = candidates.draw(
                min(each.drawn, MOST_CELLS // batch.cells), each.spread, each.share_given
            )
            yield descend(batch, candidates, points, each.improved)[:_LEADERS]


def _judge(function: SystemFunction, runs: list[Run], values: Floats) -> tuple[bool, bool]:
    """Whether the fit explains most of the data, and whether neighbouring residuals are unrelated."""
    sums = np.zeros(4)
    for run in runs:
        inputs = dict(zip(function.parameters, values[run.slots], strict=True))
        inputs |= {**run.covariates, function.system.time: run.time, str(function.measured): run.measured}
        residuals = (run.y - function.value(inputs)) * np.sqrt(run.weights)
        for own in run.measured == np.unique(run.measured)[:, None]:
            left, y, weights = residuals[own], run.y[own], run.weights[own]
            sums += (
                len(y),
                left @ left,
                left[1:] @ left[:-1],
                weights @ (y - np.average(y, weights=weights)) ** 2,
            )
    n, rss, lagged, total = sums.tolist()
    exact = rss <= 100 * _ACCURACY**2 * total
    return rss <= 0.2 * total, exact or lagged * np.sqrt(n + 10) <= 1.8 * rss
