"""The data tables of GraphPad Prism, each as a sheet. `prism_xml` and `prism_zip` read the two formats."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from engine.problems import Refusal
from engine.progress import checkpoint
from engine.table.importing.grid import Cell, Cells, check_size
from engine.table.importing.named_columns import named_table
from engine.table.importing.tabulate import ImportedTable, unique_names
from engine.table.importing.workbook import sheet_named
from engine.table.source import ImportOptions, Note
from engine.wording import count, quoted

MAX_BYTES = 2**26  # of the XML, or of the parts of the archive that are read
MAX_CELLS = 10_000_000
DAMAGED = "It is a Prism file, but damaged or cut short."
TOO_LARGE = (
    f"It holds more than {MAX_BYTES // 2**20} MB, the limit for a Prism file. Export the table as CSV."
)

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Subcolumn:
    texts: Sequence[str]
    excluded: set[int] = field(default_factory=set)  # rows


@dataclass(frozen=True)
class DataSet:
    title: str
    subcolumns: Sequence[Subcolumn]
    parts: tuple[str, ...] = ()  # what the subcolumns hold, such as a mean and its SD; none for replicates
    numeric: bool = True


Sheet = tuple[str, Callable[[], list[DataSet]]]  # its title, and what reads it


def read_prism(sheets: Sequence[Sheet], options: ImportOptions) -> tuple[ImportedTable, tuple[str, ...], str]:
    """The sheet asked for or else the first with data, the names of all sheets, and its own."""
    names = tuple(unique_names([title or "Data" for title, _ in sheets], False, []))
    for name in names if options.sheet is None else [sheet_named(options.sheet, names)]:
        if columns := _columns(sheets[names.index(name)][1]()):
            notes = [Note(f"Read the sheet {quoted(name)}, one of {len(names)}.")] if names[1:] else []
            return _table(columns, options, notes), names, name
    raise Refusal(f"The sheet {quoted(options.sheet)} is empty." if options.sheet else "It holds no data.")


def check_cells(n_rows: int, n_columns: int) -> None:
    check_size(n_rows, n_columns)
    if n_rows * n_columns > MAX_CELLS:
        raise Refusal(f"It has more than {MAX_CELLS:,} cells, the limit for a Prism table.")


def _columns(data_sets: list[DataSet]) -> list[tuple[str, Subcolumn, bool]]:
    """Replicates are named as Prism heads them (`Control Y1`), which is also what stacking recognises."""
    used = [
        max((place for place, sub in enumerate(each.subcolumns, 1) if any(sub.texts)), default=0)
        for each in data_sets
    ]
    n_replicates = max((n for n, each in zip(used, data_sets, strict=True) if not each.parts), default=0)
    columns = []
    for each, n_used in zip(data_sets, used, strict=True):
        subcolumns = each.subcolumns[: n_used if each.parts else n_replicates] if n_used else ()
        for place, subcolumn in enumerate(subcolumns):
            part = each.parts[place] if place < len(each.parts) else f"Y{place + 1}"
            single = len(subcolumns) == 1
            columns.append((each.title if single else f"{each.title} {part}", subcolumn, each.numeric))
    return columns


def _table(
    columns: list[tuple[str, Subcolumn, bool]], options: ImportOptions, notes: list[Note]
) -> ImportedTable:
    n_rows = max(row for _, sub, _ in columns for row, text in enumerate(sub.texts, 1) if text)
    check_cells(n_rows, len(columns))
    names = unique_names([name for name, _, _ in columns], True, notes)
    named, n_excluded = [], 0
    for name, (_, subcolumn, numeric) in zip(names, columns, strict=True):
        checkpoint()
        cells = [_cell(text) if numeric else text for text in subcolumn.texts[:n_rows]]
        for row in () if options.keep_rows else subcolumn.excluded:
            if row < len(cells) and cells[row] != "":
                cells[row], n_excluded = "", n_excluded + 1
        named.append((name, Cells.of(cells + [""] * (n_rows - len(cells)))))
    if n_excluded:
        text = f"Left out {count(n_excluded, 'value')} that the file marks as excluded."
        notes.append(Note(text, True, "Keep as data", replace(options, keep_rows=True)))
    return named_table(named, n_rows, options, notes)


def _cell(text: str) -> Cell:
    """Prism writes the decimal mark of its computer, and never groups thousands."""
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else text
