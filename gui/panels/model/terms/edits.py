"""What the mouse can do to the terms of a formula."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

from engine.formula.parser import parse_formula
from engine.formula.spelling import display
from engine.formula.terms import RandomTerm, Term, Terms, expand_terms, own_slope, write_formula
from engine.formula.tree import Name, Node, Number, apply, names_in
from engine.problems import Refusal
from engine.table.expressions import columns_in
from engine.table.table import Table


@dataclass(frozen=True)
class Formula:
    response: Node
    terms: tuple[Term, ...]
    intercept: bool
    random: tuple[RandomTerm, ...] = ()

    @staticmethod
    def read(text: str) -> "Formula":
        response, right_side = parse_formula(text)
        expanded = expand_terms(right_side)
        return Formula(response, expanded.terms, expanded.intercept, expanded.random)

    def check_columns(self, table: Table) -> None:
        slopes = [term for each in self.random for term in each.effects.terms]
        variables = [self.response, *(variable for term in (*self.terms, *slopes) for variable in term)]
        table.select(name for each in self.random for name in each.grouping)
        table.select(columns_in(apply("+", *variables), table))

    @property
    def text(self) -> str:
        return write_formula(self.response, Terms(self.intercept, self.terms, self.random))


@dataclass(frozen=True)
class Shape:
    """A way in which a column can enter a model."""

    label: str  # beside the column's name
    title: str  # in a menu
    of: Callable[[Node], Node]


def _polynomial(degree: int, label: str = "") -> Shape:
    title = f"Polynomial of degree {degree}"
    return Shape(label or f"degree {degree}", title, lambda x: apply("poly", x, Number(degree)))


def _spline(df: int, label: str = "") -> Shape:
    return Shape(label or f"spline {df}", f"Spline with {df} df", lambda x: apply("spline", x, Number(df)))


def _as_term(shape: Shape) -> Shape:
    return replace(shape, of=lambda x: apply("I", shape.of(x)))


PLAIN = Shape("as is", "As it is", lambda x: x)
CATEGORY = Shape("category", "As a category", partial(apply, "C"))
LOG = Shape("log", "Natural logarithm", partial(apply, "log"))
_FUNCTIONS = (
    LOG,
    Shape("log10", "Logarithm to base 10", partial(apply, "log10")),
    Shape("sqrt", "Square root", partial(apply, "sqrt")),
)
_ARITHMETIC = (
    Shape("inverse", "Inverse", partial(apply, "/", Number(1))),
    Shape("square", "Square", lambda x: apply("^", x, Number(2))),
)
TRANSFORMS = (*_FUNCTIONS, *map(_as_term, _ARITHMETIC))
POLYNOMIALS = (_polynomial(2, "quadratic"), _polynomial(3, "cubic"), *map(_polynomial, (4, 5, 6)))
SPLINES = (_spline(3, "spline"), *map(_spline, (4, 6, 8)))
PREDICTOR_SHAPES = (PLAIN, CATEGORY, *TRANSFORMS, *POLYNOMIALS, *SPLINES)
RESPONSE_SHAPES = (PLAIN, *_FUNCTIONS, *_ARITHMETIC)


def recognize(node: Node, shapes: Iterable[Shape] = PREDICTOR_SHAPES) -> tuple[str, Shape] | None:
    """The column and shape that give this node, if any do."""
    for name in names_in(node)[:1]:
        for shape in shapes:
            if shape.of(Name(name)) == node:
                return name, shape
    return None


def describe(term: Term) -> str:
    return " × ".join(map(display, term))


def column_shapes(formula: Formula) -> dict[str, Shape]:
    """The shape of each column's first main effect."""
    found = (recognize(term[0]) for term in reversed(formula.terms) if len(term) == 1)
    return dict(filter(None, found))


def other_terms(formula: Formula) -> list[Term]:
    """The interactions, and whatever else `column_shapes` leaves out."""
    own = {(shape.of(Name(name)),) for name, shape in column_shapes(formula).items()}
    return [term for term in formula.terms if term not in own]


