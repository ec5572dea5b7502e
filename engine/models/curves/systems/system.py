"""A system of differential equations, with its names sorted into states, columns and parameters."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import TypeVar

from engine.formula.operations import CONSTANTS
from engine.formula.parser import MAX_NESTING
from engine.formula.rewriting import name_tokens
from engine.formula.spelling import display
from engine.formula.statements import MAX_DOSES, Assignment, Dose, Initial, Rate, Statement, parse_statements
from engine.formula.tree import Apply, Name, Node, Number, StringLiteral, names_in, substitute, walk
from engine.problems import Refusal
from engine.table.expressions import day_of
from engine.wording import did_you_mean, listing, no_such_column, quoted

MAX_STATES, MAX_PARAMETERS, MAX_PARTS = 30, 30, 2000
USUAL_TIMES = ("t", "time")

S = TypeVar("S", Rate, Initial)


@dataclass(frozen=True)
class System:
    """Definitions are written out in every expression, which so has only states, parameters and columns."""

    time: str  # the column
    states: tuple[str, ...]
    rates: tuple[Node, ...]  # of each state
    start: Node  # the time of the initial values
    initial: tuple[Node, ...]  # of each state
    doses: tuple[Dose, ...]
    observations: tuple[Assignment, ...]  # what was measured on the left, and its model on the right
    parameters: tuple[str, ...]  # in order of first appearance
    covariates: tuple[str, ...]  # the columns that it reads besides the time

    @property
    def levels(self) -> set[str]:
        """The parameters that a rate compares with a state, as in k*(T - Ta). They share its origin."""
        found: set[str] = set()
        for part in (part for rate in self.rates for part in walk(rate)):
            if isinstance(part, Apply) and part.operation == "+":
                negated = [
                    each for each in part.arguments if isinstance(each, Apply) and each.operation == "neg"
                ]
                sides = [
                    {each.name for each in terms if isinstance(each, Name)}
                    for terms in (part.arguments, [each.arguments[0] for each in negated])
                ]
                found.update(*(one for one, other in (sides, sides[::-1]) if other.intersection(self.states)))
        return found.intersection(self.parameters)

    @property
    def positive(self) -> set[str]:
        """The other parameters of its rates and doses, which stay positive unless the user says otherwise."""
        nodes = [*self.rates, *(node for dose in self.doses for node in _expressions(dose))]
        return {name for node in nodes for name in names_in(node)}.intersection(self.parameters) - self.levels


@lru_cache(maxsize=256)
def read_system(text: str, columns: tuple[str, ...]) -> System:
    """It reads no rows, so the window may call it as one types."""
    statements = [_mapped(each, partial(_dates_as_days, span=each.span)) for each in parse_statements(text)]
    rates = _by_state([each for each in statements if isinstance(each, Rate)], "rate")
    if not rates:
        raise Refusal("Several statements make a system, which needs a rate such as dA/dt = -k*A.")
    if len(rates) > MAX_STATES:
        raise Refusal(f"The system has {len(rates)} states; the limit is {MAX_STATES}.")
    time = _time(list(rates.values()), text, columns)
    assignments = [each for each in statements if isinstance(each, Assignment)]
    definitions = _definitions(assignments, rates, time)
    written = [
        _mapped(each, lambda node: _checked_size(substitute(node, definitions))) for each in statements
    ]
    initial = _initial_values(written, rates, time)
    observations = _observations(statements, rates, columns)
    system = System(
        time,
        tuple(rates),
        tuple(each.right for each in written if isinstance(each, Rate)),
        initial[0].time,
        tuple(each.right for each in initial),
        tuple(each for each in written if isinstance(each, Dose)),
        tuple(replace(each, right=substitute(each.right, definitions)) for each in observations),
        (),
        (),
    )
    used = {name for each in written for node in _expressions(each) for name in names_in(node)}
    return _with_names_sorted(system, text, used - {time, *rates}, columns)


def _by_state(statements: Iterable[S], noun: str) -> dict[str, S]:
    found: dict[str, S] = {}
    for each in statements:
        if found.setdefault(each.state, each) is not each:
            raise Refusal(f"The {noun} of {quoted(each.state)} is given twice.", span=each.span)
    return found


def _time(rates: list[Rate], text: str, columns: tuple[str, ...]) -> str:
    named = {each.time: each for each in rates if each.time is not None}
    times = list(named) or [name for name in columns if name.lower() in USUAL_TIMES]
    if len(named) > 1:
        message = f"All rates must be in one time, not in {listing([quoted(name) for name in times])}."
        raise Refusal(message, span=named[times[1]].span)
    if len(times) != 1:
        message = f"Name the column of times, as in “time: day” or d{rates[0].state}/dday."
        raise Refusal(message, span=rates[0].span)
    if times[0] not in columns:
        span = next(token.span for token in name_tokens(text) if token.text == times[0])
        raise Refusal(no_such_column(times[0], columns, " for the times"), span=span)
    if any(each.state == times[0] for each in rates):
        raise Refusal(f"{quoted(times[0])} is the time, so it cannot also be a state.", span=rates[0].span)
    return times[0]


def _definitions(assignments: list[Assignment], states: Mapping[str, Rate], time: str) -> dict[str, Node]:
    """Each in terms of no other. The name of a measured column stands for what it measures."""
    typed: dict[str, Assignment] = {}
    for each in assignments:
        if each.left == Name(time):
            raise Refusal(f"{quoted(time)} is the time, so it cannot also be measured.", span=each.span)
        if not isinstance(each.left, Name) or each.left.name in states:
            continue
        if typed.setdefault(each.left.name, each) is not each:
            raise Refusal(f"{quoted(each.left.name)} is given twice.", span=each.span)
    needs = {name: typed.keys() & names_in(each.right) for name, each in typed.items()}
    found: dict[str, Node] = {}
    try:
        for name in TopologicalSorter(needs).static_order():
            found[name] = _checked_size(substitute(typed[name].right, found))
    except CycleError as error:
        name = error.args[1][0]
        raise Refusal(f"{quoted(name)} is given in terms of itself.", span=typed[name].span) from None
    return found


def _checked_size(node: Node) -> Node:
    if any(islice(walk(node), MAX_PARTS, None)):
        raise Refusal(f"A statement has over {MAX_PARTS:,} names, numbers and signs, which is the limit.")
    if _depth(node) > 2 * MAX_NESTING:
        raise Refusal(f"Definitions are nested more than {2 * MAX_NESTING} deep, which is the limit.")
    return node


def _depth(node: Node) -> int:
    return 1 + max(map(_depth, node.arguments)) if isinstance(node, Apply) else 0


def _dates_as_days(node: Node, span: tuple[int, int]) -> Node:
    if isinstance(node, Apply):
        return Apply(node.operation, tuple(_dates_as_days(each, span) for each in node.arguments))
    if not isinstance(node, StringLiteral):
        return node
    if not re.match(r"\d{4}-\d\d-\d\d", node.text):
        raise Refusal(
            'A system takes no text but dates, such as "2024-12-31". Use groups, or a computed column of 1 '
            "and 0. A column's name goes in `backticks`.",
            span=span,
        )
    return Number(day_of(node.text))


def _mapped(statement: Statement, change: Callable[[Node], Node]) -> Statement:
    """With each of its `_expressions` changed."""
    statement = replace(statement, right=change(statement.right))
    if isinstance(statement, Initial):
        return replace(statement, time=change(statement.time))
    if isinstance(statement, Dose):
        return replace(statement, times=tuple(map(change, statement.times)))
    return statement


def _expressions(statement: Statement) -> tuple[Node, ...]:
    if isinstance(statement, Initial):
        return statement.time, statement.right
    return (*statement.times, statement.right) if isinstance(statement, Dose) else (statement.right,)


def _observations(
    statements: Sequence[Statement], rates: Mapping[str, Rate], columns: tuple[str, ...]
) -> list[Assignment]:
    """Where no statement says what was measured, a column measures the state that has its name."""
    read = {name for each in statements for node in _expressions(each) for name in names_in(node)}
    found = []
    for each in statements:
        if not isinstance(each, Assignment):
            continue
        names = [name for name in names_in(each.left) if name in columns or name not in CONSTANTS]
        unknown = [name for name in names if name not in columns]
        if names and not unknown:
            found.append(each)
        elif not names:
            raise Refusal("The left side must name a column, as in conc = A.", span=each.span)
        elif unknown[0] in rates:
            message = f"{quoted(unknown[0])} is a state. Write its initial value as {unknown[0]}(0) = …"
            raise Refusal(f"{message}, or put the column that measures it on the left.", span=each.span)
        elif each.left != Name(unknown[0]) or unknown[0] not in read:
            raise Refusal(no_such_column(unknown[0], columns), span=each.span)
    found = found or [
        Assignment(Name(name), Name(name), rates[name].span) for name in rates if name in columns
    ]
    if not found:
        example = f"column = {next(iter(rates))}"
        known = listing([quoted(name) for name in columns], 12)
        raise Refusal(f"Say what was measured, as in {example}. The columns are {known}.")
    for place, each in enumerate(found):
        if any(each.left == other.left for other in found[:place]):
            raise Refusal(f"{quoted(display(each.left))} is given twice.", span=each.span)
    return found


def _initial_values(statements: Sequence[Statement], rates: Mapping[str, Rate], time: str) -> list[Initial]:
    """In the order of the states. It checks the doses too."""
    for each in statements:
        if not isinstance(each, Initial | Dose):
            continue
        if each.state not in rates:
            hint = did_you_mean(each.state, list(rates)) or f" Give it one, as in d{each.state}/d{time} = …"
            raise Refusal(f"{quoted(each.state)} has no rate, so it is no state.{hint}", span=each.span)
        if moving := [
            name for node in _expressions(each) for name in names_in(node) if name in (time, *rates)
        ]:
            message = (
                "Initial values, doses and their times are made of numbers, parameters and other columns"
            )
            raise Refusal(f"{message}, so they cannot use {quoted(moving[0])}.", span=each.span)
    if sum(len(each.times) for each in statements if isinstance(each, Dose)) > MAX_DOSES:
        raise Refusal(f"There are more than {MAX_DOSES:,} doses, which is the limit.")
    given = _by_state([each for each in statements if isinstance(each, Initial)], "initial value")
    start = next((display(each.time) for each in given.values()), "0")
    for state, rate in rates.items():
        if state not in given:
            ways = f"{state}({start}) = 0, or {state}({start}) = {state}0 to estimate it"
            raise Refusal(f"{quoted(state)} has no initial value. Add {ways}.", span=rate.span)
        if display(given[state].time) != start:
            raise Refusal(f"All initial values must be at one time, here {start}.", span=given[state].span)
    return [given[state] for state in rates]


def _with_names_sorted(system: System, text: str, used: set[str], columns: tuple[str, ...]) -> System:
    tokens = [token for token in name_tokens(text) if token.text in used]
    for token in tokens:
        if token.kind == "column" and token.text not in columns:
            raise Refusal(no_such_column(token.text, columns), span=token.span)
    unnamed = used.difference(token.text for token in tokens)  # rate constants of reactions
    if clashes := sorted(unnamed.intersection(columns)):
        raise Refusal(f"{quoted(clashes[0])} is a column, so name the rate constants, as in A -> B, ka.")
    automatic = sorted(unnamed, key=lambda name: (len(name.rstrip("r")), name))
    names = dict.fromkeys([*automatic, *(token.text for token in tokens)])
    parameters = tuple(name for name in names if name not in columns and name not in CONSTANTS)
    if not parameters:
        raise Refusal("The system has no parameters to fit: every name in it is a state or a column.")
    if len(parameters) > MAX_PARAMETERS:
        raise Refusal(f"The system has {len(parameters)} parameters; the limit is {MAX_PARAMETERS}.")
    return replace(system, parameters=parameters, covariates=tuple(name for name in names if name in columns))
