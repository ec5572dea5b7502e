"""Corrections and exclusions stay with their cells when another part of the file is read."""

from dataclasses import replace

import numpy as np
import pytest

from engine.document.edits import revise
from engine.document.first_model import first_document
from engine.document.sheets import reread
from engine.table.importing import open_dataset
from engine.table.source import CellRange, ImportOptions
from engine.table.steps import AddColumn, SetCells

ROWS = ["x,y", "1,2.5", "2,4.5", "3,6.5", "4,9.5"]
BELOW = "\n".join(["One", *ROWS, "", "Two", *ROWS])
BESIDE = "\n".join(f"{row},,{row}" for row in ROWS)
PLATE = ["OD," + ",".join(map(str, range(1, 13))), *(row + ",0.5" * 12 for row in "ABCDEFGH")]


def edited(path, text, column="y"):
    """With the second row corrected, the third excluded, and one row typed in."""
    path.write_text(text)
    document = first_document(open_dataset(path))
    steps = SetCells(column, (1, document.table.n_rows), ("77", "88")), AddColumn("twice", f"2 * {column}")
    return replace(revise(document, *steps), excluded=np.array([2]))


@pytest.mark.parametrize(
    ("text", "column", "options"),
    [
        (BELOW, "y", ImportOptions(block="Two")),
        (BELOW, "y", ImportOptions(header_row=9)),
        (BESIDE, "y", ImportOptions(cells=CellRange(0, 3, None, 4))),
        ("\n".join(["One", *PLATE, "", "Two", *PLATE]), "reading", ImportOptions(block="Two")),
    ],
    ids=["below", "by its names", "beside", "plate"],
)
@pytest.mark.parametrize("rewritten", [False, True])
def test_an_identical_block_gets_no_corrections_or_exclusions(tmp_path, text, column, options, rewritten):
    document = edited(tmp_path / "f.csv", text, column)
    if rewritten:
        (tmp_path / "f.csv").write_text(text + "\n")
    other = reread(document, options)
    assert other.table[column].values.tolist() == document.data.imported[column].values.tolist()
    assert "twice" in other.table and not len(other.excluded)
    assert sum("Undo" in note.text for note in other.data.notes if note.serious) == 2


@pytest.mark.parametrize(
    "options",
    [
        ImportOptions(block="One"),
        ImportOptions(stack_blocks=True),
        ImportOptions(cells=CellRange(1, 0, 4, 1)),
    ],
)
def test_rows_that_are_still_read_keep_them(tmp_path, options):
    again = reread(edited(tmp_path / "f.csv", BELOW), options)
    assert np.flatnonzero(again.table["y"].values == 77).tolist() == [1]
    assert again.excluded.tolist() == [2]


def test_an_untouched_first_model_gives_way_to_that_of_the_other_block(tmp_path):
    (tmp_path / "f.csv").write_text("\n".join(["One", *ROWS, "", "Two", "dose,signal", *ROWS[1:]]))
    other = reread(first_document(open_dataset(tmp_path / "f.csv")), ImportOptions(block="Two"))
    assert [each.model.formula for each in other.analyses] == ["signal ~ dose"]
