"""Turn the grid of a microplate, with rows A, B, … and columns 1, 2, …, into one row for each well."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Integers
from engine.table.categories import as_category
from engine.table.dataset import Dataset
from engine.table.importing.columns import read_columns
from engine.table.importing.grid import Cells
from engine.table.plates.wells import (
    COLUMN,
    LETTERS,
    PLATE,
    READING,
    ROW,
    SHAPES,
    WELL,
    shape_holding,
    well_name,
)
from engine.table.roles import name_words, word_set
from engine.table.source import ImportOptions, Note
from engine.table.table import Column, Table, is_default_name
from engine.wording import count

MOST_OTHER_COLUMNS = 3  # such as the plate's title, the temperature and the wavelength
_PLATE_WORDS = word_set("well plate microplate od abs absorbance fluorescence luminescence rfu rlu nm")
_NEUTRAL_WORDS = word_set("row col column raw data value read reading")
_TECAN_CORNER = "<>"


@dataclass(frozen=True, eq=False)
class _Grid:
    letters: Column
    rows: Integers  # on the plate, from 0, of each row of the table
    plates: Integers  # which plate each row of the table belongs to
    cells: tuple[Column, ...]  # named by their numbers
    others: tuple[Column, ...]

    @property
    def columns(self) -> Integers:
        return np.array([int(column.name) - 1 for column in self.cells])


def with_plates_as_wells(data: Dataset) -> Dataset:
    """Data just imported. A grid that may as well be an ordinary table stays, with the offer to change it."""
    grid = _find_grid(data.table)
    if grid is None or data.source is None:
        return data
    options = data.source.options
    if not (_is_surely_plate(grid) if options.plate is None else options.plate):
        text = "The table could be a plate, with rows of wells by letter and columns by number."
        offer = Note(text, False, "Read as a plate", replace(options, plate=True))
        return replace(data, notes=(*data.notes, offer))
    readings, lost = _readings(grid, options)
    table = _wells_table(grid, readings)
    n_plates, (n_rows, n_columns) = grid.plates[-1] + 1, shape_holding([(grid.rows.max(), grid.columns[-1])])
    what = count(int(n_plates), "plate") if n_plates > 1 else "a plate"
    text = f"Read the grid as {what} of {n_rows * n_columns} wells, with one row for each well."
    note = Note(text, False, "Keep the grid", replace(options, plate=False))
    source = replace(data.source, file_rows=np.repeat(data.source.file_rows, len(grid.cells)))
    notes = (note, *_carried_notes(data.notes, grid), *lost)
    return replace(data, table=table, imported=table, source=source, notes=notes)


def _find_grid(table: Table) -> _Grid | None:
    """A column of letters in order, then columns whose names count up, and that mostly hold numbers."""
    numbered = [place for place, name in enumerate(table.names) if name.isdecimal() and len(name) < 3]
    if len(numbered) < 3 or not numbered[0] or len(table.columns) > len(numbered) + 1 + MOST_OTHER_COLUMNS:
        return None
    letters, cells = table.columns[numbered[0] - 1], table.columns[numbered[0] : numbered[-1] + 1]
    if len(cells) > len(numbered):
        return None
    numbers = [int(column.name) for column in cells]
    if numbers[0] < 1 or numbers[-1] > SHAPES[-1][1] or np.any(np.diff(numbers) != 1):
        return None
    if not 1 < len(letters.levels) <= len(LETTERS) or letters.n_missing:
        return None
    if not {level.upper() for level in letters.levels} <= set(LETTERS) or not _mostly_numbers(cells):
        return None
    rows = np.array([LETTERS.index(level.upper()) for level in letters.levels])[letters.values]
    plates = np.cumsum(np.append(False, np.diff(rows) <= 0))
    if np.bincount(plates).min() < 2:
        return None
    others = tuple(column for column in table.columns if column is not letters and column not in cells)
    return _Grid(letters, rows, plates, cells, others)


def _mostly_numbers(cells: tuple[Column, ...]) -> bool:
    kinds = [column.kind for column in cells if column.n_empty < len(column.values)]
    return "date" not in kinds and 2 * kinds.count("number") >= len(kinds) > 0


def _is_surely_plate(grid: _Grid) -> bool:
    """The corner names a plate or its signal; or it names nothing else, and the grid has a plate's size."""
    corner = grid.letters.name
    words = set() if is_default_name(corner) else set(name_words(corner))
    if not all(_describes_plates(column, grid.plates) for column in grid.others):
        return False
    if corner == _TECAN_CORNER or (words and words <= _PLATE_WORDS | _NEUTRAL_WORDS and words & _PLATE_WORDS):
        return True
    # Empty rows of wells may have been left out as remarks, which leaves the empty columns to tell.
    framed = all(column.n_missing == len(grid.rows) for column in (grid.cells[0], grid.cells[-1]))
    sized = any(
        len(grid.cells) == n_columns and (framed or grid.rows.max() == n_rows - 1)
        for n_rows, n_columns in SHAPES
    )
    return sized and words <= _NEUTRAL_WORDS


