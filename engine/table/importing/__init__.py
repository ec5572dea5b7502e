"""Turn files and pasted cells into tables. pandas is imported only when something is read."""

import re
from collections.abc import Iterable
from pathlib import Path

from engine.table.dataset import Dataset
from engine.table.source import ImportOptions
from engine.table.table import Table

AUTOMATIC = ImportOptions()


def read_table(path: str | Path, sheet: str | None = None, table: str | int | None = None) -> Table:
    """`table` picks one of the tables in a text file or sheet, by its title or its number from 1."""
    return open_dataset(path, ImportOptions(sheet=sheet, block=None if table is None else str(table))).table


def open_dataset(path: str | Path, options: ImportOptions = AUTOMATIC) -> Dataset:
    from engine.table.importing.opening import load

    return load(str(Path(path).absolute()), "", options)


def open_stacked(paths: Iterable[str | Path]) -> Dataset:
    """One file or several, under one another in the order of their names (`run2` before `run10`)."""
    from engine.table.importing.opening import load

    distinct = sorted({str(Path(path).absolute()) for path in paths})
    first, *more = sorted(
        distinct, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.casefold())
    )
    return load(first, "", AUTOMATIC, tuple(more))


def paste_dataset(text: str, options: ImportOptions = AUTOMATIC) -> Dataset:
    from engine.table.importing.opening import load

    return load("", text, options)
