"""Wilkinson notation: expand the right side of a ~ formula into terms, as R does."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from engine.formula.parser import BARS, BINDING, parse_formula
from engine.formula.spelling import display, spell
from engine.formula.tree import Apply, Name, Node, Number, StringLiteral, apply
from engine.problems import Refusal

MAX_TERMS = 5_000

# The variables that are multiplied: one for a main effect, more for an interaction.
Term = tuple[Node, ...]
_Product = frozenset[Node]


@dataclass(frozen=True)
class Terms:
    intercept: bool
    terms: tuple[Term, ...]
    random: tuple["RandomTerm", ...] = ()

    def without(self, *dropped: Term) -> "Terms":
        return replace(self, terms=tuple(term for term in self.terms if term not in dropped))


@dataclass(frozen=True)
class RandomTerm:
    """`(1 + x | a:b)`: effects that vary between the groups that these columns make together."""

    effects: Terms
    grouping: tuple[str, ...]
    correlated: bool = True

    @property
    def group(self) -> str:
        return ":".join(self.grouping)

    def with_slopes(self, slopes: Iterable[Term]) -> "RandomTerm":
        return replace(self, effects=replace(self.effects, terms=tuple(dict.fromkeys(slopes))))

    @property
    def text(self) -> str:
        effects = " + ".join([str(int(self.effects.intercept)), *map(_term_text, self.effects.terms)])
        return f"({effects} {BARS[not self.correlated]} {_term_text(tuple(map(Name, self.grouping)))})"


def own_slope(variable: Node) -> Term:
    """What varies between groups for this predictor: of a polynomial or spline, only the straight part."""
    match variable:
        case Apply("poly" | "spline", (inner, *_)):
            return (_protected(inner),)
    return (variable,)


def terms_of(formula: str) -> Terms:
    """Of the right side of a ~ formula."""
    return expand_terms(parse_formula(formula)[1])


@lru_cache(maxsize=128)
def expand_terms(right_side: Node) -> Terms:
    """Main effects as typed, then interactions by their size."""
    expansion = _Expansion()
    products = sorted(expansion.expand(right_side), key=len)
    place = {variable: index for index, variable in enumerate(expansion.variables)}
    terms = tuple(tuple(sorted(product, key=place.__getitem__)) for product in products)
    return Terms(expansion.intercept, terms, tuple(dict.fromkeys(expansion.random)))


def write_formula(response: Node, terms: Terms) -> str:
    fixed = " + ".join(map(_term_text, terms.terms))
    fixed = (fixed or "1") if terms.intercept else f"{fixed} - 1" if fixed else "0"
    return " + ".join([f"{spell(response)} ~ {fixed}", *(term.text for term in terms.random)])


def _term_text(term: Term) -> str:
    return ":".join(spell(_protected(variable)) for variable in term)


def term_name(term: Term) -> str:
    return ":".join(map(display, term))


def _protected(variable: Node) -> Node:
    return apply("I", variable) if isinstance(variable, Apply) and variable.operation in BINDING else variable


class _Expansion:
    def __init__(self) -> None:
        self.intercept = True
        self.variables: dict[Node, None] = {}
        self.random: list[RandomTerm] = []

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
        if isinstance(node, Apply) and node.operation in BARS:
            if not adding:
                raise Refusal("A random term cannot be subtracted. Delete it instead.")
            self.random += _random_terms(node)
            return []
        if isinstance(node, Apply) and node.operation in ("+", "neg"):
            return self._sum(node.arguments if node.operation == "+" else (node,), adding)
        if isinstance(node, Apply) and node.operation in ("*", ":", "/"):
            n_random = len(self.random)
            sides = [self.expand(part, adding) for part in node.arguments]
            if len(self.random) > n_random:
                raise Refusal("A random term is added to the others with +, as in y ~ x + (1 | subject).")
            return self._product(node.operation, *sides)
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


def _random_terms(bar: Apply) -> list[RandomTerm]:
    """One for each grouping, since `a/b` stands for a and a:b."""
    effects, groups = map(expand_terms, bar.arguments)
    if effects.random or groups.random:
        raise Refusal("A random term cannot stand inside another. For b within a, write (1 | a/b).")
    if not (effects.intercept or effects.terms):
        raise Refusal("A random term needs an intercept or a slope before its bar, as in (1 | subject).")
    if not groups.terms:
        raise Refusal("A random term needs a column after its bar, as in (1 | subject).")
    correlated = bar.operation == BARS[0]
    return [RandomTerm(effects, tuple(map(_grouping_column, term)), correlated) for term in groups.terms]


def _grouping_column(node: Node) -> str:
    match node:
        case Name(name) | Apply("C", (Name(name),)):
            return name
    raise Refusal(f"After the bar of a random term come columns, and {display(node)} is not one.")


def _crossed(left: list[_Product], right: list[_Product]) -> list[_Product]:
    products: dict[_Product, None] = {}
    for first in left:
        products.update(dict.fromkeys(first | second for second in right))
        _check_size(len(products))
    return list(products)


def _check_size(n_terms: int) -> None:
    if n_terms > MAX_TERMS:
        raise Refusal(f"The formula expands to more than {MAX_TERMS:,} terms, which is the limit.")
