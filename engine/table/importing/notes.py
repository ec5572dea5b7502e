"""The importer's decisions in plain words."""

from collections.abc import Sequence
from dataclasses import replace

from engine.arrays import Integers
from engine.table.importing.column_reading import ColumnReading
from engine.table.importing.dates import FIRST_YEAR_OF_TWO_DIGITS
from engine.table.importing.grid import CellGrid, as_text
from engine.table.importing.header import Header
from engine.table.importing.leading_rows import LeadingRows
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
    "alike": (
        "Some labels in {} differ only in capitals, a final point or letter width, and are kept apart.",
        True,
        None,
    ),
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


def excerpt(grid: CellGrid, row: int) -> str:
    return shortened(" | ".join(as_text(cell) for cell in grid.rows(row, row + 1)[0] if cell != ""))


def line_note(text: str, grid: CellGrid, row: int, serious: bool = False) -> Note:
    """A note that goes on to quote a line of the file."""
    return Note(f"{text}: {excerpt(grid, row)}.", serious, redacted=f"{text}.")


def offering(note: Note, label: str, options: ImportOptions) -> Note:
    return replace(note, other_label=label, other_options=options)


def header_notes(top: LeadingRows, header: Header, options: ImportOptions) -> list[Note]:
    grid, notes = top.grid, []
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
        note = line_note("Took the column names from a row with numbers", grid, header.row)
        notes.append(offering(note, "Read it as data", replace(options, header_row=0)))
    if header.joined:
        notes.append(Note("Joined two header rows into the column names."))
    if header.units:
        rows = file_rows(grid.file_rows[header.units])
        note = line_note(f"Left out {rows} as units or descriptions", grid, header.units[0])
        notes.append(offering(note, "Keep as data", replace(options, keep_rows=True)))
    return notes


def hidden_note(rows: Integers, options: ImportOptions) -> Note:
    verb, label = ("Left out", "Read them too") if options.skip_hidden else ("Also read", "Leave them out")
    text = f"{verb} {count(len(rows), 'row')} that the workbook hides, as a filter does: {file_rows(rows)}."
    return Note(text, not options.skip_hidden, label, replace(options, skip_hidden=not options.skip_hidden))


def column_notes(readings: Sequence[ColumnReading], options: ImportOptions) -> list[Note]:
    notes = _mark_notes(readings, options) + _order_notes(readings, options) + _year_notes(readings, options)
    for unit in dict.fromkeys(reading.unit for reading in readings if reading.unit):
        text = "Read the percentages in {} as fractions, so that 50% is 0.5."
        text = text if unit == "%" else f"Read the values in {{}} without their {quoted(unit)}."
        notes.append(_about([reading for reading in readings if reading.unit == unit], text))
    for key, (text, serious, kind) in REMARKS.items():
        if concerned := [reading for reading in readings if key in reading.remarks]:
            note = _about(concerned, text, serious)
            notes.append(_offering_kind(note, kind, options) if kind else note)
    if spelled := [reading for reading in readings if reading.missing_texts]:
        spellings = dict.fromkeys(text for reading in spelled for text in reading.missing_texts)
        note = _about(spelled, "Read some texts in {} as missing.")
        notes.append(replace(note, text=f"Read {listing([*map(shortened, spellings)], 8)} as missing."))
    notes += _code_notes(readings, options) + _censoring_notes(readings, options)
    flagged = [reading for reading in readings if len(reading.flagged_rows)]
    notes += [_flag_note(reading, options) for reading in flagged[:MOST_COLUMN_NOTES]]
    if others := flagged[MOST_COLUMN_NOTES:]:
        notes.append(_about(others, "Flags or footnote marks were also dropped in {}.", True))
    with_strays = [reading for reading in readings if len(reading.stray_rows)]
    notes += [_stray_note(reading, options) for reading in with_strays[:MOST_COLUMN_NOTES]]
    if others := with_strays[MOST_COLUMN_NOTES:]:
        notes.append(_about(others, "Cells that could not be read are also missing in {}.", True))
    return notes


def _names(readings: Sequence[ColumnReading]) -> str:
    return listing([shortened(reading.column.name) for reading in readings], 4)


def _about(readings: Sequence[ColumnReading], template: str, serious: bool = False) -> Note:
    """A note on these columns, from a text that quotes no cell and has {} for their names."""
    columns = tuple(reading.column.name for reading in readings)
    return Note(template.replace("{}", _names(readings), 1), serious, columns=columns, redacted=template)


def _offering_kind(note: Note, kind: Kind, options: ImportOptions) -> Note:
    kinds = dict(options.kinds) | dict.fromkeys(note.columns, kind)
    return offering(note, _KIND_BUTTONS[kind], replace(options, kinds=tuple(kinds.items())))


def _code_notes(readings: Sequence[ColumnReading], options: ImportOptions) -> list[Note]:
    notes = []
    if coded := [reading for reading in readings if reading.missing_codes]:
        codes = listing([*dict.fromkeys(code for reading in coded for code in reading.missing_codes)])
        note = _about(
            coded, "A number far from all others in {} was read as a code for a missing value.", True
        )
        text = f"Read {codes} in {_names(coded)} as a code for a missing value: it lies far from the rest."
        note = replace(note, text=text, code="missing-code")
        notes.append(offering(note, "Keep as a number", replace(options, keep_codes=True)))
    for code in dict.fromkeys(code for reading in readings for code in reading.suspect_codes):
        coded = [reading for reading in readings if code in reading.suspect_codes]
        note = _about(coded, "As imported, {} held a number that may be a code for a missing value.", True)
        text = f"Kept {code} as a number in {_names(coded)}. It may be a code for a missing value."
        other = replace(options, missing_in=(*options.missing_in, *((name, code) for name in note.columns)))
        notes.append(offering(replace(note, text=text), "Read as missing", other))
    return notes


