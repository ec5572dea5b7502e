"""Cells such as <0.5, from the file through every step to the exports and the project."""

from dataclasses import replace

import numpy as np
import pytest

from engine.document.edits import with_filter
from engine.document.first_model import first_document
from engine.document.project import load_project, save_project
from engine.models.fitting import fit_model
from engine.models.linear.spec import LinearModel
from engine.problems import Refusal
from engine.report.export.data import write_data
from engine.report.overview import overview
from engine.table.copying import tab_separated
from engine.table.editing import apply_step
from engine.table.importing import open_dataset, open_stacked, paste_dataset
from engine.table.overview import sorted_rows
from engine.table.source import ImportOptions
from engine.table.steps import AddColumn, Average, SetCells, SetKind, Stack

CELLS = ["<0.5", "0.7", ">250", "", "≤0.5", "12.5"]


def pasted(cells, name="y"):
    return paste_dataset(f"x\t{name}\n" + "".join(f"{row // 2}\t{cell}\n" for row, cell in enumerate(cells)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<0.5", "> 250", "<= 1e-3", "≥-2", "1.5"], ["<0.5", ">250", "<=0.001", "≥-2", "1.5"]),
        (["≤0,5", "1,25", "3"], ["≤0.5", "1.25", "3"]),
        (["<0,125", "1,250", "3,500"], ["<0.125", "1.25", "3.5"]),
        (["<0.5 mg/L", "1.2 mg/L", "<0.5", "3 mg/L"], ["<0.5", "1.2", "<0.5", "3"]),
        (["<0.5 mg/L", "1.2", "3.1", "4"], ["<0.5", "1.2", "3.1", "4"]),
        (["<5%", "12%", "50%"], ["<0.05", "0.12", "0.5"]),
        (["<10", "<10", "<10", "20", "<10"], ["<10", "<10", "<10", "20", "<10"]),
        (["<0.5", "<0.5", "<0.2"], ["<0.5", "<0.5", "<0.2"]),
        (["<10", ">1280", "<10"], ["<10", ">1280", "<10"]),
        (["<0.5", "1.5", "2.5", "3.5", "4.5", "7.5", "2-3"], ["<0.5", "1.5", "2.5", "3.5", "4.5", "7.5", ""]),
    ],
)
def test_censored_cells_are_numbers(cells, expected):
    column = pasted(cells).table["y"]
    assert (column.kind, column.texts()) == ("number", expected)
    assert column.n_missing == column.n_censored + expected.count("")


@pytest.mark.parametrize(
    "cells",
    [["<18", "18-65", ">65"], ["<18", "<18", ">65", ">65", "18 to 65"], ["<50", "≥50"], ["<=49", ">=50"]],
)
def test_bands_are_labels(cells):
    assert set(pasted(cells * 3).table["y"].levels) == set(cells)


def test_bands_can_be_typed_one_by_one():
    data = apply_step(pasted(CELLS), AddColumn("age"))
    for row, text in enumerate(["<18", ">65", "18-65"]):
        data = apply_step(data, SetCells("age", (row,), (text,)))
    assert data.table["age"].levels == ("<18", "18-65", ">65")


