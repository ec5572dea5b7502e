"""Reading files beside pandas, which is told everything about them; and saving a project."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

from engine.document.first_model import first_document
from engine.document.project import load_project, save_project
from engine.table.importing import open_dataset, read_table
from tests.benchmarks.timing import Result, best_time

NAMES = [f"x{place}" for place in range(20)]
NUMBERS = np.random.default_rng(0).normal(size=(50_000, len(NAMES))).round(5)


def compared(job, path, peer_name, peer, target, peer_repeats=3):
    ours, table = best_time(partial(read_table, path), 3)
    theirs, frame = best_time(peer, peer_repeats)
    assert all(np.array_equal(table[name].values, frame[name]) for name in NAMES)
    return Result(job, ours, peer_name, theirs, target)


def run() -> Iterator[Result]:
    rows = "".join(",".join(map(repr, row)) + "\n" for row in NUMBERS.tolist())
    clean = (",".join(NAMES) + "\n" + rows * 20).encode()
    with tempfile.TemporaryDirectory() as folder:
        text, book, project = (Path(folder, name) for name in ("a.csv", "a.xlsx", "a.fitwright"))
        text.write_bytes(clean)
        yield compared("Read a 1,000,000 x 20 CSV", text, "pandas", partial(pd.read_csv, text), 1 / 1.5)
        text.write_bytes(b"A title\n" + clean.translate(bytes.maketrans(b",.", b";,")))
        peer = partial(pd.read_csv, text, sep=";", decimal=",", skiprows=1)
        yield compared("The same with semicolons, decimal commas and a title", text, "pandas", peer, 1 / 1.5)
        document = first_document(open_dataset(text))
        yield Result("Save it as a project", best_time(partial(save_project, document, project), 2)[0])
        yield Result("Open that project", best_time(partial(load_project, project), 2)[0])
        with xlsxwriter.Workbook(book, {"constant_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            for line, row in enumerate([NAMES, *NUMBERS.tolist()]):
                sheet.write_row(line, 0, row)
        peer = partial(pd.read_excel, book, engine="openpyxl")
        yield compared("Read a 50,000 x 20 xlsx", book, "pandas with openpyxl", peer, 6, 1)
