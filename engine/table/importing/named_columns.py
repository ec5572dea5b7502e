"""Tables from formats that name their columns, so that no header or footer has to be found."""

from collections.abc import Sequence

import numpy as np

from engine.problems import Refusal
from engine.table.importing.column_reading import ColumnReading
from engine.table.importing.columns import read_columns
from engine.table.importing.grid import Cells
from engine.table.importing.notes import column_notes
from engine.table.importing.tabulate import ImportedTable
from engine.table.source import ImportOptions, Note
from engine.table.table import Column, Table


def named_table(
    columns: Sequence[Column | tuple[str, Cells]], n_rows: int, options: ImportOptions, notes: Sequence[Note]
) -> ImportedTable:
    """A column is either finished, or a name with cells, which are read as those of a workbook."""
    if not n_rows or not columns:
        raise Refusal("It has no rows of data.")
    raw = [each for each in columns if isinstance(each, tuple)]
    inferred = read_columns([name for name, _ in raw], [cells for _, cells in raw], n_rows, options, None)
    remaining = iter(inferred)
    readings = [next(remaining) if isinstance(each, tuple) else ColumnReading(each) for each in columns]
    return ImportedTable(
        Table(tuple(reading.column for reading in readings), n_rows),
        (*notes, *column_notes(inferred, options)),
        np.arange(n_rows) + 1,  # as if the names were the first row
        (0,),
        dict(enumerate(readings)),
    )
