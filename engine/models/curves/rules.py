"""Start values for a library curve: from its linearization, or from its rule and the data's landmarks."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np

from engine.arrays import Floats, Mask
from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.formula.tree import names_in
from engine.models.curves.problem import CurveData, CurveProblem
from engine.models.curves.projection import Projection, linear_among
from engine.models.curves.recognition import Match
from engine.models.curves.scales import strongest_frequencies
from engine.models.curves.search import SCORING_ROWS, with_fixed_weights


@cache
def _program(*texts: str) -> Program:
    return Program([parse_expression(text) for text in texts])


@dataclass(frozen=True, eq=False)
class StraightLine:
    """The least-squares line through the transformed rows, and the parameters that it stands for."""

    usable: Mask  # the rows that the transforms can take
    x: Floats  # transformed, for those rows
    y: Floats
    alpha: float
    beta: float
    values: dict[str, float]  # by the user's names

    @cached_property
    def errors(self) -> tuple[float, float]:
        """The standard errors of alpha and beta."""
        n, centre = len(self.x), self.x.mean()
        variance = np.sum((self.y - self.alpha - self.beta * self.x) ** 2) / (n - 2)
        spread = np.sum((self.x - centre) ** 2)
        return float(np.sqrt(variance * (1 / n + centre**2 / spread))), float(np.sqrt(variance / spread))


def straighten(match: Match, rows: CurveData) -> StraightLine | None:
    """None if the curve has no linearization, or too few rows can take it."""
    plan = match.curve.linearization
    if plan is None:
        return None
    x, y = _program(plan.x, plan.y)({"x": rows.columns[match.x], "y": rows.y})
    usable = np.isfinite(x) & np.isfinite(y)
    x, y = x[usable], y[usable]
    if len(x) < 3 or x.min() == x.max():
        return None
    centred = x - x.mean()
    beta = np.einsum("i,i", centred, y) / np.einsum("i,i", centred, centred)
    alpha = y.mean() - beta * x.mean()
    values = map(float, _program(*plan.back)({"alpha": alpha, "beta": beta}))
    return StraightLine(usable, x, y, float(alpha), float(beta), dict(zip(match.names, values, strict=True)))


class _Landmarks:
    """What a start rule may refer to, each computed only if it does."""

    def __init__(self, everything: CurveData, few: CurveData, match: Match) -> None:
        x, self._second = match.x, match.second
        self._everything = everything.columns[x], everything.y
        self.rows = few.ordered.thinned(2 * SCORING_ROWS)
        self._x, self._y = self.rows.columns[x], self.rows.y
        self.low, self.high = self._x[0], self._x[-1]
        self.span = self.high - self.low
        edge = max(len(self._y) // 10, 1)
        self.y_low, self.y_high = self._y[:edge].sum() / edge, self._y[-edge:].sum() / edge
        self.rise = np.float64(1 if self.y_high >= self.y_low else -1)

    @property
    def half(self) -> float:
        """Where the response passes halfway from one end to the other. Counting rows outlasts noise."""
        before = int(np.count_nonzero(self.rise * (self._y - (self.y_low + self.y_high) / 2) < 0))
        return (self._x[max(before - 1, 0)] + self._x[min(before, len(self._x) - 1)]) / 2

    @cached_property
    def _heights(self) -> Floats:
        return np.abs(self._y - (self.y_low + self.y_high) / 2)

    @property
    def peak(self) -> float:
        return self._x[self._heights.argmax()]

    @property
    def width(self) -> float:
        """Of the peak, at half its height."""
        return np.diff(self._x)[self._heights[1:] > self._heights.max() / 2].sum()

    @property
    def second(self) -> float:
        """A typical value of the second column."""
        values = self.rows.columns[self._second or ""]
        return np.float64(np.median(values[values > 0])) if (values > 0).any() else np.float64(1)

    @property
    def omega(self) -> float:
        return strongest_frequencies(*self._everything)[0]


@cache
def _rules(texts: tuple[str, ...]) -> tuple[Program, set[str]]:
    """The rules compiled, and the landmarks that they need."""
    return _program(*texts), {name for text in texts for name in names_in(parse_expression(text))}


@cache
def _variations(count: int, both_signs: bool) -> Floats:
    factors = (1.0, 0.4, 2.5, -1.0) if both_signs and count < 3 else (1.0, 0.4, 2.5)
    return np.array(list(product(factors, repeat=count)))


def apply_rule(match: Match, problem: CurveProblem, given: Floats, everything: CurveData) -> Floats:
    """The rule's values, or whichever few multiples of them fit best; the linear parameters solved for.

    The problem may hold only some of `everything`, which is needed to see a fast wave.
    """
    marks = _Landmarks(everything, with_fixed_weights(problem), match)
    program, wanted = _rules(tuple(match.role(name).start or "1" for name in problem.function.parameters))
    values = np.array(program({name: getattr(marks, name) for name in wanted}))
    projection = Projection(problem, marks.rows, linear_among(problem, problem.free))
    factors = _variations(int(projection.nonlinear.sum()), both_signs=match.convention is None)
    candidates = np.tile(np.where(problem.free, values, given), (len(factors), 1))
    candidates[:, projection.nonlinear] *= factors
    candidates, rss = projection.score(np.clip(candidates, problem.lower, problem.upper))
    return candidates[rss.argmin()]
