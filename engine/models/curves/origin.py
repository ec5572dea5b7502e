"""Exponentials of a column that is far from zero, such as dates, are fitted from an origin among the rows.

In a*exp(-k*x) the factor a is the value at x = 0, which can be beyond any floating-point number. The curves
a*exp(-k*(x - origin)) are the same ones, provided that some parameter can absorb the change.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from engine.arrays import Floats
from engine.formula.derivative import derivative
from engine.formula.program import Program
from engine.formula.spelling import spell
from engine.formula.tree import Apply, Name, Node, Number, apply, names_in, substitute, walk
from engine.models.curves.equation import Equation, SystemEquation, compiled
from engine.models.curves.layout import Origin
from engine.models.curves.problem import CurveProblem
from engine.models.curves.setup import Setup
from engine.models.curves.spec import CurveModel
from engine.problems import Notice, Remedy
from engine.wording import listing

_FAR = 3  # how many times its range a column must be from zero
_GREATEST_EXPONENT = 300  # of e; the square of such a factor can still be held
_MARGIN = 5  # standard errors, within which profiles stay
_GENERIC_ROWS = 128


@dataclass(frozen=True)
class Exponentials:
    """The parts that are exp(rate*column) or column^rate, and the parameters that absorb a new origin."""

    column: str
    parts: tuple[Node, ...]
    rates: tuple[Node, ...]
    factors: tuple[str, ...]


def far_exponentials(setup: Setup) -> Exponentials | None:
    """None unless a move of the origin is called for, and leaves the set of possible curves as it is."""
    equation, problem, table = setup.layout.equation, setup.problem, setup.sample.table
    if isinstance(equation, SystemEquation):
        return None
    free = tuple(name for name, slots in _slots(setup).items() if problem.free[slots].all())
    for column in () if equation.has_labels or equation.solved_for else equation.columns:
        found = _exponentials(equation, column, free)
        x = table[column].values
        if found and max(x.min(), -x.max()) > _FAR * np.ptp(x) > 0 and _settings_allow(setup, found):
            return found
    return None


def scaled_powers(setup: Setup) -> Exponentials | None:
    """Powers such as a*x^b, whose linear factors absorb a change of the column's unit."""
    equation, problem = setup.layout.equation, setup.problem
    linear = tuple(
        name for name, slots in _slots(setup).items() if (problem.free & problem.linear)[slots].all()
    )
    estimated = {name for name, slots in _slots(setup).items() if problem.free[slots].any()}
    powers = [part for part in walk(equation.right) if isinstance(part, Apply) and part.operation == "^"]
    for column in () if equation.has_labels or equation.solved_for else equation.columns:
        own = (part for part in powers if part.arguments[0] == Name(column))
        rates: dict[Node, Node] = {
            part: part.arguments[1] for part in own if estimated.intersection(names_in(part))
        }
        found = _absorbed(equation, column, linear, rates)
        if found and np.median(setup.sample.table[column].values) > 0 and _settings_allow(setup, found):
            return found
    return None


def _slots(setup: Setup) -> dict[str, list[int]]:
    return dict(zip(setup.layout.equation.parameters, setup.layout.slots.T.tolist(), strict=True))


def _settings_allow(setup: Setup, found: Exponentials) -> bool:
    """A factor may be bounded only by zero, and shared only among groups that share the rates."""
    slots = _slots(setup)
    factors = [slot for name in found.factors for slot in slots[name]]
    bounds = np.r_[setup.problem.lower[factors], setup.problem.upper[factors]]
    shared = {name for name, own in slots.items() if own[0] == own[-1]}
    rates = {name for rate in found.rates for name in names_in(rate) if name in slots}
    return bool((np.isinf(bounds) | (bounds == 0)).all()) and (
        shared.isdisjoint(found.factors) or rates <= shared
    )


def _logarithm(part: Node) -> Node | None:
    if isinstance(part, Apply) and part.operation == "exp":
        return part.arguments[0]
    if isinstance(part, Apply) and part.operation == "^":
        return apply("*", part.arguments[1], apply("ln", part.arguments[0]))
    return None


def _arbitrary_inputs(equation: Equation) -> dict[str, Floats]:
    random = np.random.default_rng(0)
    inputs = {name: random.uniform(0.2, 3, _GENERIC_ROWS) for name in equation.columns}
    return inputs | {name: random.uniform(0.4, 1.6, 1) for name in equation.parameters}


@lru_cache(maxsize=256)
def _exponentials(equation: Equation, column: str, free: tuple[str, ...]) -> Exponentials | None:
    inputs, rates = _arbitrary_inputs(equation), {}
    for part in walk(equation.right):
        if (exponent := _logarithm(part)) is not None and column in names_in(exponent):
            rate = derivative(exponent, column)
            constant = set(equation.columns).isdisjoint(names_in(rate))
            if constant and not Program([exponent])({**inputs, column: np.zeros(1)})[0].any():
                rates[part] = rate
    return _absorbed(equation, column, free, rates)


