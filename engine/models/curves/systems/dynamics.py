"""A system's rates, their derivatives and its events, compiled for the solver."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from engine.formula.derivative import ZERO, add, at_zero, derivative, negate, over, times
from engine.formula.operations import COMPARISONS
from engine.formula.scalar import ScalarProgram
from engine.formula.spelling import unused_name
from engine.formula.tree import Apply, Name, Node, apply, names_in, substitute, walk
from engine.models.curves.systems.system import System

SWITCH, START = -1, -2  # events that add to no state


class Dynamics:
    """Time is cut at each dose, and wherever a condition on time such as `t < 2` switches. Within a piece
    such conditions are read at one time, its `phase`, so that the integrator sees smooth rates.

    The constants of each program are the parameters, the covariates and the phase.
    """

    def __init__(self, system: System) -> None:
        self.system, self.n = system, len(system.states)
        self._taken = {system.time, *system.states, *system.parameters, *system.covariates}
        self._phase = unused_name("phase", self._taken)
        self._switches: list[Node] = []
        phased = [self._phased(rate) for rate in system.rates]
        self.rates = [self._short_of_poles(rate) for rate in phased]
        doses = [
            (system.states.index(each.state), at, each.right) for each in system.doses for at in each.times
        ]
        events = [
            (START, system.start, ZERO),
            *((SWITCH, at, ZERO) for at in dict.fromkeys(self._switches)),
            *doses,
        ]
        self.targets = [target for target, _, _ in events]
        self._settings = [*system.initial, *(node for _, *nodes in events for node in nodes)]
        used = _names([*system.rates, *self._settings])
        # The places of the parameters that move the states. The others only scale what is measured.
        self.moving = [place for place, name in enumerate(system.parameters) if name in used]
        # Whether a rate leaps where no event says so, which the sensitivity equations would miss.
        self.jumps = any(map(self._is_unforeseen, _comparisons([*phased, *self._settings])))
        self.forced = system.time in _names(self.rates)

    def _phased(self, node: Node) -> Node:
        if not isinstance(node, Apply):
            return node
        time, states = self.system.time, self.system.states
        if node.operation in COMPARISONS and _names([node]).isdisjoint(states):
            gap = add(node.arguments[0], negate(node.arguments[1]))
            if (slope := derivative(gap, time)) != ZERO and time not in _names([slope, *_comparisons([gap])]):
                self._switches.append(negate(over(substitute(gap, {time: ZERO}), slope)))
                return substitute(node, {time: Name(self._phase)})
        return Apply(node.operation, tuple(map(self._phased, node.arguments)))

    def _short_of_poles(self, node: Node) -> Node:
        """S/(K + S) is near 1 on both sides of zero if K is small, so a long step could pass over the end of
        the substrate unnoticed. Such a quotient is made zero beyond its pole, which no solution can cross."""
        if not isinstance(node, Apply):
            return node
        system, divisor = self.system, node.arguments[-1]
        node = Apply(node.operation, tuple(map(self._short_of_poles, node.arguments)))
        operations = {part.operation for part in walk(divisor) if isinstance(part, Apply)}
        saturable = node.operation == "/" and "+" in operations and operations <= {"+", "*", "/", "^"}
        if not saturable or _names([divisor]).isdisjoint(system.states):
            return node
        at_first = substitute(
            divisor, dict(zip((system.time, *system.states), (system.start, *system.initial), strict=True))
        )
        return times(node, apply(">", times(divisor, at_first), ZERO))

    def _is_unforeseen(self, comparison: Node) -> bool:
        names, system = _names([comparison]), self.system
        moved = self._phase not in names and not names.isdisjoint(system.parameters)
        return moved or not names.isdisjoint(system.states)

    @cached_property
    def _slopes(self) -> list[list[Node]]:
        """Rates by states."""
        return [[derivative(rate, state) for state in self.system.states] for rate in self.rates]

    @cached_property
    def linear(self) -> bool:
        """Whether the rates are M y + b within each piece of time."""
        parts = [*(slope for row in self._slopes for slope in row), *_comparisons(self.rates)]
        return not self.forced and _names(parts).isdisjoint(self.system.states)

    def _program(
        self, values: Sequence[Node], slopes: Sequence[Node], variables: Sequence[str] = ()
    ) -> ScalarProgram:
        system = self.system
        constants = (*system.parameters, *system.covariates, self._phase)
        return ScalarProgram(values, slopes, constants, variables, system.time)

    def _in_parameters(self, nodes: Sequence[Node]) -> list[Node]:
        return [derivative(node, self.system.parameters[place]) for place in self.moving for node in nodes]

    @cached_property
    def settings(self) -> ScalarProgram:
        """The initial values, and each event's time and amount; then the same in each moving parameter."""
        return self._program(self._settings, self._in_parameters(self._settings))

    @cached_property
    def plain(self) -> ScalarProgram:
        return self._program(self.rates, (), self.system.states)

    @cached_property
    def with_sensitivities(self) -> ScalarProgram:
        """The rates, and for each moving parameter those of the sensitivities: s' = (df/dy) s + df/dp."""
        n, direct = self.n, self._in_parameters(self.rates)
        names = [unused_name(f"s{place}_", self._taken) for place in range(len(direct))]
        slopes = [
            add(*map(times, self._slopes[place % n], map(Name, names[place - place % n :][:n])), own)
            for place, own in enumerate(direct)
        ]
        return self._program(self.rates, slopes, (*self.system.states, *names))

    @cached_property
    def band(self) -> ScalarProgram:
        """The Jacobian df/dy by diagonals, the highest first, as LSODA stores a banded matrix."""
        n = self.n
        cells = [(column + offset, column) for offset in range(1 - n, n) for column in range(n)]
        slopes = [self._slopes[row][column] if 0 <= row < n else ZERO for row, column in cells]
        return self._program((), slopes, self.system.states)

    @cached_property
    def matrix(self) -> ScalarProgram:
        """Of a linear system: the rows of [M b], and then the same in each moving parameter."""
        rows = zip(self._slopes, self.rates, strict=True)
        cells = [cell for row, rate in rows for cell in (*row, at_zero(rate, self.system.states))]
        return self._program(cells, self._in_parameters(cells))


def _names(nodes: Iterable[Node]) -> set[str]:
    return {name for node in nodes for name in names_in(node)}


def _comparisons(nodes: Iterable[Node]) -> list[Node]:
    found = (part for node in nodes for part in walk(node) if isinstance(part, Apply))
    return [part for part in found if part.operation in COMPARISONS]
