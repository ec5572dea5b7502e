"""Choose among parameter values that give the very same curve: signs, swapped terms and whole turns."""

from itertools import combinations
from typing import Any

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.derivative import derivative
from engine.formula.program import Program
from engine.formula.tree import Node, Number, names_in
from engine.models.curves.problem import CurveProblem
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.search import SCREENING_ROWS, with_fixed_weights

_LONGEST_SWAP = 3  # nonlinear parameters in one term


def simplest(
    problem: CurveProblem, equals: Floats, given: Floats, convention: Program | None = None
) -> Floats:
    """Of these equally good fits and their mirror images, the nearest to the given starts.

    Without starts: the one that meets the convention, with the lowest frequencies, the fewest negative
    values, the smallest phases, and its like terms in ascending order.
    """
    rows = with_fixed_weights(problem).thinned(SCREENING_ROWS)
    projection = Projection(problem, rows, linear_among(problem, problem.free))
    if not projection.nonlinear.any():
        return equals[0]
    with np.errstate(all="ignore"):
        symmetries = _Symmetries(problem, projection.nonlinear, given, convention)
        best = equals[symmetries.first(equals)]
        for _ in range(3 * len(best)):
            images, rss = projection.score(symmetries.images(best))
            same = np.isclose(np.sqrt(rss), np.sqrt(rss[0]), rtol=1e-7, atol=3e-10 * np.sqrt(rows.size))
            same &= ((images >= problem.lower) & (images <= problem.upper)).all(axis=1)
            images = np.vstack([best, images[1:][same[1:]]])
            if not (choice := symmetries.first(images)):
                break
            best = images[choice]
    return best


class _Symmetries:
    def __init__(
        self, problem: CurveProblem, nonlinear: Mask, given: Floats, convention: Program | None
    ) -> None:
        self._problem, self._nonlinear, self._convention = problem, np.flatnonzero(nonlinear), convention
        self._given = np.where(problem.free, given, np.nan)
        self._rows = problem.groups[0].thinned(32)
        self._angles = problem.function.angles
        self._phases = {
            int(index): angle
            for angle in self._angles
            for index in self._nonlinear
            if self._shifts(angle, int(index))
        }

    def _shifts(self, angle: Node, index: int) -> bool:
        """Whether the parameter only adds a constant to the angle."""
        name = self._problem.function.parameters[index]
        slope_names = names_in(derivative(angle, name))
        return name in names_in(angle) and {name, *self._rows.columns}.isdisjoint(slope_names)

    def _evaluate(self, node: Node, values: Floats) -> Floats:
        inputs = self._problem.inputs(self._rows, values.T[:, :, None])
        return np.broadcast_to(Program([node])(inputs)[0], (len(values), self._rows.n))

    def _phase(self, index: int, values: Floats) -> tuple[Floats, Floats]:
        """The angle by which a phase is off its start or its origin, and the angle per unit of it."""
        angle = self._phases[index]
        slope = derivative(angle, self._problem.function.parameters[index])
        rate = self._evaluate(slope, values)[:, 0]
        if not np.isnan(self._given[index]) or isinstance(slope, Number) or not self._rows.columns:
            return rate * (values[:, index] - np.nan_to_num(self._given[index])), rate
        origin = np.abs(next(iter(self._rows.columns.values()))).argmin()  # a shift in x stays near the data
        return self._evaluate(angle, values)[:, origin], rate

    def images(self, values: Floats) -> Floats:
        """The values themselves, then changes to them that might leave the curve as it is."""
        nonlinear, images = self._nonlinear, [values]

        def change(places: Any, new: Any) -> None:
            images.append(values.copy())
            images[-1][places] = new

        for places in (*combinations(nonlinear, 1), *combinations(nonlinear, 2), nonlinear):
            change(list(places), -values[list(places)])
        for length in range(1, _LONGEST_SWAP + 1):
            for first, second in combinations(range(len(nonlinear) - length + 1), 2):
                if first + length <= second:
                    one, other = nonlinear[first : first + length], nonlinear[second : second + length]
                    change([*one, *other], values[[*other, *one]])
        for index in self._phases:
            offset, rate = self._phase(index, values[None])
            for turns in np.rint(offset[0] / np.pi) + np.array([-1, 0, 1]):
                change(index, values[index] - turns * np.pi / rate[0])
        return np.array(images)

    def first(self, values: Floats) -> int:
        """The place of the most preferred row; the earliest of equals."""
        if len(values) == 1:
            return 0
        plain = np.ones(values.shape[1], bool)
        plain[list(self._phases)] = False
        apart = np.abs(values - self._given) / (np.abs(values) + np.abs(self._given))
        turns = sum(np.ptp(self._evaluate(angle, values), axis=1) for angle in self._angles)
        keys = [
            np.nansum(apart**2, axis=1),
            0
            if self._convention is None
            else -self._convention(self._problem.inputs(self._rows, values.T))[0],
            np.round(np.log1p(turns), 2),
            np.sum((values < 0)[:, self._nonlinear] & plain[self._nonlinear], axis=1),
            np.sum((values < 0) & plain, axis=1),
            sum(np.abs(self._phase(index, values)[0]) for index in self._phases),
            *(values / np.abs(values).max(axis=0))[:, self._nonlinear].T,
        ]
        rounded = [np.round(np.broadcast_to(np.nan_to_num(key), len(values)), 5) for key in keys]
        return int(np.lexsort(rounded[::-1])[0])
