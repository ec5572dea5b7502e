"""Lindstrom and Bates's (1990) algorithm: penalized least squares and a linear mixed model, in turn."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.models.curves.identifiability import identify
from engine.models.mixed.curves.linear_step import LinearStep
from engine.models.mixed.curves.penalized import PenalizedProblem
from engine.models.mixed.groups import Groups
from engine.models.mixed.linear.search import Optimum, descend, optimize
from engine.numerics.least_squares import CLOSE, ROUGH, levenberg_marquardt, on_bounds
from engine.numerics.linearized import Linearized
from engine.numerics.result import OptimizeResult
from engine.problems import Refusal

MOST_ROUNDS, MOST_STALLED = 60, 10
SETTLED, NEARLY_SETTLED = 1e-7, 1e-2  # what the linear step still gains in deviance


@dataclass(frozen=True, eq=False)
class Round:
    """Both steps, taken once."""

    problem: PenalizedProblem
    solution: OptimizeResult[Linearized]
    u: Floats
    step: LinearStep
    optimum: Optimum
    gain: float  # of the deviance, had the variances of the second step been those of the first

    @property
    def converged(self) -> bool:
        return self.gain < NEARLY_SETTLED and self.solution.converged and self.optimum.converged

    @property
    def deviance(self) -> float:
        """-2 log likelihood of the linear mixed model."""
        return self.optimum.deviance - float(np.log(self.problem.weights).sum())


@np.errstate(all="ignore")
def alternate(problem: PenalizedProblem, values: Floats, groups: Groups, correlated: bool) -> Round | None:
    """The round that is nearest to a fixed point; None if the first rounds fail."""
    best, last, share, stalled = None, None, 1.0, 0
    for _ in range(MOST_ROUNDS):
        try:
            found = _round(problem, values, groups, correlated, last)
        except (np.linalg.LinAlgError, Refusal):  # a variance or a derivative has run off
            found = None
        if found is None:
            break
        stalled += 1
        if last and (best is None or found.gain < best.gain):
            best, stalled = found, 0
        if last and (found.gain < SETTLED or stalled == MOST_STALLED):
            break
        # Full steps can cycle for ever, so they are shortened whenever one has not helped.
        share = max(share / 2, 0.05) if last and found.gain > 0.7 * last.gain else min(share * 1.2, 1.0)
        problem, values, last = _next_problem(found, share if last else 1.0), found.solution.values, found
    return best


def _round(
    problem: PenalizedProblem, values: Floats, groups: Groups, correlated: bool, last: Round | None
) -> Round | None:
    solution = levenberg_marquardt(problem, values, CLOSE if last and last.gain < 0.1 else ROUGH, 30)
    if np.isinf(solution.deviance):
        return None
    values, u = solution.values, problem.modes(solution.values)
    root = identify(replace(problem, free=problem.free & ~on_bounds(problem, values)), solution.local).root
    step = LinearStep.at(problem, values, u, root, groups, correlated)
    given = step.solve(problem.factor)
    optimum = descend(given, False) if last else optimize(step.products, False)
    moved = np.abs(np.log(problem.weights_at(values, u) / problem.weights))
    gain = abs(given.deviance(False) - optimum.deviance) + float(moved @ moved)
    return Round(problem, solution, u, step, optimum, gain) if np.isfinite(gain) else None


def _next_problem(last: Round, share: float) -> PenalizedProblem:
    """With the variances and weights moved by this share of the way to the linear step's."""
    problem, step = last.problem, last.step
    old = step.solve(problem.factor).covariance
    factor = step.factor(old + share * (last.optimum.solution.covariance - old))
    weights = problem.weights * (problem.weights_at(last.solution.values, last.u) / problem.weights) ** share
    working = step.tangents.to_working
    start = np.linalg.lstsq(working(factor), working(problem.factor @ last.u.T), 1e-4)[0].T
    return replace(problem, factor=factor, weights=weights, start=start)
