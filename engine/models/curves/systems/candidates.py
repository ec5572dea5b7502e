"""Random candidates for a system's parameters, about the sizes that dimensional analysis gives them."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.program import Program
from engine.formula.tree import Name, names_in
from engine.models.curves.problem import CurveProblem
from engine.models.curves.systems.grid import Run
from engine.models.curves.systems.magnitudes import Magnitudes, exponents_of, without_logarithm
from engine.models.curves.systems.system import System

_SETS_OF_EXPONENTS = 8
_WITHIN_BOUND = 3.0  # how far inside a bound, at most, a candidate beyond it is put


class Candidates:
    """A candidate has a coordinate for each estimate. That is the logarithm of a positive one, and otherwise
    the inverse hyperbolic sine of its ratio to a tenth of its natural size."""

    def __init__(self, problem: CurveProblem, system: System, runs: Sequence[Run], given: Floats) -> None:
        self._problem, self._system, self._given = problem, system, given
        self.slots, self._random = problem.slots, np.random.default_rng(0)
        self._span, self._log_resolution = _time_scales(runs)
        self._known: dict[str, float] = {
            name: fmean(abs(run.covariates[name]) for run in runs) for name in system.covariates
        }
        self._known[system.time] = self._span / 2
        for name, slots in zip(system.parameters, problem.slots.T, strict=True):
            if not problem.free[slots].any():
                self._known[name] = given[slots].mean()
        y, measured = np.concatenate([run.y for run in runs]), np.concatenate([run.measured for run in runs])
        data = dict(
            without_logarithm(system.observations[i].right, y[measured == i]) for i in np.unique(measured)
        )
        self._measured = {node: float(np.quantile(np.abs(each), 0.8)) for node, each in data.items()}
        self._exponents = [name for name in exponents_of(system) if name not in self._known]
        natural = {name: each[0] for name, each in self._sizes(np.log([self._span / 5]), np.zeros(1)).items()}
        mostly_positive = all(each.min() > -0.3 * each.max() for each in data.values())
        self.positive = mostly_positive and self._stays_positive(natural)
        self._unit = self._for_each_group(np.abs([natural[name] or 1.0 for name in system.parameters])) / 10
        self._signed = self._either_sign()
        self.lower, self.upper = self._coordinates(problem.lower), self._coordinates(problem.upper)

    def values(self, points: Floats) -> Floats:
        problem, values = self._problem, np.where(self._signed, np.sinh(points) * self._unit, np.exp(points))
        return np.where(problem.free, values.clip(problem.lower, problem.upper), self._given)

    def draw(self, count: int, spread: float, share_given: float) -> Floats:
        """About so many, each with its groups alike. A share of them keep the starts that were given."""
        random, names, parts = self._random, self._system.parameters, []
        sets = _SETS_OF_EXPONENTS if self._exponents else 1
        for shares in random.random((sets, 2, count // sets + 1)):
            log_time = np.log(self._span) - shares[0] * self._log_resolution
            sizes = self._sizes(log_time, spread * (0.3 + 1.2 * shares[1]))
            parts.append([sizes[name] for name in names])
        by_name = np.hstack(parts).T
        negative = (self._for_each_group(random.random(by_name.shape)) < 0.4) | (self._problem.upper <= 0)
        values = self._for_each_group(by_name) * np.where(self._signed & negative, -1, 1)
        kept = (random.random((len(values), 1)) < share_given) & ~np.isnan(self._given)
        points = self._coordinates(np.where(kept, self._given, values))
        depth = random.random(points.shape) * np.minimum(self.upper - self.lower, _WITHIN_BOUND)
        return np.select(
            [points < self.lower, points > self.upper], [self.lower + depth, self.upper - depth], points
        )

    def _coordinates(self, values: Floats) -> Floats:
        return np.where(self._signed, np.arcsinh(values / self._unit), np.log(np.maximum(values, 1e-300)))

    def _for_each_group(self, by_name: np.ndarray) -> np.ndarray:
        found = np.empty((*by_name.shape[:-1], len(self._given)), by_name.dtype)
        found[..., self.slots] = by_name[..., None, :]
        return found

    def _sizes(self, log_time: Floats, spreads: Floats) -> dict[str, Floats]:
        """Of every name, for each of these time scales, with random errors of these SDs in the logarithms."""
        random = self._random
        known = self._known | {
            name: np.exp(random.normal(0.3, 0.6 * spreads.any())) for name in self._exponents
        }
        magnitudes = Magnitudes(self._system, known, self._measured)
        logs = magnitudes.logs(log_time, random.normal(0, spreads, (magnitudes.n_equations, len(spreads))))
        sizes = {name: np.exp(random.normal(each, spreads / 2)) for name, each in logs.items()}
        return sizes | {name: np.full(len(spreads), value) for name, value in known.items()}

    def _stays_positive(self, natural: dict[str, float]) -> bool:
        """Whether the states are amounts, which start at zero or more and cannot fall through it."""
        system, shape = self._system, (len(self._system.states), 16)
        values = {name: size * np.exp(self._random.normal(0, 1, shape)) for name, size in natural.items()}
        for place, state in enumerate(system.states):
            values[state][place] = 0.0
        rates = [
            np.broadcast_to(rate, shape)[place] for place, rate in enumerate(Program(system.rates)(values))
        ]
        return not any((each < 0).any() for each in (*rates, *Program(system.initial)(values)))

    def _either_sign(self) -> Mask:
        """An amount's initial values, doses and levels are sought above zero, unless the user says not."""
        system, problem = self._system, self._problem
        nodes = (*system.initial, *(dose.right for dose in system.doses), *map(Name, system.levels))
        names = [name for node in nodes for name in names_in(node)]
        amounts = np.isin(system.parameters, names) & self.positive
        not_positive = (problem.upper <= 0) | (self._given <= 0)
        return (problem.lower < 0) & (not_positive | ~self._for_each_group(amounts))


def _time_scales(runs: Sequence[Run]) -> tuple[float, float]:
    """The span of the times, and the logarithm of its ratio to the shortest time that the rows can show."""
    gaps = [np.diff(np.union1d(run.time, run.events[:1])) for run in runs]
    span = max(each.sum() for each in gaps)
    if not span > 0:
        return 1.0, 2.0
    return span, np.log(span / np.quantile(np.concatenate(gaps), 0.2)).clip(2, 8)
