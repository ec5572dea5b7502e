"""The likelihood of a curve with censored responses, in its parameters and then the log of sigma."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.arrays import Floats, Integers
from engine.models.censored.normal import log_deviations
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.families import Family
from engine.models.fitted import Refit
from engine.models.outcomes.location_scale import NORMAL, censored_terms
from engine.models.outcomes.rows import RowTerms
from engine.numerics.least_squares import levenberg_marquardt
from engine.numerics.maximize import ROUGH, Bounds, Derivatives, Objective, in_directions, maximize
from engine.numerics.result import OptimizeResult

_LEAST_WEIGHT = 1e-12  # of a row that lies far beyond its limit
_DIFFERENCE = 1e-4  # a step for second derivatives, in conditional standard errors
_NEWTON_STEPS, _ROUNDS, _SETTLED = 4, 10, 1e-4  # of a refit; the last is a gain in deviance


@dataclass(frozen=True, eq=False)
class CensoredCurve:
    problem: CurveProblem
    bounds: list[tuple[Floats, Floats]]  # of each group's responses
    log_sigmas: tuple[float, float]  # the least and the most; equal for known SDs

    def __call__(self, point: Floats) -> tuple[float, Callable[[], Derivatives]]:
        """As an objective. The Hessian leaves out the curve's own curvature, as Gauss-Newton does."""
        groups = [self._terms(group, point[places]) for group, places in enumerate(self._places)]

        def derivatives() -> Derivatives:
            gradient, hessian = np.zeros(len(point)), np.zeros((len(point),) * 2)
            for places, (terms, moves) in zip(self._places, groups, strict=True):
                gradient[places] += _gradient(terms, moves)
                for (j, k), second in terms.second.items():
                    part = (moves[j] * second) @ moves[k].T
                    hessian[places[:, None], places] += part if j == k else part + part.T
            return gradient, hessian

        value = sum(float(terms.log_likelihood.sum()) for terms, _ in groups)
        defined = np.isfinite(value) and all(np.isfinite(moves[0]).all() for _, moves in groups)
        return value if defined else -np.inf, derivatives

    def maximize(
        self,
        start: Floats,
        held: Mapping[int, float],
        tolerance: float,
        objective: Objective | None = None,
        max_steps: int = 100,
    ) -> OptimizeResult[Floats]:
        problem, (least, most) = self.problem, self.log_sigmas
        fixed = {int(index): start[index] for index in np.flatnonzero(~problem.free)}
        steps = np.append(np.full(len(problem.free), np.inf), 1.0)
        bounds = Bounds(np.append(problem.lower, least), np.append(problem.upper, most), steps)
        return maximize(objective or self, start, bounds.holding({**fixed, **held}), tolerance, max_steps)

    def refit(self, start: Floats, held: Mapping[int, float]) -> OptimizeResult[Floats]:
        """Where Newton's steps creep along a curved valley, least squares on the working problem helps."""
        free = self.problem.free.copy()
        free[list(held)] = False
        found = self.maximize(start, held, ROUGH, max_steps=_NEWTON_STEPS)
        for _ in range(_ROUNDS):
            if found.converged or not np.isfinite(found.deviance):
                break
            point = found.values
            problem = replace(self.working_problem(point), free=free)
            moved = np.append(levenberg_marquardt(problem, point[:-1], ROUGH, 100).values, point[-1])
            start = max(point, moved, key=lambda each: self(each)[0])
            before, found = found, self.maximize(start, held, ROUGH, max_steps=_NEWTON_STEPS)
            if before.deviance - found.deviance < _SETTLED:
                break
        return found

    def maximize_constrained(
        self, start: Floats, pivot: int, onto_target: Callable[[Floats], tuple[Floats, Floats]]
    ) -> Refit:
        """`onto_target` solves a constraint for the pivot. It gives the values, and its own gradient."""

        def objective(point: Floats) -> tuple[float, Callable[[], Derivatives]]:
            values, gradient = onto_target(point[:-1].copy())
            value, derivatives = self(np.append(values, point[-1]))
            moves = np.eye(len(point))
            moves[pivot, :-1] -= gradient / gradient[pivot]
            allowed = self.problem.lower[pivot] <= values[pivot] <= self.problem.upper[pivot]
            return value if allowed else -np.inf, partial(in_directions, derivatives, moves)

        found = self.maximize(start, {pivot: start[pivot]}, ROUGH, objective, 40)
        return Refit(found.deviance, onto_target(found.values[:-1])[0])

    def observed_information(self, point: Floats, hessian: Floats) -> Floats:
        """By central differences of each group's gradient. `hessian` gives the steps their lengths."""
        information, steps = np.zeros_like(hessian), _DIFFERENCE / np.sqrt(np.abs(hessian.diagonal()))
        free = np.append(self.problem.free, True)
        for group, places in enumerate(self._places):
            for index in places[free[places]]:
                step = np.where(places == index, steps[index], 0.0)
                low, high = (_gradient(*self._terms(group, point[places] + s * step)) for s in (-1, 1))
                information[index, places] += (low - high) / (2 * steps[index])
        return (information + information.T) / 2

    def working_problem(self, point: Floats) -> CurveProblem:
        """The least-squares problem that has this likelihood's slope and curvature in each row's mean."""
        return replace(self.problem, groups=tuple(self._working_rows(point)))

    def _working_rows(self, point: Floats) -> Iterator[CurveData]:
        problem = self.problem
        for rows, slots, bounds in zip(problem.groups, problem.slots, self.bounds, strict=True):
            mean = np.broadcast_to(problem.function.value(problem.inputs(rows, point[slots])), rows.n)
            log_scale = point[-1] + row_log_deviations(problem.family, rows.weights, mean)
            terms, variance = censored_terms(NORMAL, *bounds, mean, log_scale), np.exp(2 * log_scale)
            shares = np.maximum(-terms.second[0, 0] * variance, _LEAST_WEIGHT)
            weights = shares if rows.weights is None else shares * rows.weights
            yield CurveData(rows.columns, mean + terms.first[0] * variance / shares, weights)

    @property
    def _places(self) -> Integers:
        """Of each group's parameters and sigma in a point."""
        slots = self.problem.slots
        return np.column_stack([slots, np.full(len(slots), len(self.problem.free))])

    def _terms(self, group: int, own: Floats) -> tuple[RowTerms, Floats]:
        """With the derivatives of each row's mean and log scale: those two, by parameters, by rows."""
        problem, rows, family = self.problem, self.problem.groups[group], self.problem.family
        moves = np.zeros((2, len(own), rows.n))
        mean = problem.function.value_and_jacobian(problem.inputs(rows, own[:-1]), moves[0])
        mean = np.broadcast_to(mean, rows.n)
        moves[0, :-1][~problem.free[problem.slots[group]]] = moves[0, -1] = 0.0
        if family:
            mean = np.where(mean > 0, mean, np.nan)
            moves[1] = moves[0] * family.variance_slope(mean) / (2 * family.variance(mean))
        moves[1, -1] = 1.0
        log_scale = own[-1] + row_log_deviations(family, rows.weights, mean)
        return censored_terms(NORMAL, *self.bounds[group], mean, log_scale), moves


def row_log_deviations(family: Family | None, weights: Floats | None, mean: Floats) -> Floats:
    stated = log_deviations(weights, len(mean))
    return stated if family is None else stated + 0.5 * np.log(family.variance(mean))


def _gradient(terms: RowTerms, moves: Floats) -> Floats:
    return moves[0] @ terms.first[0] + moves[1] @ terms.first[1]