def _absorbed(
    equation: Equation, column: str, free: tuple[str, ...], rates: dict[Node, Node]
) -> Exponentials | None:
    """Decided at arbitrary values: a factor on each part must do what some change of parameters does."""
    if not rates or not free:
        return None
    multipliers = {part: f"`{place}`" for place, part in enumerate(rates)}  # no name holds a backtick
    scaled = _replaced(equation.right, {part: apply("*", Name(u), part) for part, u in multipliers.items()})
    jacobian = np.empty((len(free) + len(rates), _GENERIC_ROWS))
    inputs = _arbitrary_inputs(equation) | dict.fromkeys(multipliers.values(), np.ones(1))
    compiled(scaled, (*free, *multipliers.values())).value_and_jacobian(inputs, jacobian)
    jacobian = jacobian.T[np.isfinite(jacobian).all(axis=0)]
    own, wanted = np.hsplit(jacobian / (np.linalg.norm(jacobian, axis=0) + 1e-300), [len(free)])
    moves = np.linalg.lstsq(own, wanted, 1e-11)[0]
    factors = tuple(name for name, move in zip(free, moves, strict=True) if np.abs(move).max() > 1e-5)
    if not factors or np.abs(own @ moves - wanted).max() > 1e-11:
        return None
    return Exponentials(column, tuple(rates), tuple(rates.values()), factors)


def _replaced(node: Node, replacements: dict[Node, Node]) -> Node:
    if node in replacements or not isinstance(node, Apply):
        return replacements.get(node, node)
    return Apply(node.operation, tuple(_replaced(part, replacements) for part in node.arguments))


def from_first_row(setup: Setup, found: Exponentials) -> Setup:
    """The same problem, with the exponentials measured from a round value at the start of the column."""
    column = setup.sample.table[found.column]
    decimals = max(0, 1 - int(np.floor(np.log10(np.ptp(column.values)))))
    value = round(float(column.values.min()), decimals)
    since = apply("+", Name(found.column), apply("neg", Number(value)) if value > 0 else Number(-value))
    return _measured_from(setup, found, value, since)


def from_middle_row(setup: Setup, found: Exponentials) -> Setup:
    """The same problem, with the powers taken of the column over its median."""
    value = float(np.quantile(setup.sample.table[found.column].values, 0.5, method="higher"))
    return _measured_from(setup, found, value, apply("/", Name(found.column), Number(value)))


def _measured_from(setup: Setup, found: Exponentials, value: float, since: Node) -> Setup:
    layout, column = setup.layout, setup.sample.table[found.column]
    moved = {part: substitute(part, {found.column: since}) for part in found.parts}
    equation = replace(layout.equation, right=_replaced(layout.equation.right, moved))
    factors = np.zeros(len(layout.names), bool)
    factors[layout.slots[:, [equation.parameters.index(name) for name in found.factors]]] = True
    place = f"{found.column} = {column.spell(value)}"
    names = tuple(name + f"[at {place}]" * bool(own) for name, own in zip(layout.names, factors, strict=True))
    origin = Origin(found.column, value, place, found.factors, factors)
    return replace(
        setup,
        layout=replace(layout, equation=equation, names=names, origin=origin),
        problem=replace(setup.problem, function=compiled(equation.right, equation.parameters)),
        given=np.where(factors, np.nan, setup.given),  # a start for a factor was meant at zero
    )


def with_shifted_column(setup: Setup, found: Exponentials, origin: Origin) -> CurveProblem | None:
    """The moved problem as the typed equation on a shifted column, to which the library's rules apply.

    None if the column also stands outside the exponentials.
    """
    if found.column in names_in(
        _replaced(setup.layout.equation.right, dict.fromkeys(found.parts, Number(1)))
    ):
        return None
    groups = tuple(
        replace(rows, columns={**rows.columns, found.column: rows.columns[found.column] - origin.value})
        for rows in setup.problem.groups
    )
    return replace(setup.problem, groups=groups)


@np.errstate(all="ignore")
def can_be_held_at_zero(
    setup: Setup, found: Exponentials, origin: Origin, values: Floats, errors: Floats
) -> bool:
    """Whether the factors stay far from overflow at x = 0, over all plausible values of the rates."""
    steps = _MARGIN * np.diag(np.nan_to_num(errors))
    plausible = np.vstack([values + steps, values - steps])
    inputs = dict(zip(setup.layout.equation.parameters, plausible[:, setup.layout.slots].T, strict=True))
    rates = Program(found.rates)(inputs)
    return not any((np.abs(rate * origin.value) > _GREATEST_EXPONENT).any() for rate in rates)


def with_origin_written(model: CurveModel, equation: Equation, origin: Origin) -> CurveModel:
    formula = f"{spell(equation.left)} = {spell(equation.right)}"
    kept = tuple(
        replace(each, start=None) if each.name in origin.names else each for each in model.parameters
    )
    return replace(model, formula=formula, parameters=kept)


def origin_notice(model: CurveModel, equation: Equation, origin: Origin) -> Notice:
    written = with_origin_written(model, equation, origin)
    reason = (
        f"At {origin.column} = 0 the value could be too large or too small to compute with. "
        "The curve is the same."
    )
    if model.subject:
        reason = (
            f"Subjects are compared there, so that the unit and origin of {origin.column} change nothing."
        )
    message = (
        f"{listing(origin.names)} {'is' if len(origin.names) == 1 else 'are'} given at {origin.place}, as in "
        f"{written.formula}. {reason}"
    )
    remedy = Remedy("Write that equation", written)
    return Notice("origin-moved", message, (remedy,), serious=False)
