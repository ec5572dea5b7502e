"""Candidate start values for any expression, drawn from the scales of the data.

A parameter matters only where the part that holds it does: the argument of exp is of order one, the terms
of a sum are comparable or cancel at some row, a product has the size that is asked of it. So each
candidate picks a few rows at random, and targets such as these are passed down the tree until they reach a
parameter. No step assumes a unit, and none needs least squares: any fitter can score the candidates.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.formula.derivative import CONDITIONS, ZERO, negate
from engine.formula.operations import CONSTANTS, OPERATIONS
from engine.formula.tree import Apply, Name, Node, Number, names_in
from engine.models.curves.scales import WAVES, Scales
from engine.progress import checkpoint

BATCH_SIZE = 384  # candidates that draw their parameters in the same order
_RANDOM_ROWS = 6
_LOGARITHMS = {"log": np.e, "ln": np.e, "log10": 10.0, "log2": 2.0}
_KINKS = ("min", "max", *CONDITIONS)


def draw_candidates(
    node: Node | None,
    parameters: Sequence[str],
    scales: Scales,
    count: int,
    random: np.random.Generator,
    known: Mapping[str, Any] | None = None,
    bounds: Mapping[str, tuple[float, float]] | None = None,
) -> Floats:
    """`count` rows of values for the parameters of `node`. Some may be NaN, or leave `node` undefined.

    `known` gives the names that are not to be drawn, each as one number or as `count` of them. With no
    expression to go by, a parameter is drawn as a pure number or in some unit of the data.
    """
    if node is not None:  # any other name is the response of an implicit equation
        response = _names(node).difference(parameters, scales.columns, known or (), CONSTANTS)
        scales = replace(scales, columns={**scales.columns, **dict.fromkeys(response, scales.y)})
    batches = []
    for first in range(0, count, BATCH_SIZE):
        checkpoint()
        part = slice(first, min(first + BATCH_SIZE, count))
        given = {name: each[part] if np.ndim(each) else each for name, each in (known or {}).items()}
        size = part.stop - first
        sampler = _Sampler(scales, size, random, set(parameters) - set(given), given, bounds or {})
        with np.errstate(all="ignore"):
            if node is not None:
                sampler.draw(node, _Target(scales.y[sampler.rows[0]]))
            for name in parameters:
                sampler.draw(Name(name), None)
        batches.append(np.array([np.broadcast_to(sampler.inputs[name], size) for name in parameters]).T)
    return np.vstack(batches)


@dataclass(frozen=True, eq=False)
class _Target:
    """A part's value at the first row, less `contrast` (0 or 1) times that at the second, should be `size`.

    `level` is the value wanted at the first row, for a constant term to supply.
    """

    size: Any
    contrast: Any = 0.0
    level: Any = None


_names = lru_cache(maxsize=4096)(lambda node: frozenset(names_in(node)))


def _factors(node: Node, power: int = 1) -> list[tuple[Node, int]]:
    """A product as its factors, each with the power 1 or -1."""
    if not isinstance(node, Apply) or node.operation not in ("*", "/", "neg"):
        return [(node, power)]
    first, last = node.arguments[0], node.arguments[-1]
    if node.operation == "neg":
        return [(Number(-1.0), 1), *_factors(first, power)]
    return _factors(first, power) + _factors(last, power if node.operation == "*" else -power)


class _Sampler:
    """Draws the parameters one after another, for `count` candidates at once."""

    def __init__(
        self,
        scales: Scales,
        count: int,
        random: np.random.Generator,
        unknown: set[str],
        known: Mapping[str, Any],
        bounds: Mapping[str, tuple[float, float]],
    ) -> None:
        self.scales, self.count, self.random = scales, count, random
        self.unknown, self.bounds = unknown, bounds
        ends = scales.extreme_rows[:, random.integers(scales.extreme_rows.shape[1], size=count)]
        self.rows = np.vstack([np.searchsorted(scales.interest, random.random((_RANDOM_ROWS, count))), ends])
        self.inputs = {**CONSTANTS, **known, **{name: x[self.rows] for name, x in scales.columns.items()}}
        self.positive = self._chance(0.4)  # people write equations so that their parameters are positive
        self.disorder = random.choice([0.9, 0.9, 1.8, 4.0])
        self._values: dict[Node, Any] = {}

    def draw(self, node: Node, target: _Target | None) -> None:
        if not self._undrawn(node):
            return
        if isinstance(node, Name):
            self._assign(node.name, self._any_size() if target is None else target.size)
        elif isinstance(node, Apply):
            if node.operation == "+":
                self._sum(node.arguments, target)
            elif node.operation in ("*", "/", "neg"):
                self._product(_factors(node), target)
            elif node.operation in ("^", "sqrt"):
                self._power(node.arguments[0], (*node.arguments, Number(0.5))[1], target)
            elif node.operation in _KINKS:
                self._kink(node, target)
            else:
                self.draw(node.arguments[0], self._target_for_argument(node, target))

    def _assign(self, name: str, values: Floats) -> None:
        values = np.where(self.positive, np.abs(values), values)
        lower, upper = self.bounds.get(name, (-np.inf, np.inf))
        if np.isfinite(lower) and np.isfinite(upper):
            inside = lower + (upper - lower) * self.random.random(self.count) ** self._mix(0.5, 1, 6)
        else:
            inside = lower + np.abs(values - lower) if np.isfinite(lower) else upper - np.abs(values - upper)
        self.inputs[name] = np.where((values < lower) | (values > upper), inside, values)
        self.unknown.remove(name)

    def _sum(self, terms: Sequence[Node], target: _Target | None) -> None:
        while waiting := [term for term in terms if self._undrawn(term)]:
            term = min(waiting, key=lambda term: self._priority(term) + 2 * (not self._varies(term)))
            drawn = tuple(term for term in terms if not self._undrawn(term))
            if drawn:
                self.draw(term, self._target_beside(term, Apply("+", drawn), target, len(waiting) == 1))
            else:
                self.draw(term, target and self._share(target))

    def _share(self, target: _Target) -> _Target:
        """The target for one of several terms. A term that varies little must be large to matter."""
        size = np.where(target.contrast, target.size, target.size * self._factor(1.5, -0.7) * self._sign(0.7))
        return _Target(size, np.maximum(target.contrast, self._chance(0.3)))

    def _target_beside(self, term: Node, others: Node, target: _Target | None, last: bool) -> _Target:
        rest = self._at_rows(others)
        size, contrast = np.abs(rest[0]) * self._factor(2.0) * self._sign(), 0.0
        if self._varies(others) and not self._varies(term):
            size = self._mix(0.6, -self._place_among(rest), size)
        if target is None:
            return _Target(size)
        if not last:
            share = self._share(target)
            chosen = self._chance(0.5) | (target.contrast > 0)
            return _Target(np.where(chosen, share.size, size), chosen * share.contrast)
        if self._varies(term):
            exact, contrast = target.size - rest[0] + target.contrast * rest[1], target.contrast
        else:
            exact = (target.size if target.level is None else target.level) - rest[0]
        return _Target(np.where(self._chance(0.5) | (target.contrast > 0), exact, size), contrast)

    def _place_among(self, values: Floats) -> Floats:
        """A value near that of a random row, or beyond either end, where a threshold or a pole would be."""
        finite = np.where(np.isfinite(values), values, np.nan)  # the log of a zero dose is no end
        low, high = np.fmin.reduce(finite), np.fmax.reduce(finite)
        away = (high - low) * self._factor(2.0, -1.5)
        inside = values[self.random.integers(2, _RANDOM_ROWS)] + 0.05 * away * self._sign()
        return self._mix(0.65, inside, self._mix(0.6, low - away, high + away))

    def _product(self, factors: list[tuple[Node, int]], target: _Target | None) -> None:
        while waiting := [pair for pair in factors if self._undrawn(pair[0])]:
            factor, power = min(waiting, key=lambda pair: self._priority(pair[0]))
            if target is None or any(other != factor for other, _ in waiting):
                self.draw(factor, None)
                continue
            power, rest = sum(power for _, power in waiting) or 1, np.ones((2, self.count))
            for other, other_power in factors:
                rest = rest if other == factor else rest * self._at_rows(other)[:2] ** other_power
            if self._varies(factor) and power == 1:
                level = None if target.level is None else target.level / rest[0]
                self.draw(factor, _Target(target.size / rest[0], target.contrast, level))
            else:
                size = target.size / (rest[0] - target.contrast * (not self._varies(factor)) * rest[1])
                self.draw(factor, _Target(np.sign(size) * np.abs(size) ** (1 / power)))

    def _power(self, base: Node, exponent: Node, target: _Target | None) -> None:
        if not self._varies(base) and not self._undrawn(base):  # an exponential, such as 10^u
            self.draw(exponent, self._exponent(exponent, target, np.log(self._at_rows(base)[0])))
        elif not self._varies(exponent):
            self.draw(exponent, _Target(self._factor(0.9) * self._sign(0.65)))
            power = self._at_rows(exponent)[0]
            sign = np.where(power % 1 == 0, self._sign(), 1.0)
            self.draw(base, target and _Target(sign * np.abs(target.size) ** (1 / power)))
        elif self._undrawn(exponent):
            self.draw(base, None)
            self.draw(exponent, self._exponent(exponent, target, np.log(self._at_rows(base)[0])))
        else:
            power, inner = self._at_rows(exponent), self._exponent(exponent, target, 1.0)
            self.draw(base, _Target(np.exp(inner.size / (power[0] - inner.contrast * power[1]))))

    def _kink(self, node: Apply, target: _Target | None) -> None:
        """The arguments of min, max or a comparison should cross somewhere in the data."""
        first, *others = [argument for argument in node.arguments if argument != ZERO]
        if not others or all(map(self._undrawn, node.arguments)):
            self.draw(first, target if node.operation in ("min", "max") else None)
        self._sum([first, *map(negate, others)], None)

    def _target_for_argument(self, node: Apply, target: _Target | None) -> _Target | None:
        argument = node.arguments[0]
        if node.operation == "abs":
            return target and _Target(target.size * self._sign())
        if node.operation in _LOGARITHMS:
            size = self._factor(2.0, 0.5)
            return _Target(
                size if target is None else self._mix(0.5, _LOGARITHMS[node.operation] ** target.size, size)
            )
        if node.operation in WAVES and self._varies(argument):
            return self._angle(argument, node.operation == "tan")
        return self._exponent(argument, target if node.operation == "exp" else None, 1.0)

    def _exponent(self, argument: Node, target: _Target | None, log_base: Any) -> _Target:
        """Of order one, in value or in its change between rows; or what gives the power its target size."""
        size = self._factor(1.6, 0.4) * self._sign() / log_base
        level = self.random.normal(0, 1.5, self.count) / log_base
        contrast = self._chance(0.4) * self._varies(argument)
        if target is not None:
            chosen = self._chance(0.5 if self._varies(argument) else 1.0)
            level = np.where(chosen, np.log(np.abs(target.size)) / log_base, level)
            size = np.where(chosen & ~contrast, level, size)
        return _Target(size, contrast * 1.0, level)

    def _angle(self, angle: Node, has_poles: bool) -> _Target:
        """The angle between two rows: at a peak of the periodogram, or at any frequency below Nyquist's."""
        column = str(self.random.choice(sorted(_names(angle).intersection(self.scales.columns))))
        peaks, half_cycles = self.scales.frequencies(column)
        x, span = self.inputs[column], np.ptp(self.scales.columns[column])
        peak = peaks[(len(peaks) * self.random.random(self.count) ** 3).astype(int)]
        peak = peak * self._mix(0.7, 1.0, 0.5) + self.random.normal(0, 0.7, self.count) / span  # sin² doubles
        anywhere = np.exp(self.random.uniform(-1, np.log(np.pi * half_cycles), self.count)) / span
        frequency = self._mix(0.2 if has_poles else 0.55, peak, anywhere)
        return _Target(frequency * (x[0] - x[1]), 1.0, self.random.uniform(-np.pi, np.pi, self.count))

    def _any_size(self) -> Floats:
        """For a parameter whose place says nothing: a pure number, or in some unit of the data."""
        units = [self.scales.y[self.rows[0]], *(self.inputs[name][0] for name in self.scales.columns)]
        unit = np.prod([np.abs(each) ** self.random.integers(-1, 2, self.count) for each in units], axis=0)
        return self._mix(0.4, 1.0, unit) * self._factor(1.5) * self._sign(0.7)

    def _priority(self, node: Node) -> float:
        """Parts that set their own scale go first, as they tell the most about their parameters."""
        return (
            2 * self._needs_size(node) - self._has_dimensionless(node) + self.disorder * self.random.random()
        )

    def _needs_size(self, node: Node) -> bool:
        if not isinstance(node, Apply):
            return self._undrawn(node)
        if node.operation in ("+", "min", "max"):
            return all(map(self._needs_size, node.arguments))
        if node.operation in ("^", "sqrt", "abs"):
            return self._needs_size(node.arguments[0]) and not any(map(self._varies, node.arguments[1:]))
        return node.operation in ("*", "/", "neg") and any(map(self._needs_size, node.arguments))

    def _has_dimensionless(self, node: Node) -> bool:
        """Whether an undrawn parameter stands where only a pure number can."""
        if not isinstance(node, Apply) or not self._undrawn(node):
            return False
        if node.operation == "^" and self._undrawn(node.arguments[1]):
            return True
        algebraic = node.operation in ("+", "*", "/", "neg", "^", "sqrt", "abs", *_KINKS)
        return any(map(self._has_dimensionless, node.arguments)) if algebraic else True

    def _undrawn(self, node: Node) -> bool:
        return not self.unknown.isdisjoint(_names(node))

    def _varies(self, node: Node) -> bool:
        return not _names(node).isdisjoint(self.scales.columns)

    def _at_rows(self, node: Node) -> Floats:
        return np.broadcast_to(self._value(node), self.rows.shape)

    def _value(self, node: Node) -> Any:
        if not isinstance(node, Apply):
            return np.float64(node.value) if isinstance(node, Number) else self.inputs[names_in(node)[0]]
        if node not in self._values:
            self._values[node] = OPERATIONS[node.operation](*map(self._value, node.arguments))
        return self._values[node]

    def _chance(self, probability: float) -> Any:
        return self.random.random(self.count) < probability

    def _mix(self, probability: float, first: Any, second: Any) -> Floats:
        return np.where(self._chance(probability), first, second)

    def _sign(self, positive: float = 0.5) -> Floats:
        return self._mix(positive, 1.0, -1.0)

    def _factor(self, spread: float, centre: float = 0.0) -> Floats:
        return self.random.lognormal(centre, spread, self.count)
