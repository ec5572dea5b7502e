"""Infer column types from the first rows by majority vote: which hold values, and which rows are data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from engine.table.importing.cell_types import VALUE_TYPES, CellType, type_of
from engine.table.importing.grid import Cell, CellGrid, as_text
from engine.table.importing.shapes import shape_of
from engine.table.importing.words import is_error

SAMPLE_CELLS = 4_000
SAMPLE_ROWS = (100, 1500)  # at least and at most

Row = Sequence[Cell]
_RULE = re.compile(r"[-=_:+*~ ]{3,}")


def is_comment(row: Row) -> bool:
    first = as_text(row[0])
    return first.startswith(("#", "//", "% ")) and not is_error(first)


class LeadingRows:
    """The first rows of a grid, with the type of value that each column mostly holds."""

    def __init__(self, grid: CellGrid) -> None:
        self.grid = grid
        self.rows = grid.rows(0, min(max(SAMPLE_CELLS // len(grid.columns), SAMPLE_ROWS[0]), SAMPLE_ROWS[1]))
        self.types = [[type_of(cell) for cell in row] for row in self.rows]
        self.n_filled = [len(row) - row.count("") for row in self.rows]
        valued = [
            index
            for index, types in enumerate(self.types)
            if any(cell_type in VALUE_TYPES for cell_type in types)
        ]
        usual_fill = sorted(self.n_filled[index] for index in valued)[len(valued) // 2] if valued else 0
        self.body = [index for index in valued if 2 * self.n_filled[index] > usual_fill]
        self.value_columns: dict[int, CellType] = {}
        self.used: list[int] = []
        self._infer_column_types()
        # A title with a number in it may reach into columns that the table does not have.
        first = next((place for place, index in enumerate(self.body) if self.is_data(index)), 0)
        if first and self.n_filled[self.body[0]] > usual_fill:
            self.body = self.body[first:]
            self._infer_column_types()
        if self._holds_only_labels(usual_fill):
            self.value_columns, self.body = {}, list(range(len(self.rows)))
            self.used = [column for column, cells in enumerate(grid.columns) if len(cells.rows)]

    def _infer_column_types(self) -> None:
        self.value_columns, self.used = {}, []
        for column, types in enumerate(zip(*(self.types[index] for index in self.body), strict=True)):
            counts = Counter(types)
            cell_type = max(VALUE_TYPES, key=lambda cell_type: counts[cell_type])
            if counts[cell_type] and counts[cell_type] >= counts[CellType.TEXT]:
                self.value_columns[column] = cell_type
            if counts[CellType.EMPTY] < len(types):
                self.used.append(column)

    def _holds_only_labels(self, usual_fill: int) -> bool:
        """A few numbers in titles or among labels do not make a table of values."""
        if not self.value_columns:
            return True
        if self.body == [0] and len(self.rows) > 2 and min(self.n_filled[1:3]) >= usual_fill > 2:
            return True  # only the names are numbers, as in a plate's layout
        # Between the middle row with values and the last, there are neither settings nor footnotes.
        later = range(self.body[len(self.body) // 2] + 1, self.body[-1])
        stretch = takewhile(lambda index: not self.after_gap(index), later)
        wordy = sum(self.n_filled[index] >= usual_fill and self.is_text_row(index) for index in stretch)
        scattered = wordy > max(len(self.body) / 2, 1)
        return scattered or len(self.body) < min(0.1 * len(self.rows), 3)

    def count_matches(self, types: Sequence[CellType]) -> tuple[int, int]:
        """How many of a row's cells in the value columns fit there, and how many are something else."""
        fitting = sum(types[column] is cell_type for column, cell_type in self.value_columns.items())
        return fitting, sum(types[column] >= CellType.TEXT for column in self.value_columns) - fitting

    def is_data(self, index: int) -> bool:
        fitting, foreign = self.count_matches(self.types[index])
        return fitting > foreign and not (
            is_comment(self.rows[index]) and self.types[index][0] is CellType.TEXT and 0 in self.value_columns
        )

    def is_text_row(self, index: int) -> bool:
        """Whether the row has words in the value columns, and no values."""
        fitting, foreign = self.count_matches(self.types[index])
        return foreign > 0 and not fitting

    def is_rule(self, index: int) -> bool:
        return all(_RULE.fullmatch(as_text(cell)) for cell in self.rows[index] if cell != "")

    def after_gap(self, index: int) -> bool:
        return index > 0 and bool(self.grid.file_rows[index] > self.grid.file_rows[index - 1] + 1)

    def coverage(self, index: int) -> int:
        return sum(self.rows[index][column] != "" for column in self.used)

    def could_name(self, index: int) -> bool:
        """Whether the row has words over enough of the columns to be their names."""
        row, (fitting, foreign) = self.rows[index], self.count_matches(self.types[index])
        lone_title = len(self.used) > 1 and self.n_filled[index] == 1 and row[self.used[0]] != ""
        covered = 2 * self.coverage(index) >= min(len(self.used), self.n_filled[self.body[-1]] + 1)
        enough = covered or (not fitting and self._heads_groups(index))
        return foreign >= max(fitting, 1) and enough and not lone_title and not self.is_rule(index)

    def _heads_groups(self, index: int) -> bool:
        """Whether the row ends in names at even steps, each over the first of some replicates."""
        places = [place for place, column in enumerate(self.used) if self.rows[index][column] != ""]
        steps = [
            after - before for before, after in pairwise([*places, len(self.used)]) if after > before + 1
        ]
        return len(steps) > 1 and len(set(steps)) == 1 and places[-1] + steps[0] == len(self.used)

    def resembles(self, cell: Cell, column: int, besides: int = -1) -> bool:
        """Whether a label is one of its column's, or a code like them."""
        labels = {as_text(self.rows[index][column]) for index in self.body if index != besides}
        shape = shape_of(as_text(cell))
        return as_text(cell) in labels or ("9" in shape and shape in map(shape_of, labels))

    def has_labels_of_data(self, index: int) -> bool:
        cells = [
            (self.rows[index][column], column) for column in self.used if column not in self.value_columns
        ]
        return any(cell != "" and self.resembles(cell, column, index) for cell, column in cells[:20])
