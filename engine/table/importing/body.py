"""Part a block's names and rows of data from its titles, units, totals and notes."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Integers, Mask
from engine.problems import Refusal
from engine.table.importing.cell_types import CellType, type_of
from engine.table.importing.footers import footnotes_start, interruptions, summaries
from engine.table.importing.grid import CellGrid, as_text
from engine.table.importing.header import Header, find_header
from engine.table.importing.leading_rows import LeadingRows
from engine.table.importing.notes import (
    excerpt,
    file_rows,
    header_notes,
    hidden_note,
    line_note,
    offering,
)
from engine.table.source import ImportOptions, Note
from engine.wording import row_listing


@dataclass(frozen=True, eq=False)
class Body:
    grid: CellGrid  # the rows of data
    names: dict[int, str]  # by the grid's column; empty where the file has none
    name_rows: tuple[int, ...]  # the file's rows that the names came from
    top: int  # the file's first row that is not title
    n_readings: int  # the rows times the columns that hold numbers or dates
    notes: list[Note]
    titled: bool = False  # whether the last column holds the titles of stacked blocks


def find_body(
    grid: CellGrid, options: ImportOptions, separator: str | None, heading: int | None = None
) -> Body:
    """`heading` is the file's row of names, from 1, where that is known although the user chose none."""
    if not grid.n_rows:
        raise Refusal("It is empty.")
    top = LeadingRows(grid)
    header = find_header(top, heading if options.header_row is None else options.header_row)
    if options.keep_rows and header.units:
        header = replace(header, start=header.units[0], units=[])
    notes = header_notes(top, header, options)
    keep = _data_rows(top, header, options, notes)
    names = _aligned_names(top, header, keep, notes)
    if separator is not None:
        _leave_out_misshapen(top, header, keep, separator, notes)
    body = grid.take(keep)
    if not options.keep_rows:
        body = _without_summaries(top, body, options, notes)
    body = _without_hidden(body, options, notes)
    if not body.n_rows:
        raise Refusal("It has column names but no rows of data.")
    places = [
        place for place, cells in enumerate(body.columns) if names[place] or cells.filled(body.n_rows).any()
    ]
    name_rows = () if header.row is None else tuple(grid.file_rows[header.first : header.row + 1].tolist())
    named = {place: names[place] for place in places}
    n_readings = body.n_rows * len(top.value_columns)
    return Body(body, named, name_rows, int(grid.file_rows[header.first]), n_readings, notes)


def left_out(grid: CellGrid, rows: Integers, what: str, options: ImportOptions) -> Note:
    note = line_note(f"Left out {file_rows(grid.file_rows[rows])} as {what}", grid, int(rows[0]))
    return offering(note, "Keep as data", replace(options, keep_rows=True))


def _data_rows(top: LeadingRows, header: Header, options: ImportOptions, notes: list[Note]) -> Mask:
    grid = top.grid
    stop = grid.n_rows
    keep = np.zeros(grid.n_rows, bool)
    keep[header.start : stop] = True
    if options.keep_rows:
        return keep
    end = footnotes_start(top, header.start, stop)
    if end < stop:
        keep[end:] = False
        note = left_out(grid, np.arange(end, stop), "notes under the table", options)
        valued = any(top.count_matches([type_of(cell) for cell in row])[0] for row in grid.rows(end, stop))
        notes.append(replace(note, serious=valued))
    within = interruptions(top, None if header.row is None else grid.rows(header.row, header.row + 1)[0])
    within = within[keep[within]]
    if len(within):
        keep[within] = False
        notes.append(left_out(grid, within, "comments or repeated names", options))
    spanned = grid.file_rows[header.start : end]
    if len(spanned) and (blank := int(spanned[-1] - spanned[0]) + 1 - len(spanned)):
        notes.append(Note(f"Skipped {blank:,} blank {'row' if blank == 1 else 'rows'} within the table."))
    return keep


