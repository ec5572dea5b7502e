"""Everything that an expression can do. Nothing outside these tables is ever called for user text."""

import operator
from collections.abc import Callable
from functools import reduce
from importlib import import_module
from typing import Any

import numpy as np

Operation = Callable[..., Any]


def special(name: str) -> Operation:
    """A function of scipy.special, imported when first called, because the window parses at start-up."""
    return lambda *values: getattr(import_module("scipy.special"), name)(*values)


def _test(compare: Operation) -> Operation:
    """A condition gives 1 or 0, and stays missing where either side is."""
    return lambda left, right: np.where(np.isnan(left) | np.isnan(right), np.nan, compare(left, right))


def _either(left: Any, right: Any) -> Any:
    return np.where((np.abs(left) > 0) | (np.abs(right) > 0), 1.0, left + right)


def _both(left: Any, right: Any) -> Any:
    return np.where((left == 0) | (right == 0), 0.0, np.abs(np.sign(left * right)))


FUNCTIONS: dict[str, Operation] = {
    "exp": np.exp,
    "log": np.log,
    "ln": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "erf": special("erf"),
    "lgamma": special("gammaln"),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}
VARIADIC = ("min", "max")  # these take two or more arguments, the others one

# Only a computed column has these, since they read other rows or make a category. A summary's node is
# Apply(SUMMARY, (its name as a label, the value, the condition, *the columns that make the groups)).
SUMMARY = "summary"
SUMMARIES = ("mean", "median", "sd", "sem", "sum", "count", "min", "max")
BINNINGS = ("cut", "cut_number", "cut_interval")

COMPARISONS: dict[str, Operation] = {
    "==": _test(operator.eq),
    "!=": _test(operator.ne),
    "<": _test(operator.lt),
    "<=": _test(operator.le),
    ">": _test(operator.gt),
    ">=": _test(operator.ge),
}

OPERATORS: dict[str, Operation] = {
    "+": lambda *values: reduce(operator.add, values),
    "neg": operator.neg,
    "*": operator.mul,
    "/": operator.truediv,
    "^": np.power,
    "and": _both,
    "or": _either,
    **COMPARISONS,
}

OPERATIONS: dict[str, Operation] = {**OPERATORS, **FUNCTIONS, "digamma": special("digamma")}  # lgamma's slope
CONSTANTS = {"pi": np.float64(np.pi)}
