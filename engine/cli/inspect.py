"""`fitwright inspect`."""

from argparse import Namespace
from typing import Any

import numpy as np

from engine.cli.inputs import open_data
from engine.cli.text import blocks_text, json_text
from engine.report.content import Cell, Grid, Heading, Paragraph
from engine.table.source import Block
from engine.table.table import Column
from engine.wording import count


def inspect(arguments: Namespace) -> str:
    dataset, document, _ = open_data(arguments)
    n_rows, notes = dataset.table.n_rows, [note.text for note in dataset.notes]
    columns = [_described(column) for column in dataset.table.columns]
    blocks = dataset.source.blocks if dataset.source and not document else ()
    tables = [{"name": each.name, "n_rows": each.n_rows, "n_columns": each.n_columns} for each in blocks]
    tables = tables or [{"name": "1", "n_rows": n_rows, "n_columns": len(columns)}]
    if arguments.json:
        return json_text({"n_rows": n_rows, "columns": columns, "tables": tables, "notes": notes})
    rows = tuple(
        (Cell(c["name"]), Cell(c["kind"]), Cell.of(c["n_missing"]), Cell.of(c["sum"], 7)) for c in columns
    )
    size = Paragraph("size", f"{dataset.name}: {count(n_rows, 'row')}, {count(len(columns), 'column')}")
    headings = tuple(map(Heading, ("Column", "Kind", "Missing", "Sum")))
    listed = [_listed(blocks)] if len(blocks) > 1 else []
    return blocks_text(
        [size, Grid("columns", "", headings, rows), *listed, *(Paragraph("note", note) for note in notes)]
    )


def _listed(blocks: tuple[Block, ...]) -> Grid:
    rows = tuple(
        (Cell(str(number)), Cell(each.title), Cell.of(each.n_rows), Cell.of(each.n_columns))
        for number, each in enumerate(blocks, 1)
    )
    return Grid("tables", "", tuple(map(Heading, ("Table", "Title", "Rows", "Columns"))), rows)


def _described(column: Column) -> dict[str, Any]:
    with np.errstate(over="ignore"):
        total = float(np.nansum(column.values)) if column.kind == "number" else np.nan
    return {
        "name": column.name,
        "kind": column.kind,
        "n_missing": column.n_missing,
        "n_censored": column.n_censored,
        "sum": total if np.isfinite(total) else None,
    }
