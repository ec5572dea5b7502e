"""Turn files and pasted cells into tables. pandas is imported only when something is read."""

from pathlib import Path

from engine.table.dataset import Dataset
from engine.table.source import ImportOptions
from engine.table.table import Table

AUTOMATIC = ImportOptions()


def read_table(path: str | Path, sheet: str | None = None) -> Table:
    return open_dataset(path, ImportOptions(sheet=sheet)).table


def open_dataset(path: str | Path, options: ImportOptions = AUTOMATIC) -> Dataset:
    from engine.table.importing.opening import load

    return load(str(Path(path).absolute()), "", options)


def paste_dataset(text: str, options: ImportOptions = AUTOMATIC) -> Dataset:
    from engine.table.importing.opening import load

    return load("", text, options)
