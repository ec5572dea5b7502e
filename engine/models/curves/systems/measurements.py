"""Several measured columns as one response, with an observation for each value that they hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Integers, Mask
from engine.formula.spelling import display, unused_name
from engine.formula.tree import Name, Node, names_in
from engine.models.groups import group_places
from engine.models.response import Response
from engine.models.sample import Sample
from engine.models.spec import Model
from engine.problems import Refusal
from engine.table.expressions import column_of, columns_in
from engine.table.table import Column, Table
from engine.wording import quoted


@dataclass(frozen=True)
class Measurements(Response):
    """`node` names a column that the stacked rows get, as they get `column` to say what each is of."""

    nodes: tuple[Node, ...]
    column: str

    @staticmethod
    def of(nodes: Sequence[Node], taken: Sequence[str]) -> "Measurements":
        title, column = (
            unused_name(name, taken) if name in taken else name
            for name in (", ".join(map(display, nodes)), "Measured")
        )
        return Measurements(Name(title), tuple(nodes), column)

    @property
    def parts(self) -> tuple[Node, ...]:
        return self.nodes

    @property
    def added_columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def name(self) -> str:
        return ", ".join(self.labels)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(map(display, self.nodes))

    def measured(self, table: Table) -> Integers:
        return group_places(table[self.column], self.labels)

    def stacked(self, table: Table) -> tuple[Table, Integers]:
        places = np.tile(np.arange(table.n_rows), len(self.nodes))
        order = np.argsort(places, kind="stable")
        return self._labelled(table.take(places), [table] * len(self.nodes)).take(order), places[order]

    def _labelled(self, stack: Table, parts: Sequence[Table]) -> Table:
        codes = np.repeat(np.arange(len(parts), dtype=np.int32), [part.n_rows for part in parts])
        stack = stack.with_column(Column(self.column, "category", codes, self.labels))
        if not all(
            name in part for node, part in zip(self.nodes, parts, strict=True) for name in names_in(node)
        ):
            return stack
        return stack.with_column(
            Column.joined(names_in(self.node)[0], list(map(column_of, self.nodes, parts)))
        )

    def sample(
        self, table: Table, model: Model, keep: Mask | None, draw: Callable[[Mask, Node], Sample]
    ) -> Sample:
        """Column after column. An observation's row has the other measured columns empty, so that the
        sample's own table gives the same sample again."""
        keep = np.ones(table.n_rows, bool) if keep is None else keep
        filled = [
            keep & ~np.any([table[name].empty for name in columns_in(node, table)], axis=0)
            for node in self.nodes
        ]
        for label, marks in zip(self.labels, filled, strict=True):
            if not marks.any():
                raise Refusal(
                    f"No row in use has a value of {quoted(label)}. Remove the statement that measures it."
                )
        filled[0] = filled[0] | (keep & ~np.any(filled, axis=0))  # to be reported as left out
        parts = list(map(draw, filled, self.nodes))
        tables, rows = [part.table for part in parts], np.concatenate([part.rows for part in parts])
        columns = {column.name: column for each in tables for column in each.columns}
        stack = Table(tuple(_joined(like, tables) for like in columns.values()), len(rows))
        unused = keep & (np.bincount(rows, minlength=table.n_rows) == 0)
        for name in filter(None, [model.frequencies, model.weights]):
            unused &= table[name].values != 0
        return replace(
            parts[0],
            table=self._labelled(stack, tables),
            rows=rows,
            y=np.concatenate([part.y for part in parts]),
            response=self,
            weights=None if parts[0].weights is None else np.concatenate([part.weights for part in parts]),
            n_dropped=int(np.count_nonzero(unused)),
            notices=tuple({each.message: each for part in parts for each in part.notices}.values()),
        ).censored_at(
            np.concatenate(
                [np.zeros(each.n, np.int8) if each.sides is None else each.sides for each in parts]
            )
        )


def _joined(like: Column, tables: Sequence[Table]) -> Column:
    parts = [each[like.name] if like.name in each else like.blank(each.n_rows) for each in tables]
    return replace(Column.joined(like.name, parts), levels=like.levels)
