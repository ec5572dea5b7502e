"""Read another file as an earlier one was read. The names of the columns show whether that worked."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.importing import open_dataset
from engine.table.importing.opening import preview
from engine.table.source import TEXT_SUFFIXES, CellRange, ImportOptions, Note, Source, find_sheet

Rows = dict[int, list[str]]  # the first cells of a file, by its row
LAYOUT = "layout"  # the code of a note on where the table was found
SEARCHED = 200  # rows, and columns, in which the earlier names are sought
MOST_SHEETS = 20  # to search for the columns


def read_alike(old: Dataset, path: Path, chosen: ImportOptions, needed: Collection[str]) -> Dataset:
    """The sheet and block in `chosen` come first; else the sheet of the same name, or with these columns."""
    sheets = () if chosen.sheet else sheets_of(path)
    sheet = chosen.sheet or find_sheet((old.source and old.source.sheet) or "", sheets)
    options = replace(old.source.options if old.source else ImportOptions(), sheet=sheet)
    if chosen.block is not None:
        return open_dataset(path, replace(_without_layout(options), block=chosen.block))
    if sheet is None and len(sheets) > 1:
        for name in (None, *sheets[:MOST_SHEETS]):  # the importer's own choice first
            with suppress(Refusal):
                data = _read_sheet(old, path, replace(options, sheet=name))
                if all(column in data.table for column in needed):
                    return data
    return _read_sheet(old, path, options)


def sheets_of(path: Path) -> tuple[str, ...]:
    """Empty if the file has no table that can be read without options."""
    if path.suffix.lower() not in TEXT_SUFFIXES:
        with suppress(Refusal):
            source = open_dataset(path).source
            return source.sheets if source else ()
    return ()


def noted(data: Dataset, *notes: Note) -> Dataset:
    return replace(data, notes=(*data.notes, *notes))


def _without_layout(options: ImportOptions) -> ImportOptions:
    return replace(options, header_row=None, block=None, cells=None)


def _read_sheet(old: Dataset, path: Path, options: ImportOptions) -> Dataset:
    """The first reading that finds most of the earlier names, or else what the importer finds unaided."""
    plain = replace(_without_layout(options), separator=None, encoding=None)
    if options == plain:
        return open_dataset(path, options)
    unaided, refusal = None, None
    try:
        unaided = open_dataset(path, plain)
    except Refusal as error:
        refusal = error

    def names_found(data: Dataset) -> int:
        return sum(name in data.table for name in old.imported.names)

    source = unaided.source if unaided and unaided.source else _unread(old, path, options)
    best = max(_readings(old, source, options), key=names_found, default=None)
    if best is not None and (unaided is None or names_found(best) >= max(names_found(unaided), 1)):
        return best
    if unaided is None:
        raise refusal or Refusal("It cannot be read.")
    if options.block is not None and _has_several_blocks(source):  # another read has the same columns
        return open_dataset(path, options)
    text = "The earlier choices under Import options do not fit this file. Check the cells that were read."
    return noted(unaided, Note(text, True, code=LAYOUT))


def _has_several_blocks(source: Source) -> bool:
    result = preview(source, source.options).result
    return result is not None and len(result.blocks) > 1


def _unread(old: Dataset, path: Path, options: ImportOptions) -> Source:
    assert old.source is not None  # else there would be no options to try
    sheet = options.sheet or old.source.sheet
    return replace(old.source, path=str(path.absolute()), pasted="", sheet=sheet, more_paths=())


def _readings(old: Dataset, source: Source, options: ImportOptions) -> Iterator[Dataset]:
    """With the header or range where it was, and moved to the row that holds the earlier names."""
    rows: Rows = {}
    top = options.cells.top if options.cells else options.header_row - 1 if options.header_row else None
    shifts = [0]
    if top is not None and not options.transpose:
        with suppress(Refusal):
            cells = preview(source, _without_layout(options)).cells
            rows = cells.first_rows(SEARCHED, SEARCHED) if cells else {}
        if (names_row := _row_of_names(rows, old.imported.names, top)) is not None:
            shifts.append(names_row - (options.header_row - 1 if options.header_row else top))
    for shift in dict.fromkeys(shifts):
        moved = replace(
            options,
            header_row=options.header_row and options.header_row + shift,
            cells=options.cells and _fitted_range(options.cells, shift, rows),
        )
        with suppress(Refusal):
            yield noted(open_dataset(source.path, moved), *_layout_notes(options, moved, rows))


def _row_of_names(rows: Rows, names: Collection[str], near: int) -> int | None:
    found = {row: len({cell.strip() for cell in cells}.intersection(names)) for row, cells in rows.items()}
    return max(filter(found.get, found), key=lambda row: (found[row], -abs(row - near)), default=None)


def _is_filled(rows: Rows, row: int, left: int, right: int) -> bool:
    return any(cell.strip() for cell in rows.get(row, [])[left : right + 1])


def _fitted_range(cells: CellRange, shift: int, rows: Rows) -> CellRange:
    """The number of rows belongs to the earlier data, so the range runs down to the next empty row."""
    top = max(cells.top + shift, 0)
    if top not in rows:
        return cells
    if cells.bottom is None:
        return replace(cells, top=top)
    end = next(row for row in count(top + 1) if not _is_filled(rows, row, cells.left, cells.right))
    is_cut_short = end > max(rows) and len(rows) >= SEARCHED
    return replace(cells, top=top, bottom=None if is_cut_short else end - 1)


def _layout_notes(before: ImportOptions, after: ImportOptions, rows: Rows) -> Iterator[Note]:
    if cells := after.cells:
        goes_on = _is_filled(rows, cells.top, cells.right + 1, cells.right + 1)
        if cells != before.cells or goes_on or cells.top not in rows:
            last = "the end" if cells.bottom is None else cells.bottom + 1
            text = f"Read rows {cells.top + 1} to {last} of columns {cells.left + 1} to {cells.right + 1}"
            yield Note(
                f"{text}, going by the earlier range. Check that these are the data.", True, code=LAYOUT
            )
    elif after.header_row != before.header_row:
        yield Note(
            f"The names are in row {after.header_row}, not in row {before.header_row} as before.", code=LAYOUT
        )
