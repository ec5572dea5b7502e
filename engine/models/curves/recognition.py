"""Recognise a library curve in a custom equation, whatever its names and however it is arranged.

Two expressions are the same curve if they agree at a few arbitrary points under some pairing of their
parameters. That sees through x*V/(x + K), V/(1 + K/x) and every other spelling, with no rules of algebra.
"""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import permutations

import numpy as np

from engine.arrays import Floats
from engine.formula.parser import parse_expression
from engine.formula.program import Program
from engine.formula.tree import Name, Node, substitute
from engine.models.curves.equation import Equation, SystemEquation
from engine.models.curves.library import LIBRARY
from engine.models.curves.library_enzymes import TWO_COLUMN_CURVES
from engine.models.curves.records import LibraryCurve, Role

_X = np.array([-1.3, 0.31, 0.83, 1.47, 2.9, 7.3])
_SECOND = np.array([0.53, 1.9, 0.27, 3.1, 1.21, 0.77])
_Y = np.array([0.11, 0.17, 0.29, 0.37, 0.41, 0.61])  # for the right side of an implicit equation
_VALUES = np.array([1.137, 0.719, 1.613, 0.467, 1.327, 0.911, 0.583, 1.871, 1.049, 0.797, 1.459])
_MOST_PERMUTED = 6  # more parameters are paired only in the order in which they are written


@dataclass(frozen=True)
class Match:
    curve: LibraryCurve
    x: str
    names: tuple[str, ...]  # the user's name for each of the curve's roles
    second: str | None = None  # the second column, if the curve has one

    @cached_property
    def convention(self) -> Program | None:
        return Program([self.translate(self.curve.convention)]) if self.curve.convention else None

    def role(self, name: str) -> Role:
        return self.curve.roles[self.names.index(name)]

    def translate(self, text: str) -> Node:
        """One of the record's expressions, in the user's names."""
        pairs = zip(("x", *self.curve.names), (self.x, *self.names), strict=True)
        return substitute(parse_expression(text), {theirs: Name(ours) for theirs, ours in pairs})


@cache
def _fingerprint(curve: LibraryCurve) -> Floats:
    columns = {"x": _X, "y": _Y, **({curve.second.name: _SECOND} if curve.second else {})}
    return Program([curve.node])({**columns, **dict(zip(curve.names, _VALUES, strict=False))})[0]


@lru_cache(maxsize=256)
def recognise(equation: Equation) -> Match | None:
    if isinstance(equation, SystemEquation):
        return None
    if len(equation.columns) not in (1, 2) or len(equation.parameters) > len(_VALUES) or equation.has_labels:
        return None
    matches = (match for columns in permutations(equation.columns) for match in _matches(equation, *columns))
    return max(matches, key=_likeness, default=None)


def _matches(equation: Equation, x: str, second: str | None = None) -> list[Match]:
    names, columns = equation.parameters, {x: _X, **({second: _SECOND} if second else {})}
    places = range(len(names))
    orders = np.array(list(permutations(places)) if len(names) <= _MOST_PERMUTED else [places])
    inputs = {name: _VALUES[orders[:, index], None] for index, name in enumerate(names)}
    inputs |= {equation.solved_for: _Y} if equation.solved_for else {}
    actual = Program([equation.right])({**columns, **inputs})[0]
    matches = []
    for curve in TWO_COLUMN_CURVES if second else LIBRARY:
        if len(curve.roles) == len(names):
            expected = _fingerprint(curve)
            defined = np.isfinite(expected)
            agree = np.isclose(actual[:, defined], expected[defined], rtol=1e-11, atol=0).all(axis=1)
            pairings = [tuple(names[index] for index in np.argsort(order)) for order in orders[agree]]
            matches += [Match(curve, x, pairing, second) for pairing in pairings]
    # Any logarithm has the shape of parallel lines, so a curve for potency is known by its names as well.
    return [match for match in matches if not match.curve.potency or _keeps_its_names(match)]


def _likeness(match: Match) -> tuple[bool, bool, int]:
    """Of two names for one curve, such as Törnquist I and Michaelis-Menten, take the one that was meant."""
    pairs = zip(match.names, match.curve.names, strict=True)
    initials = sum(ours[0].casefold() == theirs[0].casefold() for ours, theirs in pairs)
    return _keeps_its_names(match), not match.curve.specialist, initials


def _keeps_its_names(match: Match) -> bool:
    """A_1 counts as A, which is so renamed where a column has its name."""
    return tuple(name.partition("_")[0] for name in match.names) == match.curve.names
