"""Write a tree back as text that parses to the same tree."""

import re
from collections.abc import Callable, Collection

from engine.formula.parser import BINDING
from engine.formula.tokens import NAME
from engine.formula.tree import Apply, Name, Node, Number, StringLiteral
from engine.wording import exact

_TIGHT = ("*", "/", "^", ":")


def quote_name(name: str) -> str:
    """A column's name as it must be typed."""
    return name if re.fullmatch(NAME, name) else "`" + name.replace("`", "``") + "`"


def split_names(text: str, separator: str) -> list[str]:
    """The names or labels of a typed list. One that holds the separator is in backticks, as in a formula."""
    mark = re.escape(separator)
    found = re.findall(rf"\s*(?:`((?:[^`]|``)*)`\s*|([^{mark}]*)){mark}", text + separator)
    return [within.replace("``", "`") or bare.strip() for within, bare in found]


def display(node: Node) -> str:
    """For reading, not for parsing: names stand without backticks."""
    return spell(node, str)


def spell(node: Node, write_name: Callable[[str], str] = quote_name) -> str:
    if isinstance(node, Number):
        return exact(node.value)
    if isinstance(node, Name):
        return write_name(node.name)
    if isinstance(node, StringLiteral):
        return next(f"{a}{node.text}{b}" for a, b in ('""', "''", "“”") if b not in node.text)
    return _spell_application(node, write_name)


def binding_of(node: Node) -> int:
    """How tightly a node holds together; it needs brackets among operators that bind more tightly."""
    if isinstance(node, Number) and node.value < 0:
        return BINDING["neg"]
    return BINDING.get(node.operation, 99) if isinstance(node, Apply) else 99


def _spell_application(node: Apply, write_name: Callable[[str], str]) -> str:
    def part(inner: Node, floor: int) -> str:
        text = spell(inner, write_name)
        return text if binding_of(inner) > floor else f"({text})"

    sign, (first, *others) = node.operation, node.arguments
    if sign not in BINDING:
        return f"{sign}({', '.join(part(argument, 0) for argument in node.arguments)})"
    binding = BINDING[sign]
    if sign == "neg":
        return "-" + part(first, binding)
    if sign == "+":
        return part(first, binding) + "".join(
            f" - {part(other.arguments[0], binding)}"
            if isinstance(other, Apply) and other.operation == "neg"
            else f" + {part(other, binding)}"
            for other in others
        )
    left = part(first, binding if sign == "^" else binding - 1)
    return left + (sign if sign in _TIGHT else f" {sign} ") + part(others[0], binding)


def unused_name(name: str, used: Collection[str]) -> str:
    return next(f"{name}_{n}" for n in range(1, len(used) + 2) if f"{name}_{n}" not in used)
