"""Turn files and pasted cells into tables. Importing this package imports pandas."""

from pathlib import Path

import pandas as pd

from engine.problems import Refusal
from engine.table.dataset import Dataset
from engine.table.source import SPREADSHEET_SUFFIXES, ImportOptions
from engine.table.table import Table

AUTOMATIC = ImportOptions()


def read_table(path: str | Path, sheet: str | None = None) -> Table:
    return open_dataset(path, ImportOptions(sheet=sheet)).table


def open_dataset(path: str | Path, options: ImportOptions = AUTOMATIC) -> Dataset:
    path = Path(path)
    try:
        if path.suffix.lower() in SPREADSHEET_SUFFIXES:
            frame = pd.read_excel(path, options.sheet or 0, engine="calamine")
        else:
            frame = pd.read_csv(path)
    except (OSError, ValueError) as error:
        raise Refusal(f"{path.name} cannot be read: {error}") from error
    return Dataset.from_table(path.name, Table.from_frame(frame))
