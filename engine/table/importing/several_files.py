"""Stack the tables of several files by column name, with each file's name as a category."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing.grid import check_size
from engine.table.importing.tabulate import ImportedTable
from engine.table.source import ImportOptions, Note
from engine.table.table import Column, Table, sorted_levels
from engine.wording import listing, quoted

MAX_FILES = 1000
ROWS_PER_FILE = 2**32  # sets the files' row numbers apart, whatever the options make of each file


def stacked(paths: Sequence[str], parts: Sequence[ImportedTable], options: ImportOptions) -> ImportedTable:
    tables, labels = [part.table for part in parts], _file_labels(paths)
    for path, table in zip(paths[1:], tables[1:], strict=True):
        if not any(name in tables[0] for name in table.names):
            one, other = quoted(Path(paths[0]).name), quoted(Path(path).name)
            raise Refusal(f"{one} and {other} cannot be stacked: they have no column name in common.")
    names = dict.fromkeys(name for table in tables for name in table.names)
    sizes = [table.n_rows for table in tables]
    check_size(sum(sizes), len(names) + 1)
    table = Table.of(_joined(name, tables) for name in names)
    codes = np.repeat(np.arange(len(paths), dtype=np.int32), sizes)
    files = Column(table.unused_name("file"), "category", codes, tuple(labels))
    numbered = listing([f"{quoted(label)} ({number})" for number, label in enumerate(labels, 1)], 12)
    text = f"Stacked {len(paths)} files by column name"
    notes = [Note(f"{text}: {numbered}.", redacted=f"{text}."), *_mismatches(list(names), parts, options)]
    return ImportedTable(
        Table.of([*table.columns, files]),
        (*notes, *_own_notes(parts)),
        np.concatenate([part.file_rows + place * ROWS_PER_FILE for place, part in enumerate(parts)]),
        (),
        {},
        taken=parts[0].taken,
    )


def _file_labels(paths: Sequence[str]) -> list[str]:
    """The shortest form of the names that tells the files apart."""
    files = [*map(Path, paths)]
    forms = ([f.stem for f in files], [f.name for f in files], [f"{f.parent.name}/{f.name}" for f in files])
    return next((labels for labels in forms if len(set(labels)) == len(labels)), list(paths))


def _filled(name: str, tables: Sequence[Table]) -> dict[int, Column]:
    """By file. An empty column says nothing about the kind."""
    columns = {place: table[name] for place, table in enumerate(tables) if name in table}
    return {place: column for place, column in columns.items() if column.n_empty < len(column.values)}


def _joined(name: str, tables: Sequence[Table]) -> Column:
    checkpoint()
    columns = _filled(name, tables)
    kinds = {column.kind for column in columns.values()} or {"number"}
    label = next((column.label for column in columns.values() if column.label), "")
    if len(kinds) == 1 and "category" not in kinds:
        like = Column(name, kinds.pop(), np.empty(0))
        parts = [columns.get(at) or like.blank(table.n_rows) for at, table in enumerate(tables)]
        return replace(Column.joined(name, parts), label=label)
    columns = {at: _as_labels(column) for at, column in columns.items()}
    levels = _merged_levels([column.levels for column in columns.values()])
    places = {level: place for place, level in enumerate(levels)}
    pieces = [np.full(table.n_rows, -1, np.int32) for table in tables]
    for at, column in columns.items():
        pieces[at] = np.array([*(places[level] for level in column.levels), -1], np.int32)[column.values]
    return Column(name, "category", np.concatenate(pieces), levels, label)


def _as_labels(column: Column) -> Column:
    if column.kind == "category":
        return column
    distinct, codes = column.distinct()
    return Column.of_codes(column.name, np.where(column.empty, -1, codes), [*filter(None, distinct.texts())])


def _merged_levels(orders: list[tuple[str, ...]]) -> tuple[str, ...]:
    """Sorted, unless a file has an order of its own: then a new level goes before its successor there."""
    if all(list(order) == sorted_levels(order) for order in orders):
        return tuple(sorted_levels(set[str]().union(*orders)))
    merged = [*max(orders, key=len)]
    for order in orders:
        known, earlier, waiting = set(merged), dict[str, list[str]](), list[str]()
        for level in order:
            if level in known:
                earlier[level], waiting = waiting, []
            else:
                waiting.append(level)
        merged = [each for level in merged for each in (*earlier.get(level, ()), level)] + waiting
    return tuple(merged)


def _mismatches(names: list[str], parts: Sequence[ImportedTable], options: ImportOptions) -> list[Note]:
    tables = [part.table for part in parts]
    units: dict[str, set[str]] = {}
    for reading in (reading for part in parts for reading in part.readings.values() if reading.unit):
        units.setdefault(reading.column.name, set()).add(reading.unit)
    absent = [name for name in names if not all(name in table for table in tables)]
    mixed = [name for name in names if len({each.kind for each in _filled(name, tables).values()}) > 1]
    unlike = [name for name in names if len(units.get(name, ())) > 1]
    as_numbers = replace(options, kinds=(*options.kinds, *((name, "number") for name in mixed)))
    found = (
        (absent, "Not every file has {}; the cells of the others are missing.", None),
        (mixed, "Read {} as categories, since the files differ in the kind of value.", as_numbers),
        (unlike, "The files have different units in {}, and the numbers were not converted.", None),
    )
    return [
        Note(
            text.format(listing([*map(quoted, columns)], 4)),
            True,
            "Read as numbers" if other else "",
            other,
            tuple(columns),
            text,
        )
        for columns, text, other in found
        if columns
    ]


def _own_notes(parts: Sequence[ImportedTable]) -> list[Note]:
    """Each note once. It gives files by number, so that no export names one that the user has removed."""
    files: dict[Note, list[str]] = {}
    for number, part in enumerate(parts, 1):
        for note in dict.fromkeys(part.notes):
            files.setdefault(note, []).append(str(number))
    notes = []
    for note, numbers in files.items():
        where = f"File{'s' * (len(numbers) > 1)} {listing(numbers, 8)}: "
        where = "Each file: " if len(numbers) == len(parts) else where
        notes.append(replace(note, text=where + note.text, redacted=note.redacted and where + note.redacted))
    return notes