def has(formula: Formula, term: Term) -> bool:
    return any(set(term) == set(other) for other in formula.terms)


def add(formula: Formula, added: Iterable[Term]) -> Formula:
    return _with(formula, [*formula.terms, *added])


def add_columns(formula: Formula, names: Iterable[str], categories: Container[str] = ()) -> Formula:
    present = column_shapes(formula)
    added = (name for name in names if name not in present)
    return add(formula, [((CATEGORY if name in categories else PLAIN).of(Name(name)),) for name in added])


def remove_columns(formula: Formula, names: Iterable[str]) -> Formula:
    """Their own slopes go with them."""
    gone = set(names)

    def kept(terms: Iterable[Term]) -> list[Term]:
        return [term for term in terms if all(gone.isdisjoint(names_in(part)) for part in term)]

    return _with(_with_slopes(formula, kept), kept(formula.terms))


def cross(formula: Formula, term: Term) -> Formula:
    """Add an interaction with every term that it contains."""
    return add(formula, [part for size in range(1, len(term) + 1) for part in combinations(term, size)])


def cross_all_pairs(formula: Formula) -> Formula:
    return add(formula, pairs(formula))


def pairs(formula: Formula) -> list[Term]:
    """Every interaction of two main effects that the formula could have."""
    variables = [term[0] for term in formula.terms if len(term) == 1]
    return [pair for pair in combinations(variables, 2) if can_cross(pair[:1], pair[1])]


def can_cross(term: Term, variable: Node) -> bool:
    return all(set(names_in(part)).isdisjoint(names_in(variable)) for part in term)


def remove(formula: Formula, term: Term) -> Formula:
    """Take a term out with every interaction that contains it."""

    def kept(terms: Iterable[Term]) -> list[Term]:
        return [other for other in terms if not set(term) <= set(other)]

    return _with(_with_slopes(formula, kept), kept(formula.terms))


def remove_interactions(formula: Formula) -> Formula:
    return _with(formula, [term for term in formula.terms if len(term) == 1])


def reshape(formula: Formula, name: str, shape: Shape) -> Formula:
    """Give a column this shape, in its interactions and own slopes too. One not in the model is added."""
    old, new = column_shapes(formula).get(name, shape).of(Name(name)), shape.of(Name(name))

    def reshaped(old: Node, new: Node, terms: Iterable[Term]) -> list[Term]:
        return [tuple(dict.fromkeys(new if part == old else part for part in term)) for term in terms]

    formula = _with_slopes(formula, partial(reshaped, own_slope(old)[0], own_slope(new)[0]))
    return _with(formula, [*reshaped(old, new, formula.terms), (new,)])


def change_response(formula: Formula, name: str, shape: Shape) -> Formula:
    """A column cannot predict itself, so it leaves the predictors; the only predictor swaps places."""
    formula = replace(formula, random=tuple(each for each in formula.random if name not in each.grouping))
    changed = replace(remove_columns(formula, [name]), response=shape.of(Name(name)))
    if formula.terms and not changed.terms:
        return add_columns(changed, [old for old in names_in(formula.response)[:1] if old != name])
    return changed


def _with_slopes(formula: Formula, change: Callable[[Iterable[Term]], list[Term]]) -> Formula:
    """A random term that is left with no effect goes."""
    changed = (each.with_slopes(change(each.effects.terms)) for each in formula.random)
    return replace(formula, random=tuple(t for t in changed if t.effects.intercept or t.effects.terms))


def _with(formula: Formula, listed: Iterable[Term]) -> Formula:
    distinct: dict[frozenset[Node], Term] = {}
    for term in listed:
        distinct.setdefault(frozenset(term), term)
    ordered = tuple(sorted(distinct.values(), key=len))
    return replace(formula, terms=ordered, intercept=formula.intercept or not ordered)


def without_predictor(text: str, name: str | None) -> str:
    """A column that gets another role leaves the predictors, where a first fit may well have put it."""
    try:
        formula = Formula.read(text)
    except Refusal:  # it is no ~ formula
        return text
    return remove_columns(formula, [name]).text if name and name in column_shapes(formula) else text