def _describes_plates(column: Column, plates: Integers) -> bool:
    """Whether it has one value for each plate, where a variable of an ordinary table would vary."""
    pairs = np.column_stack([plates, column.values])[~column.missing]
    return len(np.unique(pairs, axis=0)) == len(np.unique(pairs[:, 0]))


def _readings(grid: _Grid, options: ImportOptions) -> tuple[Column, list[Note]]:
    """In a column of a few wells, some marks such as OVRFLW were enough to make it a category."""
    columns, n_lost = [], 0
    for column in grid.cells:
        if column.kind == "category":
            cells = Cells.of([column.text(row) for row in range(len(grid.rows))])
            as_number = replace(options, kinds=((column.name, "number"),))
            numbers = read_columns([column.name], [cells], len(grid.rows), as_number, None)[0].column
            column, n_lost = numbers, n_lost + numbers.n_empty - column.n_empty
        columns.append(column)
    text = f"Took {count(n_lost, 'well')} with text in place of a number as missing."
    by_row = np.arange(len(columns) * len(grid.rows)).reshape(len(columns), -1).T.ravel()
    return Column.joined(READING, columns).take(by_row), [Note(text, True)] if n_lost else []


def _wells_table(grid: _Grid, readings: Column) -> Table:
    origins, places = np.divmod(np.arange(len(readings.values)), len(grid.cells))
    rows, columns = grid.rows[origins], grid.columns[places]
    width = SHAPES[-1][1]
    used, codes = np.unique(rows * width + columns, return_inverse=True)
    wells = Table.of(
        [
            Column.of_codes(WELL, codes, [well_name(divmod(each, width)) for each in used.tolist()]),
            as_category(Column.of_codes(ROW, rows, LETTERS)),
            Column.of_numbers(COLUMN, columns + 1),
            readings,
        ]
    )
    titles = next((column for column in grid.others if _names_plates(column, grid.plates)), None)
    before = [replace(titles, name=PLATE)] if titles else []
    if grid.plates[-1] and not titles:
        before = [Column.of_codes(PLATE, grid.plates, [str(each + 1) for each in range(grid.plates[-1] + 1)])]
    table = Table.of([*(column.take(origins) for column in before), *wells.columns])
    for column in grid.others:
        if column is not titles:
            table = table.with_column(replace(column.take(origins), name=table.unused_name(column.name)))
    return table


def _names_plates(column: Column, plates: Integers) -> bool:
    one_each = len(column.levels) == plates[-1] + 1 > 1
    return one_each and not column.n_missing and _describes_plates(column, plates)


def _carried_notes(notes: tuple[Note, ...], grid: _Grid) -> list[Note]:
    """Those on the grid's columns are now on the readings, and the headings are no longer in doubt."""
    worded = {column.name for column in grid.cells if column.kind == "category"}
    spent = {grid.letters.name, *worded}
    moved = {column.name: READING for column in grid.cells} | {grid.letters.name: ROW}
    return [
        replace(note, columns=tuple(dict.fromkeys(moved.get(name, name) for name in note.columns)))
        for note in notes
        if not (note.columns and spent.issuperset(note.columns))
        and not (note.other_options and note.other_options.header_row == 0)
    ]