def _censoring_notes(readings: Sequence[ColumnReading], options: ImportOptions) -> list[Note]:
    notes = []
    if censored := [reading for reading in readings if reading.column.censored]:
        cells = count(sum(reading.column.n_censored for reading in censored), "cell")
        text = f"Read {cells} with < or > in {{}} as censored: the value lies beyond that limit."
        note = replace(_about(censored, text), redacted="Read cells with < or > in {} as censored.")
        notes.append(_offering_kind(note, "category", options))
    if worded := [reading for reading in readings if reading.unlimited]:
        asked = tuple((reading.column.name, word) for reading in worded for word, _ in reading.unlimited)
        words = listing([*map(quoted, dict.fromkeys(word for _, word in asked))], 4)
        cells = count(sum(n for reading in worded for _, n in reading.unlimited), "cell")
        effect = "Leaving out the lowest or highest values biases a fit; with their limit, it can use them."
        note = _about(worded, f"In {{}}, values beyond a limit that is not given are missing. {effect}", True)
        text = f"In {_names(worded)}, took {words} ({cells}) as missing, for want of a limit. {effect}"
        notes.append(replace(note, text=text, code="limit-unknown", asks_limits=asked))
    return notes


def _mark_notes(readings: Sequence[ColumnReading], options: ImportOptions) -> list[Note]:
    notes, used = [], {reading.mark for reading in readings} - {None}
    for mark, other in (".,", ",."):
        marked = [reading for reading in readings if reading.mark == mark]
        plain = f"Read numbers with a decimal {MARK_NAMES[mark]}"
        if doubtful := [reading for reading in marked if reading.doubt]:
            example = str(doubtful[0].doubt)
            roles = ("a decimal mark", "a thousands mark")[:: 1 if mark in example else -1]
            shown = MARK_NAMES[mark if mark in example else other]
            text = f"In {_names(doubtful)}, took the {shown} in {example} for {roles[0]}."
            note = _about(doubtful, f"{plain} in {{}}, where the mark is in doubt.", True)
            note = replace(note, text=f"{text} It could also be {roles[1]}.")
            notes.append(offering(note, f"Read as {roles[1]}", replace(options, decimal=other)))
        elif marked:
            notes.append(_about(marked, f"{plain} in {{}}.") if len(used) > 1 else Note(f"{plain}."))
    return notes


def _order_notes(readings: Sequence[ColumnReading], options: ImportOptions) -> list[Note]:
    notes = []
    for order, words in ORDERS.items():
        ordered = [reading for reading in readings if reading.day_first is order]
        plain, doubt = f"Read the dates in {{}} {words}.", f"They could also be {ORDERS[not order]}."
        if doubtful := [reading for reading in ordered if reading.doubt]:
            text = f"In {_names(doubtful)}, read dates such as {doubtful[0].doubt} {words}. {doubt}"
            note = replace(_about(doubtful, f"{plain} {doubt}", True), text=text)
            notes.append(offering(note, f"Read {ORDERS[not order]}", replace(options, day_first=not order)))
        elif ordered:
            notes.append(_about(ordered, plain))
    return notes


def _year_notes(readings: Sequence[ColumnReading], options: ImportOptions) -> list[Note]:
    notes = []
    for year in dict.fromkeys(reading.year for reading in readings if reading.year):
        place, other, example = ("first", "last", 2023) if year.first else ("last", "first", 2005)
        text = f"Took the year in the dates of {{}} to come {place}, so that 23.06.05 lies in {example}."
        text += f" It could also come {other}." if year.doubtful else ""
        note = _about([reading for reading in readings if reading.year == year], text, year.doubtful)
        other_options = replace(options, year_first=not year.first, day_first=None)
        notes.append(offering(note, f"Read year {other}", other_options))
    return notes


def _cells(texts: Sequence[str], rows: Integers) -> str:
    cells = [f"{shortened(text, 24)} in row {row + 1}" for text, row in zip(texts, rows, strict=False)]
    return listing(cells, len(cells), len(rows))


def _flag_note(reading: ColumnReading, options: ImportOptions) -> Note:
    cells = _cells(reading.flagged_texts, reading.flagged_rows)
    text = f"In {_names([reading])}, kept the number and dropped the flag or footnote mark of {cells}."
    note = _about([reading], "Dropped flags or footnote marks from numbers in {}.", True)
    return _offering_kind(replace(note, text=text), "category", options)


def _stray_note(reading: ColumnReading, options: ImportOptions) -> Note:
    rows = reading.stray_rows
    kind = reading.column.kind
    verdict = (
        f"is not a {kind} like the others and counts"
        if len(rows) == 1
        else f"are not {kind}s like the others and count"
    )
    text = f"In {_names([reading])}, {_cells(reading.stray_texts, rows)} {verdict} as missing."
    redacted = f"In {{}}, cells that were not {kind}s were imported as missing."
    limits = " A value with < or > is only a limit; leaving such values out can bias a fit."
    warning = limits if any(map(is_bound, reading.stray_texts)) else ""
    note = replace(_about([reading], redacted + warning, True), text=text + warning)
    if warning and options.drop_censored:
        return offering(note, "Read as censored", replace(options, drop_censored=False))
    return _offering_kind(note, "category", options)
