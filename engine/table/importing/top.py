"""A survey of the first rows of a grid: which columns hold values, and which rows look like data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile

from engine.table.importing.grid import Cell, Grid, as_text
from engine.table.importing.shapes import shape_of
from engine.table.importing.sorts import VALUES, Sort, sort_of
from engine.table.importing.words import is_error

SAMPLE_CELLS = 4_000
SAMPLE_ROWS = (100, 1500)  # at least and at most

Row = Sequence[Cell]
_RULE = re.compile(r"[-=_:+*~ ]{3,}")


def is_comment(row: Row) -> bool:
    first = as_text(row[0])
    return first.startswith(("#", "//", "% ")) and not is_error(first)


class Top:
    """The first rows of a grid, with the sort of value that each column mostly holds."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.rows = grid.rows(0, min(max(SAMPLE_CELLS // len(grid.columns), SAMPLE_ROWS[0]), SAMPLE_ROWS[1]))
        self.sorts = [[sort_of(cell) for cell in row] for row in self.rows]
        self.fills = [len(row) - row.count("") for row in self.rows]
        valued = [index for index, sorts in enumerate(self.sorts) if any(sort in VALUES for sort in sorts)]
        usual_fill = sorted(self.fills[index] for index in valued)[len(valued) // 2] if valued else 0
        self.body = [index for index in valued if 2 * self.fills[index] > usual_fill]
        self.value_columns: dict[int, Sort] = {}
        self.used: list[int] = []
        self._survey()
        # A title with a number in it may reach into columns that the table does not have.
        first = next((place for place, index in enumerate(self.body) if self.is_data(index)), 0)
        if first and self.fills[self.body[0]] > usual_fill:
            self.body = self.body[first:]
            self._survey()
        if self._holds_only_labels(usual_fill):
            self.value_columns, self.body = {}, list(range(len(self.rows)))
            self.used = [column for column, cells in enumerate(grid.columns) if len(cells.rows)]

    def _survey(self) -> None:
        self.value_columns, self.used = {}, []
        for column, sorts in enumerate(zip(*(self.sorts[index] for index in self.body), strict=True)):
            counts = Counter(sorts)
            sort = max(VALUES, key=lambda sort: counts[sort])
            if counts[sort] and counts[sort] >= counts[Sort.TEXT]:
                self.value_columns[column] = sort
            if counts[Sort.EMPTY] < len(sorts):
                self.used.append(column)

    def _holds_only_labels(self, usual_fill: int) -> bool:
        """A few numbers in titles or among labels do not make a table of values."""
        if not self.value_columns:
            return True
        # Between the middle row with values and the last, there are neither settings nor footnotes.
        later = range(self.body[len(self.body) // 2] + 1, self.body[-1])
        stretch = takewhile(lambda index: not self.after_gap(index), later)
        wordy = sum(self.fills[index] >= usual_fill and self.is_wordy(index) for index in stretch)
        scattered = wordy > max(len(self.body) / 2, 1)
        return scattered or len(self.body) < min(0.1 * len(self.rows), 3)

    def tally(self, sorts: Sequence[Sort]) -> tuple[int, int]:
        """How many of a row's cells in the value columns fit there, and how many are something else."""
        fitting = sum(sorts[column] is sort for column, sort in self.value_columns.items())
        return fitting, sum(sorts[column] >= Sort.TEXT for column in self.value_columns) - fitting

    def is_data(self, index: int) -> bool:
        fitting, foreign = self.tally(self.sorts[index])
        return fitting > foreign and not (
            is_comment(self.rows[index]) and self.sorts[index][0] is Sort.TEXT and 0 in self.value_columns
        )

    def is_wordy(self, index: int) -> bool:
        """Whether the row has words in the value columns, and no values."""
        fitting, foreign = self.tally(self.sorts[index])
        return foreign > 0 and not fitting

    def is_rule(self, index: int) -> bool:
        return all(_RULE.fullmatch(as_text(cell)) for cell in self.rows[index] if cell != "")

    def after_gap(self, index: int) -> bool:
        return index > 0 and bool(self.grid.file_rows[index] > self.grid.file_rows[index - 1] + 1)

    def coverage(self, index: int) -> int:
        return sum(self.rows[index][column] != "" for column in self.used)

    def could_name(self, index: int) -> bool:
        """Whether the row has words over enough of the columns to be their names."""
        row, (fitting, foreign) = self.rows[index], self.tally(self.sorts[index])
        lone_title = len(self.used) > 1 and self.fills[index] == 1 and row[self.used[0]] != ""
        covered = 2 * self.coverage(index) >= min(len(self.used), self.fills[self.body[-1]] + 1)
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