def test_words_take_the_limit_that_is_given(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("x,y\n1,ND\n2,BLQ\n3,1.5\n4,>ULOQ\n5,ND\n6,<LOD\n7,2.5\n")
    (note,) = (note for note in open_dataset(path).notes if note.serious)
    assert set(note.asks_limits) == {("y", "ND"), ("y", "BLQ"), ("y", ">ULOQ"), ("y", "<LOD")}
    limits = ("y", "ND", 0.1), ("y", "BLQ", 0.3), ("y", ">ULOQ", 9.0)
    data = open_dataset(path, ImportOptions(limits=limits))
    assert data.table["y"].texts() == ["<0.1", "<0.3", "1.5", ">9", "<0.1", "", "2.5"]
    assert [note.asks_limits for note in data.notes if note.serious] == [(("y", "<LOD"),)]
    with pytest.raises(Refusal, match="gives no limit"):
        apply_step(data, SetCells("y", (0,), ("BLQ",)))


def test_edits_and_computed_columns():
    data = apply_step(pasted(CELLS), AddColumn("z", "1 / y"))
    data = apply_step(data, SetCells("y", (0, 1, 6), ("4", "<2", ">5")))
    assert data.table["y"].texts() == ["4", "<2", ">250", "", "≤0.5", "12.5", ">5"]
    assert data.table["z"].texts() == ["0.25", ">0.5", "<0.004", "", "≥2", "0.08", "<0.2"]
    bins = apply_step(data, AddColumn("bin", "cut(y, 1, 100)")).table["bin"]
    assert bins.texts() == ["1 to <100", "", "≥100", "", "<1", "1 to <100", ""]


def test_kind_sorting_filter_and_copying():
    data = pasted(CELLS)
    labels = apply_step(data, SetKind("y", "category"))
    assert labels.table["y"].texts() == CELLS
    assert apply_step(labels, SetKind("y", "number")).table["y"].n_censored == 3
    assert sorted_rows(data.table["y"], False).tolist() == [0, 4, 1, 5, 2, 3]
    assert np.flatnonzero(with_filter(first_document(data), "y < 1").kept_rows()).tolist() == [0, 1, 4]
    assert tab_separated([data.table["y"]], np.array([2, 0]), False) == b">250\n<0.5\n"


def test_stacking_columns_files_and_plates(tmp_path):
    data = apply_step(paste_dataset("a\tb\n<1\t2\n3\t>9\n4\t\n"), Stack(("a", "b")))
    assert data.table["value"].texts() == ["<1", "3", "4", "2", ">9"]
    for name, text in {"a": "x,y\n1,2.5\n2,<1\n", "b": "x,y\n3,<2\n4,<2\n"}.items():
        (tmp_path / f"{name}.csv").write_text(text)
    files = open_stacked(tmp_path.iterdir())
    assert files.table["y"].texts() == ["2.5", "<1", "<2", "<2"]
    plate = paste_dataset("Plate\t1\t2\t3\nA\t0.1\t>4\t0.3\nB\t<0.05\t>4\t0.6\n")
    assert plate.table.columns[-1].texts() == ["0.1", ">4", "0.3", "<0.05", ">4", "0.6"]


def test_summaries_are_exact_or_refused():
    data = pasted(["<1", "<2", "3", "5", "7", "8"])
    means = apply_step(data, Average("y", ("x",))).table
    assert [means[name].text(0) for name in ("y", "y_sd", "y_n")] == ["<1.5", "", "2"]
    assert apply_step(data, AddColumn("m", "median(y)")).table["m"].text(0) == "4"
    with pytest.raises(Refusal, match="mean of y is not known"):
        apply_step(data, AddColumn("m", "y - mean(y)"))
    with pytest.raises(Refusal, match="mean is not known"):
        apply_step(pasted(CELLS), Average("y", ("x",)))


def test_overview_gives_only_what_is_known():
    document = first_document(pasted(["<1", "<1", "3.5", "5", "7", ""]))
    grid = overview(document, "data.descriptives").page.blocks[0]
    row = dict(zip((each.text for each in grid.headings), grid.rows[-1], strict=True))
    assert [row[name].value for name in ("n", "Missing", "Censored", "Median")] == [5, 1, 2, 3.5]
    assert row["Q1"].text.startswith("<1") and np.isnan(row["Mean"].value)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_exports_read_back(tmp_path, suffix):
    with (tmp_path / f"a{suffix}").open("wb") as file:
        write_data(pasted(CELLS).table, suffix, file)
    assert open_dataset(file.name).table["y"].texts() == CELLS


def test_project_keeps_them_and_refuses_them_when_damaged(tmp_path):
    data, path = pasted(CELLS), tmp_path / "a.fitwright"
    save_project(first_document(data), path)
    assert load_project(path)[0].table["y"].texts() == CELLS
    y = data.table["y"]
    wrong = data.table.with_column(replace(y, censored=replace(y.censored, rows=y.censored.rows + 2)))
    save_project(replace(first_document(data), data=replace(data, table=wrong)), path)
    with pytest.raises(Refusal, match="censored cells"):
        load_project(path)


def test_a_censored_predictor_is_left_out_with_a_notice():
    sample = fit_model(pasted(["<1", "2", "3", "5", "", "8"]).table, LinearModel(formula="x ~ y")).sample
    assert sample.rows.tolist() == [1, 2, 3, 5]
    assert [(each.code, each.serious) for each in sample.notices] == [
        ("rows-dropped", False),
        ("censored-dropped", True),
    ]


@pytest.mark.parametrize(
    "labels", [("Total", "Nonspecific"), ("Blocked", "Total"), ("NSB", "Specific", "Total")]
)
def test_total_is_a_kind_of_binding(labels):
    rows = [
        f"{label}\t{x}\t{x * 3.7 + 9 * at}\n" for at, label in enumerate(labels) for x in (1, 2, 4, 8, 16)
    ]
    data = paste_dataset("binding\tligand\tcpm\n" + "".join(rows))
    assert data.table.n_rows == len(rows) and not any(note.serious for note in data.notes)
