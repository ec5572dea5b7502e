"""The one step from cells to a table, for every format: find the blocks, choose among them, and read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from engine.arrays import Integers
from engine.problems import Refusal
from engine.table.importing.body import Body, find_body
from engine.table.importing.choice import Candidate, choose, find_candidates, other_blocks_note, same_shape
from engine.table.importing.column_reading import ColumnReading
from engine.table.importing.columns import read_columns
from engine.table.importing.grid import CellGrid, Cells, join
from engine.table.importing.notes import column_notes
from engine.table.source import Block, ImportOptions, Note
from engine.table.table import Table, default_name
from engine.wording import listing, quoted

TITLES = "Block"  # the name of the column that tells stacked blocks apart


@dataclass(frozen=True, eq=False)
class ImportedTable:
    table: Table
    notes: tuple[Note, ...]
    file_rows: Integers  # of the table's rows
    name_rows: tuple[int, ...]  # the file's rows that the names came from
    readings: dict[int, ColumnReading]  # by the grid's column
    blocks: tuple[Block, ...] = ()  # all that the file or sheet holds
    taken: tuple[Block, ...] = ()  # those that were read; none for a range of cells
    settings: bool = False  # it lists names with a value each, for want of a table

    def first_columns(self, options: ImportOptions) -> tuple[int, ...]:
        ranges = [options.cells] if options.cells else [block.cells for block in self.taken]
        return tuple(sorted({cells.left for cells in ranges} or {0}))


def tabulate(grid: CellGrid, options: ImportOptions, separator: str | None) -> ImportedTable:
    """`separator` is None for a workbook."""
    if not grid.n_rows:
        raise Refusal("It is empty.")
    candidates = find_candidates(grid, options, separator)
    blocks = tuple(each.block for each in candidates)
    if options.cells is not None:
        part = grid.within(options.cells)
        if not part.n_rows:
            raise Refusal("The chosen cells are empty.")
        body = _transposed(part, options) if options.transpose else find_body(part, options, separator)
        return replace(_read(body, options, separator), blocks=blocks)
    chosen = choose(candidates, options)
    taken = (
        [each for each in candidates if same_shape(each.body, chosen.body)]
        if options.stack_blocks
        else [chosen]
    )
    bodies = [
        _transposed(grid.within(each.block.cells), options) if options.transpose else each.body
        for each in taken
    ]
    body = bodies[0] if len(taken) == 1 else _stacked(taken, bodies, options)
    if len(candidates) > 1:
        body = replace(body, notes=[other_blocks_note(candidates, taken, options), *body.notes])
    result = _read(body, options, separator)
    return replace(result, blocks=blocks, taken=tuple(each.block for each in taken), settings=chosen.settings)


def _transposed(grid: CellGrid, options: ImportOptions) -> Body:
    header_row = 0 if options.header_row == 0 else None  # any other is a row of the file
    body = find_body(grid.transposed(), replace(options, header_row=header_row), None)
    note = Note("Transposed the cells, so a row of the file in these notes is one of its columns.")
    return replace(body, notes=[note, *body.notes])


def _stacked(taken: Sequence[Candidate], bodies: Sequence[Body], options: ImportOptions) -> Body:
    first = bodies[0]
    if not all(same_shape(first, body) for body in bodies):
        raise Refusal("Once transposed, its tables have different columns, so they cannot be stacked.")
    sizes = [body.grid.n_rows for body in bodies]
    # Transposed blocks come from the same columns of the file, and are numbered on to tell their rows apart.
    grid = join((replace(body.grid, span=body.grid.span * options.transpose) for body in bodies), sum(sizes))
    titles = Cells.of_codes(np.repeat(np.arange(len(sizes)), sizes), (each.block.name for each in taken))
    notes = list(dict.fromkeys(note for body in bodies for note in body.notes))
    if any(body.names != first.names for body in bodies):
        notes.append(
            Note("The stacked tables differ in some column names. Those of the first were kept.", True)
        )
    return replace(
        first,
        grid=replace(grid, columns=[*grid.columns, titles]),
        names=first.names | {len(grid.columns): TITLES},
        name_rows=tuple(row for body in bodies for row in body.name_rows),
        notes=notes,
        titled=True,
    )


def _read(body: Body, options: ImportOptions, separator: str | None) -> ImportedTable:
    grid, notes, kinds = body.grid, list(body.notes), options.kinds
    names = unique_names(list(body.names.values()), bool(body.name_rows), notes)
    if body.titled:
        kinds = ((names[-1], "category"), *kinds)
    columns = [grid.columns[place] for place in body.names]
    readings = read_columns(names, columns, grid.n_rows, replace(options, kinds=kinds), separator)
    return ImportedTable(
        Table(tuple(reading.column for reading in readings), grid.n_rows),
        tuple(notes + column_notes(readings, options)),
        grid.file_rows,
        body.name_rows,
        dict(zip(body.names, readings, strict=True)),
    )


def unique_names(names: Sequence[str], has_header: bool, notes: list[Note]) -> list[str]:
    clean = [" ".join(name.split()) for name in names]
    taken, unique, made = set(clean), dict[str, None](), []
    numbers = {name: count(2) for name in clean}
    for place, name in enumerate(clean, 1):
        if not name or name in unique:
            stem = name = name or default_name(place)
            while name in taken:
                name = f"{stem} {next(numbers.setdefault(stem, count(2)))}"
            made.append(name)
        taken.add(name)
        unique[name] = None
    if made and has_header:
        text = f"Named {listing([*map(quoted, made)])}, where the file has no name or repeats one."
        notes.append(Note(text, columns=tuple(made)))
    return list(unique)
