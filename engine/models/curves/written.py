"""An equation for display, with numbers in place of its parameters."""

from collections.abc import Mapping

from engine.arrays import Floats
from engine.formula.derivative import negate
from engine.formula.spelling import display
from engine.formula.tree import Apply, Name, Node, substitute
from engine.models.curves.layout import ParameterLayout
from engine.wording import number


def with_estimates(layout: ParameterLayout, estimates: Floats, digits: int) -> str:
    """The equation with the estimates written in; a line for each group."""
    lines = []
    for level, slots in zip(layout.levels, layout.slots, strict=True):
        values = zip(layout.equation.parameters, estimates[slots], strict=True)
        right = with_values(layout.equation.right, dict(values), digits)
        label = f"{level}:  " if len(layout.levels) > 1 else ""
        lines.append(f"{label}{display(layout.equation.left)} = {display(right)}")
    return "\n".join(lines)


def with_values(node: Node, values: Mapping[str, float], digits: int) -> Node:
    """For display, with these numbers in place of their names."""
    return _tidy_signs(substitute(node, {name: _written(value, digits) for name, value in values.items()}))


def _written(value: float, digits: int) -> Node:
    size = Name(number(abs(value), digits))
    return negate(size) if value < 0 else size


def _tidy_signs(node: Node) -> Node:
    """Write a + -b*x as a - b*x, and x - -c as x + c."""
    if not isinstance(node, Apply):
        return node
    first, *others = map(_tidy_signs, node.arguments)
    if node.operation == "neg" and isinstance(first, Apply):
        return negate(first)
    return Apply(node.operation, (first, *(map(_sign_first, others) if node.operation == "+" else others)))


def _sign_first(term: Node) -> Node:
    if not isinstance(term, Apply) or term.operation not in ("*", "/", "neg"):
        return term
    first = _sign_first(term.arguments[0])
    if term.operation == "neg":
        return negate(first) if isinstance(first, Apply) else term
    if isinstance(first, Apply) and first.operation == "neg":
        return negate(Apply(term.operation, (first.arguments[0], term.arguments[1])))
    return term
