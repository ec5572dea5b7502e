"""The importer's decisions in plain words."""

from collections.abc import Sequence
from dataclasses import replace

from engine.arrays import Integers
from engine.table.importing.columns import Reading
from engine.table.importing.dates import FIRST_YEAR_OF_TWO_DIGITS
from engine.table.importing.grid import Grid, as_text
from engine.table.importing.header import Header
from engine.table.importing.top import Top
from engine.table.importing.words import is_bound
from engine.table.source import ImportOptions, Note
from engine.table.table import Kind
from engine.wording import count, listing, quoted, row_listing

MOST_COLUMN_NOTES = 12
MARK_NAMES = {".": "point", ",": "comma"}
ORDERS = {True: "day first", False: "month first"}

# For each remark: its text, whether it is serious, and the kind that is the other reading.
REMARKS: dict[str, tuple[str, bool, Kind | None]] = {
    "zeros": ("Read {} as categories, because of leading zeros.", False, "number"),
    "long": (
        "Read {} as categories, because the codes have more digits than a number can hold.",
        False,
        "number",
    ),
    "mixed-number": (
        "Read {} as categories: many cells are text, or differ in unit or decimal mark.",
        True,
        "number",
    ),
    "mixed-date": (
        "Read {} as categories: many cells are not dates, or differ in the order of day and month.",
        True,
        "date",
    ),
    "NA": ("Kept “NA” as a label in {}, where the other labels are two capitals too.", False, None),
    "hours": ("Read the times in {} as hours, so that 1:30 is 1.5.", False, "category"),
    "case": ("Some labels in {} differ only in capitals, and count as different levels.", True, None),
    "serials": ("The numbers in {} may stand for dates.", True, "date"),
    "zones": ("Converted the times in {} to UTC.", False, None),
    "years": (
        f"Took two-digit years in {{}} to lie in the century from {FIRST_YEAR_OF_TWO_DIGITS}.",
        False,
        None,
    ),
}
_KIND_BUTTONS = {"number": "Read as numbers", "date": "Read as dates", "category": "Read as categories"}


def file_rows(rows: Integers) -> str:
    if len(rows) > 2 and rows[-1] - rows[0] == len(rows) - 1:
        return f"rows {rows[0] + 1} to {rows[-1] + 1} of the file"
    return f"{row_listing(rows)} of the file"


def shortened(text: str, most: int = 40) -> str:
    text = " ".join(text[: 4 * most].split())
    return quoted(text if len(text) <= most else text[: most - 1] + "…")


def excerpt(grid: Grid, row: int) -> str:
    return shortened(" | ".join(as_text(cell) for cell in grid.rows(row, row + 1)[0] if cell != ""))


def header_notes(top: Top, header: Header, options: ImportOptions) -> list[Note]:
    grid, notes = top.grid, []
    if header.first:
        data = [
            row
            for row in range(min(header.first, len(top.rows)))
            if top.is_data(row) and (top.fills[row] > 2 or top.tally(top.sorts[row])[0] > 1)
        ]
        serious = len(data) > 1 and options.header_row is None
        text = f"Skipped {count(header.first, 'row')} above the table: {excerpt(grid, 0)}."
        if serious:
            other = replace(options, header_row=int(grid.file_rows[max(data[0] - 1, 0)]) + 1)
            notes.append(Note(f"{text} They hold another table.", True, "Read that table", other))
        else:
            notes.append(Note(text))
    if header.row is None and options.header_row is None:
        other = replace(options, header_row=int(grid.file_rows[header.start]) + 1)
        notes.append(
            Note("Found no column names, so the first row is data.", False, "Use it as names", other)
        )
    elif (
        header.row is not None
        and header.row < len(top.rows)
        and top.is_data(header.row)
        and options.header_row is None
    ):
        text = f"Took the column names from a row with numbers: {excerpt(grid, header.row)}."
        notes.append(Note(text, False, "Read it as data", replace(options, header_row=0)))
    if header.joined:
        notes.append(Note("Joined two header rows into the column names."))
    if header.units:
        rows = file_rows(grid.file_rows[header.units])
        text = f"Left out {rows} as units or descriptions: {excerpt(grid, header.units[0])}."
        notes.append(Note(text, False, "Keep as data", replace(options, keep_rows=True)))
    return notes


