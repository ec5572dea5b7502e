"""Wilkinson notation: expand the right side of a ~ formula into terms, as R does."""

from dataclasses import dataclass
from functools import lru_cache

from engine.formula.parser import BINDING
from engine.formula.spelling import display, spell
from engine.formula.tree import Apply, Node, Number, StringLiteral, apply
from engine.problems import Refusal

MAX_TERMS = 5_000

# The variables that are multiplied: one for a main effect, more for an interaction.
Term = tuple[Node, ...]
_Product = frozenset[Node]


@dataclass(frozen=True)
class Terms:
    intercept: bool
    terms: tuple[Term, ...]

    def without(self, *dropped: Term) -> "Terms":
        return Terms(self.intercept, tuple(term for term in self.terms if term not in dropped))


@lru_cache(maxsize=128)
def expand_terms(right_side: Node) -> Terms:
    """Main effects as typed, then interactions by their size."""
    expansion = _Expansion()
    products = sorted(expansion.expand(right_side), key=len)
    place = {variable: index for index, variable in enumerate(expansion.variables)}
    terms = tuple(tuple(sorted(product, key=place.__getitem__)) for product in products)
    return Terms(expansion.intercept, terms)


def write_formula(response: Node, terms: Terms) -> str:
    right = " + ".join(":".join(spell(_protected(variable)) for variable in term) for term in terms.terms)
    if terms.intercept:
        return f"{spell(response)} ~ {right or 1}"
    return f"{spell(response)} ~ {f'{right} - 1' if right else 0}"


def term_name(term: Term) -> str:
    return ":".join(map(display, term))


def _protected(variable: Node) -> Node:
    return apply("I", variable) if isinstance(variable, Apply) and variable.operation in BINDING else variable


class _Expansion:
    def __init__(self) -> None:
        self.intercept = True
        self.variables: dict[Node, None] = {}

    def expand(self, node: Node, adding: bool = True) -> list[_Product]:
        if isinstance(node, StringLiteral):
            raise Refusal(f"Put a column's name in backticks, not quotes: `{node.text}`.")
        if isinstance(node, Number):
            if node.value not in (0, 1):
                raise Refusal(
                    f"A number is not a term. For arithmetic, write I(…), as in I({spell(node)}*x)."
                )
            self.intercept = bool(node.value) == adding
            return []
        if isinstance(node, Apply) and node.operation in ("+", "neg"):
            return self._sum(node.arguments if node.operation == "+" else (node,), adding)
        if isinstance(node, Apply) and node.operation in ("*", ":", "/"):
            return self._product(node.operation, *(self.expand(part, adding) for part in node.arguments))
        if isinstance(node, Apply) and node.operation == "^":
            return self._power(node, adding)
        node = _protected(node)
        self.variables[node] = None
        return [frozenset([node])]

    def _sum(self, parts: tuple[Node, ...], adding: bool) -> list[_Product]:
        products: dict[_Product, None] = {}
        for part in parts:
            if isinstance(part, Apply) and part.operation == "neg":
                for product in self.expand(part.arguments[0], not adding):
                    products.pop(product, None)
            else:
                products.update(dict.fromkeys(self.expand(part, adding)))
            _check_size(len(products))
        return list(products)

    def _product(self, sign: str, left: list[_Product], right: list[_Product]) -> list[_Product]:
        if not left or not right:
            raise Refusal(f"Both sides of {sign} must be terms. For arithmetic, write I(…), as in I(1/x).")
        if sign == "/":  # nesting: a/b is a + a:b
            return list(dict.fromkeys([*left, *_crossed([frozenset().union(*left)], right)]))
        both = _crossed(left, right)
        return list(dict.fromkeys([*left, *right, *both])) if sign == "*" else both

    def _power(self, node: Apply, adding: bool) -> list[_Product]:
        base, order = self.expand(node.arguments[0], adding), node.arguments[1]
        # R silently reads x^2 as x, which is never what was meant.
        if len(base) < 2 or not isinstance(order, Number) or order.value < 1 or order.value % 1:
            raise Refusal(
                f"In a ~ formula ^ makes interactions, as in (a + b)^2. For a power, write I({spell(node)})."
            )
        products = base
        for _ in range(min(int(order.value), len(base)) - 1):
            products = _crossed(products, base)
        return products


def _crossed(left: list[_Product], right: list[_Product]) -> list[_Product]:
    products: dict[_Product, None] = {}
    for first in left:
        products.update(dict.fromkeys(first | second for second in right))
        _check_size(len(products))
    return list(products)


def _check_size(n_terms: int) -> None:
    if n_terms > MAX_TERMS:
        raise Refusal(f"The formula expands to more than {MAX_TERMS:,} terms, which is the limit.")
