"""Rewrite a log-density for columns divided by powers of two, by dimensional analysis.

Each part of the expression has a unit, whose exponent is linear in those of the parameters. Parts that are
added or compared have the same unit, and arguments of functions have none. Those equations give the
parameters' units. A logarithm takes any unit, and gains a constant that makes up for it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.formula.operations import COMPARISONS, FUNCTIONS, VARIADIC
from engine.formula.tree import Apply, Name, Node, Number, apply, substitute, walk
from engine.numerics.scaling import ordinary_exponent
from engine.problems import Refusal
from engine.wording import listing, quoted

LOGARITHMS = ("log", "ln", "log10", "log2")
LARGEST_UNSCALED = 460  # as an exponent of two; the squares of such values still exist


@dataclass(frozen=True, eq=False)
class Rescaled:
    node: Node  # the same log-density, of the columns and parameters divided by their units
    units: Mapping[str, float]  # by name; empty for ordinary data

    @property
    def in_user_units(self) -> Node:
        quotients: dict[str, Node] = {
            name: apply("/", Name(name), Number(unit)) for name, unit in self.units.items()
        }
        return substitute(self.node, quotients)


def rescale(node: Node, columns: Mapping[str, Floats], parameters: Sequence[str]) -> Rescaled:
    known = {name: power for name, values in columns.items() if (power := ordinary_exponent(values))}
    if not known:
        return Rescaled(node, {})
    # An exponential has a unit only if it must, as when it is the standard deviation.
    exponentials = [part for part in walk(node) if isinstance(part, Apply) and part.operation == "exp"]
    for extra in ([], exponentials):
        analysis = _Analysis(known, [*map(Name, parameters), *dict.fromkeys(extra)])
        if (solution := analysis.solve(node)) is not None and np.abs(solution).max() < 1022:
            exponents = {**known, **dict(zip(parameters, solution, strict=False))}
            units = {name: float(2.0**power) for name, power in exponents.items()}
            return Rescaled(analysis.rewritten(node, solution), units)
    if extreme := [quoted(name) for name, power in known.items() if abs(power) > LARGEST_UNSCALED]:
        raise Refusal(
            f"With values like those of {listing(extreme)}, this log-density or one of its parameters is "
            "beyond the range of numbers, 1e-308 to 1e308. Rescale the column."
        )
    return Rescaled(node, {})


class _Analysis:
    """An exponent is a vector: its multiples of the unknown exponents, and then a constant."""

    def __init__(self, known: Mapping[str, int], unknowns: list[Node]) -> None:
        basis = np.eye(len(unknowns) + 1)
        self._none = np.zeros(len(basis))
        self._given: dict[Node, Floats] = dict(zip(unknowns, basis, strict=False))
        self._given |= {Name(name): power * basis[-1] for name, power in known.items()}
        self._zeros: list[Floats] = []  # the exponents that must vanish

    def solve(self, node: Node) -> Floats | None:
        """The unknown exponents and a final 1, or None if the expression has no consistent units."""
        whole = self._exponent(node)
        zeros = np.array([whole, *self._zeros])
        solution = np.append(np.round(np.linalg.lstsq(zeros[:, :-1], -zeros[:, -1])[0], 9), 1.0)
        return solution if np.abs(zeros @ solution).max() < 1e-12 else None

    def rewritten(self, node: Node, solution: Floats) -> Node:
        if not isinstance(node, Apply):
            return node
        parts = tuple(self.rewritten(part, solution) for part in node.arguments)
        if node.operation in LOGARITHMS:
            gain = self._exponent(node.arguments[0]) @ solution * FUNCTIONS[node.operation](2.0)
            return apply("+", Apply(node.operation, parts), Number(float(gain)))
        if node in self._given:
            loss = self._given[node] @ solution * np.log(2)
            return apply("exp", apply("+", parts[0], Number(-float(loss))))
        return Apply(node.operation, parts)

    def _exponent(self, node: Node) -> Floats:
        if not isinstance(node, Apply):
            return self._given.get(node, self._none)
        operation, arguments = node.operation, node.arguments
        parts = [self._exponent(part) for part in arguments]
        if operation in ("+", "neg", "abs", *VARIADIC, *COMPARISONS):
            alike = [
                each for each, part in zip(parts, arguments, strict=True) if part != Number(0.0)
            ] or parts
            self._zeros += [each - alike[0] for each in alike]
            return self._none if operation in COMPARISONS else alike[0]
        if operation in ("*", "/"):
            return parts[0] + parts[1] if operation == "*" else parts[0] - parts[1]
        if operation == "sqrt":
            return parts[0] / 2
        if operation == "^" and isinstance(arguments[1], Number):
            return parts[0] * arguments[1].value
        if operation not in LOGARITHMS:
            self._zeros += parts
        return self._given.get(node, self._none)
