"""The syntax tree of an expression. Trees are immutable and compare by structure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Name:
    """A column, a parameter or `pi`; which of them depends on the table."""

    name: str


@dataclass(frozen=True)
class StringLiteral:
    """Quoted text, to be compared with a category or a date."""

    text: str


@dataclass(frozen=True)
class Apply:
    """An operator or function with its arguments.

    "+" takes any number of arguments, so that a long sum stays shallow; a - b is a + neg(b).
    """

    operation: str
    arguments: tuple[Node, ...]

    @cached_property
    def _hash(self) -> int:
        return hash((self.operation, self.arguments))

    def __hash__(self) -> int:
        return self._hash


Node = Number | Name | StringLiteral | Apply


def apply(operation: str, *arguments: Node) -> Apply:
    return Apply(operation, arguments)


def walk(node: Node) -> Iterator[Node]:
    """Every node, in the order typed."""
    yield node
    if isinstance(node, Apply):
        for argument in node.arguments:
            yield from walk(argument)


def names_in(node: Node) -> tuple[str, ...]:
    """The names in order of first appearance."""
    return tuple(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Name)))


def substitute(node: Node, replacements: Mapping[str, Node]) -> Node:
    if isinstance(node, Name):
        return replacements.get(node.name, node)
    if isinstance(node, Apply):
        return Apply(node.operation, tuple(substitute(part, replacements) for part in node.arguments))
    return node
