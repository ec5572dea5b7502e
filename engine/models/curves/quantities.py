"""Read a derived quantity: an expression of a curve's parameters, perhaps those of particular groups."""

from collections.abc import Sequence

from engine.formula.operations import CONSTANTS
from engine.formula.parser import parse_expression
from engine.formula.tokens import tokenize
from engine.formula.tree import Node, names_in
from engine.models.curves.equation import Equation, compiled
from engine.problems import Refusal
from engine.wording import did_you_mean, listing, quoted


def parameter_and_level(name: str) -> tuple[str, str | None]:
    """The two parts of ec50[drug A]. A plain name has no level."""
    parameter, bracket, rest = name.partition("[")
    return (parameter, rest[:-1]) if bracket and rest.endswith("]") else (name, None)


def label_and_expression(text: str) -> tuple[str, str]:
    """The two sides of `ratio = a/b`. There may be no label, and a level's name may hold an equals sign."""
    label, sign, expression = text.partition("=")
    within_name = label.count("[") > label.count("]") or label.count("`") % 2
    return (label, expression) if sign and not within_name else ("", text)


def read_derived(text: str, equation: Equation, levels: Sequence[str] | None = None) -> Node:
    """`levels` are the groups, of which there may be none. Without them, any group's name passes."""
    node = parse_expression(text)
    names = tuple(name for name in names_in(node) if name not in CONSTANTS)
    for name in names:
        if fault := _fault(name, equation, levels):
            raise Refusal(fault, span=next(token.span for token in tokenize(text) if token.text == name))
    compiled(node, names)  # refuses what cannot be calculated
    return node


def _fault(name: str, equation: Equation, levels: Sequence[str] | None) -> str | None:
    parameter, level = parameter_and_level(name)
    if parameter not in equation.parameters:
        hint = did_you_mean(parameter, equation.parameters) or f" Use {listing(equation.parameters, 12)}."
        return f"{quoted(parameter)} is not a parameter of the equation.{hint}"
    if level is None or levels is None or level in levels:
        return None
    if not levels:
        return f"{quoted(name)} belongs to a group, but the model has no groups."
    hint = did_you_mean(level, levels) or f" The groups are {listing([quoted(each) for each in levels], 12)}."
    return f"There is no group {quoted(level)}.{hint}"
