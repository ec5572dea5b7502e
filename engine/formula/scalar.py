"""Compile trees to Python functions of single numbers, which an integrator calls thousands of times.

The source is made of generated names, finite numbers and the templates below. No typed text enters it.
"""

import math
from collections.abc import Callable, Collection, Sequence

from engine.formula.operations import COMPARISONS, CONSTANTS, special
from engine.formula.tree import Apply, Name, Node, Number

ScalarFunction = Callable[[Sequence[float], float], list[float]]
UNDEFINED = (ArithmeticError, ValueError)  # what such a function raises outside its domain

_MATH = ("exp", "log", "log10", "log2", "sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "erf", "lgamma")
_FUNCTIONS = {name: getattr(math, name) for name in (*_MATH, "sqrt", "pow")}
_FUNCTIONS |= {"ln": math.log, "abs": abs, "min": min, "max": max, "digamma": special("digamma")}
_TEMPLATES = {
    **{sign: f"{{0}} {sign} {{1}}" for sign in ("*", "/")},
    **{sign: f"1.0 if {{0}} {sign} {{1}} else 0.0" for sign in (*COMPARISONS, "and", "or")},
    "neg": "-{0}",
    # A state that runs out overshoots zero by the integrator's error. Its root is then that of zero.
    "sqrt": "sqrt({0}) if {0} > 0 else 0.0",
    "^": "pow({0}, {1}) if {0} >= 0 or {1} % 1 == 0 else pow(0.0, {1})",
}
# The slope of x^b is written with x^b/x and x^b*log(x), which vanish at x = 0.
_IN_SLOPES = {
    "/": "{0} / {1} if {1} else 0.0",
    "log": "log({0}) if {0} > 0 else 0.0",
    "^": "pow({0}, {1}) if {0} > 0 or {1} % 1 == 0 else 0.0",
}


class ScalarProgram:
    """Given its constants, a function of the variables and the time that gives values and then slopes.

    What the expressions share is computed once, and what is constant only when the constants are given.
    """

    def __init__(
        self,
        values: Sequence[Node],
        slopes: Sequence[Node],
        constants: Sequence[str],
        variables: Sequence[str] = (),
        time: str = "",
    ) -> None:
        fixed, moving = (
            [f"{letter}{i}" for i in range(len(each))]
            for letter, each in (("c", constants), ("y", variables))
        )
        names = zip([*constants, *variables, time], [*fixed, *moving, "t"], strict=True)
        self._slots: dict[Node, str] = {Name(name): slot for name, slot in names}
        self._moving = {*moving, "t"}
        self._once, self._each_time = [f"[{', '.join(fixed)}] = c"], [f"[{', '.join(moving)}] = y"]
        outputs = [self._slot(node, ()) for node in values] + [
            self._slot(node, _IN_SLOPES) for node in slopes
        ]
        self._each_time.append(f"return [{', '.join(outputs)}]")
        inner = ["def function(y, t):", *(f" {line}" for line in self._each_time), "return function"]
        scope = {"__builtins__": {}, **_FUNCTIONS}
        exec("\n ".join(["def given(c):", *self._once, *inner]), scope)
        self.given: Callable[[Sequence[float]], ScalarFunction] = scope["given"]
        self.length = len(self._each_time) + len(outputs)  # a measure of the cost of a call

    def _slot(self, node: Node, guarded: Collection[str]) -> str:
        if node in self._slots:
            return self._slots[node]
        if isinstance(node, Name | Number):
            return f"({float(node.value if isinstance(node, Number) else CONSTANTS[node.name])!r})"
        assert isinstance(node, Apply)
        arguments = [self._slot(each, guarded) for each in node.arguments]
        if node.operation == "+":
            source = " + ".join(arguments)
        elif node.operation in _TEMPLATES or node.operation in guarded:
            source = (_IN_SLOPES if node.operation in guarded else _TEMPLATES)[node.operation].format(
                *arguments
            )
        else:
            source = f"{next(name for name in _FUNCTIONS if name == node.operation)}({', '.join(arguments)})"
        slot = self._slots[node] = f"v{len(self._slots)}"
        if self._moving.isdisjoint(arguments):
            self._once.append(f"{slot} = {source}")
        else:
            self._moving.add(slot)
            self._each_time.append(f"{slot} = {source}")
        return slot
