"""Arrange an expression as mathematics is printed: fractions stacked, powers raised, no needless brackets.

The result says what goes where, and leaves sizes and drawing to whoever shows it.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from engine.formula.parser import BINDING
from engine.formula.spelling import binding_of, display
from engine.formula.tree import Apply, Name, Node, Number

_GREEK = dict(
    zip(
        "alpha beta gamma delta epsilon eta theta kappa lambda mu nu pi rho sigma tau phi omega".split(),  # noqa: SIM905
        "αβγδεηθκλμνπρστφω",
        strict=True,
    )
)
_SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}


@dataclass(frozen=True)
class Text:
    text: str
    style: Literal["plain", "column", "parameter"] = "plain"


@dataclass(frozen=True)
class Row:
    parts: tuple[Piece, ...]


@dataclass(frozen=True)
class Fraction:
    top: Piece
    bottom: Piece


@dataclass(frozen=True)
class Script:
    base: Piece
    script: Piece
    raised: bool


@dataclass(frozen=True)
class Fence:
    inner: Piece
    kind: Literal["brackets", "bars", "root"] = "brackets"


@dataclass(frozen=True)
class Arrow:
    constants: tuple[Piece, ...]  # of the forward reaction, above it; and of any reverse one, below


Piece = Text | Row | Fraction | Script | Fence | Arrow


def typeset_equation(left: Node, right: Node, parameters: Collection[str]) -> list[Piece]:
    setter = Typesetter(parameters)
    return setter.equation(setter.piece(left), right)


def _is(node: Node, *operations: str) -> bool:
    return isinstance(node, Apply) and node.operation in operations


@dataclass(frozen=True)
class Typesetter:
    parameters: Collection[str]
    inline: bool = False  # in an exponent, where a stacked fraction would be too small to read

    def equation(self, left: Piece, right: Node) -> list[Piece]:
        """In pieces, between which a line may break."""
        whole = self.piece(right)
        first, *others = whole.parts if _is(right, "+") and isinstance(whole, Row) else [whole]
        return [left, Row((Text(" = "), first)), *others]

    def piece(self, node: Node, floor: int = 0) -> Piece:
        """In brackets, unless it binds more tightly than `floor`."""
        if isinstance(node, Apply):
            piece = self._application(node)
        else:
            piece = self._name(node.name) if isinstance(node, Name) else Text(display(node))
        stacked = isinstance(piece, Fraction) and floor < BINDING["^"]
        return piece if stacked or binding_of(node) > floor else Fence(piece)

    def _name(self, name: str) -> Piece:
        if name not in self.parameters:
            return Text("π") if name == "pi" else Text(name, "column")
        indexed = re.fullmatch(rf"([^\W\d_]|{'|'.join(_GREEK)})(?:_(\w+)|(\d+r?))", name)
        if indexed is None:
            return Text(_GREEK.get(name, name), "parameter")
        base = Text(_GREEK.get(indexed[1], indexed[1]), "parameter")
        return Script(base, Text(indexed[2] or indexed[3], "parameter"), raised=False)

    def _application(self, node: Apply) -> Piece:
        sign, first, last = node.operation, node.arguments[0], node.arguments[-1]
        if sign == "+":
            return Row((self.piece(first, BINDING["+"]), *map(self._later_term, node.arguments[1:])))
        if sign == "neg":
            return Row((Text("−"), self.piece(first, BINDING["neg" if _is(first, "neg") else "+"])))
        if sign == "/" and not self.inline:
            return Fraction(self.piece(first), self.piece(last))
        if sign == "^":
            exponent = Typesetter(self.parameters, inline=True).piece(last)
            return Script(self.piece(first, BINDING["^"]), exponent, raised=True)
        if sign in ("*", "/"):
            bracketed = _is(last, "neg", "*", "/") and (sign == "/" or self.inline or _is(last, "neg"))
            right = self.piece(last, BINDING["neg" if bracketed else "+"])
            joint = (
                "/"
                if sign == "/"
                else "\u2009"
                if isinstance(first, Number) and isinstance(last, Name)
                else "·"
            )
            return Row((self.piece(first, BINDING["+"]), Text(joint), right))
        if sign in BINDING:
            joint = f" {_SIGNS.get(sign, sign)} "
            return Row((self.piece(first, BINDING[sign]), Text(joint), self.piece(last, BINDING[sign])))
        return self._call(node)

    def _later_term(self, term: Node) -> Piece:
        if isinstance(term, Apply) and term.operation == "neg":
            return Row((Text(" − "), self.piece(term.arguments[0], BINDING["+"])))
        return Row((Text(" + "), self.piece(term, BINDING["+"])))

    def _call(self, node: Apply) -> Piece:
        first, *others = map(self.piece, node.arguments)
        if node.operation in ("sqrt", "abs"):
            return Fence(first, "root" if node.operation == "sqrt" else "bars")
        arguments = Row((first, *(Row((Text(", "), other)) for other in others)))
        return Row((Text(node.operation), Fence(arguments)))
