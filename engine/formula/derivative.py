"""Exact derivatives of expressions, as expressions."""

import math
from collections.abc import Callable, Collection
from functools import cache

from engine.formula.operations import COMPARISONS
from engine.formula.tree import Apply, Name, Node, Number, apply

ZERO, ONE, TWO = Number(0.0), Number(1.0), Number(2.0)
CONDITIONS = (*COMPARISONS, "and", "or")


def add(*terms: Node) -> Node:
    kept = tuple(term for term in terms if term != ZERO)
    return Apply("+", kept) if len(kept) > 1 else kept[0] if kept else ZERO


def negate(node: Node) -> Node:
    if isinstance(node, Number):
        return Number(0.0 - node.value)
    return node.arguments[0] if isinstance(node, Apply) and node.operation == "neg" else apply("neg", node)


def times(left: Node, right: Node) -> Node:
    if ZERO in (left, right):
        return ZERO
    return right if left == ONE else left if right == ONE else apply("*", left, right)


def over(top: Node, bottom: Node) -> Node:
    return top if top == ZERO or bottom == ONE else apply("/", top, bottom)


def _square(node: Node) -> Node:
    return times(node, node)


# The slope of each function, from its argument and its own value.
_SLOPES: dict[str, Callable[[Node, Node], Node]] = {
    "exp": lambda u, value: value,
    "log": lambda u, value: over(ONE, u),
    "ln": lambda u, value: over(ONE, u),
    "log10": lambda u, value: over(Number(1 / math.log(10)), u),
    "log2": lambda u, value: over(Number(1 / math.log(2)), u),
    "sqrt": lambda u, value: over(Number(0.5), value),
    "abs": lambda u, value: add(apply(">", u, ZERO), negate(apply("<", u, ZERO))),
    "sin": lambda u, value: apply("cos", u),
    "cos": lambda u, value: negate(apply("sin", u)),
    "tan": lambda u, value: add(ONE, _square(value)),
    "atan": lambda u, value: over(ONE, add(ONE, _square(u))),
    "sinh": lambda u, value: apply("cosh", u),
    "cosh": lambda u, value: apply("sinh", u),
    "tanh": lambda u, value: over(ONE, _square(apply("cosh", u))),
    "erf": lambda u, value: times(Number(2 / math.sqrt(math.pi)), apply("exp", negate(_square(u)))),
    "lgamma": lambda u, value: apply("digamma", u),
}


def derivative(node: Node, name: str) -> Node:
    """The derivative in `name`. It reuses the parts of `node`, so one Program computes both cheaply.

    Where it exists only as a limit, as for x^b at x = 0, it evaluates to NaN. Conditions count as constant.
    """

    @cache
    def slope(part: Node) -> Node:
        if not isinstance(part, Apply):
            return ONE if part == Name(name) else ZERO
        inner = [slope(argument) for argument in part.arguments]
        if part.operation in CONDITIONS or all(each == ZERO for each in inner):
            return ZERO
        return _chain(part, inner)

    return slope(node)


def _chain(node: Apply, inner: list[Node]) -> Node:
    first, last = node.arguments[0], node.arguments[-1]
    match node.operation:
        case "+":
            return add(*inner)
        case "neg":
            return negate(inner[0])
        case "*":
            return add(times(inner[0], last), times(first, inner[1]))
        case "/":
            return add(over(inner[0], last), times(negate(over(node, last)), inner[1]))
        case "^":
            in_exponent = times(times(node, apply("log", first)), inner[1])
            return add(times(_slope_in_base(node), inner[0]), in_exponent)
        case "min" | "max":
            return _slope_of_extreme(node, inner)
    return times(_SLOPES[node.operation](first, node), inner[0])


def _slope_in_base(power: Apply) -> Node:
    base, exponent = power.arguments
    if isinstance(exponent, Number):
        return times(exponent, base if exponent == TWO else apply("^", base, Number(exponent.value - 1)))
    return times(exponent, over(power, base))  # a second power would double the cost


def _slope_of_extreme(node: Apply, inner: list[Node]) -> Node:
    """The slope of the argument that wins; the mean slope of those that tie."""
    wins = [apply("==", argument, node) for argument in node.arguments]
    return over(add(*map(times, wins, inner)), add(*wins))


def at_zero(node: Node, names: Collection[str]) -> Node:
    """What is left of an expression when these names are zero."""
    if not isinstance(node, Apply):
        return ZERO if isinstance(node, Name) and node.name in names else node
    parts = tuple(at_zero(argument, names) for argument in node.arguments)
    builders: dict[str, Callable[..., Node]] = {"+": add, "neg": negate, "*": times, "/": over}
    return builders[node.operation](*parts) if node.operation in builders else Apply(node.operation, parts)
