"""A file's cells as they stand, and what some options make of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Integers
from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.importing.grid import CellGrid, as_text
from engine.table.importing.plates import with_plates_as_wells
from engine.table.importing.tabulate import ImportedTable
from engine.table.source import ImportOptions, Source


class RawCells:
    """A grid in lines to show: one for each of its rows, and one for each run of blank rows."""

    def __init__(self, grid: CellGrid) -> None:
        self.grid, self.n_columns = grid, len(grid.columns)
        after_gap = np.flatnonzero(np.diff(grid.file_rows, prepend=-1) > 1)
        self.file_rows: Integers = np.insert(grid.file_rows, after_gap, grid.file_rows[after_gap] - 1)

    def line_of(self, file_row: int | None) -> int:
        """The last line for None, or for a row past the end."""
        last = len(self.file_rows) - 1
        return last if file_row is None else min(int(self.file_rows.searchsorted(file_row)), last)

    def first_rows(self, n_rows: int, n_columns: int) -> dict[int, list[str]]:
        """By the file's row."""
        rows = zip(self.grid.file_rows[:n_rows].tolist(), self.grid.rows(0, n_rows), strict=True)
        return {number: [as_text(cell) for cell in row[:n_columns]] for number, row in rows}

    def text(self, line: int, column: int) -> str:
        row = int(self.grid.file_rows.searchsorted(self.file_rows[line]))
        if self.grid.file_rows[row] != self.file_rows[line]:
            return ""
        cells = self.grid.columns[column]
        cell = cells.between(row, row + 1)[0]
        return as_text(cell).replace(".", ",") if cells.mark == "," and type(cell) is float else as_text(cell)


@dataclass(frozen=True, eq=False)
class ImportPreview:
    options: ImportOptions
    cells: RawCells | None  # None for a format that names its columns, so that no table need be found
    result: ImportedTable | None = None  # None if the options give no table
    data: Dataset | None = None  # the result as it would be opened: a plate's grid has become wells
    problem: str = ""

    @cached_property
    def _rows_read(self) -> Integers:
        return np.sort(self.result.file_rows if self.result else [], kind="stable")

    def is_read(self, file_row: int) -> bool:
        """Whether this row gave names or data."""
        rows = self._rows_read
        place = rows.searchsorted(file_row)
        is_data = place < len(rows) and rows[place] == file_row
        return bool(is_data or (self.result and file_row in self.result.name_rows))

    @property
    def is_plate(self) -> bool:
        return bool(self.result and self.data and self.data.table is not self.result.table)

    def offers(self, option: str) -> bool:
        """Whether a note offers another value of this field of the options."""
        others = [note.other_options for note in self.data.notes] if self.data else []
        return any(other and getattr(other, option) != getattr(self.options, option) for other in others)


def preview_of(
    source: Source, read: Callable[[], ImportedTable], grid: Callable[[], CellGrid] | None
) -> ImportPreview:
    """`grid` is asked after `read`, and also if that is refused."""
    try:
        result = read()
    except Refusal as refusal:
        return ImportPreview(source.options, RawCells(grid()) if grid else None, problem=refusal.message)
    source = replace(source, file_rows=result.file_rows)
    data = with_plates_as_wells(Dataset("", result.table, result.table, source, result.notes))
    return ImportPreview(source.options, RawCells(grid()) if grid else None, result, data)