def _without_summaries(
    top: LeadingRows, body: CellGrid, options: ImportOptions, notes: list[Note]
) -> CellGrid:
    totals, unproven = summaries(top, body)
    keep = np.ones(body.n_rows, bool)
    if len(totals):
        keep[totals] = False
        notes.append(left_out(body, totals, "a summary of other rows", options))
    if len(unproven):
        rows = row_listing((np.cumsum(keep) - 1)[unproven])
        notes.append(
            Note(
                f"Kept {rows}, labelled as a total but not the sum of other rows. Exclude what is not data.",
                True,
            )
        )
    return body.take(keep)


def _without_hidden(body: CellGrid, options: ImportOptions, notes: list[Note]) -> CellGrid:
    """Hidden rows are data too, unless the user says otherwise."""
    if not len(body.hidden) or not (hidden := np.isin(body.file_rows, body.hidden)).any():
        return body
    notes.append(hidden_note(body.file_rows[hidden], options))
    return body.take(~hidden) if options.skip_hidden else body


def _aligned_names(top: LeadingRows, header: Header, keep: Mask, notes: list[Note]) -> list[str]:
    """R writes no name over its row names, which leaves every other name one column too far left."""
    lengths = top.grid.lengths
    if header.row is None or not lengths[header.row] or not keep.any():
        return header.names
    named = int(lengths[header.row])
    if named >= len(header.names) or not top.grid.columns[named].filled(len(keep))[keep].any():
        return header.names
    labels = [as_text(row[0]) for row in top.rows[header.start :]]
    counting = all(label.isdecimal() for label in labels) and labels == sorted(labels, key=int)
    row_names = len(set(labels)) == len(labels) and (counting or 0 not in top.value_columns)
    sparse = top.grid.columns[named].filled(len(keep))[keep].mean() < 0.5
    if row_names and not sparse and np.all(lengths[keep] == named + 1):
        notes.append(Note("The header is one name short, so the first column was taken for row names."))
        return ["", *header.names[:-1]]
    return header.names


def _leave_out_misshapen(
    top: LeadingRows, header: Header, keep: Mask, separator: str, notes: list[Note]
) -> None:
    """In a line with too many or too few fields, values may have moved to the wrong column."""
    grid = top.grid
    if not keep.any():
        return
    usual = int(np.bincount(grid.lengths[keep]).argmax())
    named = 0 if header.row is None else int(grid.lengths[header.row])
    if separator == "," and 0 < named < usual:
        _refuse_split_decimals(top, header, named, usual)
    width = max(usual, named)
    long = np.zeros(grid.n_rows, bool)
    for cells in grid.columns[width:]:
        long |= cells.filled(grid.n_rows) & keep
    remarked = [row for row in np.flatnonzero(long)[:1000].tolist() if _ends_in_remark(top, row, width)]
    long[remarked] = False
    short = keep & (grid.lengths < min(usual, max(top.used) + 1))
    if separator == " ":
        long, short = long | short, np.zeros_like(short)
    if long.any():
        keep &= ~long
        text = f"Left out {file_rows(grid.file_rows[long])}, where the cells do not match the {width} columns"
        notes.append(line_note(text, grid, int(long.argmax()), True))
    if short.any():
        text = f"There are too few cells in {file_rows(grid.file_rows[short])}; the last count as missing"
        notes.append(line_note(text, grid, int(short.argmax()), True))


def _ends_in_remark(top: LeadingRows, row: int, width: int) -> bool:
    types = [type_of(cell) for cell in top.grid.rows(row, row + 1)[0]]
    return not top.count_matches(types)[1] and all(
        cell_type in (CellType.TEXT, CellType.EMPTY) for cell_type in types[width:]
    )


def _refuse_split_decimals(top: LeadingRows, header: Header, named: int, usual: int) -> None:
    rows = top.rows[header.start :]
    if any(row[named] != "" for row in rows) and not any(
        "." in as_text(cell) for row in rows for cell in row
    ):
        extra = [as_text(row[usual - 1]) for row in rows if row[usual - 1] != ""]
        numbered = [as_text(row[0]) for row in rows] == [str(number + 1) for number in range(len(rows))]
        if all(text.isdecimal() for text in extra) and not (numbered and usual == named + 1):
            raise Refusal(
                f"It has {named} column names but {usual} cells in most rows, as when commas separate "
                f"both columns and decimals: {excerpt(top.grid, header.start)}. "
                "Save it with semicolons or tabs between the columns."
            )
