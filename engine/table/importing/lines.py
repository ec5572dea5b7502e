"""The rows of a grid at which one table may end and another start, with the types of their cells."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.arrays import Integers, Mask
from engine.progress import checkpoint
from engine.table.importing.cell_types import VALUE_TYPES, CellType, is_value, type_of
from engine.table.importing.grid import Cell, CellGrid, Cells, as_text
from engine.table.importing.shapes import by_shape

COLUMNS = 40  # the first few tell one table from another
ALL_ROWS = 400  # a grid of this size is looked at whole
CONTEXT = 6  # rows on either side of an irregular one
MOST_IRREGULAR = 1_000  # of each sort


@dataclass(frozen=True, eq=False)
class Line:
    index: int  # in the grid
    cells: tuple[Cell, ...]
    length: int  # as in `CellGrid.lengths`
    apart: bool  # whether a blank row precedes it

    @cached_property
    def types(self) -> dict[int, CellType]:
        """Of the cells that are not empty."""
        return {column: type_of(cell) for column, cell in enumerate(self.cells) if cell != ""}

    @cached_property
    def values(self) -> frozenset[int]:
        return frozenset(column for column, each in self.types.items() if each in VALUE_TYPES)

    @cached_property
    def words(self) -> frozenset[int]:
        return frozenset(column for column, each in self.types.items() if each is CellType.TEXT)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(as_text(self.cells[column]) for column in self.types)

    @property
    def first(self) -> int:
        return next(iter(self.types))

    @property
    def lone(self) -> bool:
        return len(self.types) == 1

    @cached_property
    def counts(self) -> bool:
        """Whether its numbers count columns or years, as a heading's may."""
        if len(self.values) < 3:
            return False
        texts = [as_text(self.cells[column]) for column in sorted(self.values)]
        if not all(text.isdecimal() and len(text) <= 4 for text in texts):
            return False
        numbers = [*map(int, texts)]
        if all(1700 <= number <= 2200 for number in numbers):
            return all(before < after for before, after in pairwise(numbers))
        return numbers[:3] == [1, 2, 3] and all(b in (a + 1, 1) for a, b in pairwise(numbers))


def telling_lines(grid: CellGrid) -> list[Line]:
    """All rows of a small grid. Of a large one, both ends and what surrounds each irregular row."""
    grid = replace(grid, columns=grid.columns[:COLUMNS])
    steps = np.diff(grid.file_rows, prepend=grid.file_rows[0])
    apart = steps > (steps[1:].min() if grid.n_rows > CONTEXT else 1)  # some files are double-spaced
    chosen = np.arange(min(grid.n_rows, ALL_ROWS))
    if len(chosen) < grid.n_rows:
        around = _irregular(grid, apart)[:, None] + np.arange(-CONTEXT, CONTEXT + 1)
        chosen = np.union1d(chosen[:100], around.clip(0, grid.n_rows - 1))
    lines = []
    for stretch in np.split(chosen, np.flatnonzero(np.diff(chosen) > 1) + 1):
        checkpoint()
        start = int(stretch[0])
        for index, cells in enumerate(grid.rows(start, start + len(stretch)), start):
            lines.append(Line(index, cells, int(grid.lengths[index]), bool(apart[index])))
    return [line for line in lines if line.types]


def _irregular(grid: CellGrid, apart: Mask) -> Integers:
    """The last row, and those after a blank row, of another length, or with a word among values."""
    spread = [grid.rows(row, row + 1)[0] for row in range(grid.n_rows // 10, grid.n_rows, grid.n_rows // 5)]
    valued = [
        cells
        for cells, sample in zip(grid.columns, zip(*spread, strict=True), strict=True)
        if sum(map(is_value, sample)) > 2
    ]
    # Where the numbers are already parsed, there are few texts to look at.
    parsed = [cells for cells in valued if 2 * len(cells.rows) < grid.n_rows]
    witnesses = dict.fromkeys(parsed[:1] + parsed[-1:] or valued[:1])
    found = [np.flatnonzero(apart), np.flatnonzero(grid.lengths[1:] != grid.lengths[:-1])]
    found += map(_rows_with_words, witnesses)
    return np.concatenate([[grid.n_rows - 1], *(rows[:MOST_IRREGULAR] for rows in found)])


def _rows_with_words(cells: Cells) -> Integers:
    wordy = np.zeros(len(cells.texts), bool)
    for indexes in by_shape(cells.texts).values():
        wordy[indexes] = type_of(cells.texts[indexes[0]]) is CellType.TEXT
    return cells.rows[wordy[cells.codes]]
