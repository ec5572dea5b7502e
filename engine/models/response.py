"""What a model explains, and how that is read from any rows."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Integers
from engine.formula.spelling import display
from engine.formula.tree import Apply, Node, Number, StringLiteral
from engine.table.expressions import evaluate, numbers_of
from engine.table.table import Table


@dataclass(frozen=True)
class Response:
    """A number. A condition on a column, such as `status == "dead"`, is a level: 1 where it holds."""

    node: Node

    @property
    def name(self) -> str:
        return display(self.node)

    @property
    def event(self) -> str | None:
        """The level whose probability is modelled, as in "status = dead"."""
        match self.node:
            case Apply("==", (column, StringLiteral(text))):
                return f"{display(column)} = {text}"
            case Apply("==", (column, Number() as value)):
                return f"{display(column)} = {display(value)}"
        return None

    @property
    def title(self) -> str:
        """Of an axis on which `values` are drawn."""
        return f"P({self.event})" if self.event else self.name

    def values(self, table: Table) -> Floats:
        return evaluate(self.node, table)

    @property
    def parts(self) -> tuple[Node, ...]:
        """What a row can hold an observation of."""
        return (self.node,)

    @property
    def added_columns(self) -> tuple[str, ...]:
        """Those that a model reads from `stacked` rows, and that the user does not give."""
        return ()

    def stacked(self, table: Table) -> tuple[Table, Integers]:
        """Each row once for each of the parts, and the places of the rows that these are from."""
        return table, np.arange(table.n_rows)

    def measured(self, table: Table) -> Integers | None:
        """Where there are several parts: which of them each stacked row is of."""
        return None

    def trials(self, table: Table) -> Floats | None:
        """What each row's count is out of; NaN where the table does not say."""
        return None


@dataclass(frozen=True)
class Proportion(Response):
    """Counts out of trials."""

    trials_column: str

    @property
    def title(self) -> str:
        return f"{self.name} / {self.trials_column}"

    def values(self, table: Table) -> Floats:
        return super().values(table) / self.trials(table)

    def trials(self, table: Table) -> Floats:
        return positive_numbers(table, self.trials_column)


def positive_numbers(table: Table, name: str) -> Floats:
    """NaN where the column is missing, or not above zero."""
    values = numbers_of(table[name]) if name in table else np.full(table.n_rows, np.nan)
    return np.where(values > 0, values, np.nan)