def column_notes(readings: Sequence[Reading], options: ImportOptions) -> list[Note]:
    notes = _mark_notes(readings, options) + _order_notes(readings, options)
    for unit in dict.fromkeys(reading.unit for reading in readings if reading.unit):
        names = _names([reading for reading in readings if reading.unit == unit])
        text = f"Read the percentages in {names} as fractions, so that 50% is 0.5."
        notes.append(
            Note(text if unit == "%" else f"Read the values in {names} without their {quoted(unit)}.")
        )
    for key, (text, serious, kind) in REMARKS.items():
        if concerned := [reading for reading in readings if key in reading.remarks]:
            note = Note(text.format(_names(concerned)), serious)
            notes.append(_offering(note, kind, concerned, options) if kind else note)
    spellings = dict.fromkeys(text for reading in readings for text in reading.missing_texts)
    if spellings:
        notes.append(Note(f"Read {listing([shortened(text) for text in spellings], 8)} as missing."))
    for code in dict.fromkeys(reading.suspect_code for reading in readings if reading.suspect_code):
        names = _names([reading for reading in readings if reading.suspect_code == code])
        text = f"Kept {code} as a number in {names}. It may be a code for a missing value."
        notes.append(Note(text, True, "Read as missing", replace(options, missing=(*options.missing, code))))
    flagged = [reading for reading in readings if len(reading.flagged_rows)]
    notes += [_flag_note(reading, options) for reading in flagged[:MOST_COLUMN_NOTES]]
    if others := flagged[MOST_COLUMN_NOTES:]:
        notes.append(Note(f"Flags or footnote marks were also dropped in {_names(others)}.", True))
    with_strays = [reading for reading in readings if len(reading.stray_rows)]
    notes += [_stray_note(reading, options) for reading in with_strays[:MOST_COLUMN_NOTES]]
    if others := with_strays[MOST_COLUMN_NOTES:]:
        notes.append(Note(f"Cells that could not be read are also missing in {_names(others)}.", True))
    return notes


def _names(readings: Sequence[Reading]) -> str:
    return listing([shortened(reading.column.name) for reading in readings], 4)


def _offering(note: Note, kind: Kind, readings: Sequence[Reading], options: ImportOptions) -> Note:
    kinds = dict(options.kinds) | {reading.column.name: kind for reading in readings}
    return replace(
        note, other_label=_KIND_BUTTONS[kind], other_options=replace(options, kinds=tuple(kinds.items()))
    )


def _mark_notes(readings: Sequence[Reading], options: ImportOptions) -> list[Note]:
    notes, used = [], {reading.mark for reading in readings} - {None}
    for mark, other in (".,", ",."):
        marked = [reading for reading in readings if reading.mark == mark]
        if doubtful := [reading for reading in marked if reading.doubt]:
            example = str(doubtful[0].doubt)
            roles = ("a decimal mark", "a thousands mark")[:: 1 if mark in example else -1]
            shown = MARK_NAMES[mark if mark in example else other]
            text = f"In {_names(doubtful)}, took the {shown} in {example} for {roles[0]}."
            text += f" It could also be {roles[1]}."
            notes.append(Note(text, True, f"Read as {roles[1]}", replace(options, decimal=other)))
        elif marked:
            where = f" in {_names(marked)}" if len(used) > 1 else ""
            notes.append(Note(f"Read numbers with a decimal {MARK_NAMES[mark]}{where}."))
    return notes


def _order_notes(readings: Sequence[Reading], options: ImportOptions) -> list[Note]:
    notes = []
    for order, words in ORDERS.items():
        ordered = [reading for reading in readings if reading.day_first is order]
        if doubtful := [reading for reading in ordered if reading.doubt]:
            text = f"In {_names(doubtful)}, read dates such as {doubtful[0].doubt} {words}."
            text += f" They could also be {ORDERS[not order]}."
            notes.append(Note(text, True, f"Read {ORDERS[not order]}", replace(options, day_first=not order)))
        elif ordered:
            notes.append(Note(f"Read the dates in {_names(ordered)} {words}."))
    return notes


def _cells(texts: Sequence[str], rows: Integers) -> str:
    cells = [f"{shortened(text, 24)} in row {row + 1}" for text, row in zip(texts, rows, strict=False)]
    return listing(cells, len(cells), len(rows))


def _flag_note(reading: Reading, options: ImportOptions) -> Note:
    cells = _cells(reading.flagged_texts, reading.flagged_rows)
    text = f"In {_names([reading])}, kept the number and dropped the flag or footnote mark of {cells}."
    return _offering(Note(text, True), "category", [reading], options)


def _stray_note(reading: Reading, options: ImportOptions) -> Note:
    rows = reading.stray_rows
    kind = reading.column.kind
    verdict = (
        f"is not a {kind} like the others and counts"
        if len(rows) == 1
        else f"are not {kind}s like the others and count"
    )
    text = f"In {_names([reading])}, {_cells(reading.stray_texts, rows)} {verdict} as missing."
    if any(map(is_bound, reading.stray_texts)):
        text += " A value with < or > is only a limit; leaving such values out can bias a fit."
    return _offering(Note(text, True), "category", [reading], options)
