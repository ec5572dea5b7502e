"""Where each group's parameters lie among a curve's estimates."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers, Mask
from engine.models.curves.equation import Equation, SystemEquation
from engine.models.curves.function import CurveFunction
from engine.models.curves.implicit import curve_function
from engine.models.curves.systems.function import solved
from engine.models.curves.systems.measurements import Measurements
from engine.models.groups import group_places
from engine.table.expressions import bind, numbers_of
from engine.table.table import Table


@dataclass(frozen=True, eq=False)
class Origin:
    """The value of a column from which an equation's exponentials are measured, in place of zero."""

    column: str
    value: float
    place: str  # such as "date = 2020-03-01"
    names: tuple[str, ...]  # the parameters whose values depend on it
    estimates: Mask  # the same, among the estimates


@dataclass(frozen=True, eq=False)
class ParameterLayout:
    """How one vector of values supplies each group's curve: group g's are `values[slots[g]]`."""

    equation: Equation
    group: str | None
    levels: tuple[str, ...]  # one empty label if there are no groups
    slots: Integers
    names: tuple[str, ...]
    origin: Origin | None = None  # where `equation` differs from the one typed

    @property
    def columns(self) -> tuple[str, ...]:
        stack = self.measurements
        return tuple(
            dict.fromkeys(
                [*self.equation.columns, *filter(None, [self.group, stack.column if stack else None])]
            )
        )

    @property
    def slots_by_name(self) -> dict[str, Integers]:
        """For each of the equation's parameters, its place among the values in each group."""
        return dict(zip(self.equation.parameters, self.slots.T, strict=True))

    @property
    def measurements(self) -> Measurements | None:
        return self.equation.measurements if isinstance(self.equation, SystemEquation) else None

    def bound(self, table: Table) -> tuple[CurveFunction, dict[str, Floats]]:
        equation, stack = self.equation, self.measurements
        if isinstance(equation, SystemEquation):
            columns = {name: numbers_of(table[name]) for name in equation.columns}
            columns |= {stack.column: stack.measured(table).astype(float)} if stack else {}
            return solved(equation.system, stack.column if stack else None), columns
        if equation.has_labels:
            node, columns = bind(equation.right, table, (*equation.parameters, equation.solved_for or ""))
        else:
            node, columns = equation.right, {name: numbers_of(table[name]) for name in equation.columns}
        return curve_function(node, equation.parameters, equation.solved_for), columns

    def codes(self, table: Table) -> Integers:
        """Each row's group; -1 where it is missing."""
        if self.group is None:
            return np.zeros(table.n_rows, np.intp)
        return group_places(table[self.group], self.levels)

    def inputs(
        self, values: Floats, table: Table
    ) -> tuple[CurveFunction, dict[str, Floats], Integers | None]:
        function, columns = self.bound(table)
        if self.group is None:
            return function, {**columns, **dict(zip(function.parameters, values, strict=True))}, None
        codes = self.codes(table)
        by_row = np.vstack([values[self.slots], np.full(self.slots.shape[1], np.nan)]).T[:, codes]
        return function, {**columns, **dict(zip(function.parameters, by_row, strict=True))}, codes

    def mean(self, values: Floats, table: Table) -> Floats:
        function, inputs, _ = self.inputs(values, table)
        return np.broadcast_to(function.value(inputs), table.n_rows)

    def mean_and_jacobian(self, values: Floats, table: Table) -> tuple[Floats, Floats]:
        function, inputs, codes = self.inputs(values, table)
        by_parameter = np.empty((self.slots.shape[1], table.n_rows))
        mean = np.broadcast_to(function.value_and_jacobian(inputs, by_parameter), table.n_rows)
        if codes is None:
            return mean, by_parameter.T
        jacobian = np.zeros((table.n_rows, len(values)))
        np.put_along_axis(jacobian, self.slots[codes], by_parameter.T, axis=1)
        return mean, jacobian
